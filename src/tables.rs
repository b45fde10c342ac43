//! Finding and building endgame tables where a command's jobs run.

use std::collections::BTreeSet;
use std::sync::{Once, OnceLock};

use clap::Args;
use plygrid_files::shelf;
use plygrid_jobs::UseTables;
use plygrid_proto::{Client, FileInfo, FileListRequest, Job, JobSpec, Outcome};
use plygrid_tables::{FILE_PREFIX, MAX_PIECES, MAX_PIECES_IN_PARTS, QUICK_PIECES, Slice, stages};

use crate::failure::Failure;
use crate::output::note;
use crate::process::runtime;
use crate::progress::Progress;
use crate::report::batch_status;
use crate::target::ask;

/// The command that builds the tables which this command's jobs lack.
static ADVICE: OnceLock<String> = OnceLock::new();
/// A search may never end, so advice waits no longer than this.
const SECONDS_BEFORE_ADVICE: f64 = 1.0;

/// A coordinator, or `None` for this process. Its connection is made anew for each runtime.
pub(crate) type Site<'a> = &'a dyn Fn() -> Result<Option<Client>, Failure>;
/// Runs jobs there.
pub(crate) type Run<'a> = &'a dyn Fn(Vec<JobSpec>) -> Result<Vec<Job>, Failure>;

#[derive(Args)]
pub(crate) struct TableOptions {
    /// Use draughts endgame tables of up to N pieces, or none with 0, and build any that are missing unless there is a
    /// time limit [default: those that exist, and those that a position of up to 4 pieces needs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_PIECES_IN_PARTS)), env = "PLYGRID_TABLE_PIECES")]
    table_pieces: Option<u32>,
    #[arg(skip)]
    pub(crate) is_eager: bool,
}

impl TableOptions {
    /// Builds the tables that the jobs should have. The function that it returns tells a job which it may use.
    pub(crate) fn provide(
        &self,
        specs: &mut dyn Iterator<Item = JobSpec>,
        site: Site,
        run: Run,
    ) -> Result<impl Fn(JobSpec) -> JobSpec + use<>, Failure> {
        let asked = self.table_pieces;
        // A search from further away would open gigabytes of six-piece tables.
        let most = move |root: Slice| {
            asked.unwrap_or(if root.pieces() == MAX_PIECES_IN_PARTS { MAX_PIECES_IN_PARTS } else { MAX_PIECES })
        };
        let roots = specs.filter(|_| asked != Some(0)).filter_map(|spec| Some((spec.slice()?, spec.time_us.is_some())));
        let roots = BTreeSet::from_iter(roots);
        let to_build = |&(slice, is_timed): &(Slice, bool)| {
            let is_unasked = self.is_eager || slice.pieces() <= QUICK_PIECES;
            let pieces = self.table_pieces.or(is_unasked.then_some(QUICK_PIECES))?;
            (self.is_eager || !is_timed).then(|| slice.reachable(pieces))
        };
        let wanted = BTreeSet::from_iter(roots.iter().filter_map(to_build).flatten());
        let mut present = if roots.is_empty() { BTreeSet::new() } else { sound(&survey(site, false)?) };
        let missing = Vec::from_iter(wanted.into_iter().filter(|table| !present.contains(&table.file())));
        // A cluster builds only on its own tables, so this process's serve only if it has all that are missing there.
        if !missing.iter().all(|table| shelf().has(&table.file())) {
            note(&format!("building the endgame tables that are missing: {}", missing.len()));
            build(&missing, run, |_, _| {})?;
        }
        present.extend(missing.into_iter().map(Slice::file));
        let lacks_tables = |&root: &Slice| {
            root.pieces() <= most(root)
                && root.reachable(most(root)).iter().any(|table| !present.contains(&table.file()))
        };
        if let Some(root) = roots.iter().map(|root| root.0).find(lacks_tables) {
            let extent = match root.pieces() {
                MAX_PIECES_IN_PARTS => format!("--balance {}", root.balance()),
                pieces => format!("--pieces {}", pieces.max(2)),
            };
            ADVICE.get_or_init(|| format!("plygrid tables build --variant {} {extent}", root.variant().name()));
        }
        Ok(move |spec: JobSpec| match spec.slice().map(most) {
            Some(most @ 1..) => spec.with_tables(most, |file| present.contains(file)),
            _ => spec,
        })
    }
}

/// Names the missing tables, once, if a job that they hold has no result.
pub(crate) fn advise(job: &Job) {
    static GIVEN: Once = Once::new();
    let is_open = job.evaluation.as_ref().is_none_or(|found| found.result() == Outcome::Unknown);
    let is_held =
        || job.spec.as_ref().and_then(JobSpec::slice).is_some_and(|slice| slice.pieces() <= MAX_PIECES_IN_PARTS);
    if let Some(command) = ADVICE.get().filter(|_| !GIVEN.is_completed() && is_open && is_held()) {
        let advice = format!("endgame tables that are not built would settle this; `{command}` makes them");
        GIVEN.call_once(|| note(&advice));
    }
}

/// The same for a job that is still running.
pub(crate) fn advise_if_slow(job: &Job, progress: &Progress) {
    if ADVICE.get().is_some() && job.statistics.as_ref().is_some_and(|spent| spent.seconds > SECONDS_BEFORE_ADVICE) {
        progress.aside(|| advise(job));
    }
}

/// The tables at a site.
pub(crate) fn survey(site: Site, inspect: bool) -> Result<Vec<FileInfo>, Failure> {
    let request = FileListRequest { prefix: FILE_PREFIX.into(), inspect };
    runtime(1)?.block_on(async {
        let Some(client) = site()? else { return Ok(request.answer(shelf()).files) };
        Ok(ask(&client, || client.files(request.clone())).await?.files)
    })
}

pub(crate) fn sound(files: &[FileInfo]) -> BTreeSet<String> {
    files.iter().filter(|file| file.fault.is_empty()).map(|file| file.name.clone()).collect()
}

/// Builds tables in an order that works. `progress` hears of each stage, and of how many tables came before it.
pub(crate) fn build(tables: &[Slice], run: Run, progress: impl Fn(usize, &[Slice])) -> Result<(), Failure> {
    let mut done = 0;
    for stage in stages(tables) {
        progress(done, &stage);
        let jobs = run(stage.iter().copied().map(JobSpec::building).collect())?;
        batch_status(&jobs, stage.len())?;
        done += stage.len();
    }
    Ok(())
}

//! The options of every command that submits searches.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use plygrid_proto::{Job, JobSpec, JobState, StoreMode};
use plygrid_run::{EmbeddedPlan, Files, Interrupt, Session};
use plygrid_search::Problem;
use plygrid_tables::MAX_PIECES_IN_PARTS;

use crate::failure::Failure;
use crate::options::{self, LatencyOptions, StoreOptions};
use crate::process::interruptibly;
use crate::target::{CALCULATION_TABLE_BYTES, TargetOptions};

#[derive(Args)]
pub(crate) struct SearchOptions {
    /// The evaluation of draughts: material, placement, structure or learned [default: the game's strongest]
    #[arg(long, value_name = "NAME", env = "PLYGRID_EVAL")]
    eval: Option<String>,
    /// Weights for the learned evaluation, from `plygrid train` [default: the built-in ones]
    #[arg(long, value_name = "FILE", env = "PLYGRID_WEIGHTS")]
    weights: Option<PathBuf>,
    /// The draws that end a game: fmjd in draughts, fide in chess, repetition or none. fmjd is the FMJD's rules of 2015,
    /// in which a capture restarts the count against a lone king, less the rule of the long diagonal; in English draughts
    /// it is the WCDF's [default: fmjd or fide]
    #[arg(long, value_name = "RULES", env = "PLYGRID_DRAW_RULES")]
    draw_rules: Option<String>,
    /// Promise plain minimax: no forward pruning, extensions, endgame tables or values from other depths
    #[arg(long)]
    exact: bool,
    /// Use draughts endgame tables of up to N pieces, or none with 0, and build any that are missing unless there is a
    /// time limit [default: those that exist, and those that a position of up to 4 pieces needs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_PIECES_IN_PARTS)), env = "PLYGRID_TABLE_PIECES")]
    table_pieces: Option<u32>,
    /// Switch off techniques of selective search, joined by commas: reductions, probcut, extensions or futility
    #[arg(long, value_name = "NAMES", conflicts_with = "exact")]
    without: Option<String>,

    /// Stop after this depth, in plies
    #[arg(long, value_name = "N", help_heading = "Limits")]
    depth: Option<u32>,
    /// Stop after this long, such as 5s
    #[arg(long, value_name = "DURATION", value_parser = options::duration, help_heading = "Limits")]
    time: Option<Duration>,
    /// Stop after about this many nodes, over all workers, such as 20M
    #[arg(long, value_name = "N", value_parser = options::count, help_heading = "Limits")]
    nodes: Option<u64>,

    #[command(flatten)]
    pub(crate) target: TargetOptions,
    #[command(flatten)]
    sharing: Sharing,
    #[command(flatten)]
    latency: LatencyOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[arg(skip)]
    rescue: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "How to share the work")]
struct Sharing {
    /// Keep the embedded cluster's store in this folder, and start warm from it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["cluster", "sequential"])]
    data: Option<PathBuf>,
    /// How workers share results
    #[arg(long, value_name = "MODE", value_parser = options::choice(options::STORES), ignore_case = true, default_value = "replicated", env = "PLYGRID_STORE")]
    store: StoreMode,
    /// How the tree is split
    #[arg(long, value_name = "NAME", value_parser = options::scheduler(), ignore_case = true, default_value = "adaptive", env = "PLYGRID_SCHEDULER")]
    scheduler: &'static str,
    /// With --store blocking, share nodes of this depth or more [default: 9]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    blocking_depth: Option<u32>,
    /// The fewest nodes worth a task of their own [default: chosen from the round-trip time]
    #[arg(long, value_name = "N", value_parser = options::count)]
    grain: Option<u64>,
    /// Prove this share of the results again on another worker with the store off, such as 5%; disagreement fails the job. Implies --exact
    #[arg(long, value_name = "PERCENT", value_parser = options::percentage, conflicts_with = "sequential")]
    audit: Option<f64>,
    /// From 1 to 100: higher leaves the queue first, and gets workers in proportion [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    priority: Option<u32>,
}

impl SearchOptions {
    /// A position's job, with these options.
    pub(crate) fn spec(&self, position: JobSpec, files: &Files) -> Result<JobSpec, Failure> {
        let sharing = &self.sharing;
        Ok(JobSpec {
            eval: self.eval.clone().unwrap_or_default(),
            draw_rules: self.draw_rules.clone().unwrap_or_default(),
            exact: self.exact,
            tables: self.table_pieces,
            without: self.without.clone().unwrap_or_default(),
            weights: self.weights.as_deref().map(|path| files.read_weights(path)).transpose()?.unwrap_or_default(),
            depth: self.depth,
            time_us: self.time.map(options::micros),
            nodes: self.nodes,
            store: sharing.store.into(),
            blocking_depth: sharing.blocking_depth.unwrap_or(0),
            grain: sharing.grain.unwrap_or(0),
            audit: sharing.audit.unwrap_or(0.0),
            priority: sharing.priority.unwrap_or(0),
            latency: self.latency.latency()?,
            ..position.with_scheduler(sharing.scheduler)
        })
    }

    /// Fails if a signal has stopped the job with nothing proved.
    pub(crate) fn check_finished(&self, job: &Job, interrupt: &Interrupt) -> Result<(), Failure> {
        if job.state() != JobState::Cancelled || job.is_proved() || !interrupt.is_raised() {
            return Ok(());
        }
        let kept = self.rescue.as_ref().filter(|folder| folder.exists());
        let advice = match self.sharing.data {
            _ if let Some(folder) = kept => &format!("the same command goes on from {}", folder.display()),
            Some(_) => "the same command goes on from the store in --data",
            None if self.target.url().is_some() => "the same command goes on from the cluster's store",
            None if self.target.sequential => "--data DIR, in place of --sequential, would have kept its work",
            None if self.rescue.is_some() => {
                "it had not run long enough to be kept, or the cache folder cannot be written"
            }
            None => "--data DIR would have kept its work",
        };
        Err(Failure::Failed(format!("the search was interrupted with nothing proved; {advice}")))
    }

    /// For jobs that have tables of their own: gives `--table` to those, and next to nothing to an embedded cluster.
    pub(crate) fn take_table_bytes(&mut self) -> u64 {
        std::mem::replace(&mut self.store.table, CALCULATION_TABLE_BYTES)
    }

    pub(crate) fn table_bytes(&self) -> u64 {
        self.store.table
    }

    /// Has an embedded cluster keep the work of its first job, if that is a long solve and no --data is given.
    pub(crate) fn keep_work_of(&mut self, spec: &JobSpec, problem: &Arc<dyn Problem>) {
        if self.sharing.data.is_none() && self.target.url().is_none() && !self.target.sequential {
            self.rescue = plygrid_run::rescue::folder_for(spec, problem);
        }
    }

    /// Deletes that work, once its session has been closed.
    pub(crate) fn discard_work(&self) {
        self.rescue.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    }

    pub(crate) fn open(&self, files: &Files, interrupt: &Interrupt) -> Result<Session, Failure> {
        let [disk, rescue] = [&self.sharing.data, &self.rescue].map(|folder| Some(self.store.disk(folder.clone()?)));
        let plan = EmbeddedPlan { table_bytes: self.store.table, disk, rescue, ..EmbeddedPlan::default() };
        self.target.open(plan, files, interrupt)
    }

    /// Gives `work` a session, which a signal interrupts.
    pub(crate) fn with_session<T: Send>(
        &self,
        files: &Files,
        work: impl FnOnce(&Session) -> Result<T, Failure> + Send,
    ) -> Result<T, Failure> {
        interruptibly(|interrupt| work(&self.open(files, interrupt)?))?
    }
}

//! A job that searches a run of one game's positions, the last first, on one thread and with a table of its own.
//!
//! Such jobs share nothing, so they scale with the workers, and their results do not depend on who runs them,
//! unless a worker has too little memory for the table.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_catalog::MAX_MOVES_BYTES;
use plygrid_memory::Claim;
use plygrid_search::{Calculated, Deepening, History, Host, Orders, Problem, SearchError, Table, Tally, deepen};
use serde::{Deserialize, Serialize};

use crate::{AnalysisRequest, Evaluation, Job, JobSpec, Outcome};

const MAX_POSITIONS: usize = 1000;
const DEFAULT_TABLE_BYTES: u64 = 16 << 20;
const TABLE_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=1 << 30;
const POLL_EVERY: u64 = 2048;
/// Each report costs the coordinator time, which it may take from a worker on the same machine.
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// What a search made of one position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Appraisal {
    /// For the side to move, as in [`Evaluation`].
    pub score: i32,
    /// The last depth that was finished.
    pub depth: u32,
    /// Whether the score is a proved win, loss or draw.
    pub proved: bool,
    /// The best line.
    pub pv: Vec<String>,
}

impl From<Evaluation> for Appraisal {
    fn from(found: Evaluation) -> Appraisal {
        Appraisal { score: found.score, depth: found.depth, proved: found.result() != Outcome::Unknown, pv: found.pv }
    }
}

#[derive(Serialize, Deserialize)]
struct Report {
    positions: Vec<Appraisal>,
}

impl Job {
    /// The result of a job with [`JobSpec::analysis`], in the order of play.
    pub fn appraisals(&self) -> Option<Vec<Appraisal>> {
        serde_json::from_str(&self.evaluation.as_ref()?.report).ok().map(|report: Report| report.positions)
    }
}

impl JobSpec {
    /// If the job is an analysis, it is one calculation. `first` is its first position.
    pub(crate) fn for_analysis(&self, first: Arc<dyn Problem>) -> Result<Arc<dyn Problem>, String> {
        let Some(request) = self.analysis.clone() else { return Ok(first) };
        let plies = request.moves.split_whitespace().count();
        let table_bytes = if request.table_bytes == 0 { DEFAULT_TABLE_BYTES } else { request.table_bytes };
        if !first.has_depths() || !self.engine.is_empty() {
            return Err("an analysis is of draughts or chess, and by plygrid's own search".into());
        } else if self.depth.is_some() || self.time_us.is_some() || self.nodes.is_some() {
            return Err("the limits of an analysis belong in its request, where they hold for each position".into());
        } else if request.depth.is_none() && request.time_us.is_none() && request.nodes.is_none() {
            return Err("an analysis needs a depth, a time or a number of nodes for each position".into());
        } else if plies >= MAX_POSITIONS || request.moves.len() > MAX_MOVES_BYTES || !TABLE_BYTES.contains(&table_bytes)
        {
            return Err(format!("an analysis has up to {MAX_POSITIONS} positions, and a table of 64KiB to 1GiB"));
        }
        let base = JobSpec { analysis: None, ..self.clone() };
        base.after(&request, plies).load()?;
        Ok(Calculated::of(format!("{} positions from {}", plies + 1, first.position()), move |host| {
            let ([table_bytes], _claim) = reserve_tables([table_bytes], host)?;
            let table = Arc::new(Table::new(table_bytes).map_err(|error| SearchError::Failed(error.to_string()))?);
            // A page that is read before it is written faults twice, and the second fault interrupts every other thread.
            table.commit_memory();
            let mut reporter = Reporter { host, unreported: Tally::default(), reported_at: Instant::now() };
            let search = |plies| search(&base.after(&request, plies), &table, &mut reporter);
            let mut positions = (0..=plies).rev().map(search).collect::<Result<Vec<_>, _>>()?;
            reporter.report();
            positions.reverse();
            serde_json::to_string(&Report { positions }).map_err(|error| SearchError::Failed(error.to_string()))
        }))
    }

    /// The search of the position after some of the request's moves.
    fn after(&self, request: &AnalysisRequest, plies: usize) -> JobSpec {
        let moves =
            request.moves.split_whitespace().take(plies).fold(self.moves.clone(), |moves, one| moves + " " + one);
        JobSpec { moves, depth: request.depth, time_us: request.time_us, nodes: request.nodes, ..self.clone() }
    }
}

/// Waits for the memory of a job's own tables. They shrink alike if they would take more than half the room.
pub(crate) fn reserve_tables<const N: usize>(
    mut sizes: [u64; N],
    host: &mut dyn Host,
) -> Result<([u64; N], Claim), SearchError> {
    while sizes.iter().sum::<u64>() > plygrid_memory::room() as u64 / 2 {
        sizes = sizes.map(|bytes| bytes / 2);
    }
    let is_stopped = || host.poll(Tally::default(), &mut History::default()).stop;
    let claim = Claim::reserve(sizes.iter().sum::<u64>() as usize, is_stopped);
    Ok((sizes, claim.map_err(|shortage| SearchError::Failed(shortage.to_string()))?.ok_or(SearchError::Stopped)?))
}

fn search(spec: &JobSpec, table: &Arc<Table>, reporter: &mut Reporter) -> Result<Appraisal, SearchError> {
    let problem = spec.load().map_err(SearchError::Failed)?;
    let mut deepening = Deepening::new(&*problem, spec.depth_limit());
    let mut watch = Watch { spec, reporter, started: Instant::now(), nodes: 0, has_depth: false, is_cancelled: false };
    let outcome =
        deepen(&*problem, &mut *problem.clone().searcher(table.clone()), &mut deepening, &mut watch, |watch, _| {
            watch.has_depth = true;
            ControlFlow::Continue(())
        });
    match (outcome, deepening.best()) {
        _ if watch.is_cancelled => Err(SearchError::Stopped),
        (Ok(()) | Err(SearchError::Stopped), Some(best)) => Ok(Evaluation::of(best, &*problem, spec).into()),
        (outcome, _) => Err(outcome.err().unwrap_or(SearchError::BadTask)),
    }
}

/// Tells the job's host of the work done, and of nothing else.
struct Reporter<'a> {
    host: &'a mut dyn Host,
    unreported: Tally,
    reported_at: Instant,
}

impl Reporter<'_> {
    /// Returns whether to stop.
    fn report(&mut self) -> bool {
        self.reported_at = Instant::now();
        self.host.poll(std::mem::take(&mut self.unreported), &mut History::default()).stop
    }
}

/// The host of one position's search.
struct Watch<'a, 'b> {
    spec: &'a JobSpec,
    reporter: &'a mut Reporter<'b>,
    started: Instant,
    nodes: u64,
    /// A limit waits for the first depth.
    has_depth: bool,
    is_cancelled: bool,
}

impl Host for Watch<'_, '_> {
    fn poll(&mut self, work: Tally, _: &mut History) -> Orders {
        let now = Instant::now();
        self.nodes += work.nodes;
        self.reporter.unreported += work;
        self.is_cancelled |= now - self.reporter.reported_at >= REPORT_INTERVAL && self.reporter.report();
        let is_spent = self.has_depth && self.spec.is_spent(now - self.started, self.nodes);
        Orders { stop: self.is_cancelled || is_spent, poll_every: POLL_EVERY, ..Orders::CARRY_ON }
    }
}

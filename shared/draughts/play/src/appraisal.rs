//! A job that searches a run of one game's positions, the last first, on one thread and with a table of its own.
//!
//! Such jobs share nothing, so they scale with the workers, and their results do not depend on who runs them,
//! unless a worker has too little memory for the table.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::score::plies_to_end;
use plygrid_game::{Depth, MAX_DEPTH, MoveStyle, Score};
use plygrid_protocols::Limits;
use plygrid_search::{Host, Memory, Problem, SearchError, SetupError, Step, Table, Tally, Verdict, search_alone};
use serde::{Deserialize, Serialize};

use crate::own_tables::reserve_tables;

const POLL_EVERY: u64 = 2048;
/// Each report costs the coordinator time, which it may take from a worker on the same machine.
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// What a search made of one position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Appraisal {
    /// For the side to move.
    pub score: i32,
    /// The last depth that was finished.
    pub depth: u32,
    /// Whether the score is a proved win, loss or draw.
    pub proved: bool,
    /// The best line.
    pub pv: Vec<String>,
}

/// The score of a move, from that of the position after it.
pub fn one_ply_earlier(score: Score) -> Score {
    if plies_to_end(score).is_some() { score.signum() - score } else { -score }
}

/// Searches each position within `limits`, in the order given.
pub fn appraise(
    positions: impl Iterator<Item = Result<Arc<dyn Problem>, SetupError>>,
    (limits, table_bytes): (Limits, u64),
    style: MoveStyle,
    host: &mut dyn Host,
) -> Result<Vec<Appraisal>, SearchError> {
    let ([table_bytes], _claim) = reserve_tables([table_bytes], host)?;
    let table = Table::growing(table_bytes).map_err(|error| SearchError::Failed(error.to_string()))?;
    let mut memory = Memory::from(Arc::new(table));
    let mut appraiser = Appraiser { host, limits, style, unreported: Tally::default(), reported_at: Instant::now() };
    let appraisals = positions
        .map(|problem| appraiser.search(&problem.map_err(|error| SearchError::Failed(error.cause))?, &mut memory))
        .collect();
    appraiser.report();
    appraisals
}

struct Appraiser<'a> {
    /// It is told of the work done, and of nothing else.
    host: &'a mut dyn Host,
    limits: Limits,
    style: MoveStyle,
    unreported: Tally,
    reported_at: Instant,
}

impl Appraiser<'_> {
    /// Returns whether to stop.
    fn report(&mut self) -> bool {
        self.reported_at = Instant::now();
        self.host.poll(std::mem::take(&mut self.unreported)).stop
    }

    fn search(&mut self, problem: &Arc<dyn Problem>, memory: &mut Memory) -> Result<Appraisal, SearchError> {
        let (Limits { depth, move_time, nodes: most_nodes, .. }, started) = (self.limits, Instant::now());
        let (mut nodes, mut best, mut is_cancelled) = (0, None, false);
        let depth = depth.map(|depth| depth.min(MAX_DEPTH.into()) as Depth);
        memory.forget_ordering();
        search_alone(problem, memory, depth, POLL_EVERY, |step| {
            let Step::Worked(work) = step else {
                if let Step::Found(finding) | Step::Revised(finding) = step {
                    best = Some(finding.clone());
                }
                return ControlFlow::Continue(());
            };
            let now = Instant::now();
            nodes += work.nodes;
            self.unreported += work;
            is_cancelled |= now - self.reported_at >= REPORT_INTERVAL && self.report();
            let is_spent =
                move_time.is_some_and(|time| now - started >= time) || most_nodes.is_some_and(|most| nodes >= most);
            // A limit waits for the first depth.
            let stops = is_cancelled || (is_spent && best.is_some());
            if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let best = best.filter(|_| !is_cancelled).ok_or(SearchError::Stopped)?;
        let (proved, pv) = (best.verdict() != Verdict::Unknown, problem.spell(&best.line, self.style));
        Ok(Appraisal { score: best.score, depth: best.depth.into(), proved, pv })
    }
}

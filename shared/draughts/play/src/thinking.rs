//! The search for one move, whoever does the searching.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::score::plies_to_end;
use plygrid_game::{Depth, MAX_DEPTH, MoveStyle, Score, Side};
use plygrid_protocols::Limits;
use plygrid_search::{Host, Memory, Orders, Problem, Step, Tally, search_alone};

use crate::{Board, Timekeeper};

/// A fraction of a millisecond.
const POLL_EVERY: u64 = 1024;
/// It takes some microseconds.
const SCOUTING_DEPTH: u32 = 4;
/// The table of a player that only scouts with it, and leaves the rest to its cluster.
pub const SCOUTING_TABLE_BYTES: u64 = 1 << 20;
/// In less time than this, a cluster plays worse than the player's own threads.
const FEWEST_ROUND_TRIPS: u32 = 8;
/// Hub's scores, in hundredths of a man: a win, and the most that no client takes for one.
const HUB_WIN: Score = 10_000;
const HUB_LARGEST: Score = 8_999;

/// The last finished depth of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thought {
    /// In plies.
    pub depth: u32,
    /// For the side to move.
    pub score: Score,
    /// The best line, in Hub notation.
    pub line: Vec<String>,
    /// Searched so far.
    pub nodes: u64,
    /// Since the search began.
    pub elapsed: Duration,
    /// The cluster's workers that took part; 0 if it was found without them.
    pub workers: usize,
}

impl Thought {
    /// The score as Hub has it, in hundredths of a man.
    pub fn hub_score(&self) -> Score {
        let decided = |plies: u32| self.score.signum() * (HUB_WIN - plies as Score);
        plies_to_end(self.score).map_or(self.score.clamp(-HUB_LARGEST, HUB_LARGEST), decided)
    }
}

/// What a search is to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Go on, with the clock running.
    Think,
    /// Go on, in the opponent's time.
    Ponder,
    /// Answer now.
    Stop,
}

/// Whoever waits for a move.
pub trait Listener {
    /// Asked many times a second, with the nodes since it was last asked.
    fn order(&mut self, nodes: u64) -> Order;

    /// Told of each finished depth.
    fn found(&mut self, _thought: &Thought) {}
}

/// A function that takes the new nodes, and says whether to stop.
impl<F: FnMut(u64) -> bool> Listener for F {
    fn order(&mut self, nodes: u64) -> Order {
        if self(nodes) { Order::Stop } else { Order::Think }
    }
}

/// What tells a search the time.
enum Watch {
    Real(Instant),
    /// Its own nodes cost so many nanoseconds each.
    Simulated {
        node_ns: f64,
        elapsed: Duration,
    },
}

/// A search under way.
pub struct Thinking<'a> {
    /// Its limits.
    pub keeper: Timekeeper,
    listener: &'a mut dyn Listener,
    watch: Watch,
    nodes: u64,
    best: Option<Thought>,
    is_late: bool,
}

impl<'a> Thinking<'a> {
    /// Begins the search of a position that has a move. Its time counts from `started`.
    pub fn new(
        board: &Board,
        limits: Limits,
        (started, overhead): (Instant, Duration),
        listener: &'a mut dyn Listener,
    ) -> Thinking<'a> {
        let pieces = board.count(Side::First) + board.count(Side::Second);
        let mut keeper = Timekeeper::new(limits, pieces, board.legal_moves().len() == 1, overhead);
        if listener.order(0) == Order::Ponder {
            keeper.ponder();
        }
        Thinking { keeper, listener, watch: Watch::Real(started), nodes: 0, best: None, is_late: false }
    }

    /// The same search on a simulated clock, which only its own nodes and [`Thinking::wait`] move.
    pub fn simulated(self, node_ns: f64) -> Thinking<'a> {
        Thinking { watch: Watch::Simulated { node_ns, elapsed: Duration::ZERO }, ..self }
    }

    /// Moves a simulated clock on.
    pub fn wait(&mut self, time: Duration) {
        if let Watch::Simulated { elapsed, .. } = &mut self.watch {
            *elapsed += time;
        }
    }

    fn elapsed(&self) -> Duration {
        match self.watch {
            Watch::Real(started) => started.elapsed(),
            Watch::Simulated { elapsed, .. } => elapsed,
        }
    }

    /// Searches a few plies, for a move to fall back on, and says whether a cluster that is `round_trip` away is worth
    /// asking for a better one. The error is for the user.
    pub fn scout(
        &mut self,
        problem: &Arc<dyn Problem>,
        memory: &mut Memory,
        depth: Option<u32>,
        round_trip: Duration,
    ) -> Result<bool, String> {
        let is_deep = problem.calculation().is_none() && depth.is_none_or(|depth| depth > SCOUTING_DEPTH);
        let usual = self.keeper.usual_time();
        if !is_deep || usual.is_some_and(|time| time < round_trip.saturating_mul(FEWEST_ROUND_TRIPS)) {
            return Ok(false);
        }
        self.keeper.steer_coarsely();
        self.search(problem, memory, Some(SCOUTING_DEPTH)).map(|()| true)
    }

    /// The hard limit: the time left, if the clock runs.
    pub fn time_left(&self) -> Option<Duration> {
        self.keeper.time_left(self.elapsed())
    }

    /// Counts more nodes, and says whether it is time to answer. That is never before there is a move.
    pub fn is_over(&mut self, nodes: u64) -> bool {
        let (order, now) = (self.listener.order(nodes), self.elapsed());
        self.nodes += nodes;
        if order == Order::Think {
            self.keeper.ponder_hit(now);
        }
        self.best.is_some() && (order == Order::Stop || self.is_late || self.keeper.must_stop(now, self.nodes))
    }

    /// Takes a finished depth, unless there is a deeper one.
    pub fn record(&mut self, thought: Thought) {
        let Some(first) = thought.line.first() else { return };
        let depth = self.best.as_ref().map_or(0, |best| best.depth);
        let elapsed = self.elapsed();
        if thought.depth > depth {
            self.keeper.finished(thought.depth, first, thought.score);
            self.is_late = self.keeper.is_late(elapsed);
        }
        if thought.depth >= depth {
            let best = self.best.insert(Thought { nodes: self.nodes, elapsed, ..thought });
            if best.depth > depth {
                self.listener.found(best);
            }
        }
    }

    /// Searches on this thread, until it is time to answer or `depth` is finished. The error is for the user.
    pub fn search(
        &mut self,
        problem: &Arc<dyn Problem>,
        memory: &mut Memory,
        depth: Option<u32>,
    ) -> Result<(), String> {
        let limit = depth.map(|depth| depth.clamp(1, MAX_DEPTH.into()) as Depth);
        let searched = search_alone(problem, memory, limit, POLL_EVERY, |step| {
            if let Step::Found(finding) | Step::Revised(finding) = step {
                let line = problem.spell(&finding.line, MoveStyle::Hub);
                self.record(Thought { depth: finding.depth.into(), score: finding.score, line, ..Thought::default() });
            }
            let nodes = if let Step::Worked(work) = step { work.nodes } else { 0 };
            if let Watch::Simulated { node_ns, .. } = self.watch {
                self.wait(Duration::from_nanos((node_ns * nodes as f64) as u64));
            }
            if self.is_over(nodes) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        searched.map_err(|error| error.to_string())
    }

    /// The answer, with the whole search's nodes and time.
    pub fn conclude(self) -> Result<Thought, String> {
        let elapsed = self.elapsed();
        Ok(Thought { nodes: self.nodes, elapsed, ..self.best.ok_or("the search found no move")? })
    }
}

impl Host for Thinking<'_> {
    fn poll(&mut self, work: Tally) -> Orders {
        Orders { stop: self.is_over(work.nodes), poll_every: POLL_EVERY, ..Orders::CARRY_ON }
    }
}

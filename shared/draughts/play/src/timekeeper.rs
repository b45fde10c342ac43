//! When to stop thinking. It reads no clock: every time is counted from the start of the search.

use std::time::Duration;

use plygrid_game::Score;
use plygrid_protocols::{Clock, Limits};

/// A forced move is searched this deep, for the sake of its score.
const FORCED_DEPTH: u32 = 4;
/// A depth takes about as long as all before it, so one that begins after this part of the target ends beyond it.
const SOFT_PART: f64 = 0.65;
const HARD_TARGETS: f64 = 4.0;
/// So many increments, up to a second, are left on the clock against a stall of the machine. They cost little,
/// because they are set aside only once.
const CUSHION_INCREMENTS: f64 = 8.0;
const LARGEST_CUSHION: f64 = 1.0;
/// A fall in the score of this much doubles the time.
const ALARMING_DROP: f64 = 30.0;
/// A cluster tells of its depths five times a second, which is too seldom to steer a shorter search by.
const SHORTEST_STEERED: Duration = Duration::from_secs(1);

/// The usual time for a move, and the most, in seconds.
fn allot(clock: Clock, expected_moves: u32, overhead: Duration) -> (f64, f64) {
    let (left, increment) = (clock.left.saturating_sub(overhead).as_secs_f64(), clock.increment.as_secs_f64());
    let cushion = (CUSHION_INCREMENTS * increment).min(LARGEST_CUSHION);
    let moves = f64::from(clock.moves.unwrap_or(u32::MAX).min(expected_moves).max(1));
    let spare = left - cushion - increment;
    // On a short clock, a move takes less than its increment until the cushion is back.
    let (usual, affordable) = match spare > 0.0 {
        true => (spare / moves + 0.9 * increment, spare * if moves < 3.0 { 0.8 } else { 0.4 } + increment),
        false => {
            (0.5 * increment * left / (cushion + increment).max(f64::MIN_POSITIVE), (0.6 * increment).min(left / 2.0))
        }
    };
    let most = (HARD_TARGETS * usual).min(affordable).min(0.8 * left);
    (usual.min(most), most)
}

/// The limits of one search.
#[derive(Clone, Debug)]
pub struct Timekeeper {
    limits: Limits,
    is_forced: bool,
    /// On a clock, the usual time for the move.
    target: Option<Duration>,
    longest: Option<Duration>,
    /// When the clock began to run; `None` while pondering.
    clock_from: Option<Duration>,
    depth: u32,
    best: String,
    /// Of the last two depths, the earlier first.
    scores: [Option<Score>; 2],
    /// Grows when the best move changes, and fades.
    unrest: f64,
    stretch: f64,
}

impl Timekeeper {
    /// For a position with so many pieces. `overhead` is kept back from a clock for the move's way to its arbiter.
    pub fn new(limits: Limits, pieces: usize, is_forced: bool, overhead: Duration) -> Timekeeper {
        let allotted = limits.clock.map(|clock| allot(clock, 12 + pieces as u32 / 2, overhead));
        let (target, most) =
            allotted.map(|(usual, most)| (Duration::from_secs_f64(usual), Duration::from_secs_f64(most))).unzip();
        Timekeeper {
            limits,
            is_forced,
            target,
            longest: most.into_iter().chain(limits.move_time).min(),
            clock_from: Some(Duration::ZERO),
            depth: 0,
            best: String::new(),
            scores: [None; 2],
            unrest: 0.0,
            stretch: 1.0,
        }
    }

    /// Holds the clock until [`Timekeeper::ponder_hit`].
    pub fn ponder(&mut self) {
        self.clock_from = None;
    }

    /// Starts the clock, if it was held. The time spent so far counts towards the usual time for the move.
    pub fn ponder_hit(&mut self, now: Duration) {
        if self.clock_from.is_none() {
            self.clock_from = Some(now);
            let is_enough = self.target.is_some_and(|target| now >= target.mul_f64(self.stretch));
            self.longest = if is_enough { Some(Duration::ZERO) } else { self.longest };
        }
    }

    /// Makes a short search take its usual time, for a searcher that seldom tells of its depths.
    pub fn steer_coarsely(&mut self) {
        if let Some(target) = self.target.filter(|&target| target < SHORTEST_STEERED) {
            self.longest = self.longest.min(Some(target));
        }
    }

    /// The time that the move is meant to take, if any.
    pub fn usual_time(&self) -> Option<Duration> {
        self.target.into_iter().chain(self.longest).min()
    }

    /// Takes in a finished depth.
    pub fn finished(&mut self, depth: u32, best: &str, score: Score) {
        self.unrest = self.unrest / 2.0 + if self.depth > 0 && best != self.best { 1.0 } else { 0.0 };
        // Scores swing between odd and even depths.
        let drop = self.scores[0].map_or(0.0, |earlier| f64::from(earlier - score) / ALARMING_DROP);
        self.stretch = (0.8 + 0.6 * self.unrest) * (1.0 + drop.clamp(0.0, 1.0));
        (self.depth, self.scores) = (depth, [self.scores[1], Some(score)]);
        best.clone_into(&mut self.best);
    }

    /// The hard limit: the time left to the search, if the clock runs.
    pub fn time_left(&self, now: Duration) -> Option<Duration> {
        Some(self.clock_from?.saturating_add(self.longest?).saturating_sub(now))
    }

    /// Whether to give up the depth under way.
    pub fn must_stop(&self, now: Duration, nodes: u64) -> bool {
        let is_settled = self.is_forced && self.depth >= FORCED_DEPTH;
        self.time_left(now).is_some_and(|left| left.is_zero() || is_settled)
            || self.limits.nodes.is_some_and(|most| nodes >= most)
    }

    /// The soft limit: whether it is too late to begin another depth.
    pub fn is_late(&self, now: Duration) -> bool {
        self.clock_from.is_some() && self.target.is_some_and(|target| now >= target.mul_f64(SOFT_PART * self.stretch))
    }
}

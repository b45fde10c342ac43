//! Two roles that take turns for a constant sum, as an [`Arena`]. A score is the mover's goal less the other's.

use std::ops::RangeInclusive;
use std::sync::Arc;

use plygrid_game::{Bounds, Key, MoveIndex, Score, Side};
use plygrid_gdl::State;
use plygrid_search::SearchError;

use super::referee::{Fault, Referee, Stage, choosers};
use super::{Approach, Outset};
use crate::arena::{Arena, Step};

/// The goals that GDL allows.
pub(super) const GOALS: RangeInclusive<Score> = 0..=100;
/// A game that is longer than this is left to enumeration.
const MOST_PLIES: u32 = 5000;

/// The most that one role's goal can exceed the other's.
pub(super) fn greatest_lead(sum: Score) -> Score {
    sum.min(2 * GOALS.end() - sum)
}

/// When neither role has a choice, the move counts as the first's.
pub(super) fn mover(stage: &Stage) -> Side {
    if choosers(&stage.counts).next() == Some(1) { Side::Second } else { Side::First }
}

/// The moves that lead to a state, last first. They are needed only to report a fault.
struct Trail {
    index: usize,
    before: Option<Arc<Trail>>,
}

#[derive(Default)]
pub(crate) struct Visit {
    state: State,
    stage: Stage,
    trail: Option<Arc<Trail>>,
    plies: u32,
    /// The state at the last power of two plies. A line that goes round in a circle comes back to one of those.
    landmark: Key,
}

pub(crate) struct Turns {
    outset: Outset,
    pub(super) referee: Referee,
    sum: Score,
    salt: Key,
    approach: Approach,
    /// The side that loses in an odd state, if that is no error.
    loser: Option<Side>,
}

impl Turns {
    pub(super) fn new(outset: Outset, sum: Score, salt: Key, approach: Approach) -> Turns {
        Turns {
            referee: Referee::new(&outset.machine),
            outset,
            sum,
            salt: salt.with(sum as u64),
            approach,
            loser: None,
        }
    }

    fn step(&mut self, visit: &Visit, index: usize, next: &mut Visit) -> Result<Step, Fault> {
        next.state = self.referee.next(&visit.state, &visit.stage, index)?;
        self.referee.fill(&next.state, &mut next.stage)?;
        let key = next.state.key();
        let is_over = next.stage.count() == 0;
        next.plies = visit.plies + 1;
        next.landmark = if next.plies.is_power_of_two() { key } else { visit.landmark };
        let goals = if is_over { self.referee.goals(&next.state)? } else { Vec::new() };
        let unsuited = match goals[..] {
            [first, second] if !GOALS.contains(&first) || !GOALS.contains(&second) => "a goal is not from 0 to 100",
            [first, second] if first + second != self.sum => "the goals have another sum",
            _ if choosers(&next.stage.counts).count() > 1 => "both roles have a choice",
            _ if key == visit.landmark && self.loser.is_none() => "a state repeats",
            _ if next.plies > MOST_PLIES || next.stage.count() >= MoveIndex::MAX.into() => {
                "the game is too long or too wide"
            }
            _ => {
                let turn_changes = mover(&next.stage) != mover(&visit.stage);
                let ended = is_over.then(|| goals[0] - goals[1]);
                return Ok(Step { key: self.key(next), banked: 0, turn_changes, ended, promise: 0 });
            }
        };
        Err(Fault::Unsuited(unsuited))
    }

    /// Where odd states have a value, a cycle is played out to the limit on plies, so a value depends on those.
    fn key(&self, visit: &Visit) -> Key {
        let key = visit.state.key().plus(self.salt);
        self.loser.map_or(key, |loser| key.with(loser as u64).with(visit.plies.into()))
    }

    /// The step of a move to an odd state.
    fn forfeit(&self, loser: Side, visit: &Visit, index: usize) -> Step {
        let most = greatest_lead(self.sum);
        let ended = Some(if mover(&visit.stage) == loser { -most } else { most });
        Step { key: self.key(visit).with(index as u64), banked: 0, turn_changes: false, ended, promise: 0 }
    }

    fn explain(&mut self, fault: Fault, visit: &Visit) -> SearchError {
        let fault = match fault {
            Fault::Rules(_) if self.approach == Approach::Direct => Fault::Unsuited("the rules break down"),
            fault => fault,
        };
        let line = Vec::from_iter(std::iter::successors(visit.trail.as_deref(), |trail| trail.before.as_deref()));
        self.outset.explain(&mut self.referee, fault, line.iter().rev().map(|trail| trail.index))
    }
}

impl Arena for Turns {
    type Start = Option<Side>;
    type State = Visit;
    type Choice = usize;

    const RANGE: Bounds = Bounds::OPEN;
    const MAY_REPEAT: bool = true;

    fn start(&mut self, &loser: &Option<Side>, visit: &mut Visit) -> Result<(), SearchError> {
        self.loser = loser;
        *visit = Visit { state: self.outset.state.clone(), landmark: self.outset.state.key(), ..Visit::default() };
        self.referee.fill(&visit.state, &mut visit.stage).map_err(|fault| self.explain(fault, visit))
    }

    fn list(&mut self, visit: &Visit, choices: &mut Vec<(usize, i32)>) {
        choices.extend((0..visit.stage.count()).map(|index| (index, 0)));
    }

    fn play(&mut self, visit: &Visit, &index: &usize, next: &mut Visit) -> Result<Step, SearchError> {
        next.trail = Some(Arc::new(Trail { index, before: visit.trail.clone() }));
        let step = match (self.step(visit, index, next), self.loser) {
            (Err(Fault::Rules(_) | Fault::Unsuited(_)), Some(loser)) => self.forfeit(loser, visit, index),
            (step, _) => step.map_err(|fault| self.explain(fault, next))?,
        };
        // A move that leaves the opponent few replies is quick to search, and often good.
        Ok(Step { promise: if step.turn_changes { -(next.stage.count() as i32) } else { 0 }, ..step })
    }

    /// A state without moves is terminal, which [`Arena::play`] has already said.
    fn stuck(&self, _: &Visit) -> Score {
        0
    }

    fn looks_ahead(&self, visit: &Visit) -> bool {
        visit.stage.count() > 1
    }

    fn bytes_of(visit: &Visit) -> usize {
        visit.state.heap_bytes() + visit.stage.heap_bytes() + 2 * size_of::<Trail>()
    }
}

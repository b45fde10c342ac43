//! A game as the search sees it.

use plygrid_game::{Bounds, Key, Score};
use plygrid_rulesets::Situation;
use plygrid_search::SearchError;

/// The score of a mover who wins a game that has no points.
pub(crate) const WON: Score = 1;

/// Where a search starts: a situation as the rules have it, with a Nim heap beside it.
#[derive(Clone, PartialEq)]
pub(crate) struct Start {
    pub(crate) situation: Situation,
    pub(crate) heap: u32,
}

/// What a move leads to.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// Equal keys mean equal values, but for what is banked.
    pub(crate) key: Key,
    /// The part of the value that the key does not cover, for the new mover.
    pub(crate) banked: Score,
    pub(crate) turn_changes: bool,
    /// The value for the new mover, if it is plain without a search.
    pub(crate) ended: Option<Score>,
    /// What the new state adds to the move's rank.
    pub(crate) promise: i32,
}

/// Everything here depends on the state alone, never on what has been searched, so that every process agrees on it.
pub(crate) trait Arena: Send {
    type Start;
    type State: Default + Send;
    type Choice: Copy + Send;

    /// Every value lies within these.
    const RANGE: Bounds;
    /// Whether a state can follow from itself. The arena must then end the search with an error.
    const MAY_REPEAT: bool = false;

    /// A state whose choices are the legal moves in the rules' order, and then any in the heap.
    fn start(&mut self, start: &Self::Start, state: &mut Self::State) -> Result<(), SearchError>;

    /// Appends the choices with their ranks.
    fn list(&mut self, state: &Self::State, choices: &mut Vec<(Self::Choice, i32)>);

    fn play(&mut self, state: &Self::State, choice: &Self::Choice, next: &mut Self::State)
    -> Result<Step, SearchError>;

    /// Names the state after a step in the split tree, where equal names must mean equal whole values and equal
    /// lists of choices. The step's key will do if the state is in a standard form and nothing is banked.
    fn name(&self, _state: &Self::State, step: &Step) -> Key {
        if step.banked == 0 { step.key } else { step.key.with(step.banked as u64) }
    }

    /// The value for a mover who has no choice.
    fn stuck(&self, state: &Self::State) -> Score;

    /// Whether to play every choice, and look it up, before searching any.
    fn looks_ahead(&self, state: &Self::State) -> bool;

    /// If a state has an impartial component that is best replaced by its nim value, makes `alone` that component
    /// beside a heap.
    fn isolate(&mut self, _state: &Self::State, _heap: u32, _alone: &mut Self::State) -> Option<Step> {
        None
    }

    /// Replaces that component by a heap.
    fn replace(&mut self, _state: &Self::State, _heap: u32, _reduced: &mut Self::State) -> Option<Step> {
        None
    }

    /// The positions evaluated outside the search since the last call.
    ///
    /// # Errors
    /// If a value has grown too large.
    fn take_work(&mut self) -> Result<u64, SearchError> {
        Ok(0)
    }

    /// The memory that a state points to.
    fn bytes_of(_state: &Self::State) -> usize {
        0
    }

    /// Whether the cache has grown much since [`Arena::may_keep_cache`].
    fn has_grown(&self) -> bool {
        false
    }

    /// Claims the cache's memory. If that is refused, the cache must be emptied.
    fn may_keep_cache(&mut self) -> bool {
        true
    }

    /// Forgets all but what these states and choices need. Any others become void.
    fn empty_cache(&mut self, _states: &mut [Self::State], _choices: &mut [(Self::Choice, i32)]) {}
}

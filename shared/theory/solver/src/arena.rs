//! A game as the search sees it.

use std::sync::Arc;

use plygrid_game::{Bounds, Key, Score};
use plygrid_rulesets::{Bits, Situation};
use plygrid_search::{Entry, SearchError, Table};

/// The score of a mover who wins a game that has no points.
pub(crate) const WON: Score = 1;

/// Views of one move. Moves that look the same in one of them tend to fare alike.
pub(crate) type Features = [u64; 3];

/// Where a search starts: a situation as the rules have it, with a Nim heap beside it.
#[derive(Clone, PartialEq)]
pub(crate) struct Start<C: Bits> {
    pub(crate) situation: Situation<C>,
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

/// The answers to one state's side questions: whether the mover wins.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers {
    pub(crate) count: u32,
    /// The latest is the lowest bit.
    wins: u64,
}

impl Answers {
    /// The answer to the question with this number, which must be among the last 64.
    pub(crate) fn is_win(self, number: u32) -> bool {
        self.wins >> (self.count - 1 - number) & 1 == 1
    }

    pub(crate) fn and(self, is_win: bool) -> Answers {
        Answers { count: self.count + 1, wins: self.wins << 1 | u64::from(is_win) }
    }
}

/// What may spare the search of a state's moves.
pub(crate) enum Aside {
    Nothing,
    /// Whether the mover wins another state.
    Ask(Step),
    /// Another state has the same value.
    Equal(Step),
    /// The answers so far give this value.
    Settled(Score),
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
    /// Whether its choices have [features](Arena::features).
    const HAS_FEATURES: bool = false;

    /// A state whose choices are the legal moves in the rules' order, and then any in the heap.
    fn start(&mut self, start: &Self::Start, state: &mut Self::State) -> Result<(), SearchError>;

    /// Appends the choices with their ranks.
    fn list(&mut self, state: &Self::State, choices: &mut Vec<(Self::Choice, i32)>);

    fn play(&mut self, state: &Self::State, choice: &Self::Choice, next: &mut Self::State)
    -> Result<Step, SearchError>;

    /// What a choice is known by when its chance of winning is learned.
    fn features(&self, _state: &Self::State, _choice: &Self::Choice) -> Features {
        Features::default()
    }

    /// Names the state after a step in the split tree, where equal names must mean equal whole values and equal
    /// lists of choices. The step's key will do if the state is in a standard form and nothing is banked.
    fn name(&self, _state: &Self::State, step: &Step) -> Key {
        if step.banked == 0 { step.key } else { step.key.with(step.banked as u64) }
    }

    /// The value for a mover who has no choice.
    fn stuck(&self, state: &Self::State) -> Score;

    /// Whether to play every choice, and look it up, before searching any.
    fn looks_ahead(&self, state: &Self::State) -> bool;

    /// What to do before a state's moves are tried, given the answers to its side questions so far. Any state that
    /// the result speaks of is made in `other`.
    fn aside(&mut self, _state: &Self::State, _answers: Answers, _other: &mut Self::State) -> Aside {
        Aside::Nothing
    }

    /// The positions evaluated outside the search since the last call.
    ///
    /// # Errors
    /// If a value has grown too large.
    fn take_work(&mut self) -> Result<u64, SearchError> {
        Ok(0)
    }

    /// The entries that it has found outside the search and not yet given, each with the nodes that it cost. From the
    /// first call on, it also looks for such entries in the table.
    fn share_through(&mut self, _table: &Arc<Table>) -> impl Iterator<Item = (Entry, u64)> {
        std::iter::empty()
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

//! A game that is nothing like draughts: it has extra turns, and transposes across depths.

use std::ops::ControlFlow;

use plygrid_game::score::loss_at;
use plygrid_game::{Evaluation, Game, Key, MoveStyle, Notation, Score, Side};

/// Take 1 to 4 counters from a heap. Some takes, fixed by the seed, give another turn.
#[derive(Clone, Copy)]
pub(crate) struct Heap {
    pub(crate) seed: u64,
    /// Whether a state holds a hash of its moves, so that nothing transposes.
    pub(crate) is_tree: bool,
}
type State = (u64, Side, u64);

impl Heap {
    fn noise(self, word: u64) -> u64 {
        Key::of_pair(self.seed, word).low
    }

    pub(crate) fn minimax(self, state: State, depth: u8, ply: usize) -> Score {
        let after = |played| {
            let next = self.play(&state, played);
            self.minimax(next, depth - 1, ply + 1) * if next.1 == state.1 { 1 } else { -1 }
        };
        match state.0 {
            0 => loss_at(ply),
            _ if depth == 0 => self.evaluate(&state, 0),
            _ => self.moves(&state).into_iter().map(after).max().unwrap(),
        }
    }
}

impl Game for Heap {
    type State = State;
    type Move = u64;

    fn turn(&self, state: &State) -> Side {
        state.1
    }

    fn for_each_move<B>(&self, state: &State, visit: impl FnMut(u64) -> ControlFlow<B>) -> ControlFlow<B> {
        (1..=state.0.min(4)).try_for_each(visit)
    }

    fn play(&self, state: &State, taken: u64) -> State {
        let turn = if self.noise(state.0 * 8 + taken).is_multiple_of(3) { state.1 } else { state.1.opponent() };
        (state.0 - taken, turn, if self.is_tree { self.noise(state.2 ^ taken) } else { 0 })
    }

    fn key(&self, state: &State) -> Key {
        Key::of_pair(state.0, state.1 as u64).with(state.2)
    }

    fn identity(&self) -> String {
        format!("heap {}", self.seed)
    }
}

impl Evaluation<Heap> for Heap {
    fn identity(&self) -> String {
        "noise".into()
    }

    fn tally(&self, _: &State) -> Score {
        0
    }

    fn gain(&self, _: &State, _: u64) -> Score {
        0
    }

    fn evaluate(&self, state: &State, _: Score) -> Score {
        (self.noise(!state.0 ^ state.2) % 41) as Score - 20
    }
}

impl Notation for Heap {
    fn write_position(&self, state: &State) -> String {
        format!("{state:?}")
    }

    fn diagram(&self, state: &State) -> String {
        self.write_position(state)
    }

    fn write_move(&self, _: &State, taken: u64, _: MoveStyle) -> String {
        taken.to_string()
    }

    fn read_move(&self, _: &State, text: &str) -> Result<u64, String> {
        text.parse().map_err(|_| text.into())
    }
}

//! What a game tells the search: its rules, its evaluation and its notation.

mod key;
mod perft;
mod record;
pub mod score;
mod trail;

use std::fmt::Debug;
use std::ops::ControlFlow;

pub use key::Key;
pub use perft::perft;
pub use record::Record;
pub use score::{Bounds, Score};
pub use trail::Trail;

/// Plies left to search.
pub type Depth = u8;

/// The deepest search that a job may ask for.
pub const MAX_DEPTH: Depth = 200;

/// A move's place in the order that [`Game::for_each_move`] gives. Processes name moves to each other this way.
pub type MoveIndex = u16;

/// One of two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// White in draughts, Left in a combinatorial game.
    First,
    /// Black in draughts, Right in a combinatorial game.
    Second,
}

impl Side {
    /// The other player.
    #[inline]
    pub fn opponent(self) -> Side {
        match self {
            Side::First => Side::Second,
            Side::Second => Side::First,
        }
    }
}

/// The rules of a two-player game of perfect information.
///
/// Only the first five methods are required. The defaults of the others describe a game with no draws and no
/// forced exchanges, in which a player who cannot move has lost.
pub trait Game: Send + Sync + 'static {
    /// A position, with any counters that the rules keep. Earlier positions live in a [`Trail`].
    type State: Clone + Debug + Send + Sync;
    /// A legal move in some state.
    type Move: Copy + Eq + Debug + Send + Sync;

    /// Who moves.
    fn turn(&self, state: &Self::State) -> Side;

    /// Visits each legal move once, in an order that depends on the position alone.
    fn for_each_move<B>(&self, state: &Self::State, visit: impl FnMut(Self::Move) -> ControlFlow<B>) -> ControlFlow<B>;

    /// The state after a legal move.
    fn play(&self, state: &Self::State, played: Self::Move) -> Self::State;

    /// Identifies the position and the side to move, but no counters. Stored, so it must never change.
    fn key(&self, state: &Self::State) -> Key;

    /// Names the game and every rule option that can change a value. Part of each stored key.
    fn identity(&self) -> String;

    /// Appends the legal moves.
    #[inline(always)]
    fn append_moves(&self, state: &Self::State, moves: &mut Vec<Self::Move>) {
        let _ = self.for_each_move(state, |legal| -> ControlFlow<()> {
            moves.push(legal);
            ControlFlow::Continue(())
        });
    }

    /// The legal moves.
    fn moves(&self, state: &Self::State) -> Vec<Self::Move> {
        let mut moves = Vec::new();
        self.append_moves(state, &mut moves);
        moves
    }

    /// How many legal moves there are.
    #[inline]
    fn count_moves(&self, state: &Self::State) -> usize {
        self.moves(state).len()
    }

    /// Whether there is a legal move.
    #[inline]
    fn can_move(&self, state: &Self::State) -> bool {
        self.for_each_move(state, |_| ControlFlow::Break(())).is_break()
    }

    /// The score of a player who cannot move, `ply` plies from the root: a loss, or 0 for a stalemate.
    #[inline]
    fn score_when_stuck(&self, _state: &Self::State, ply: usize) -> Score {
        score::loss_at(ply)
    }

    /// Whether the position may be evaluated. Past the nominal depth, play goes on until it may.
    #[inline]
    fn is_quiet(&self, _state: &Self::State) -> bool {
        true
    }

    /// Visits each legal move once, in any order, and says whether it is known to be *calm*: it passes the turn, and
    /// leads to a quiet position in which the game goes on. Those come before the others if `calm_first`, and
    /// otherwise after them, as far as that is cheap. The last ply scores a calm move without looking at the replies.
    #[inline(always)]
    fn for_each_move_by_calm<B>(
        &self,
        state: &Self::State,
        _calm_first: bool,
        mut visit: impl FnMut(Self::Move, bool) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.for_each_move(
            state,
            #[inline(always)]
            |legal| visit(legal, false),
        )
    }

    /// Whether [`Game::for_each_move_by_calm`] knows most of the calm moves here. The last two plies then need no
    /// other order of moves, and no table.
    #[inline]
    fn knows_calm_moves(&self, _state: &Self::State) -> bool {
        false
    }

    /// Whether a quiet position would not be so with the other side to move. Only selective search asks.
    #[inline]
    fn is_threatened(&self, _state: &Self::State) -> bool {
        false
    }

    /// A number below [`MOVE_SLOTS`] shared by moves that tend to be good or bad together.
    #[inline]
    fn move_slot(&self, _state: &Self::State, _played: Self::Move) -> usize {
        0
    }

    /// Any number that stands for what is near a move. Exact search learns how good a slot is in such surroundings.
    #[inline]
    fn surroundings(&self, _state: &Self::State, _played: Self::Move) -> Option<u64> {
        None
    }

    /// Whether a move leaves a position that is not quiet. It only serves to order moves.
    #[inline]
    fn is_forcing(&self, _state: &Self::State, _played: Self::Move) -> bool {
        false
    }

    /// Whether a move-count rule has drawn the game.
    #[inline]
    fn is_drawn_by_count(&self, _state: &Self::State) -> bool {
        false
    }

    /// The counters that could draw the game within `depth` plies and the forced play after them; 0 if none could.
    #[inline]
    fn pressing_counts(&self, _state: &Self::State, _depth: Depth) -> u64 {
        0
    }

    /// How many of the positions just before this one could occur again. A third occurrence is a draw.
    #[inline]
    fn reversible_plies(&self, _state: &Self::State) -> usize {
        0
    }

    /// A lower bound, at least 1, on the plies that lead from one position to another or back to itself.
    #[inline]
    fn plies_between(&self, _from: &Self::State, _to: &Self::State) -> usize {
        1
    }

    /// Whether trying to prove a draw within `depth` plies is worth a search. Saying no only leaves a result unknown.
    fn may_be_drawn(&self, _state: &Self::State, _depth: Depth) -> bool {
        false
    }
}

/// The range of [`Game::move_slot`].
pub const MOVE_SLOTS: usize = 1 << 13;

/// A static evaluation, for the side to move.
///
/// The search carries a *tally*, the part of the evaluation that a move changes by a known amount, so that a leaf
/// need not scan the board.
pub trait Evaluation<G: Game>: Send + Sync + 'static {
    /// The name and version. Part of each stored key: change it whenever a value changes.
    fn identity(&self) -> String;

    /// The tally, from scratch.
    fn tally(&self, state: &G::State) -> Score;

    /// What the move adds to its player's tally.
    fn gain(&self, state: &G::State, played: G::Move) -> Score;

    /// The value of a quiet position, less than [`score::DECIDED`] in size.
    #[inline]
    fn evaluate(&self, _state: &G::State, tally: Score) -> Score {
        tally
    }

    /// The score, `ply` plies from the root, of a position that endgame tables hold. Only selective search asks.
    ///
    /// # Errors
    /// If a table is damaged. The text is for the user.
    #[inline]
    fn look_up(&self, _state: &G::State, _ply: usize) -> Result<Option<Score>, String> {
        Ok(None)
    }
}

/// How moves are spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MoveStyle {
    /// As players write them: PDN for draughts.
    #[default]
    Standard,
    /// As the Hub protocol does: start, end and captured squares.
    Hub,
}

/// A game's positions and moves as text.
pub trait Notation: Game {
    /// The position as text that reads back.
    fn write_position(&self, state: &Self::State) -> String;

    /// The position as a picture for a terminal.
    fn diagram(&self, state: &Self::State) -> String;

    /// A legal move as text.
    fn write_move(&self, state: &Self::State, played: Self::Move, style: MoveStyle) -> String;

    /// The one legal move that the text names, or why there is none.
    fn read_move(&self, state: &Self::State, text: &str) -> Result<Self::Move, String>;
}

/// A line of move indices as text, as far as it is legal.
pub fn spell<G: Notation>(game: &G, start: &G::State, line: &[MoveIndex], style: MoveStyle) -> Vec<String> {
    let mut state = start.clone();
    let spell_and_play = |&index: &MoveIndex| {
        let played = *game.moves(&state).get(usize::from(index))?;
        let text = game.write_move(&state, played, style);
        state = game.play(&state, played);
        Some(text)
    };
    line.iter().map_while(spell_and_play).collect()
}

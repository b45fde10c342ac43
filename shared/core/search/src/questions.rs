//! A job that is a series of searches to the end of the game, each chosen from the answers before it.

use plygrid_game::{MoveIndex, Score, Side};

use crate::{Finding, Horizon, Query, Tree};

/// The answer to one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settled {
    /// For the mover.
    pub score: Score,
    /// A move that attains it.
    pub best: Option<MoveIndex>,
}

/// How a game ends when one side starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prospect {
    /// Who starts.
    pub first: Side,
    /// For that side. In a game without points, 1 is a win and -1 a loss.
    pub score: Score,
    /// Moves that attain it. The loser of a game without points has none.
    pub moves: Vec<String>,
}

/// What has been proved of a game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Solution {
    /// One for the side that starts, or one for each side.
    pub prospects: Vec<Prospect>,
    /// Whether everything that was asked has its answer.
    pub is_whole: bool,
    /// Whether a score is a payoff.
    pub has_points: bool,
    /// Whether each prospect has every move that attains its score, and not just one.
    pub lists_all_moves: bool,
    /// Of an impartial game under normal play.
    pub nim_value: Option<u32>,
}

/// The questions that solve a game.
pub trait Questions: Tree {
    /// The search that follows these answers, or `None` if they are enough.
    fn next(&self, answers: &[Settled]) -> Option<Query>;

    /// What they prove so far.
    fn solution(&self, answers: &[Settled]) -> Solution;

    /// The question that follows these answers in words, and how many more as hard are sure to follow it.
    fn describe_next(&self, _answers: &[Settled]) -> (String, u32) {
        (String::new(), 0)
    }

    /// The names of the moves at each node along a path from a question's root, by index. Its nodes may be simpler forms
    /// of positions, so a move may have no name, and the list may end early.
    fn name_moves(&self, _path: &[MoveIndex], _horizon: Horizon) -> Vec<Vec<Option<String>>> {
        Vec::new()
    }

    /// The same as a report with its score and line, for a game whose result a [`Solution`] cannot hold.
    fn report(&self, _answers: &[Settled]) -> Option<Finding> {
        None
    }
}

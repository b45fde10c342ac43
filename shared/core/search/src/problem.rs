//! A root position with its game erased, so that the cluster needs no code per game.

use std::sync::Arc;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Key, MoveIndex, MoveStyle, Score, Side};

use crate::{Calculate, Census, Contradiction, History, Host, Method, Questions, Table};

/// What a position is worth when the depth runs out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Horizon {
    /// What the evaluation says.
    #[default]
    Evaluate,
    /// Less than a draw for the root's mover, so that a score of 0 or more owes nothing to a heuristic.
    Pessimistic,
    /// More than a draw for the root's mover.
    Optimistic,
    /// What the evaluation says, in a search that cuts some lines short and extends others. Its bounds are opinions:
    /// they may disagree with each other, and they prove nothing.
    Selective,
    /// It never does: the search goes to the end of the game.
    End {
        /// Which of the problem's [`Questions`] gives the root.
        question: u32,
    },
}

/// One search of one node.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    /// The moves from the root to the node.
    pub path: &'a [MoveIndex],
    /// The depth below the node.
    pub depth: Depth,
    /// What leaves are worth.
    pub horizon: Horizon,
    /// The value matters only above this.
    pub alpha: Score,
    /// The value matters only below this. A task can be split only if its window is null: `beta == alpha + 1`.
    pub beta: Score,
}

impl Task<'_> {
    /// Whether the window is one that can be searched.
    pub fn has_window(&self) -> bool {
        -INFINITY <= self.alpha && self.alpha < self.beta && self.beta <= INFINITY
    }
}

/// A finished task. If it was split, this is about the node that it kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// For the node's mover, with wins and losses counted from the root.
    pub bounds: Bounds,
    /// The best line if the value fell inside the window, and otherwise empty.
    pub line: Vec<MoveIndex>,
}

/// Why a task has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    /// The host stopped it.
    #[error("the search was stopped")]
    Stopped,
    /// Its path, window or depth is not one that the problem has.
    #[error("the task does not belong to this position")]
    BadTask,
    /// It met a limit. The text is for the user.
    #[error("{0}")]
    Failed(String),
    /// The table is corrupt.
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
}

/// The position after one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child {
    /// Its key in the table, at the depth below its parent.
    pub key: Key,
    /// Its key without history, which is the same at every depth.
    pub position: Key,
    /// The depth that is left to it.
    pub depth: Depth,
    /// Higher is more promising for the parent's mover.
    pub rank: i32,
    /// Whether the other player moves next.
    pub turn_changes: bool,
    /// Its score if the game is over.
    pub ended: Option<Score>,
}

/// The players of a game that has roles, all of which move at every step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seats {
    /// Their names.
    pub roles: Vec<String>,
    /// Each one's legal moves, unless the game is over.
    pub moves: Vec<Vec<String>>,
    /// If it is over, each one's goal, or what is wrong with the goals.
    pub goals: Option<Result<Vec<Score>, String>>,
}

/// A position to solve, with its rules, evaluation and history.
pub trait Problem: Send + Sync {
    /// Names the rules and the evaluation, with its version. Processes must agree on it.
    fn identity(&self) -> String;

    /// The root as text that reads back.
    fn position(&self) -> String;

    /// The root as a picture for a terminal.
    fn diagram(&self) -> String;

    /// Who moves at the root.
    fn mover(&self) -> Side;

    /// The root's legal moves.
    fn moves(&self, style: MoveStyle) -> Vec<String>;

    /// A line from the root as text, as far as it is legal.
    fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String>;

    /// The number of move sequences of exactly `depth` plies from the root.
    fn perft(&self, depth: Depth) -> u64;

    /// The same, for rules that can break down. The error is for the user.
    fn checked_perft(&self, depth: Depth) -> Result<u64, String> {
        Ok(self.perft(depth))
    }

    /// The root's players, if the game has roles and not two sides.
    fn seats(&self) -> Option<Seats> {
        None
    }

    /// Whether the search deepens ply by ply, and does not go to the end of the game at once.
    fn has_depths(&self) -> bool {
        self.questions().is_none() && self.calculation().is_none()
    }

    /// Searches the root by a plain method, and counts what that visits, if the game has an evaluation.
    fn census(&self, _depth: Depth, _method: Method) -> Option<Census> {
        None
    }

    /// The root's score if the game is already over.
    fn ended(&self) -> Option<Score>;

    /// Whether trying to prove a draw at this depth is worth a search.
    fn may_be_drawn(&self, _depth: Depth) -> bool {
        false
    }

    /// Whether the job deepens with [`Horizon::Selective`].
    fn is_selective(&self) -> bool {
        false
    }

    /// For the node that `path` leads to in a selective search to `depth`: the plies taken off a first look at each
    /// move, by its place in the order of trying. A move past the end of the list is not reduced.
    fn reductions(&self, _path: &[MoveIndex], _depth: Depth) -> Vec<Depth> {
        Vec::new()
    }

    /// What to ask, if the game is solved to its end and not searched depth by depth.
    fn questions(&self) -> Option<&dyn Questions> {
        None
    }

    /// What to run, if the job is a calculation and not a search.
    fn calculation(&self) -> Option<&Calculate> {
        None
    }

    /// The children, by move index, of the node that `path` leads to and that is searched to `depth`.
    fn children(&self, path: &[MoveIndex], depth: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError>;

    /// A searcher for one thread.
    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher>;
}

/// One thread's search of a problem. It keeps its move-ordering statistics from task to task.
pub trait Searcher: Send {
    /// Searches one node.
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError>;

    /// Exchanges its move-ordering statistics for `history`, so that a game's next move can go on with them.
    fn swap_history(&mut self, _history: &mut History) {}
}

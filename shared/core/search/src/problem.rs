//! A root position with its game erased, so that the cluster needs no code per game.

use std::sync::Arc;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Key, MoveIndex, MoveStyle, Score, Side};

use crate::{Calculate, Census, Contradiction, Finding, History, Host, Method, Questions, Table};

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

/// Why a job failed, as far as that changes what is done next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The user's rules are at fault.
    BadRules,
    /// Minimax does not apply after all, so the game must be enumerated.
    NeedsEnumeration,
}

/// A position as people see it. No search depends on it.
pub trait Describe {
    /// As a picture for a terminal.
    fn diagram(&self) -> String;

    /// Who moves.
    fn mover(&self) -> Side;

    /// The legal moves.
    fn moves(&self, style: MoveStyle) -> Vec<String>;

    /// A line from here as text, as far as it is legal.
    fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String>;

    /// The number of move sequences of exactly `depth` plies. If the rules break down, the error is for the user.
    fn perft(&self, depth: Depth) -> Result<u64, String>;

    /// The players, if the game has roles and not two sides.
    fn seats(&self) -> Option<Seats> {
        None
    }

    /// Searches by a plain method, and counts what that visits, if the game has an evaluation.
    fn census(&self, _depth: Depth, _method: Method) -> Option<Census> {
        None
    }
}

/// What a job works on: a tree to search, or else a [calculation](Problem::calculation). Either may have a
/// [description](Problem::description), and an implementation supplies only the parts that it has.
pub trait Problem: Send + Sync {
    /// Names the rules and the evaluation, with its version. Processes must agree on it.
    fn identity(&self) -> String;

    /// The root as text that reads back.
    fn position(&self) -> String;

    /// The root as people see it.
    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    /// The cause of one of its own errors.
    fn diagnose(&self, _error: &str) -> Option<Cause> {
        None
    }

    /// Whether the search deepens ply by ply, and does not go to the end of the game at once.
    fn has_depths(&self) -> bool {
        self.questions().is_none() && self.calculation().is_none()
    }

    /// The root's score if the game is already over.
    fn ended(&self) -> Option<Score> {
        None
    }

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
    fn children(&self, _path: &[MoveIndex], _depth: Depth, _horizon: Horizon) -> Result<Vec<Child>, SearchError> {
        Err(SearchError::BadTask)
    }

    /// A searcher for one thread.
    fn searcher(self: Arc<Self>, _table: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(NoSearch)
    }

    /// [`Describe::diagram`], or nothing.
    fn diagram(&self) -> String {
        self.description().map(Describe::diagram).unwrap_or_default()
    }

    /// [`Describe::mover`], or the first player.
    fn mover(&self) -> Side {
        self.description().map_or(Side::First, Describe::mover)
    }

    /// [`Describe::moves`], or none.
    fn moves(&self, style: MoveStyle) -> Vec<String> {
        self.description().map(|root| root.moves(style)).unwrap_or_default()
    }

    /// [`Describe::spell`], or nothing.
    fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String> {
        self.description().map(|root| root.spell(line, style)).unwrap_or_default()
    }

    /// [`Describe::perft`], with 0 for an error.
    fn perft(&self, depth: Depth) -> u64 {
        self.description().map_or(u64::from(depth == 0), |root| root.perft(depth).unwrap_or(0))
    }

    /// [`Describe::perft`].
    fn checked_perft(&self, depth: Depth) -> Result<u64, String> {
        self.description().map_or_else(|| Ok(self.perft(depth)), |root| root.perft(depth))
    }

    /// [`Describe::seats`].
    fn seats(&self) -> Option<Seats> {
        self.description()?.seats()
    }

    /// [`Describe::census`].
    fn census(&self, depth: Depth, method: Method) -> Option<Census> {
        self.description()?.census(depth, method)
    }
}

struct NoSearch;

impl Searcher for NoSearch {
    fn run(&mut self, _: &Task, _: &mut dyn Host) -> Result<Answer, SearchError> {
        Err(SearchError::BadTask)
    }
}

/// One thread's search of a problem. It keeps its move-ordering statistics from task to task.
pub trait Searcher: Send {
    /// Searches one node.
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError>;

    /// Tries to prove the root's result by other means than alpha-beta, after a selective depth has given `found`. If
    /// that [is settled](Finding::is_settled), it may take as long as its host allows.
    fn prove(&mut self, _found: &Finding, _host: &mut dyn Host) -> Result<Option<Finding>, SearchError> {
        Ok(None)
    }

    /// The nodes of all its tasks so far, if it counts them.
    fn nodes(&self) -> u64 {
        0
    }

    /// Exchanges its move-ordering statistics for `history`, so that a game's next move can go on with them.
    fn swap_history(&mut self, _history: &mut History) {}
}

//! A root position with its game erased, so that the cluster needs no code per game.

use std::sync::Arc;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Key, MoveIndex, MoveStyle, Score, Side};

use crate::{Calculate, Census, Contradiction, Finding, History, Host, Method, Questions, Solution, Table};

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
    /// The value matters only below this. An exact task can be split only if its window is null: `beta == alpha + 1`.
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
    /// The rules that the user supplied break down.
    #[error("the rules are faulty: {0}")]
    BadRules(String),
    /// Minimax does not apply after all, so the game must be enumerated.
    #[error("{0}, so it needs --enumerate")]
    NeedsEnumeration(String),
    /// Listing a node's children would hold the scheduler up, so one thread must search the game.
    #[error("the game's moves are too slow for the coordinator to split it, so one thread solves it")]
    TooSlowToSplit,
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

    /// The number of move sequences of exactly `depth` plies.
    fn perft(&self, depth: Depth) -> Result<u64, SearchError>;

    /// The score if the game is already over.
    fn ended(&self) -> Option<Score>;

    /// Whether the game is searched ply by ply with an evaluation, and not to its end at once.
    fn has_depths(&self) -> bool {
        false
    }

    /// The players, if the game has roles and not two sides.
    fn seats(&self) -> Option<Seats> {
        None
    }

    /// Searches by a plain method, and counts what that visits, if the game has an evaluation.
    fn census(&self, _depth: Depth, _method: Method) -> Option<Census> {
        None
    }
}

/// What a job works on.
pub trait Problem: Send + Sync + 'static {
    /// Names the rules and the evaluation, with its version. Processes must agree on it.
    fn identity(&self) -> String;

    /// The root as text that reads back.
    fn position(&self) -> String;

    /// The root as people see it, if it is a position whose moves can be listed.
    fn description(&self) -> Option<&dyn Describe>;

    /// How it is answered.
    fn work(self: Arc<Self>) -> Work;
}

/// The kinds of work that answer a problem.
#[derive(Clone)]
pub enum Work {
    /// A search that deepens ply by ply.
    Deepen(Arc<dyn Depths>),
    /// A series of searches to the end of the game.
    Solve(Arc<dyn Questions>),
    /// One task that nobody splits.
    Calculate(Arc<Calculate>),
    /// None, since theory has the answer.
    Known(Solution),
}

/// A game tree that can be cut into tasks.
pub trait Tree: Send + Sync {
    /// The children, by move index, of the node that `path` leads to and that is searched to `depth`.
    fn children(&self, path: &[MoveIndex], depth: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError>;

    /// A searcher for one thread.
    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher>;
}

/// A tree that is searched depth by depth.
pub trait Depths: Tree {
    /// Whether trying to prove a draw at this depth is worth a search.
    fn may_be_drawn(&self, depth: Depth) -> bool;

    /// Whether the job deepens with [`Horizon::Selective`].
    fn is_selective(&self) -> bool;
}

impl dyn Problem {
    fn tree(self: Arc<Self>) -> Option<Arc<dyn Tree>> {
        match self.work() {
            Work::Deepen(tree) => Some(tree),
            Work::Solve(tree) => Some(tree),
            Work::Calculate(_) | Work::Known(_) => None,
        }
    }

    /// [`Tree::children`].
    pub fn children(
        self: &Arc<Self>,
        path: &[MoveIndex],
        depth: Depth,
        horizon: Horizon,
    ) -> Result<Vec<Child>, SearchError> {
        self.clone().tree().ok_or(SearchError::BadTask)?.children(path, depth, horizon)
    }

    /// [`Tree::searcher`]. Without a tree, no task belongs to it.
    pub fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher> {
        self.tree().map_or(Box::new(NoSearch), |tree| tree.searcher(table))
    }

    /// Whether its work is a selective search.
    pub fn is_selective(self: &Arc<Self>) -> bool {
        matches!(self.clone().work(), Work::Deepen(tree) if tree.is_selective())
    }

    /// Its work, if that is a calculation.
    pub fn calculation(self: &Arc<Self>) -> Option<Arc<Calculate>> {
        if let Work::Calculate(calculate) = self.clone().work() { Some(calculate) } else { None }
    }

    /// [`Describe::has_depths`]. That holds too of an ending that is only looked up.
    pub fn has_depths(&self) -> bool {
        self.description().is_some_and(Describe::has_depths)
    }

    /// [`Describe::ended`].
    pub fn ended(&self) -> Option<Score> {
        self.description()?.ended()
    }

    /// [`Describe::diagram`], or nothing.
    pub fn diagram(&self) -> String {
        self.description().map(Describe::diagram).unwrap_or_default()
    }

    /// [`Describe::mover`], or the first player.
    pub fn mover(&self) -> Side {
        self.description().map_or(Side::First, Describe::mover)
    }

    /// [`Describe::moves`], or none.
    pub fn moves(&self, style: MoveStyle) -> Vec<String> {
        self.description().map(|root| root.moves(style)).unwrap_or_default()
    }

    /// [`Describe::spell`], or nothing.
    pub fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String> {
        self.description().map(|root| root.spell(line, style)).unwrap_or_default()
    }

    /// [`Describe::perft`].
    pub fn perft(&self, depth: Depth) -> Result<u64, SearchError> {
        self.description().ok_or(SearchError::BadTask)?.perft(depth)
    }

    /// [`Describe::seats`].
    pub fn seats(&self) -> Option<Seats> {
        self.description()?.seats()
    }

    /// [`Describe::census`].
    pub fn census(&self, depth: Depth, method: Method) -> Option<Census> {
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

    /// Searches the moves that other threads offer at the host's [split points](Host::split_points), until it is stopped.
    fn help(&mut self, _host: &mut dyn Host) -> Result<(), SearchError> {
        Ok(())
    }

    /// Tries to prove the root's result by other means than alpha-beta, after a selective depth has given `found`. If
    /// that [is settled](Finding::is_settled), it may take as long as its host allows.
    fn prove(&mut self, _found: &Finding, _host: &mut dyn Host) -> Result<Option<Finding>, SearchError> {
        Ok(None)
    }

    /// The nodes of all its tasks so far, if it counts them.
    fn nodes(&self) -> u64 {
        0
    }

    /// Exchanges the move ordering of its selective searches for `history`, so that a game's next move can go on with them.
    fn swap_history(&mut self, _history: &mut History) {}
}

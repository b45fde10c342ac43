//! Pictures of any game: its tree, its transition diagram, or the states along one line of play.

mod dot;
mod explore;
mod layout;
mod svg;
mod value;

use std::sync::Arc;

use plygrid_game::{Depth, Score, Side};
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_run::RunError;
use plygrid_search::Table;
use serde::Serialize;

/// The most nodes in a picture.
pub const MAX_NODES: usize = 1000;
/// With more nodes than this, a tree or a transition diagram leaves out the boards.
const MAX_BOARDS: usize = 64;
/// The largest board drawn, in lines and in characters across.
const MAX_BOARD_SIZE: (usize, usize) = (24, 60);
const MAX_TITLE_CHARS: usize = 120;

/// Fills for the first and the second player's nodes, and for finished games.
const FILLS: [&str; 3] = ["#ffffff", "#dbe7f3", "#fdf0c8"];
const BEST_COLOUR: &str = "#d55e00";

/// Which states to draw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A node for each sequence of moves.
    Tree,
    /// A node for each position, placed and valued where it is first reached.
    Merged,
    /// The states along these moves, which may be numbered.
    Line(String),
}

/// What to draw.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The first node. Its time limit holds for each node's value.
    pub start: JobSpec,
    /// Which states follow it.
    pub shape: Shape,
    /// The plies drawn, or along a line the plies searched from each state.
    pub depth: Depth,
    /// The heading, if not the position.
    pub title: Option<String>,
}

/// A state of the game.
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// Its place among the nodes.
    pub id: usize,
    /// The plies from the first node.
    pub ply: usize,
    /// As text that reads back.
    pub position: String,
    /// The name of the player to move.
    pub mover: String,
    /// Whether the game is over.
    pub ended: bool,
    /// The value in words, or `?` if the time ran out.
    pub value: String,
    /// The value for White, Left or the first role, whoever moves.
    pub score: Option<Score>,
    /// A move that attains it.
    pub best_move: Option<String>,
    #[serde(skip)]
    side: Side,
    #[serde(skip)]
    diagram: String,
    /// The moves that lead here from the plan's position.
    #[serde(skip)]
    moves: String,
}

/// A move.
#[derive(Clone, Debug, Serialize)]
pub struct Edge {
    /// The node that it is played in.
    pub from: usize,
    /// The node that it leads to.
    pub to: usize,
    /// Its name.
    #[serde(rename = "move")]
    pub name: String,
    /// Whether it is on the best line, or along a line of play whether it is the node's best move.
    pub best: bool,
}

/// Nodes in order of their ply, and the moves between them.
#[derive(Clone, Debug, Serialize)]
pub struct Graph {
    /// The heading.
    pub title: String,
    /// The first is the start.
    pub nodes: Vec<Node>,
    /// In order of the node that they leave.
    pub edges: Vec<Edge>,
    #[serde(skip)]
    shape: Shape,
    /// The players' names.
    #[serde(skip)]
    players: [String; 2],
    /// Whether the game is written in GDL.
    #[serde(skip)]
    has_roles: bool,
    /// What the values mean.
    #[serde(skip)]
    meaning: String,
}

impl Graph {
    /// Finds the states, and then their values. `progress` is told how many are valued, out of how many.
    pub fn build(plan: &Plan, table: &Arc<Table>, mut progress: impl FnMut(usize, usize)) -> Result<Graph, RunError> {
        let mut start = plan.start.clone();
        let problem = start.load_with_moves()?;
        let (is_solved, roles) = (!problem.has_depths(), problem.seats().map(|seats| seats.roles));
        if is_solved && roles.is_none() {
            start.first.get_or_insert_default();
        }
        let players = match roles.as_deref() {
            Some([first, second]) => [first.clone(), second.clone()],
            Some(_) => ["a role".into(), "the second role".into()],
            None if is_solved => ["Left".into(), "Right".into()],
            None => ["White".into(), "Black".into()],
        };
        let meaning = match plan.shape {
            _ if let Some(roles) = &roles => {
                format!("Values are the goals of {}, as solve gives them.", roles.join(", "))
            }
            _ if is_solved => "Values are results with best play to the end; a payoff is Left's.".into(),
            Shape::Line(_) => format!("Values are minimax scores for White at depth {}.", plan.depth),
            _ => format!("Values are minimax scores for White, looking as far as ply {}.", plan.depth),
        };
        let title = plan.title.clone().unwrap_or_else(|| problem.position());
        let mut graph = Graph {
            title: title.chars().take(MAX_TITLE_CHARS).collect(),
            nodes: Vec::new(),
            edges: Vec::new(),
            shape: plan.shape.clone(),
            players,
            has_roles: roles.is_some(),
            meaning,
        };
        match &plan.shape {
            Shape::Line(moves) => graph.follow(&start, moves)?,
            _ => graph.expand(&start, plan.depth.into())?,
        }
        let (count, is_line) = (graph.nodes.len(), graph.is_line());
        // The last nodes are the easiest, and leave their results in the table for the others.
        for node in graph.nodes.iter_mut().rev() {
            let depth = u32::from(plan.depth) - if is_line { 0 } else { node.ply as u32 };
            let spec = JobSpec { moves: node.moves.clone(), depth: (!is_solved).then_some(depth), ..start.clone() };
            node.appraise(&spec, &graph.players, table)?;
            progress(count - node.id, count);
        }
        if is_line {
            graph.mark_best_moves(&start)?;
        } else {
            graph.mark_best_line();
        }
        Ok(graph)
    }

    fn is_line(&self) -> bool {
        matches!(self.shape, Shape::Line(_))
    }

    /// The lines of a node's board, if it is drawn.
    fn board<'a>(&self, node: &'a Node) -> Vec<&'a str> {
        let lines = Vec::from_iter(node.diagram.trim_end().lines().map(str::trim_end));
        let fits = lines.len() <= MAX_BOARD_SIZE.0 && lines.iter().all(|line| line.chars().count() <= MAX_BOARD_SIZE.1);
        if fits && (self.is_line() || self.nodes.len() <= MAX_BOARDS) { lines } else { Vec::new() }
    }

    /// What a node says below its board.
    fn caption(&self, node: &Node) -> String {
        match &node.best_move {
            Some(best) if self.is_line() => format!("{} ({best})", node.value),
            _ => node.value.clone(),
        }
    }

    /// What the [`FILLS`] and the [`BEST_COLOUR`] stand for.
    fn keys(&self) -> [String; 4] {
        let [first, second] = self.players.each_ref().map(|name| format!("{name} to move"));
        let best = if self.is_line() { "the search's choice (in brackets) was played" } else { "best line" };
        [first, second, "game over".into(), best.into()]
    }

    /// The legend's sentences.
    fn notes(&self) -> String {
        let is_late = self.nodes.iter().any(|node| node.score.is_none());
        format!("{}{}", self.meaning, if is_late { " ? was not found in time." } else { "" })
    }
}

impl Node {
    fn fill(&self) -> &'static str {
        FILLS[if self.ended { 2 } else { self.side as usize }]
    }
}

//! Finding a graph's states and its best line, by naming moves as a user would.

use std::collections::HashMap;
use std::sync::Arc;

use plygrid_game::Side;
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_run::RunError;
use plygrid_search::Problem;

use super::{Edge, Graph, MAX_NODES, Node, Shape};

fn load(start: &JobSpec, moves: &str) -> Result<Arc<dyn Problem>, RunError> {
    JobSpec { moves: moves.into(), ..start.clone() }.load().map_err(RunError::from)
}

/// What equal positions share.
fn identity(problem: &dyn Problem) -> (String, Side) {
    // The text of a position in GDL is the moves that lead to it, and its diagram is what is true.
    let is_general = problem.seats().is_some();
    let text = if is_general { problem.diagram() } else { plygrid_chess::without_clocks(&problem.position()).into() };
    (text, problem.mover())
}

/// The moves of a text, without their numbers. A move in brackets may hold spaces.
fn split_moves(text: &str) -> impl Iterator<Item = &str> {
    let mut nesting = 0;
    let words = text.split(move |symbol: char| {
        nesting += i32::from(matches!(symbol, '(' | '[')) - i32::from(matches!(symbol, ')' | ']'));
        nesting <= 0 && (symbol.is_whitespace() || symbol == ',' || symbol == '\u{feff}')
    });
    let words = words.map(|word| word.trim_end_matches("e.p."));
    let unnumbered = |word: &'_ str| {
        word.find(['(', '[']).map_or(word.rfind('.'), |at| word[..at].rfind('.')).map_or(0, |at| at + 1)
    };
    words.map(move |word| &word[unnumbered(word)..]).filter(|word| !word.is_empty())
}

impl Graph {
    fn add_node(&mut self, problem: &dyn Problem, ply: usize, moves: String) -> usize {
        let (id, side) = (self.nodes.len(), problem.mover());
        self.nodes.push(Node {
            id,
            ply,
            position: problem.position(),
            mover: self.players[side as usize].clone(),
            ended: problem.ended().is_some(),
            value: "?".into(),
            score: None,
            best_move: None,
            side,
            diagram: problem.diagram(),
            moves,
        });
        id
    }

    /// Adds every state within `depth` plies, breadth first.
    pub(super) fn expand(&mut self, start: &JobSpec, depth: usize) -> Result<(), RunError> {
        let first = load(start, &start.moves)?;
        let mut known = HashMap::from([(identity(&*first), self.add_node(&*first, 0, start.moves.clone()))]);
        let mut from = 0;
        while let Some(parent) = self.nodes.get(from).filter(|node| node.ply < depth).cloned() {
            let names = if parent.ended { Vec::new() } else { load(start, &parent.moves)?.moves(start.move_style()) };
            for name in names {
                let moves = format!("{} {name}", parent.moves);
                let child = load(start, &moves)?;
                let to = match self.shape {
                    Shape::Merged => *known.entry(identity(&*child)).or_insert(self.nodes.len()),
                    _ => self.nodes.len(),
                };
                if to == MAX_NODES {
                    let or_merge = if self.shape == Shape::Tree { ", or try --merge" } else { "" };
                    let cause = format!("depth {depth} has more nodes than the limit of {MAX_NODES}");
                    return Err(RunError::BadInput(format!("{cause}; use --depth {}{or_merge}", parent.ply)));
                } else if to == self.nodes.len() {
                    self.add_node(&*child, parent.ply + 1, moves);
                }
                self.edges.push(Edge { from, to, name, best: false });
            }
            from += 1;
        }
        Ok(())
    }

    /// Adds the states along a line of play.
    pub(super) fn follow(&mut self, start: &JobSpec, line: &str) -> Result<(), RunError> {
        let plies = split_moves(line).count();
        if plies >= MAX_NODES {
            return Err(RunError::BadInput(format!("{plies} plies need more nodes than the limit of {MAX_NODES}")));
        }
        self.add_node(&*load(start, &start.moves)?, 0, start.moves.clone());
        for (from, name) in split_moves(line).enumerate() {
            let moves = format!("{} {name}", self.nodes[from].moves);
            let to = self.add_node(&*load(start, &moves)?, from + 1, moves);
            self.edges.push(Edge { from, to, name: name.into(), best: false });
        }
        Ok(())
    }

    /// Follows best moves from the start, until they end or come round again.
    pub(super) fn mark_best_line(&mut self) {
        let mut node = &self.nodes[0];
        // A proved loser is given no best move, since any is as good as another. Roles that choose at once have none.
        let any_will_do = !self.has_roles;
        let leads_on = |node: &Node, edge: &Edge| {
            edge.from == node.id
                && node.score.is_some()
                && node.best_move.as_ref().map_or(any_will_do, |best| *best == edge.name)
        };
        while let Some(edge) = self.edges.iter_mut().find(|edge| leads_on(node, edge)).filter(|edge| !edge.best) {
            edge.best = true;
            node = &self.nodes[edge.to];
        }
    }

    /// Marks the moves of a line that the search chose too. They are compared by effect, as spellings vary.
    pub(super) fn mark_best_moves(&mut self, start: &JobSpec) -> Result<(), RunError> {
        for edge in &mut self.edges {
            let node = &self.nodes[edge.from];
            if let Some(best) = &node.best_move {
                edge.best = load(start, &format!("{} {best}", node.moves))?.position() == self.nodes[edge.to].position;
            }
        }
        Ok(())
    }
}

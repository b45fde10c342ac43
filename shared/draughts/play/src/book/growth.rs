//! Growing a book. It names searches for as long as it is asked, and takes their results in any order.

use std::collections::VecDeque;

use foldhash::HashMap;
use plygrid_draughts::Position;
use plygrid_game::score::{WIN, plies_to_end};
use plygrid_game::{Game, Notation};

use super::dropout::Arrival;
use super::{Book, BookError, Code, Fork, Interest, Node, NodeId, ROOT, State, code_of, sorted_moves};
use crate::Appraisal;

/// The order is worked out afresh each time that the book has grown by this part, so that it takes little of the time.
const REORDERING_PART: usize = 100;

/// A position that is to be searched.
#[derive(Clone, Copy, Debug)]
pub struct Leaf(NodeId);

/// A book that is being built.
pub struct Growth {
    book: Book,
    interest: Interest,
    most_positions: usize,
    /// How many games of a collection have reached each position.
    seeds: HashMap<Code, u32>,
    nodes_by_code: HashMap<Code, NodeId>,
    /// Both are by node.
    positions: Vec<Position>,
    games: Vec<u32>,
    unsearched: VecDeque<NodeId>,
    /// The forks that wait for scores.
    unfinished: Vec<usize>,
    /// The leaves to expand next, the first last. It is `None` when there are none until a score comes.
    chosen: Option<Vec<Arrival>>,
}

impl Growth {
    /// Grows a book to so many expanded positions. The `seeds` come first, the commonest before the others.
    pub fn new(
        book: Book,
        interest: Interest,
        most_positions: usize,
        seeds: impl Iterator<Item = Position>,
    ) -> Result<Growth, BookError> {
        let (rules, start) = (book.start.rules, *book.start.position());
        let mut counts = HashMap::default();
        seeds.for_each(|position| *counts.entry(code_of(&rules, &position)).or_default() += 1);
        let waiting = (0..).zip(&book.nodes).filter(|(_, node)| node.state == State::Waiting);
        let mut growth = Growth {
            interest,
            most_positions,
            seeds: counts,
            nodes_by_code: HashMap::default(),
            positions: Vec::new(),
            games: Vec::new(),
            unsearched: waiting.map(|(id, _)| id).collect(),
            unfinished: (0..book.forks.len()).filter(|&place| !book.forks[place].is_expanded).collect(),
            chosen: Some(Vec::new()),
            book,
        };
        growth.number(start);
        // Numbering the positions again as the build did finds the leaves, which the file does not spell out.
        for fork in growth.book.forks.clone() {
            let children = growth.positions.get(fork.node as usize).copied().map(|at| growth.number_children(&at));
            if children.as_deref() != Some(growth.book.children(&fork)) {
                return Err(BookError::Unsound);
            }
        }
        if growth.positions.len() == growth.book.nodes.len() { Ok(growth) } else { Err(BookError::Unsound) }
    }

    fn number(&mut self, position: Position) -> NodeId {
        let code = code_of(&self.book.start.rules, &position);
        *self.nodes_by_code.entry(code).or_insert_with(|| {
            self.positions.push(position);
            self.games.push(self.seeds.get(&code).copied().unwrap_or(0));
            self.positions.len() as NodeId - 1
        })
    }

    fn number_children(&mut self, position: &Position) -> Vec<NodeId> {
        let rules = self.book.start.rules;
        sorted_moves(&rules, position).into_iter().map(|legal| self.number(rules.play(position, legal))).collect()
    }

    /// How many positions are expanded.
    pub fn positions(&self) -> usize {
        self.book.forks.len() - self.unfinished.len()
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let node_bytes = size_of::<(Node, Position, u32, Code, NodeId, Arrival)>();
        plygrid_memory::DOUBLING * self.book.nodes.len() * node_bytes
    }

    /// The book, with its scores backed up.
    pub fn book(&mut self) -> &Book {
        self.book.back_up();
        &self.book
    }

    /// The next position to search, as a job takes it. If there is none, a result may still bring more.
    pub fn next_search(&mut self) -> Option<(Leaf, String)> {
        while self.unsearched.is_empty() && self.book.forks.len() < self.most_positions {
            let arrival = self.choose()?;
            self.expand(arrival);
        }
        let (node, rules) = (self.unsearched.pop_front()?, self.book.start.rules);
        Some((Leaf(node), rules.variant().qualify(&rules.write_position(&self.positions[node as usize]))))
    }

    fn choose(&mut self) -> Option<Arrival> {
        if self.chosen.as_ref()?.is_empty() {
            self.book.back_up();
            let is_open = |arrival: &Arrival| {
                let Node { state, value, fork, .. } = *self.book.node(arrival.node);
                state == State::Searched && fork.is_none() && plies_to_end(value.into()).is_none()
            };
            let leaves = self.book.by_dropout(ROOT, self.interest, &self.games).filter(is_open);
            let mut chosen = Vec::from_iter(leaves.take(1 + self.book.forks.len() / REORDERING_PART));
            chosen.reverse();
            self.chosen = Some(chosen).filter(|chosen| !chosen.is_empty());
        }
        self.chosen.as_mut()?.pop()
    }

    fn expand(&mut self, Arrival { node, ply, .. }: Arrival) {
        let (rules, position) = (self.book.start.rules, self.positions[node as usize]);
        let children = self.number_children(&position);
        let Book { nodes, forks, edges, forks_by_code, .. } = &mut self.book;
        for (id, position) in (0..).zip(&self.positions).skip(nodes.len()) {
            let is_lost = rules.count_moves(position) == 0;
            let (state, value) = if is_lost { (State::Proved, -WIN as i16) } else { (State::Waiting, 0) };
            nodes.push(Node { state, depth: 0, value, fork: None });
            self.unsearched.extend((!is_lost).then_some(id));
        }
        let (code, place, first) = (code_of(&rules, &position), forks.len(), edges.len() as u32);
        edges.extend(children);
        forks.push(Fork { code, node, ply, edges: first..edges.len() as u32, is_expanded: false });
        forks_by_code.insert(code, place as u32);
        nodes[node as usize].fork = Some(place as u32);
        self.unfinished.push(place);
        self.finish_forks();
    }

    /// Takes a search's result.
    pub fn record(&mut self, Leaf(node): Leaf, found: &Appraisal) {
        let state = if found.proved { State::Proved } else { State::Searched };
        let (depth, value) = (found.depth.min(u8::MAX.into()) as u8, found.score.clamp(-WIN, WIN) as i16);
        self.book.nodes[node as usize] = Node { state, depth, value, fork: None };
        self.finish_forks();
    }

    fn finish_forks(&mut self) {
        let book = &mut self.book;
        self.unfinished.retain(|&place| {
            let is_expanded = book.has_every_score(&book.forks[place]);
            book.forks[place].is_expanded = is_expanded;
            if is_expanded {
                self.chosen.get_or_insert_default();
            }
            !is_expanded
        });
    }
}

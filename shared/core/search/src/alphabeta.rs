//! One thread's alpha-beta search of one task: what its exact and its selective form have in common.

mod brothers;
mod candidates;
mod exact;
mod lazy_smp;
mod leaves;
mod polling;
mod selective;
mod team;

use plygrid_game::score::loss_at;
use plygrid_game::{Bounds, Depth, Evaluation, Game, Key, MoveIndex, Score, Side, Trail};

use crate::ranker::Ranker;
use crate::table::Probe;
use crate::{Answer, Company, Entry, History, Horizon, Host, HostLink, Root, SearchError, Selectivity, Table, Task};
use brothers::Membership;
use candidates::{Candidate, bring_best_forward};

/// Null-window nodes of less depth are cheaper to search again than to look up.
const TABLE_DEPTH: Depth = 2;
/// The same for nodes with a forced exchange, which have few moves.
const FORCED_TABLE_DEPTH: Depth = 4;
/// From this depth, looking for a child that the table already refutes pays for its probes.
const LOOKAHEAD_DEPTH: Depth = 6;
/// With more moves than this, work on each one costs more than it saves. They are not prefetched, and once some have
/// failed, the others, which seldom refute, are tried as they come.
const MANY_MOVES: usize = 20;
/// Longer than any line: the depth limit and the forced play after it.
const MAX_LINE: usize = 768;

/// A position on the way down.
struct Node<S> {
    state: S,
    tally: Score,
    ply: usize,
}

/// A node whose moves are being tried.
struct Open<S> {
    state: S,
    key: Key,
    depth: Depth,
    ply: u16,
    /// If the window is null.
    beta: Option<Score>,
    /// Its candidates, and the one being searched, as places in [`Scratch::candidates`].
    first: usize,
    current: usize,
    end: usize,
    nodes_at_entry: u64,
    /// Whether the thread has counted itself in.
    is_counted: bool,
    /// Whether a teammate was in it when its latest move was chosen.
    has_company: bool,
}

/// The memory that a thread reuses from task to task, so that the search allocates none.
pub(crate) struct Scratch<G: Game> {
    pub(crate) trail: Trail<G>,
    /// For selective searches, and for exact ones.
    pub(crate) history: History,
    ranker: Ranker,
    /// Of all its tasks.
    pub(crate) nodes: u64,
    candidates: Vec<Candidate<G::Move>>,
    stack: Vec<Open<G::State>>,
    /// The best line below each ply of the principal variation.
    lines: Vec<Vec<MoveIndex>>,
    /// The moves that lead to the current node of a selective search, by ply.
    path: Vec<MoveIndex>,
    prospects: Vec<team::Prospect>,
}

impl<G: Game> Default for Scratch<G> {
    fn default() -> Self {
        Scratch {
            trail: Trail::default(),
            history: History::default(),
            ranker: Ranker::default(),
            nodes: 0,
            candidates: Vec::with_capacity(4096),
            stack: Vec::with_capacity(MAX_LINE),
            lines: vec![Vec::new(); MAX_LINE],
            path: vec![0; MAX_LINE],
            prospects: Vec::new(),
        }
    }
}

/// One task being searched.
pub(crate) struct Search<'a, G: Game, E> {
    game: &'a G,
    evaluation: &'a E,
    table: &'a Table,
    link: HostLink<'a>,
    scratch: &'a mut Scratch<G>,
    salt: Key,
    /// The side for which every leaf counts as worse than a draw, when proving one.
    doomed: Option<Side>,
    /// Set in a selective search.
    selectivity: Option<Selectivity>,
    /// Set if that has other threads.
    membership: Option<Membership>,
    may_split: bool,
    /// In a team, the thread counts itself into nodes of this depth or more: below a node that has company, and
    /// anywhere.
    counted_from: Depth,
    always_counted_from: Depth,
    /// The count of nodes at which to look for open nodes that a teammate has finished.
    next_look: u64,
    /// The height and score of such a node, while the search unwinds to it.
    overtaken: Option<(usize, Score)>,
    /// Set when the search must unwind; scores mean nothing after that.
    ending: Option<Result<Bounds, SearchError>>,
}

impl<'a, G: Game, E: Evaluation<G>> Search<'a, G, E> {
    fn new(
        root: &'a Root<G, E>,
        table: &'a Table,
        scratch: &'a mut Scratch<G>,
        host: &'a mut dyn Host,
        horizon: Horizon,
    ) -> Self {
        let turn = root.game.turn(&root.state);
        let is_selective = horizon == Horizon::Selective;
        let membership = if is_selective { host.split_points().map(Membership::new) } else { None };
        let link = HostLink::new(host);
        let Company { has_team, helper } = link.company;
        let counts_itself_in = has_team && !is_selective;
        Search {
            game: &root.game,
            evaluation: &root.evaluation,
            table,
            link,
            scratch,
            salt: root.salt(horizon),
            doomed: match horizon {
                Horizon::Evaluate | Horizon::Selective | Horizon::End { .. } => None,
                Horizon::Pessimistic => Some(turn),
                Horizon::Optimistic => Some(turn.opponent()),
            },
            selectivity: if is_selective { root.selectivity } else { None },
            membership,
            may_split: false,
            counted_from: if counts_itself_in { team::COUNTED_DEPTH } else { Depth::MAX },
            always_counted_from: if counts_itself_in { team::ALWAYS_COUNTED_DEPTH } else { Depth::MAX },
            next_look: if counts_itself_in || (is_selective && helper.count > 1) { 0 } else { u64::MAX },
            overtaken: None,
            ending: None,
        }
    }

    pub(crate) fn run(
        root: &'a Root<G, E>,
        table: &'a Table,
        scratch: &'a mut Scratch<G>,
        host: &'a mut dyn Host,
        task: &Task,
        state: &G::State,
    ) -> Result<Answer, SearchError> {
        let mut search = Search::new(root, table, scratch, host, task.horizon);
        search.may_split = task.horizon != Horizon::Selective && task.beta == task.alpha + 1;
        search.scratch.path[..task.path.len()].copy_from_slice(task.path);
        let node = Node { state: state.clone(), tally: root.evaluation.tally(state), ply: task.path.len() };
        search.poll();
        let score = match search.selectivity {
            Some(selectivity) => search.select(selectivity, &node, task.depth, task.alpha, task.beta),
            None => search.search_moves(&node, task.depth, task.alpha, task.beta),
        };
        let bounds = search.finish().unwrap_or(Ok(Bounds::from_search(score, task.alpha, task.beta)))?;
        let is_inside = task.alpha < bounds.lower && bounds.upper < task.beta;
        Ok(Answer { bounds, line: if is_inside { search.scratch.lines[node.ply].clone() } else { Vec::new() } })
    }

    /// Helps a selective search of the root, whose position is `state`.
    pub(crate) fn run_as_mate(
        root: &'a Root<G, E>,
        table: &'a Table,
        scratch: &'a mut Scratch<G>,
        host: &'a mut dyn Host,
        state: G::State,
    ) -> Result<(), SearchError> {
        let mut search = Search::new(root, table, scratch, host, Horizon::Selective);
        let selectivity = search.selectivity.ok_or(SearchError::BadTask)?;
        search.help(selectivity, &Node { tally: root.evaluation.tally(&state), state, ply: 0 });
        search.finish().transpose().map(drop)
    }

    /// Reports the last work, and says why the search has unwound, if it has.
    fn finish(&mut self) -> Option<Result<Bounds, SearchError>> {
        self.scratch.nodes += self.link.work.nodes;
        self.link.report(self.table);
        self.ending.take()
    }

    /// Plays a move, lets `search` score the new position within a window, and returns that score for the mover.
    #[inline(always)]
    fn after_move(
        &mut self,
        node: &Node<G::State>,
        played: G::Move,
        window: (Score, Score),
        search: impl FnOnce(&mut Self, &Node<G::State>, Score, Score) -> Score,
    ) -> Score {
        self.after_move_untraced(
            node,
            played,
            window,
            #[inline(always)]
            |this, child, alpha, beta| {
                this.on_trail(
                    node,
                    child,
                    #[inline(always)]
                    |this| search(this, child, alpha, beta),
                )
            },
        )
    }

    /// Runs `search` with the step from `node` to `child` on the trail.
    #[inline(always)]
    fn on_trail(
        &mut self,
        node: &Node<G::State>,
        child: &Node<G::State>,
        search: impl FnOnce(&mut Self) -> Score,
    ) -> Score {
        self.scratch.trail.enter(self.game, &node.state, &child.state);
        let score = search(self);
        self.scratch.trail.leave(self.game, &child.state);
        score
    }

    /// [`Search::after_move`], but the move is not put on the trail.
    #[inline(always)]
    fn after_move_untraced(
        &mut self,
        node: &Node<G::State>,
        played: G::Move,
        (alpha, beta): (Score, Score),
        search: impl FnOnce(&mut Self, &Node<G::State>, Score, Score) -> Score,
    ) -> Score {
        let state = self.game.play(&node.state, played);
        let tally = node.tally + self.evaluation.gain(&node.state, played);
        let turn_changes = self.game.turn(&state) != self.game.turn(&node.state);
        let (sign, alpha, beta) = if turn_changes { (-1, -beta, -alpha) } else { (1, alpha, beta) };
        let child = Node { state, tally: sign * tally, ply: node.ply + 1 };
        self.link.work.nodes += 1;
        sign * search(self, &child, alpha, beta)
    }

    /// Puts a node whose candidates begin at `first` on the stack. Returns where they end, and its height.
    #[inline(always)]
    fn open(
        &mut self,
        node: &Node<G::State>,
        key: Key,
        depth: Depth,
        beta: Option<Score>,
        first: usize,
    ) -> (usize, usize) {
        let is_counted = depth >= self.counted_from
            && (depth >= self.always_counted_from || self.scratch.stack.last().is_none_or(|parent| parent.has_company));
        if is_counted {
            self.table.occupancy.enter(key, depth);
        }
        let end = self.scratch.candidates.len();
        let height = self.scratch.stack.len();
        self.scratch.stack.push(Open {
            state: node.state.clone(),
            key,
            depth,
            ply: node.ply as u16,
            beta,
            first,
            current: first,
            end,
            nodes_at_entry: self.link.work.nodes,
            is_counted,
            has_company: false,
        });
        (end, height)
    }

    #[inline(always)]
    fn close(&mut self, first: usize, height: usize) {
        self.scratch.candidates.truncate(first);
        if let Some(open) = self.scratch.stack.pop().filter(|open| open.is_counted) {
            self.table.occupancy.leave(open.key, open.depth);
        }
        self.link.closed(height);
    }

    /// The score of a node that needs no search: a finished game, a leaf, or a window that no line can reach.
    #[inline(always)]
    fn score_without_moves(&mut self, node: &Node<G::State>, depth: Depth, alpha: Score, beta: Score) -> Option<Score> {
        if self.link.work.nodes >= self.link.next_poll {
            self.poll();
        }
        if let Some(score) = self.score_if_ended(node) {
            return Some(score);
        }
        if depth == 0 && self.game.is_quiet(&node.state) {
            return Some(self.leaf_score(node));
        }
        let reachable = Bounds { lower: loss_at(node.ply + 1), upper: -loss_at(node.ply + 1) };
        reachable.answer(alpha, beta)
    }

    /// The table key of `state`, which the trail leads to, and the key without history where that differs.
    #[inline(always)]
    fn keys(&self, state: &G::State, depth: Depth) -> (Key, Option<Key>) {
        let position = self.game.key(state).plus(self.salt);
        match self.scratch.trail.context(self.game, state, depth) {
            None => (position, None),
            Some(context) => (position.plus(context), Some(position)),
        }
    }

    #[inline(always)]
    fn look_up(&mut self, node: &Node<G::State>, depth: Depth) -> (Key, Probe) {
        let (key, without_history) = self.keys(&node.state, depth);
        if depth >= self.link.orders.fetch_from {
            self.link.host.fetch(key);
        }
        let mut probe = self.table.probe(key, depth);
        if let (None, Some(position)) = (probe.best, without_history) {
            probe.best = self.table.probe(position, 0).best;
        }
        (key, probe)
    }

    #[inline(always)]
    fn count_hit(&mut self, probe: &Probe) {
        self.link.work.hits += 1;
        self.link.work.remote_hits += u64::from(probe.is_remote);
    }

    /// What the table knows of the position after a move, whether the turn changes, and its key.
    #[inline(always)]
    fn probe_child(&mut self, state: &G::State, played: G::Move, below: Depth) -> (Probe, bool, Key) {
        let child = self.game.play(state, played);
        self.scratch.trail.enter(self.game, state, &child);
        let (key, _) = self.keys(&child, below);
        self.scratch.trail.leave(self.game, &child);
        (self.table.probe(key, below), self.game.turn(&child) != self.game.turn(state), key)
    }

    fn extend_line(&mut self, ply: usize, index: MoveIndex) {
        let (above, below) = self.scratch.lines.split_at_mut(ply + 1);
        above[ply].clear();
        above[ply].push(index);
        above[ply].extend_from_slice(&below[0]);
    }

    #[inline(always)]
    fn record(&mut self, key: Key, depth: Depth, bounds: Bounds, best: Option<MoveIndex>, at_entry: (u64, u64)) {
        let entry = Entry { key, depth, bounds, best, work: 0, is_selective: self.selectivity.is_some() };
        if depth > 0
            && let Err(contradiction) =
                self.link.record(self.table, entry, at_entry, depth >= self.link.orders.fetch_from)
        {
            self.ending = Some(Err(contradiction.into()));
        }
    }
}

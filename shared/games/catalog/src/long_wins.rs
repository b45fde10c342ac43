//! Proving the wins of draughts that are too long for an exact search, between the depths of a selective one.

use std::sync::Arc;

use plygrid_draughts::Position;
use plygrid_game::score::{loss_at, plies_to_end};
use plygrid_game::{Depth, MoveIndex, Side};
use plygrid_search::{
    Answer, Child, Depths, Describe, Finding, History, Horizon, Host, Problem, SearchError, Searcher, Table, Task,
    Tree, Work,
};
use plygrid_tables::{Attempt, Tables, WinSearch};

use crate::calculations::polling;
use crate::endings::failure;

/// By this depth a short win has been seen, and an exact search gives its true length.
const FIRST_DEPTH: Depth = 16;
/// After this many nodes a win is sought even if none has been seen, since pruning hides a run of sacrifices.
const NODES_BEFORE_BLIND: u64 = 500_000;
/// Such attempts get one node for so many of the search's.
const BLIND_SHARE: u64 = 12;
/// With more pieces than a composition has, they would only slow the search.
const MOST_PIECES_WHEN_BLIND: u32 = 16;
const LEAST_NODES: u64 = 20_000;

/// A selective search whose searchers can [`Searcher::prove`].
pub(crate) struct LongWins {
    pub(crate) search: Arc<dyn Problem>,
    pub(crate) tree: Arc<dyn Depths>,
    pub(crate) tables: Arc<Tables>,
    /// The root is the last.
    pub(crate) positions: Vec<Position>,
}

impl Problem for LongWins {
    fn identity(&self) -> String {
        self.search.identity()
    }

    fn position(&self) -> String {
        self.search.position()
    }

    fn description(&self) -> Option<&dyn Describe> {
        self.search.description()
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Deepen(self)
    }
}

impl Depths for LongWins {
    fn may_be_drawn(&self, depth: Depth) -> bool {
        self.tree.may_be_drawn(depth)
    }

    fn is_selective(&self) -> bool {
        true
    }
}

impl Tree for LongWins {
    fn children(&self, path: &[MoveIndex], depth: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError> {
        self.tree.children(path, depth, horizon)
    }

    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(Prover { searcher: self.tree.clone().searcher(table), problem: self, proof: None, paid_for: 0 })
    }
}

struct Prover {
    searcher: Box<dyn Searcher>,
    problem: Arc<LongWins>,
    proof: Option<WinSearch>,
    /// The search's nodes at the last attempt. Each attempt is in proportion to those since.
    paid_for: u64,
}

impl Prover {
    fn proof_for(&mut self, winner: Side) -> &mut WinSearch {
        let LongWins { tables, positions, .. } = &*self.problem;
        self.proof.take_if(|proof| proof.winner() != winner);
        self.proof.get_or_insert_with(|| WinSearch::new(tables.clone(), positions, winner))
    }
}

impl Searcher for Prover {
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError> {
        self.searcher.run(task, host)
    }

    fn help(&mut self, host: &mut dyn Host) -> Result<(), SearchError> {
        self.searcher.help(host)
    }

    fn prove(&mut self, found: &Finding, host: &mut dyn Host) -> Result<Option<Finding>, SearchError> {
        let is_seen = plies_to_end(found.score).is_some();
        let is_small = self.problem.positions.last().is_some_and(|root| root.count_pieces() <= MOST_PIECES_WHEN_BLIND);
        let searched = self.searcher.nodes();
        let is_due = if is_seen { found.depth >= FIRST_DEPTH } else { is_small && searched >= NODES_BEFORE_BLIND };
        if !is_due {
            return Ok(None);
        }
        let (mover, is_lost) = (self.problem.search.mover(), is_seen && found.score < 0);
        let nodes = match searched - self.paid_for {
            _ if found.is_settled() => u64::MAX,
            since if is_seen => since.max(LEAST_NODES),
            since => since / BLIND_SHARE,
        };
        self.paid_for = searched;
        // The search's own move is usually the quickest win, which a proof need not be.
        let first = found.line.first().copied().filter(|_| is_seen);
        let proof = self.proof_for(if is_lost { mover.opponent() } else { mover });
        let attempt = proof.attempt(first, nodes, &mut polling(host));
        if attempt != Ok(Attempt::Open) {
            self.proof = None;
        }
        let Attempt::Proved { plies, line } = attempt.map_err(failure)? else { return Ok(None) };
        let score = if is_lost { loss_at(plies as usize) } else { -loss_at(plies as usize) };
        // A depth that reached the end would claim that no win is shorter.
        let depth = found.depth.min(Depth::try_from(plies.saturating_sub(1)).unwrap_or(Depth::MAX));
        Ok(Some(Finding { depth, score, line, ..Finding::default() }))
    }

    fn swap_history(&mut self, history: &mut History) {
        self.searcher.swap_history(history);
    }
}

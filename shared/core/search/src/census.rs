//! Plain searches that count nodes, to show what each refinement of the real one saves.

use plygrid_game::score::{INFINITY, loss_at};
use plygrid_game::{Depth, Evaluation, Game, Score};

use crate::History;
use crate::history::Kind;

/// How a census searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Every move of every node.
    Minimax,
    /// Cut-offs, with the moves in the order generated.
    AlphaBeta,
    /// Cut-offs, with the moves ordered by history.
    Ordered,
}

/// What a search of one position visited. Draw rules are ignored, as in perft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The root's value.
    pub score: Score,
    /// Every position reached.
    pub nodes: u64,
    /// Those at exactly the nominal depth. For minimax this is perft.
    pub leaves: u64,
    /// Those above that depth.
    pub interior: u64,
    /// The legal moves of the interior nodes.
    pub moves: u64,
}

pub(crate) struct Counter<'a, G, E> {
    pub(crate) game: &'a G,
    pub(crate) evaluation: &'a E,
    pub(crate) method: Method,
    pub(crate) depth: Depth,
    pub(crate) history: History,
    pub(crate) census: Census,
}

impl<G: Game, E: Evaluation<G>> Counter<'_, G, E> {
    pub(crate) fn run(mut self, state: &G::State) -> Census {
        Census { score: self.search(state, 0, -INFINITY, INFINITY), ..self.census }
    }

    fn search(&mut self, state: &G::State, ply: usize, mut alpha: Score, beta: Score) -> Score {
        let (game, is_interior) = (self.game, ply < usize::from(self.depth));
        self.census.nodes += 1;
        self.census.leaves += u64::from(ply == usize::from(self.depth));
        if !is_interior && game.is_quiet(state) && game.can_move(state) {
            return self.evaluation.evaluate(state, self.evaluation.tally(state));
        }
        let mut moves = game.moves(state);
        if is_interior {
            self.census.interior += 1;
            self.census.moves += moves.len() as u64;
        }
        if self.method == Method::Ordered {
            moves.sort_by_key(|&one| -self.history.rank(Kind::of(game, state, one), self.evaluation.gain(state, one)));
        }
        let mut best = if moves.is_empty() { game.score_when_stuck(state, ply) } else { loss_at(ply) };
        for (place, &played) in moves.iter().enumerate() {
            let child = game.play(state, played);
            best = best.max(if game.turn(&child) == game.turn(state) {
                self.search(&child, ply + 1, alpha, beta)
            } else {
                -self.search(&child, ply + 1, -beta, -alpha)
            });
            if best >= beta && self.method != Method::Minimax {
                (0..=place).for_each(|tried| self.history.learn(Kind::of(game, state, moves[tried]), tried == place));
                break;
            }
            alpha = alpha.max(best);
        }
        best
    }
}

//! Endgame tables inside a selective search.

use std::sync::Arc;

use plygrid_draughts::{Draughts, Move, Position, Rules};
use plygrid_game::{Evaluation, Score};
use plygrid_tables::Tables;

/// An evaluation with the tables, if any, that the search may look positions up in.
pub(crate) struct Probing<E>(pub(crate) E, pub(crate) Option<Arc<Tables>>);

impl<V: Rules, E: Evaluation<Draughts<V>>> Evaluation<Draughts<V>> for Probing<E> {
    fn identity(&self) -> String {
        let tables = self.1.as_ref().map(|tables| format!(" tables={}", tables.pieces()));
        self.0.identity() + &tables.unwrap_or_default()
    }

    fn tally(&self, position: &Position) -> Score {
        self.0.tally(position)
    }

    #[inline]
    fn gain(&self, position: &Position, played: Move) -> Score {
        self.0.gain(position, played)
    }

    #[inline]
    fn evaluate(&self, position: &Position, tally: Score) -> Score {
        self.0.evaluate(position, tally)
    }

    #[inline(always)]
    fn look_up(&self, position: &Position, ply: usize) -> Result<Option<Score>, String> {
        match &self.1 {
            Some(tables) if position.count_pieces() <= tables.pieces() => probe(tables, position, ply),
            _ => Ok(None),
        }
    }
}

/// The tables know no move counts, which is one reason why a selective win proves nothing.
#[inline(never)]
fn probe(tables: &Tables, position: &Position, ply: usize) -> Result<Option<Score>, String> {
    let outcome = tables.probe(position);
    tables.fault().map_or(Ok(outcome.map(|outcome| outcome.score(ply))), |fault| Err(fault.to_string()))
}

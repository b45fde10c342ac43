//! Aspiration windows, which start narrow around a query's guess and widen on the side that fails.

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Score};

use crate::{Horizon, Query};

/// Half the width of the first window.
const MARGIN: Score = 1;
const SELECTIVE_MARGIN: Score = 8;

/// The windows with which one query is answered.
#[derive(Clone, Copy, Debug)]
pub struct Aspiration {
    query: Query,
    margin: Score,
    alpha: Score,
    beta: Score,
}

impl Aspiration {
    /// Begins with the narrowest.
    pub fn new(query: Query) -> Aspiration {
        let margin = if query.horizon == Horizon::Selective { SELECTIVE_MARGIN } else { MARGIN };
        Aspiration { query, margin, alpha: query.guess - margin, beta: query.guess + margin }
    }

    /// The alpha and beta with which to search the root now.
    pub fn window(&self) -> Bounds {
        Bounds { lower: self.alpha.max(self.query.alpha), upper: self.beta.min(self.query.beta) }
    }

    /// Takes what that search proved. Unless it answers the query, the window moves.
    pub fn answer_or_widen(&mut self, bounds: Bounds) -> Option<Score> {
        if let Some(score) = bounds.answer(self.query.alpha, self.query.beta) {
            return Some(score);
        }
        let Bounds { lower: alpha, upper: beta } = self.window();
        self.margin = (2 * self.margin).min(INFINITY);
        // A selective search may contradict the bound that it has just given, so its window only ever grows.
        let is_selective = self.query.horizon == Horizon::Selective;
        (self.alpha, self.beta) = if bounds.lower >= beta {
            (if is_selective { alpha } else { bounds.lower - 1 }, bounds.lower + self.margin)
        } else {
            (bounds.upper - self.margin, if is_selective { beta } else { bounds.upper + 1 })
        };
        None
    }
}

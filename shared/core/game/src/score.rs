//! Scores, for the side to move.

/// A heuristic value, or a win or loss with its distance.
pub type Score = i32;

/// A win in `n` plies scores `WIN - n`.
pub const WIN: Score = 30_000;
/// Beyond every score.
pub const INFINITY: Score = WIN + 1;
/// Scores of this size or more are proved wins and losses.
pub const DECIDED: Score = WIN - 1_000;

/// The score of a side that cannot move, `ply` plies from the root.
#[inline]
pub fn loss_at(ply: usize) -> Score {
    ply as Score - WIN
}

/// The plies to the end of the game, if the score is a win or a loss.
pub fn plies_to_end(score: Score) -> Option<u32> {
    (DECIDED..=WIN).contains(&score.abs()).then(|| (WIN - score.abs()) as u32)
}

/// What is known of a value: it lies between the bounds, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The value is at least this.
    pub lower: Score,
    /// The value is at most this.
    pub upper: Score,
}

impl Bounds {
    /// Nothing is known.
    pub const OPEN: Bounds = Bounds { lower: -INFINITY, upper: INFINITY };

    /// The value is known.
    pub fn exactly(value: Score) -> Bounds {
        Bounds { lower: value, upper: value }
    }

    /// What a fail-soft search of the window `(alpha, beta)` proves by returning `score`.
    #[inline]
    pub fn from_search(score: Score, alpha: Score, beta: Score) -> Bounds {
        Bounds {
            lower: if score > alpha { score } else { -INFINITY },
            upper: if score < beta { score } else { INFINITY },
        }
    }

    /// The score that a search of the window `(alpha, beta)` could return without searching.
    #[inline]
    pub fn answer(self, alpha: Score, beta: Score) -> Option<Score> {
        if self.lower >= beta || self.lower == self.upper {
            Some(self.lower)
        } else {
            (self.upper <= alpha).then_some(self.upper)
        }
    }

    /// Both facts together, or `None` if they contradict each other.
    #[inline]
    pub fn intersect(self, other: Bounds) -> Option<Bounds> {
        let both = Bounds { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) };
        (both.lower <= both.upper).then_some(both)
    }

    /// The same knowledge across a move, which negates it only if the turn changes.
    #[inline]
    pub fn across(self, turn_changes: bool) -> Bounds {
        if turn_changes { Bounds { lower: -self.upper, upper: -self.lower } } else { self }
    }

    /// Counts wins and losses from the node itself, as a store must, instead of from a root `ply` plies above it.
    #[inline]
    pub fn to_stored(self, ply: usize) -> Bounds {
        self.shift_decided(ply as Score)
    }

    /// The reverse of [`Bounds::to_stored`].
    #[inline]
    pub fn from_stored(self, ply: usize) -> Bounds {
        self.shift_decided(-(ply as Score))
    }

    #[inline]
    fn shift_decided(self, plies: Score) -> Bounds {
        let shift = |score: Score| {
            if (DECIDED..=WIN).contains(&score.abs()) { score + score.signum() * plies } else { score }
        };
        Bounds { lower: shift(self.lower), upper: shift(self.upper) }
    }
}

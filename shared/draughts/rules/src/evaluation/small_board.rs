//! The same evaluations on 8x8.

use std::sync::Arc;

use plygrid_game::{Evaluation, Score};

use super::{SquareValues, Structure, files_from_edge};
use crate::board::{Bit, row_of};
use crate::position::{Move, Position};
use crate::{Draughts, Learned, Rules, Variant, Weights};

/// An evaluation of one 8x8 variant. All four are one type, so that the search is compiled once for the variant.
#[derive(Clone, Debug)]
pub struct SmallBoard<V> {
    rules: V,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Squares(Box<SquareValues>),
    Structure(Box<Structure>),
    Learned(Learned),
}

impl<V: Rules> SmallBoard<V> {
    /// A man is 100 and a king 300, or 130 in English draughts.
    pub fn material(rules: V) -> SmallBoard<V> {
        SmallBoard::new(rules, "material-8x8/1", false, |_| 0)
    }

    /// Material, and a bonus for each man's row and its distance from the side edges.
    pub fn placement(rules: V) -> SmallBoard<V> {
        SmallBoard::new(rules, "placement-8x8/1", false, |bit| advance(rules.variant(), bit))
    }

    /// Placement, guards on the back row, and how the men stand together.
    pub fn structure(rules: V) -> SmallBoard<V> {
        // The man in the single corner guards nothing.
        let guard = |bit| if rules.variant().number_of(bit) > 29 { 6 } else { 0 };
        SmallBoard::new(rules, "structure-8x8/1", true, |bit| advance(rules.variant(), bit) + guard(bit))
    }

    /// Board patterns and game phase, with weights that were fitted to this variant.
    pub fn learned(rules: V, weights: Arc<Weights>) -> SmallBoard<V> {
        SmallBoard { rules, kind: Kind::Learned(Learned::new(weights)) }
    }

    fn new(rules: V, identity: &'static str, has_formation: bool, bonus: impl Fn(Bit) -> Score) -> SmallBoard<V> {
        let variant = rules.variant();
        // Formation adds a bonus for the first king.
        let flying_king = if has_formation { 250 } else { 300 };
        let king = if variant.has_long_reach() { flying_king } else { 130 };
        let squares = SquareValues::new(variant, identity, king, bonus);
        let kind = if has_formation {
            Kind::Structure(Structure::new(variant, squares).into())
        } else {
            Kind::Squares(squares.into())
        };
        SmallBoard { rules, kind }
    }

    #[inline(always)]
    fn squares(&self) -> Option<&SquareValues> {
        match &self.kind {
            Kind::Squares(squares) => Some(squares),
            Kind::Structure(structure) => Some(&structure.squares),
            Kind::Learned(_) => None,
        }
    }
}

/// A white man's bonus. A crown that does not fly is less worth running for.
fn advance(variant: Variant, bit: Bit) -> Score {
    const BY_ROWS_LEFT: [Score; 8] = [0, 24, 12, 6, 3, 1, 0, 2];
    BY_ROWS_LEFT[row_of(bit) as usize - 1] / if variant.has_long_reach() { 1 } else { 2 } + files_from_edge(bit) - 1
}

impl<V: Rules> Evaluation<Draughts<V>> for SmallBoard<V> {
    fn identity(&self) -> String {
        match &self.kind {
            Kind::Squares(squares) => squares.identity(),
            Kind::Structure(structure) => structure.identity(),
            Kind::Learned(learned) => learned.identity(),
        }
    }

    fn tally(&self, position: &Position) -> Score {
        self.squares().map_or(0, |squares| squares.tally(position))
    }

    #[inline]
    fn gain(&self, position: &Position, played: Move) -> Score {
        let Some(squares) = self.squares() else { return 0 };
        let is_crowned = position.crowns_in_passing(self.rules, played) && position.kings & 1 << played.from() == 0;
        squares.gain(position, played)
            + if is_crowned { squares.king - squares.man(position.turn, played.to()) } else { 0 }
    }

    #[inline]
    fn evaluate(&self, position: &Position, tally: Score) -> Score {
        match &self.kind {
            Kind::Squares(_) => tally,
            Kind::Structure(structure) => structure.judge(self.rules, position, tally),
            Kind::Learned(learned) => learned.judge(self.rules, position),
        }
    }
}

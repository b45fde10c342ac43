//! Where a side's hindmost man stands, by which a large slice is cut into parts.
//!
//! Without a capture no man goes back, so a part depends only on those whose bands lie further ahead. Chinook cut its
//! databases likewise, by the leading man. Parts are stored, so nothing here may change its output.

use plygrid_draughts::Variant;

use crate::board::{ahead, board, crowning_row};

/// Neighbouring squares of one row, as their side sees them. The default is for no men, or for men anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Band {
    /// The bit after its last square.
    end: u8,
    width: u8,
}

const ROW_BITS: u8 = 5;
const TWO_ROWS_BITS: u8 = 11;

impl Band {
    /// A whole row if the other side's men cut the slice too, and otherwise one square.
    #[inline]
    pub(crate) fn of(men: u64, other_men: u64) -> Band {
        let Some(hindmost) = men.checked_ilog2().map(|bit| bit as u8) else { return Band::default() };
        let row_start = hindmost - hindmost % TWO_ROWS_BITS % ROW_BITS;
        if other_men == 0 {
            Band { end: hindmost + 1, width: 1 }
        } else {
            Band { end: row_start + ROW_BITS, width: ROW_BITS }
        }
    }

    /// Its place among the bands of its width, and how many places there are.
    #[inline]
    pub(crate) fn number(self) -> (usize, usize) {
        match self.width {
            0 => (0, 1),
            width => (usize::from((self.end - 1) / width), 54usize.div_ceil(width.into())),
        }
    }

    /// No squares, for the default.
    #[inline]
    pub(crate) fn squares(self) -> u64 {
        ((1 << self.width) - 1) << (self.end - self.width)
    }

    /// Its squares and all before them: where the side's men may stand.
    #[inline]
    pub(crate) fn room(self) -> u64 {
        if self.width == 0 { u64::MAX } else { (1 << self.end) - 1 }
    }

    /// The number of its last square, from 1, or 0 for the default.
    pub(crate) fn last_square(self, variant: Variant) -> u32 {
        (board(variant) & ((1 << self.end) - 1)).count_ones()
    }

    /// Its squares, where a side with no men counts as having crowned its last.
    pub(crate) fn stand(self, variant: Variant) -> u64 {
        if self.width == 0 { crowning_row(variant) } else { self.squares() & board(variant) }
    }

    /// Where the hindmost of so many men can be after one of them has moved.
    pub(crate) fn after_a_step(self, variant: Variant, men: u8) -> u64 {
        let stepped = ahead(self.stand(variant)) & board(variant);
        let first = stepped & stepped.wrapping_neg();
        if men > 1 { self.room() & first.wrapping_neg() } else { stepped }
    }
}

//! What the variants differ in.

use std::fmt::Debug;

use plygrid_game::Side;

use crate::board::{self, BOARD, Bit, SMALL_BOARD, Squares, file_of, row, row_of};

/// A kind of draughts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Variant {
    /// 10x10, with flying kings. Only the longest captures are legal.
    #[default]
    International,
    /// 8x8. Black begins, kings move one square, men capture forwards only, and any capture may be chosen.
    English,
    /// 8x8, with flying kings. Any capture may be chosen, and a man crowned during one goes on as a king.
    Russian,
    /// The international rules on 8x8.
    Brazilian,
}

/// Names a variant. A type of its own has the rules compiled in; [`Variant`] itself chooses them at run time.
pub trait Rules: Copy + Debug + Send + Sync + 'static {
    /// Which one.
    fn variant(self) -> Variant;
}

impl Rules for Variant {
    #[inline(always)]
    fn variant(self) -> Variant {
        self
    }
}

macro_rules! compiled {
    ($($name:ident),*) => {$(
        #[doc = concat!("[`Variant::", stringify!($name), "`], chosen at compile time.")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl Rules for $name {
            #[inline(always)]
            fn variant(self) -> Variant {
                Variant::$name
            }
        }
    )*};
}

compiled!(International, English, Russian, Brazilian);

impl Variant {
    /// Every variant, the default first.
    pub const ALL: [Variant; 4] = [Variant::International, Variant::English, Variant::Russian, Variant::Brazilian];

    /// A FEN, or `start`, as a position of this variant that a job takes.
    pub fn qualify(self, text: &str) -> String {
        format!("draughts/{}:{text}", self.name())
    }

    /// The name that users give, as in `draughts/english`.
    pub fn name(self) -> &'static str {
        match self {
            Variant::International => "international",
            Variant::English => "english",
            Variant::Russian => "russian",
            Variant::Brazilian => "brazilian",
        }
    }

    /// The variant of this name, in any case and with or without `draughts/` before it.
    pub fn named(name: &str) -> Option<Variant> {
        let name = name.trim().to_ascii_lowercase();
        let name = if name == "draughts" { "international" } else { name.strip_prefix("draughts/").unwrap_or(&name) };
        Variant::ALL.into_iter().find(|variant| variant.name() == name)
    }

    /// The squares are numbered from 1 to this.
    pub fn squares(self) -> u32 {
        self.width() * self.width() / 2
    }

    /// Who moves first in a game. White is [`Side::First`] all the same.
    pub fn first_mover(self) -> Side {
        if self == Variant::English { Side::Second } else { Side::First }
    }

    /// The number of an 8x8 square such as `c3`, given as its two characters.
    pub fn number_of_name(self, file: u8, rank: u8) -> Option<u32> {
        let (file, row) = (file.to_ascii_lowercase().wrapping_sub(b'a'), b'8'.wrapping_sub(rank));
        (self.margin() == 1 && file < 8 && row < 8 && (file + row) % 2 == 1).then(|| u32::from(row * 4 + file / 2 + 1))
    }

    /// A square as the variant's players write it.
    pub(crate) fn square_name(self, bit: Bit) -> String {
        match self.is_algebraic() {
            true => format!("{}{}", char::from(b'a' + file_of(bit) as u8 - 1), 9 - row_of(bit)),
            false => self.number_of(bit).to_string(),
        }
    }

    pub(crate) fn is_algebraic(self) -> bool {
        matches!(self, Variant::Russian | Variant::Brazilian)
    }

    /// The rows and files that lie between this board and the edge of the 10x10 one.
    #[inline(always)]
    pub(crate) fn margin(self) -> u32 {
        if matches!(self, Variant::International) { 0 } else { 1 }
    }

    pub(crate) fn width(self) -> u32 {
        10 - 2 * self.margin()
    }

    #[inline(always)]
    pub(crate) fn board(self) -> Squares {
        if self.margin() == 0 { BOARD } else { SMALL_BOARD }
    }

    pub(crate) fn bit_of(self, number: u32) -> Bit {
        if self.margin() == 0 {
            return board::bit_of(number);
        }
        let row = (number - 1) / 4 + 1;
        board::bit_of(row * 5 + row % 2 + (number - 1) % 4 + 1)
    }

    pub(crate) fn number_of(self, bit: Bit) -> u32 {
        if self.margin() == 0 { board::number_of(bit) } else { (row_of(bit) - 1) * 4 + (file_of(bit) - 1) / 2 + 1 }
    }

    /// The row that lies this far before the one on which a side's men are crowned.
    #[inline(always)]
    pub(crate) fn row_before_crown(self, side: Side, rows: u32) -> Squares {
        if side == Side::First { row(self.margin() + rows) } else { row(9 - self.margin() - rows) }
    }

    /// How far a man is from being crowned.
    pub(crate) fn rows_left(self, side: Side, bit: Bit) -> u32 {
        (if side == Side::First { row_of(bit) } else { 9 - row_of(bit) }) - self.margin()
    }

    /// Whether kings fly and men capture backwards.
    #[inline(always)]
    pub(crate) fn has_long_reach(self) -> bool {
        !matches!(self, Variant::English)
    }

    #[inline(always)]
    pub(crate) fn must_take_most(self) -> bool {
        matches!(self, Variant::International | Variant::Brazilian)
    }

    #[inline(always)]
    pub(crate) fn crowns_in_passing(self) -> bool {
        matches!(self, Variant::Russian)
    }
}

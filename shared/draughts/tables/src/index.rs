//! A position's place in its slice. It is stored, so nothing here may change its output.
//!
//! Each kind of piece is ranked as a combination of its own squares. Places where two kinds overlap are holes, which
//! waste a fifth of the room at most, and in return a move changes only one term of the sum.

use plygrid_draughts::Variant;

use crate::board::{Placement, board, singles};
use crate::{MAX_PIECES, Slice};

/// For each kind of piece: the first square, from 0, and the number of squares, on which it can stand.
fn squares(variant: Variant) -> [(usize, usize); 4] {
    let (all, row) = if variant == Variant::International { (50, 5) } else { (32, 4) };
    [(row, all - row), (0, all), (0, all - row), (0, all)]
}

/// By bit: its square, from 0.
const fn square_numbers(variant: Variant) -> [u8; 64] {
    let (mut numbers, mut bit) = ([0; 64], 0);
    while bit < 64 {
        numbers[bit] = (board(variant) & ((1 << bit) - 1)).count_ones() as u8;
        bit += 1;
    }
    numbers
}

static LARGE_NUMBERS: [u8; 64] = square_numbers(Variant::International);
static SMALL_NUMBERS: [u8; 64] = square_numbers(Variant::English);

/// From the fastest to vary. Most moves are by kings, and then stay within one block of memory.
pub(crate) const ORDER: [usize; 4] = [1, 3, 0, 2];

/// `CHOOSE[k][n]` is the number of ways to choose k of n.
static CHOOSE: [[u32; 64]; MAX_PIECES as usize] = {
    let mut choose = [[0; 64]; MAX_PIECES as usize];
    choose[0] = [1; 64];
    let mut place = 64;
    while place < 64 * choose.len() {
        let (k, n) = (place / 64, place % 64);
        choose[k][n] = if n == 0 { 0 } else { choose[k][n - 1] + choose[k - 1][n - 1] };
        place += 1;
    }
    choose
};

#[derive(Clone, Copy)]
pub(crate) struct Index {
    sizes: [usize; 4],
    strides: [usize; 4],
    first_squares: [usize; 4],
    numbers: &'static [u8; 64],
}

impl Index {
    pub(crate) fn of(slice: Slice) -> Index {
        let squares = squares(slice.variant());
        let sizes = [0, 1, 2, 3].map(|kind| CHOOSE[usize::from(slice.0[kind])][squares[kind].1] as usize);
        let mut strides = [0; 4];
        ORDER.into_iter().fold(1, |stride, kind| {
            strides[kind] = stride;
            stride * sizes[kind]
        });
        let numbers = if slice.variant() == Variant::International { &LARGE_NUMBERS } else { &SMALL_NUMBERS };
        Index { sizes, strides, first_squares: squares.map(|(first, _)| first), numbers }
    }

    pub(crate) fn len(&self) -> usize {
        self.sizes.iter().product()
    }

    /// What one kind of piece adds to the place.
    #[inline(always)]
    pub(crate) fn term(&self, kind: usize, squares: u64) -> usize {
        let rank = singles(squares).zip(&CHOOSE[1..]).map(|(square, choose)| {
            let number = usize::from(self.numbers[square.trailing_zeros() as usize % 64]);
            choose[(number - self.first_squares[kind]) % 64] as usize
        });
        rank.sum::<usize>() * self.strides[kind]
    }

    #[inline]
    pub(crate) fn place(&self, placement: Placement) -> usize {
        (0..4).map(|kind| self.term(kind, placement[kind])).sum()
    }
}

/// The way back from a place to its pieces: each kind's combinations, by rank.
pub(crate) struct Combinations(pub(crate) [Vec<u64>; 4]);

impl Combinations {
    pub(crate) fn of(slice: Slice) -> Combinations {
        Combinations([0, 1, 2, 3].map(|kind| {
            let (first, count) = squares(slice.variant())[kind];
            let add_a_piece = |fewer: Vec<u64>, _| {
                let squares = singles(board(slice.variant())).skip(first).take(count);
                let below = |square| fewer.iter().take_while(move |&&set| set < square).map(move |set| set | square);
                squares.flat_map(below).collect()
            };
            (0..slice.0[kind]).fold(vec![0], add_a_piece)
        }))
    }

    #[inline]
    pub(crate) fn at(&self, place: usize) -> Placement {
        let (mut placement, mut rest) = ([0; 4], place as u32);
        for kind in ORDER {
            let size = self.0[kind].len() as u32;
            placement[kind] = self.0[kind][(rest % size) as usize];
            rest /= size;
        }
        placement
    }
}

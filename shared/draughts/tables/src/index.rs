//! A position's place in its slice. It is stored, so nothing here may change its output.
//!
//! Each kind of piece is ranked as a combination of its own squares. Places where two kinds overlap are holes, which
//! waste a fifth of the room at most, and in return a move changes only one term of the sum.

use crate::board::{Placement, singles};
use crate::{MAX_PIECES, Slice};

/// The first square, from 0, and the number of squares, on which each kind of piece can stand.
const SQUARES: [(usize, usize); 4] = [(5, 45), (0, 50), (0, 45), (0, 50)];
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
}

impl Index {
    pub(crate) fn of(slice: Slice) -> Index {
        let sizes = [0, 1, 2, 3].map(|kind| CHOOSE[usize::from(slice.0[kind])][SQUARES[kind].1] as usize);
        let mut strides = [0; 4];
        ORDER.into_iter().fold(1, |stride, kind| {
            strides[kind] = stride;
            stride * sizes[kind]
        });
        Index { sizes, strides }
    }

    pub(crate) fn len(&self) -> usize {
        self.sizes.iter().product()
    }

    /// What one kind of piece adds to the place.
    #[inline(always)]
    pub(crate) fn term(&self, kind: usize, squares: u64) -> usize {
        let rank = singles(squares).zip(&CHOOSE[1..]).map(|(square, choose)| {
            let bit = square.trailing_zeros() as usize;
            choose[(bit - bit / 11 - SQUARES[kind].0) % 64] as usize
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
            let (first, count) = SQUARES[kind];
            let add_a_piece = |fewer: Vec<u64>, _| {
                let squares = (first..first + count).map(|square| 1u64 << (square + square / 10));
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

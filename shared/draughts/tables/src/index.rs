//! A position's place in its slice. It is stored, so nothing here may change its output.
//!
//! Each kind of piece is ranked as a combination of its own squares. Places where two kinds overlap are holes, which
//! waste a quarter of the room at most, and in return a move changes only one term of the sum. In a part, each side's
//! men are ranked as that side sees them, so that a band is a range of ranks.

use std::ops::Range;

use plygrid_draughts::Variant;

use crate::board::{MEN, Placement, board, crowning_row, singles, turned};
use crate::{MAX_PIECES_IN_PARTS, Slice};

const THEIR_MEN: usize = 2;

/// For each kind of piece: the first square, from 0, and the number of squares, on which it can stand.
fn squares(slice: Slice) -> [(usize, usize); 4] {
    let (all, row) = if slice.variant() == Variant::International { (50, 5) } else { (32, 4) };
    [(row, all - row), (0, all), (if slice.is_part() { row } else { 0 }, all - row), (0, all)]
}

/// The ranks that one kind of piece has in a slice.
fn ranks(slice: Slice, kind: usize) -> Range<usize> {
    let ways = &CHOOSE[usize::from(slice.material[kind])];
    if !slice.is_part() || ![MEN, THEIR_MEN].contains(&kind) || slice.material[kind] == 0 {
        return 0..ways[squares(slice)[kind].1] as usize;
    }
    let (band, open) = (slice.bands[kind / 2], board(slice.variant()) & !crowning_row(slice.variant()));
    let ways_within = |squares: u64| ways[(squares & open).count_ones() as usize] as usize;
    ways_within(band.room() & !band.squares())..ways_within(band.room())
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
static CHOOSE: [[u32; 64]; MAX_PIECES_IN_PARTS as usize] = {
    let mut choose = [[0; 64]; MAX_PIECES_IN_PARTS as usize];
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
    first_ranks: [usize; 4],
    is_part: bool,
    numbers: &'static [u8; 64],
}

impl Index {
    pub(crate) fn of(slice: Slice) -> Index {
        let ranks = [0, 1, 2, 3].map(|kind| ranks(slice, kind));
        let sizes = ranks.each_ref().map(Range::len);
        let mut strides = [0; 4];
        ORDER.into_iter().fold(1, |stride, kind| {
            strides[kind] = stride;
            stride * sizes[kind]
        });
        let numbers = if slice.variant() == Variant::International { &LARGE_NUMBERS } else { &SMALL_NUMBERS };
        let (first_squares, first_ranks) = (squares(slice).map(|(first, _)| first), ranks.map(|ranks| ranks.start));
        Index { sizes, strides, first_squares, first_ranks, is_part: slice.is_part(), numbers }
    }

    pub(crate) fn len(&self) -> usize {
        self.sizes.iter().product()
    }

    /// What one kind of piece adds to the place.
    #[inline(always)]
    pub(crate) fn term(&self, kind: usize, squares: u64) -> usize {
        let squares = if kind == THEIR_MEN && self.is_part { turned(squares) } else { squares };
        let rank = singles(squares).zip(&CHOOSE[1..]).map(|(square, choose)| {
            let number = usize::from(self.numbers[square.trailing_zeros() as usize % 64]);
            choose[(number - self.first_squares[kind]) % 64] as usize
        });
        (rank.sum::<usize>() - self.first_ranks[kind]) * self.strides[kind]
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
            let (first, count) = squares(slice)[kind];
            let add_a_piece = |fewer: Vec<u64>, _| {
                let squares = singles(board(slice.variant())).skip(first).take(count);
                let below = |square| fewer.iter().take_while(move |&&set| set < square).map(move |set| set | square);
                squares.flat_map(below).collect()
            };
            let all = (0..slice.material[kind]).fold(vec![0], add_a_piece);
            let seen = |&set: &u64| if kind == THEIR_MEN && slice.is_part() { turned(set) } else { set };
            all[ranks(slice, kind)].iter().map(seen).collect()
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

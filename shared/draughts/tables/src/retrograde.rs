//! Retrograde analysis of a slice and its mirror image.
//!
//! One pass looks up every capture and crowning in the smaller tables, and counts each position's other moves. Then
//! the positions that are decided in 0, 1, 2... plies are visited once each, to take back the moves that lead to them.

use std::ops::ControlFlow;

use plygrid_draughts::{Draughts, DrawRules, International, Position, Rules, Variant};
use plygrid_files::{FileError, Parcel};
use plygrid_game::Game;

use crate::board::{KINGS, MEN, Placement, ahead, behind, crowning_row, empty, mirrored, singles, slides};
use crate::file::{self, Histogram};
use crate::index::{Combinations, Index};
use crate::{Poll, Slice, TableError, Tables};

/// In place of a count of moves.
const CAPTURE: u8 = 254;
const HOLE: u8 = 255;
const POLL_EVERY: usize = 1 << 14;

/// The most memory that [`build`] takes, if it inflates every block of the smaller tables.
pub fn bytes_to_build(table: Slice) -> usize {
    let places = |table: Slice| Index::of(table).len() * table.halves().len();
    let inflated = 2 * places(table) + table.needs().into_iter().map(places).sum::<usize>();
    // The files take the rest.
    inflated + inflated / 4
}

/// Solves a table from those that it [`Slice::needs`]. It takes two bytes of memory for each position.
pub fn build(table: Slice, smaller: &Tables, poll: Poll) -> Result<Parcel, TableError> {
    // The large tables are worth rules that are compiled in.
    match table.variant() {
        Variant::International => solve(International, table, smaller, poll),
        variant => solve(variant, table, smaller, poll),
    }
}

fn solve(rules: impl Rules, table: Slice, smaller: &Tables, poll: Poll) -> Result<Parcel, TableError> {
    let halves = table.halves();
    let size = Index::of(table).len();
    let mut analysis = Analysis {
        game: Draughts::of(rules, DrawRules::None),
        smaller,
        size,
        halves: halves.iter().map(|&half| (Index::of(half), Combinations::of(half))).collect(),
        codes: vec![0; size * halves.len()],
        open_moves: vec![HOLE; size * halves.len()],
        highest: 0,
    };
    analysis.look_ahead(poll)?;
    let mut code = 1;
    while code <= analysis.highest {
        if code >= u8::MAX - 1 {
            return Err(TableError::TooLong(table.file()));
        }
        analysis.spread(code, poll)?;
        code += 1;
    }
    let histograms = analysis.count_and_fill_holes();
    let contents = file::write(&histograms, &analysis.codes, || !poll(0)).ok_or(TableError::Stopped)?;
    Ok(Parcel::new(&table.file(), &contents)?)
}

/// The best of some moves so far, as a number that is higher the better it is for the mover.
#[derive(Clone, Copy)]
struct Best(i32);

impl Best {
    const NO_MOVE: Best = Best(-256);

    /// `code` is that of the position after the move. Odd ones are losses there.
    #[inline]
    fn consider(&mut self, code: u8) {
        let ease = if code == 0 { 0 } else { 256 - i32::from(code) };
        self.0 = self.0.max(if code % 2 == 1 { ease } else { -ease });
    }

    fn loses(self) -> bool {
        self.0 < 0
    }

    fn code(self) -> u8 {
        if self.0 == 0 { 0 } else { (257 - self.0.abs()) as u8 }
    }
}

struct Analysis<'a, V> {
    game: Draughts<V>,
    smaller: &'a Tables,
    /// The places in each half.
    size: usize,
    halves: Vec<(Index, Combinations)>,
    /// A win by crowning stands here until a quicker one is found.
    codes: Vec<u8>,
    /// The moves that are not yet known to lose.
    open_moves: Vec<u8>,
    highest: u8,
}

impl<V: Rules> Analysis<'_, V> {
    #[inline(always)]
    fn variant(&self) -> Variant {
        self.game.variant()
    }

    fn look_ahead(&mut self, poll: Poll) -> Result<(), TableError> {
        for half in 0..self.halves.len() {
            for place in 0..self.size {
                if place % POLL_EVERY == 0 && poll(POLL_EVERY as u64) {
                    return Err(TableError::Stopped);
                }
                let placement @ [men, kings, their_men, their_kings] = self.halves[half].1.at(place);
                if men & kings | their_men & their_kings | (men | kings) & (their_men | their_kings) != 0 {
                    continue;
                }
                let position = Position::of_mover(placement);
                let (code, open_moves) = if self.game.is_quiet(&position) {
                    let (crowning, others) =
                        (self.best_crowning(placement)?, count_other_moves(self.variant(), placement));
                    let is_open = crowning.loses() && others > 0;
                    (if is_open { 0 } else { crowning.code() }, others + u8::from(!crowning.loses()))
                } else {
                    (self.best_capture(&position)?.code(), CAPTURE)
                };
                self.decide(half * self.size + place, code);
                self.open_moves[half * self.size + place] = open_moves;
            }
        }
        Ok(())
    }

    #[inline]
    fn decide(&mut self, place: usize, code: u8) {
        (self.codes[place], self.highest) = (code, self.highest.max(code));
    }

    fn best_capture(&self, position: &Position) -> Result<Best, FileError> {
        let mut best = Best::NO_MOVE;
        let flow = self.game.for_each_move(position, |capture| {
            let code = self.smaller.code(self.variant(), self.game.play(position, capture).seen_by_mover());
            code.map(|code| best.consider(code)).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        flow.break_value().map_or(Ok(best), Err)
    }

    #[inline]
    fn best_crowning(&self, placement: Placement) -> Result<Best, FileError> {
        let ([men, kings, their_men, their_kings], mut best) = (placement, Best::NO_MOVE);
        for man in singles(men & behind(crowning_row(self.variant()))) {
            for king in singles(ahead(man) & empty(self.variant(), placement)) {
                best.consider(
                    self.smaller.code(self.variant(), mirrored([men ^ man, kings | king, their_men, their_kings]))?,
                );
            }
        }
        Ok(best)
    }

    /// Takes back every move that leads to a position with this code.
    fn spread(&mut self, code: u8, poll: Poll) -> Result<(), TableError> {
        let (mut next, mut visited) = (0, 0);
        while let Some(skipped) = memchr::memchr(code, &self.codes[next..]) {
            let half = usize::from(next + skipped >= self.size);
            let placement = mirrored(self.halves[half].1.at(next + skipped - half * self.size));
            self.take_back(self.halves.len() - 1 - half, placement, code)?;
            (next, visited) = (next + skipped + 1, visited + 1);
            if visited % POLL_EVERY == 0 && poll(POLL_EVERY as u64) {
                return Err(TableError::Stopped);
            }
        }
        if poll((visited % POLL_EVERY) as u64) { Err(TableError::Stopped) } else { Ok(()) }
    }

    /// `placement` is seen by the side that has just moved, whose positions are in `half`.
    #[inline]
    fn take_back(&mut self, half: usize, placement: Placement, code: u8) -> Result<(), FileError> {
        let (index, empty) = (self.halves[half].0, empty(self.variant(), placement));
        let place = half * self.size + index.place(placement);
        for kind in [MEN, KINGS] {
            let others = place - index.term(kind, placement[kind]);
            for piece in singles(placement[kind]) {
                for origin in
                    singles(if kind == MEN { behind(piece) & empty } else { slides(self.variant(), piece, empty) })
                {
                    let mut before = placement;
                    before[kind] ^= piece | origin;
                    self.learn(others + index.term(kind, before[kind]), before, code)?;
                }
            }
        }
        Ok(())
    }

    /// Tells a position that one of its quiet moves leads to `code`.
    #[inline(always)]
    fn learn(&mut self, place: usize, placement: Placement, code: u8) -> Result<(), FileError> {
        let open_moves = self.open_moves[place];
        if open_moves == CAPTURE {
            return Ok(());
        }
        if code % 2 == 1 {
            if self.codes[place] == 0 || self.codes[place] > code {
                self.decide(place, code + 1);
            }
        } else {
            self.open_moves[place] = open_moves - 1;
            if open_moves == 1 {
                self.decide(place, self.best_crowning(placement)?.code().max(code + 1));
            }
        }
        Ok(())
    }

    /// A hole repeats the byte before it, which compresses best.
    fn count_and_fill_holes(&mut self) -> Vec<Histogram> {
        let count = |(codes, open_moves): (&mut [u8], &[u8])| {
            let (mut histogram, mut last) = ([[0; 256]; 2], 0);
            for (code, &open_moves) in codes.iter_mut().zip(open_moves) {
                if open_moves != HOLE {
                    histogram[usize::from(open_moves != CAPTURE)][usize::from(*code)] += 1;
                    last = *code;
                }
                *code = last;
            }
            histogram
        };
        self.codes.chunks_mut(self.size).zip(self.open_moves.chunks(self.size)).map(count).collect()
    }
}

/// The moves of a quiet position that crown nothing, and so stay within the table.
#[inline]
fn count_other_moves(variant: Variant, placement: Placement) -> u8 {
    let empty = empty(variant, placement);
    let steps = singles(placement[MEN]).map(|man| ahead(man) & empty & !crowning_row(variant));
    steps.chain(singles(placement[KINGS]).map(|king| slides(variant, king, empty))).map(u64::count_ones).sum::<u32>()
        as u8
}

//! Retrograde analysis of a slice and its mirror image.
//!
//! One pass looks up every move that leaves the table, and counts each position's other moves. Then the positions that
//! are decided in 0, 1, 2... plies are visited once each, to take back the moves that lead to them.

#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use plygrid_draughts::{Draughts, DrawRules, International, Position, Rules, Variant};
use plygrid_files::{FileError, Parcel};
use plygrid_game::Game;

use crate::band::Band;
use crate::board::{KINGS, MEN, Placement, ahead, behind, crowning_row, empty, mirrored, singles, slides};
use crate::codes::{Code, Codes, LISTED};
use crate::file::{self, Histogram};
use crate::index::{Combinations, Index};
use crate::{Poll, Slice, TableError, Tables};

/// In place of a count of moves.
const CAPTURE: u8 = 254;
const HOLE: u8 = 255;
const POLL_EVERY: usize = 1 << 14;
/// A longer game would not be told from a heuristic score.
const HIGHEST_CODE: Code = 700;
/// Past this, the smaller tables are closed and opened anew. One placement of the men looks up far less.
const LOOKED_UP_BYTES: usize = 512 << 20;

/// The most memory that [`build`] takes.
pub fn bytes_to_build(table: Slice) -> usize {
    let inflated = table.needs().into_iter().map(Slice::places).sum::<usize>().min(LOOKED_UP_BYTES);
    // Their files, or the last that is opened, take the rest.
    2 * table.places() + inflated + inflated / 2
}

/// Solves a table from those that it [`Slice::needs`]. It takes two bytes of memory for each position.
pub fn build(table: Slice, smaller: &Tables, poll: Poll) -> Result<Parcel, TableError> {
    // The large tables are worth rules that are compiled in.
    match table.variant() {
        Variant::International => solve(International, table, smaller, LISTED, poll),
        variant => solve(variant, table, smaller, LISTED, poll),
    }
}

fn solve(
    rules: impl Rules,
    table: Slice,
    smaller: &Tables,
    least_listed: u8,
    poll: Poll,
) -> Result<Parcel, TableError> {
    let describe =
        |half: Slice| Half { index: Index::of(half), combinations: Combinations::of(half), band: half.bands[0] };
    let mut analysis = Analysis {
        game: Draughts::of(rules, DrawRules::None),
        size: Index::of(table).len(),
        halves: table.halves().into_iter().map(describe).collect(),
        codes: Codes::new(table.places(), least_listed),
        open_moves: vec![HOLE; table.places()],
        highest: 0,
    };
    analysis.look_ahead(smaller.afresh(), poll)?;
    let mut code = 1;
    while code <= analysis.highest {
        if code > HIGHEST_CODE {
            return Err(TableError::TooLong(table.file()));
        }
        analysis.spread(code, poll)?;
        code += 1;
    }
    let (histograms, codes) = analysis.count_and_fill_holes();
    let contents = file::write(&histograms, &codes, || !poll(0)).ok_or(TableError::Stopped)?;
    Ok(Parcel::new(&table.file(), &contents)?)
}

/// The best of some moves so far, as a number that is higher the better it is for the mover.
#[derive(Clone, Copy)]
struct Best(i32);

impl Best {
    const BEYOND: i32 = 1 << Code::BITS;
    const NO_MOVE: Best = Best(-Best::BEYOND);

    /// `code` is that of the position after the move. Odd ones are losses there.
    #[inline]
    fn consider(&mut self, code: Code) {
        let ease = if code == 0 { 0 } else { Best::BEYOND - i32::from(code) };
        self.0 = self.0.max(if code % 2 == 1 { ease } else { -ease });
    }

    fn loses(self) -> bool {
        self.0 < 0
    }

    fn code(self) -> Code {
        if self.0 == 0 { 0 } else { (Best::BEYOND + 1 - self.0.abs()) as Code }
    }
}

/// The positions in which one side moves.
struct Half {
    index: Index,
    combinations: Combinations,
    /// Where its hindmost man stands.
    band: Band,
}

struct Analysis<V> {
    game: Draughts<V>,
    /// The places in each half.
    size: usize,
    halves: Vec<Half>,
    /// The result of the best move out of the table stands here until a better one is found.
    codes: Codes,
    /// The moves that are not yet known to lose.
    open_moves: Vec<u8>,
    highest: Code,
}

impl<V: Rules> Analysis<V> {
    #[inline(always)]
    fn variant(&self) -> Variant {
        self.game.variant()
    }

    fn look_ahead(&mut self, mut smaller: Tables, poll: Poll) -> Result<(), TableError> {
        for half in 0..self.halves.len() {
            for place in 0..self.size {
                if place % POLL_EVERY == 0 && poll(POLL_EVERY as u64) {
                    return Err(TableError::Stopped);
                }
                if smaller.bytes() > LOOKED_UP_BYTES {
                    smaller = smaller.afresh();
                }
                let placement @ [men, kings, their_men, their_kings] = self.halves[half].combinations.at(place);
                if men & kings | their_men & their_kings | (men | kings) & (their_men | their_kings) != 0 {
                    continue;
                }
                let position = Position::of_mover(placement);
                let (code, open_moves) = if self.game.is_quiet(&position) {
                    let leaving = leaving_men(self.variant(), men, self.halves[half].band);
                    let best = self.best_step(placement, leaving, &smaller)?;
                    let others = count_other_moves(self.variant(), placement, leaving);
                    let is_blank = best.code() == Best::NO_MOVE.code() && others > 0;
                    (if is_blank { 0 } else { best.code() }, others + u8::from(!best.loses()))
                } else {
                    (self.best_capture(&position, &smaller)?.code(), CAPTURE)
                };
                self.decide(half * self.size + place, code);
                self.open_moves[half * self.size + place] = open_moves;
            }
        }
        Ok(())
    }

    #[inline]
    fn decide(&mut self, place: usize, code: Code) {
        self.codes.set(place, code);
        self.highest = self.highest.max(code);
    }

    fn best_capture(&self, position: &Position, smaller: &Tables) -> Result<Best, FileError> {
        let mut best = Best::NO_MOVE;
        let flow = self.game.for_each_move(position, |capture| {
            let code = smaller.code(self.variant(), self.game.play(position, capture).seen_by_mover());
            code.map(|code| best.consider(code)).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        flow.break_value().map_or(Ok(best), Err)
    }

    #[inline]
    fn best_step(&self, placement: Placement, leaving: u64, smaller: &Tables) -> Result<Best, FileError> {
        let ([men, kings, their_men, their_kings], mut best) = (placement, Best::NO_MOVE);
        for man in singles(leaving) {
            for square in singles(ahead(man) & empty(self.variant(), placement)) {
                let crown = square & crowning_row(self.variant());
                let after = [men ^ man ^ square ^ crown, kings | crown, their_men, their_kings];
                best.consider(smaller.code(self.variant(), mirrored(after))?);
            }
        }
        Ok(best)
    }

    /// Takes back every move that leads to a position with this code.
    fn spread(&mut self, code: Code, poll: Poll) -> Result<(), TableError> {
        let (mut next, mut visited) = (0, 0);
        while let Some(place) = self.codes.find(code, next) {
            if code % 2 == 1 && (1..CAPTURE).contains(&self.open_moves[place]) {
                // Leaving the table loses now, but another move holds out longer.
                self.codes.set(place, 0);
            } else {
                let half = usize::from(place >= self.size);
                let placement = mirrored(self.halves[half].combinations.at(place - half * self.size));
                self.take_back(self.halves.len() - 1 - half, placement, code);
            }
            (next, visited) = (place + 1, visited + 1);
            if visited % POLL_EVERY == 0 && poll(POLL_EVERY as u64) {
                return Err(TableError::Stopped);
            }
        }
        if poll((visited % POLL_EVERY) as u64) { Err(TableError::Stopped) } else { Ok(()) }
    }

    /// `placement` is seen by the side that has just moved, whose positions are in `half`.
    #[inline]
    fn take_back(&mut self, half: usize, placement: Placement, code: Code) {
        let (Half { index, band, .. }, empty) = (&self.halves[half], empty(self.variant(), placement));
        let (index, room) = (*index, band.room() & empty);
        let place = half * self.size + index.place(placement);
        for kind in [MEN, KINGS] {
            let others = place - index.term(kind, placement[kind]);
            for piece in singles(placement[kind]) {
                let origins = if kind == MEN { behind(piece) & room } else { slides(self.variant(), piece, empty) };
                for origin in singles(origins) {
                    self.learn(others + index.term(kind, placement[kind] ^ piece ^ origin), code);
                }
            }
        }
    }

    /// Tells a position that one of its quiet moves leads to `code`.
    #[inline(always)]
    fn learn(&mut self, place: usize, code: Code) {
        let open_moves = self.open_moves[place];
        if open_moves == CAPTURE {
            return;
        }
        if code % 2 == 1 {
            let known = self.codes.get(place);
            if known == 0 || known >= code {
                self.decide(place, code + 1);
            }
        } else {
            self.open_moves[place] = open_moves - 1;
            if open_moves == 1 {
                self.decide(place, self.codes.get(place).max(code + 1));
            }
        }
    }

    /// A hole repeats the byte before it, which compresses best.
    fn count_and_fill_holes(self) -> (Vec<Histogram>, Codes) {
        let Analysis { mut codes, open_moves, size, highest, .. } = self;
        let count = |(half, open_moves): (usize, &[u8])| {
            let (mut histogram, mut last) = (vec![[0; 2]; usize::from(highest) + 1], 0);
            for (place, &open_moves) in (half * size..).zip(open_moves) {
                if open_moves != HOLE {
                    histogram[usize::from(codes.get(place))][usize::from(open_moves != CAPTURE)] += 1;
                    last = codes.bytes[place];
                }
                codes.bytes[place] = last;
            }
            histogram
        };
        (open_moves.chunks(size).enumerate().map(count).collect(), codes)
    }
}

/// The men whose steps leave the table: those that would be crowned, and one that is alone in its band.
#[inline]
fn leaving_men(variant: Variant, men: u64, band: Band) -> u64 {
    let hindmost = men & band.squares();
    men & behind(crowning_row(variant)) | if hindmost.is_power_of_two() { hindmost } else { 0 }
}

/// The moves of a quiet position that stay within the table.
#[inline]
fn count_other_moves(variant: Variant, placement: Placement, leaving: u64) -> u8 {
    let empty = empty(variant, placement);
    let steps = singles(placement[MEN] & !leaving).map(|man| ahead(man) & empty);
    let slides = singles(placement[KINGS]).map(|king| slides(variant, king, empty));
    steps.chain(slides).map(u64::count_ones).sum::<u32>() as u8
}

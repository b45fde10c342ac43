//! A lower bound on a Domineering position, from cutting it into strips.
//!
//! A cut that only one player's dominoes could cross takes moves from that player alone, so the pieces add up to a game
//! that is no better for them. Strips two cells wide are narrow enough to evaluate, and wide enough to keep most of
//! what the position is worth. Short ones can be wider.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock};

use foldhash::HashMap;
use plygrid_cgt::{Value, Values};
use plygrid_game::Side;

use super::{dominoes, pieces};
use crate::bits::{Bits, Cells, first_cells, regions, union};
use crate::grid::{Direction, Grid, Remap};
use crate::{Floor, LEFT, Position, Switch};

/// Longer strips have too many shapes, and values that are too complicated. Their lines are counted singly.
const LONGEST: usize = 11;
/// By its length, the most lines in a strip.
const WIDEST: [usize; LONGEST + 1] = [2, 2, LONGEST, 5, 4, 3, 2, 2, 2, 2, 2, 2];

/// The board as one player sees it: that player's dominoes cross the lines, and the other's lie along them.
struct View<C> {
    lines: Grid<C>,
    /// The most lines in a strip, or 0 if they are too long.
    widest: usize,
    /// By the cells of a strip: their [`pack`]ed switch, or 0 if not yet known. Only a search needs it.
    strips: OnceLock<Vec<AtomicU32>>,
}

/// The sum of some strips: its mean, and a list of their packed heats.
type Cuts = (i32, u128);

pub(super) struct Strips<C> {
    /// Left's, then Right's.
    views: [View<C>; 2],
    /// From Left's view to Right's.
    transposed: Remap<C>,
}

impl<C: Bits> Strips<C> {
    pub(super) fn new(grid: &Grid<C>) -> Strips<C> {
        let view = |rows, columns: usize| {
            let widest = WIDEST.get(columns).copied().unwrap_or(0);
            View { lines: Grid::new(rows, columns), widest, strips: OnceLock::new() }
        };
        let views = [view(grid.rows, grid.columns), view(grid.columns, grid.rows)];
        Strips { transposed: Remap::new(grid, |row, column| views[1].lines.cell(column, row)), views }
    }

    #[inline]
    pub(super) fn floor(&self, empty: C, side: Side, floor: &mut Floor) {
        if side == LEFT {
            return self.views[0].floor(empty, floor);
        }
        self.views[1].floor(self.transposed.apply(empty), floor);
    }
}

impl<C: Bits> View<C> {
    #[inline]
    fn floor(&self, empty: C, floor: &mut Floor) {
        match self.lines.columns {
            2 => self.cut::<{ WIDEST[2] }>(empty, floor),
            3 => self.cut::<{ WIDEST[3] }>(empty, floor),
            4 => self.cut::<{ WIDEST[4] }>(empty, floor),
            5 => self.cut::<{ WIDEST[5] }>(empty, floor),
            ..=LONGEST => self.cut::<{ WIDEST[LONGEST] }>(empty, floor),
            _ => floor.add(Switch::moves(-self.moves_along(empty))),
        }
    }

    /// Finds the cuts into strips of at most `LINES` lines that have the highest mean.
    #[inline]
    fn cut<const LINES: usize>(&self, mut empty: C, floor: &mut Floor) {
        let length = self.lines.columns & 15;
        let strips = self.strips.get_or_init(|| (0..1 << (LINES * length)).map(|_| AtomicU32::new(0)).collect());
        let strip = |cells: usize| match strips[cells].load(Relaxed) {
            0 => self.evaluate(cells, &strips[cells]),
            known => known,
        };
        let extend = |(mean, heats): Cuts, strip: u32| match strip as u16 {
            NUMBER => (mean + (strip as i32 >> 16), heats),
            heat => (mean + (strip as i32 >> 16), heats << 16 | u128::from(heat)),
        };
        // The best cuts of all the lines so far, of all but the last, and so on.
        let mut best = [Cuts::default(); LINES];
        let mut lines = 0;
        while !empty.is_empty() {
            lines = lines << length | empty.low_word() as usize & ((1 << length) - 1);
            empty = empty >> length;
            let ending_in = |width: usize| extend(best[width - 1], strip(lines & ((1 << (width * length)) - 1)));
            let mut chosen = ending_in(1);
            for width in 2..=LINES {
                let wider = ending_in(width);
                chosen = select_unpredictable(wider.0 + i32::from(width > 2) > chosen.0, wider, chosen);
            }
            best = std::array::from_fn(|back| if back == 0 { chosen } else { best[back - 1] });
            if chosen.1 >> 96 != 0 {
                // A very long board fills the list, so cut it here.
                add_cuts(chosen, floor);
                (best, lines) = ([Cuts::default(); LINES], 0);
            }
        }
        add_cuts(best[0], floor);
    }

    /// The most dominoes that fit along the lines.
    fn moves_along(&self, empty: C) -> i64 {
        let runs = regions(empty, |cells| self.lines.step(cells, Direction::Right));
        runs.map(|run| i64::from(run.count_ones() / 2)).sum()
    }

    #[cold]
    fn evaluate(&self, cells: usize, slot: &AtomicU32) -> u32 {
        static EVALUATED: LazyLock<Mutex<Shapes>> = LazyLock::new(Mutex::default);
        let shapes = &mut *EVALUATED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let length = self.lines.columns;
        let line = |number: usize| {
            ((cells >> (number * length)) as Cells & first_cells::<Cells>(length)) << (number * LONGEST)
        };
        let packed = pack(shapes.switch(union((0..self.widest).map(line))));
        slot.store(packed, Relaxed);
        packed
    }
}

static STRIP: LazyLock<Grid> = LazyLock::new(|| Grid::new(LONGEST, LONGEST));

/// The values of strips.
#[derive(Default)]
struct Shapes {
    values: Values,
    known: HashMap<Cells, Value>,
    switches: HashMap<Value, Switch>,
}

impl Shapes {
    fn switch(&mut self, empty: Cells) -> Switch {
        let value = self.value(&Position::of_empty(empty));
        *self.switches.entry(value).or_insert_with(|| Switch::below(&mut self.values, value))
    }

    fn value(&mut self, position: &Position) -> Value {
        let pieces = Vec::from_iter(pieces(&STRIP, position, position.empty).map(|piece| STRIP.standard(&piece)));
        pieces.iter().fold(Value::ZERO, |sum, piece| {
            let value = self.known.get(&piece.empty).copied().unwrap_or_else(|| self.construct(piece));
            self.values.add(sum, value)
        })
    }

    fn construct(&mut self, piece: &Position) -> Value {
        let [left, right] = [Direction::Down, Direction::Right].map(|direction| {
            let mut options = Vec::new();
            dominoes(&STRIP, piece, direction, &mut options);
            Vec::from_iter(options.iter().map(|option| self.value(option)))
        });
        let value = self.values.construct(&left, &right);
        self.known.insert(piece.empty, value);
        value
    }
}

/// The low half of a packed strip that is a number. That of a switch is its heat plus two; the high half is the mean.
const NUMBER: u16 = 1;

fn pack(Switch { mean, heat }: Switch) -> u32 {
    (mean as u32) << 16 | u32::from(heat.map_or(NUMBER, |heat| heat + 2))
}

#[inline]
fn add_cuts((mean, mut heats): Cuts, floor: &mut Floor) {
    floor.add(Switch { mean: mean.into(), heat: None });
    while heats != 0 {
        floor.add(Switch { mean: 0, heat: Some(heats as u16 - 2) });
        heats >>= 16;
    }
}

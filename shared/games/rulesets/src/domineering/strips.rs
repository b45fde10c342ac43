//! A lower bound on a Domineering position, from cutting it into strips.
//!
//! A cut that only one player's dominoes could cross takes moves from that player alone, so the pieces add up to a game
//! that is no better for them. Strips two cells wide are narrow enough to evaluate, and wide enough to keep most of
//! what the position is worth.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use foldhash::HashMap;
use plygrid_cgt::{Value, Values};
use plygrid_game::Side;

use super::{dominoes, pieces};
use crate::grid::{Direction, Grid};
use crate::position::{Cells, first_cells, regions};
use crate::{Floor, LEFT, Position, Switch};

/// Longer strips have too many shapes, and values that are too complicated. Their lines are counted singly.
const LONGEST: usize = 11;

/// The board as one player sees it: that player's dominoes cross the lines, and the other's lie along them.
struct View {
    lines: Grid,
    /// By the cells of two neighbouring lines: their [`pack`]ed switch, or 0 if not yet known.
    pairs: Vec<AtomicU32>,
}

pub(super) struct Strips {
    /// Left's, then Right's.
    views: [View; 2],
    /// For each byte of a board, its cells with rows and columns exchanged.
    transposed: Vec<[Cells; 256]>,
}

impl Strips {
    pub(super) fn new(grid: &Grid) -> Strips {
        let view = |rows, columns: usize| {
            let shapes = if columns <= LONGEST { 1 << (2 * columns) } else { 0 };
            View { lines: Grid::new(rows, columns), pairs: (0..shapes).map(|_| AtomicU32::new(0)).collect() }
        };
        let views = [view(grid.rows, grid.columns), view(grid.columns, grid.rows)];
        let turned = |(row, column)| views[1].lines.cell(column, row);
        let transpose = |cells: Cells| grid.places(cells & grid.all).map(turned).sum();
        let byte_table = |byte: usize| std::array::from_fn(|bits| transpose((bits as Cells) << (8 * byte)));
        Strips { transposed: (0..(grid.rows * grid.columns).div_ceil(8)).map(byte_table).collect(), views }
    }

    #[inline]
    pub(super) fn floor(&self, empty: Cells, side: Side, floor: &mut Floor) {
        if side == LEFT {
            return self.views[0].floor(empty, floor);
        }
        let bytes = self.transposed.iter().zip(empty.to_le_bytes());
        self.views[1].floor(bytes.fold(0, |cells, (table, byte)| cells | table[usize::from(byte)]), floor);
    }
}

impl View {
    #[inline]
    fn floor(&self, mut empty: Cells, floor: &mut Floor) {
        if self.pairs.is_empty() {
            return floor.add(Switch::moves(-self.moves_along(empty)));
        }
        // The best cuts of the lines before the last one, and of those including it: a mean, and a list of heats.
        let (mut before, mut including, mut last) = ((0, 0), (0, 0), 0);
        let length = self.lines.columns as u32 & 15;
        let extend = |(mean, heats): (i32, u128), strip: u32| match strip as u16 {
            NUMBER => (mean + (strip as i32 >> 16), heats),
            heat => (mean + (strip as i32 >> 16), heats << 16 | u128::from(heat)),
        };
        while empty != 0 {
            let line = empty as usize & ((1 << length) - 1);
            empty >>= length;
            let (paired, single) =
                (extend(before, self.pair(last | line << length)), extend(including, self.pair(line)));
            (before, including, last) = (including, if paired.0 > single.0 { paired } else { single }, line);
            if including.1 >> 96 != 0 {
                // A very long board fills the list, so cut it here.
                add_cuts(std::mem::take(&mut including), floor);
                (before, last) = ((0, 0), 0);
            }
        }
        add_cuts(including, floor);
    }

    /// The most dominoes that fit along the lines.
    fn moves_along(&self, empty: Cells) -> i64 {
        let runs = regions(empty, |cells| self.lines.step(cells, Direction::Right));
        runs.map(|run| i64::from(run.count_ones() / 2)).sum()
    }

    #[inline]
    fn pair(&self, cells: usize) -> u32 {
        match self.pairs[cells].load(Relaxed) {
            0 => self.evaluate(cells),
            known => known,
        }
    }

    #[cold]
    fn evaluate(&self, cells: usize) -> u32 {
        static EVALUATED: LazyLock<Mutex<Shapes>> = LazyLock::new(Mutex::default);
        let shapes = &mut *EVALUATED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let (top, bottom) = (cells as Cells & first_cells(self.lines.columns), cells as Cells >> self.lines.columns);
        let packed = pack(shapes.switch(top | bottom << LONGEST));
        self.pairs[cells].store(packed, Relaxed);
        packed
    }
}

static TWO_ROWS: LazyLock<Grid> = LazyLock::new(|| Grid::new(2, LONGEST));

/// The values of shapes two rows high.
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
        let pieces = Vec::from_iter(pieces(&TWO_ROWS, position).map(|piece| TWO_ROWS.standard(&piece)));
        pieces.iter().fold(Value::ZERO, |sum, piece| {
            let value = self.known.get(&piece.empty).copied().unwrap_or_else(|| self.construct(piece));
            self.values.add(sum, value)
        })
    }

    fn construct(&mut self, piece: &Position) -> Value {
        let [left, right] = [Direction::Down, Direction::Right].map(|direction| {
            let mut options = Vec::new();
            dominoes(&TWO_ROWS, piece, direction, &mut options);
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
fn add_cuts((mean, mut heats): (i32, u128), floor: &mut Floor) {
    floor.add(Switch { mean: mean.into(), heat: None });
    while heats != 0 {
        floor.add(Switch { mean: 0, heat: Some(heats as u16 - 2) });
        heats >>= 16;
    }
}

//! Moving every cell of a set to another place at once, a byte at a time.

use super::Grid;
use crate::bits::{Bits, Cells, union};

#[derive(Clone, Debug)]
pub(crate) struct Remap<C>(Vec<[C; 256]>);

impl<C: Bits> Remap<C> {
    /// `image` gives the new place of the cell in a row and column.
    pub(crate) fn new(grid: &Grid<C>, image: impl Fn(usize, usize) -> C) -> Remap<C> {
        let moved = |cells: C| union(grid.places(cells & grid.all).map(|(row, column)| image(row, column)));
        let table = |byte: usize| std::array::from_fn(|bits| moved(C::of_cells(bits as Cells) << (8 * byte)));
        Remap((0..(grid.rows * grid.columns).div_ceil(8)).map(table).collect())
    }

    #[inline(always)]
    pub(crate) fn apply(&self, cells: C) -> C {
        let mut moved = C::NONE;
        for (tables, word) in self.0.chunks(8).zip(cells.words()) {
            moved |= union(tables.iter().zip(word.to_le_bytes()).map(|(table, byte)| table[usize::from(byte)]));
        }
        moved
    }
}

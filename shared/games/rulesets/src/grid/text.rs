//! Grids as text: `RxC`, or rows joined by `|`.

use super::Grid;
use crate::bits::{Bits, index};
use crate::text::{number, quote};
use crate::{Fault, Parsed, Position, fail_if};

impl<C: Bits> Grid<C> {
    /// Reads `RxC`, if the text begins with a digit and holds an `x`.
    pub(crate) fn read_size(text: &str) -> Parsed<Option<Grid<C>>> {
        let text = text.trim();
        let is_size = text.starts_with(|first: char| first.is_ascii_digit());
        let Some((rows, columns)) = text.split_once(['x', 'X', '×']).filter(|_| is_size) else { return Ok(None) };
        let rows = number(rows, "the rows", 1..=C::WIDTH)?;
        let columns = number(columns, "the columns", 1..=C::WIDTH)?;
        let cells = rows * columns;
        fail_if!(cells > C::WIDTH, text, "the board has {cells} cells; the limit is {}", C::WIDTH);
        Ok(Some(Grid::new(rows, columns)))
    }

    /// Reads rows of `symbols`, in either case, and gives the cells that hold each.
    pub(crate) fn read_symbols<const N: usize>(text: &str, symbols: [char; N]) -> Parsed<(Grid<C>, [C; N])> {
        let (mut sets, mut cells, mut columns) = ([C::NONE; N], 0, None);
        for row in text.split(['|', '\n']).map(str::trim).filter(|row| !row.is_empty()) {
            let first = cells;
            for (offset, symbol) in row.char_indices().filter(|(_, symbol)| !symbol.is_whitespace()) {
                let Some(set) = symbols.iter().position(|known| known.eq_ignore_ascii_case(&symbol)) else {
                    let known = symbols.map(String::from).join(" ");
                    return Err(Fault::at(&row[offset..], format!("a cell is one of {known}, not {symbol:?}")));
                };
                fail_if!(cells == C::WIDTH, &row[offset..], "the board has more than {} cells", C::WIDTH);
                sets[set] |= C::FIRST << cells;
                cells += 1;
            }
            let (width, wanted) = (cells - first, *columns.get_or_insert(cells - first));
            fail_if!(width != wanted, row, "this row has {width} cells where the first has {wanted}");
        }
        let columns = columns.ok_or_else(|| Fault::at(text, "the board has no cells"))?;
        Ok((Grid::new(cells / columns, columns), sets))
    }

    /// Reads rows of `.XO#`, or `RxC` for the position that `start` gives.
    pub fn read(text: &str, start: impl FnOnce(&Grid<C>) -> Position<C>) -> Parsed<(Grid<C>, Position<C>)> {
        if let Some(grid) = Grid::read_size(text)? {
            let position = start(&grid);
            return Ok((grid, position));
        }
        let (grid, [empty, left, right, _]) = Grid::read_symbols(text, ['.', 'X', 'O', '#'])?;
        Ok((grid, Position { left, right, empty, extra: 0 }))
    }

    /// The start of most games.
    pub fn empty(&self) -> Position<C> {
        Position::of_empty(self.all)
    }

    /// A full checkerboard, with Left in the top left corner.
    pub fn checkered(&self) -> Position<C> {
        Position { left: self.checkerboard(), right: self.all ^ self.checkerboard(), ..Position::default() }
    }

    /// `RxC`.
    pub fn identity(&self) -> String {
        format!("{}x{}", self.rows, self.columns)
    }

    /// Rows joined by `|`, with each cell as `symbol` has it.
    pub(crate) fn write_symbols(&self, symbol: impl Fn(C) -> char) -> String {
        let row = |row| (0..self.columns).map(|column| symbol(self.cell(row, column))).collect::<String>();
        Vec::from_iter((0..self.rows).map(row)).join("|")
    }

    /// The reverse of [`Grid::read`].
    pub fn write(&self, position: &Position<C>) -> String {
        let sets = [(position.left, 'X'), (position.right, 'O'), (position.empty, '.')];
        self.write_symbols(|cell| sets.iter().find(|(set, _)| set.meets(cell)).map_or('#', |&(_, symbol)| symbol))
    }

    /// Rows joined by `|` as a picture with its coordinates, each row `slant` spaces further right than the last.
    pub(crate) fn draw(&self, rows: &str, slant: usize) -> String {
        let width = 1 + column_name(self.columns - 1).len();
        let header: String = (0..self.columns).map(|column| format!("{:>width$}", column_name(column))).collect();
        let lines = rows.split('|').enumerate().map(|(row, symbols)| {
            let cells: String = symbols.chars().map(|symbol| format!("{symbol:>width$}")).collect();
            format!("\n{:indent$}{:>3}{cells}", "", row + 1, indent = slant * row)
        });
        format!("   {header}{}", String::from_iter(lines))
    }

    /// The position as a picture.
    pub fn diagram(&self, position: &Position<C>) -> String {
        self.draw(&self.write(position), 0)
    }

    /// The name of a set's lowest cell.
    pub fn name(&self, cell: C) -> String {
        let (row, column) = self.place(index(cell));
        format!("{}{}", column_name(column), row + 1)
    }

    /// The reverse of [`Grid::name`].
    pub(crate) fn read_cell(&self, text: &str) -> Parsed<C> {
        let named = crate::bits::each(self.all).find(|&cell| self.name(cell).eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| Fault::at(text, format!("{} is not a cell of the board", quote(text))))
    }
}

/// `a` to `z`, then `aa`.
pub(crate) fn column_name(column: usize) -> String {
    let letter = |number: usize| char::from(b'a' + number as u8);
    (column / 26).checked_sub(1).map(letter).into_iter().chain([letter(column % 26)]).collect()
}

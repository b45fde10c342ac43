//! The boards of Hex and Y, and the chains that win on them.

use plygrid_game::Side;

use crate::bits::{Cells, each, flood, index};
use crate::grid::{Direction, Grid};
use crate::lines::HEXAGON;
use crate::text::number;
use crate::triangle::{MAX_SIDE, Triangle};
use crate::{LEFT, Law, Parsed, Position};

const SYMBOLS: [char; 4] = ['.', 'X', 'O', '#'];

enum Shape {
    Rhombus(Grid),
    Triangle(Triangle),
}

pub(crate) struct Hexagons {
    shape: Shape,
    /// The borders that Left's chain must touch, and those that Right's must.
    borders: [Vec<Cells>; 2],
    /// By cell.
    neighbours: Vec<Cells>,
}

impl Hexagons {
    fn new(shape: Shape, borders: [Vec<Cells>; 2]) -> Hexagons {
        let board = Hexagons { shape, borders, neighbours: Vec::new() };
        Hexagons { neighbours: each(board.all()).map(|cell| board.around(cell)).collect(), ..board }
    }

    /// Reads `RxC` or rows. Left joins the left side to the right, and Right the bottom to the top.
    pub(crate) fn read_rhombus(text: &str) -> Parsed<(Hexagons, Position)> {
        let (grid, position) = <Grid>::read(text, Grid::empty)?;
        let border = |away| grid.all & !grid.step(grid.all, away);
        let borders = [[Direction::Right, Direction::Left], [Direction::Up, Direction::Down]];
        let borders = borders.map(|pair| pair.map(border).into());
        Ok((Hexagons::new(Shape::Rhombus(grid), borders), position))
    }

    /// Reads a side's length, or rows that grow by one.
    pub(crate) fn read_triangle(text: &str) -> Parsed<(Hexagons, Position)> {
        let (triangle, [empty, left, right, _]) = if text.starts_with(|first: char| first.is_ascii_digit()) {
            let triangle = Triangle::new(number(text, "the side", 1..=MAX_SIDE)?);
            let sets = [triangle.all, 0, 0, 0];
            (triangle, sets)
        } else {
            Triangle::read_symbols(text, SYMBOLS)?
        };
        let (mut borders, last) = (vec![0; 3], triangle.side() - 1);
        for step in 0..=last {
            for (border, (row, column)) in borders.iter_mut().zip([(step, 0), (step, step), (last, step)]) {
                *border |= triangle.cell(row, column);
            }
        }
        let board = Hexagons::new(Shape::Triangle(triangle), [borders.clone(), borders]);
        Ok((board, Position { left, right, empty, extra: 0 }))
    }

    pub(crate) fn borders(&self, side: Side) -> &[Cells] {
        &self.borders[usize::from(side != LEFT)]
    }

    pub(crate) fn law(&self) -> Law {
        Law::Chains { neighbours: self.neighbours.clone(), borders: self.borders.clone() }
    }

    pub(crate) fn all(&self) -> Cells {
        match &self.shape {
            Shape::Rhombus(grid) => grid.all,
            Shape::Triangle(triangle) => triangle.all,
        }
    }

    /// As [`Hexagons::around`], for one cell.
    #[inline]
    pub(crate) fn neighbours(&self, cell: Cells) -> Cells {
        self.neighbours[index(cell)]
    }

    #[inline]
    pub(crate) fn around(&self, cells: Cells) -> Cells {
        match &self.shape {
            Shape::Rhombus(grid) => grid.beside(cells, HEXAGON),
            Shape::Triangle(triangle) => triangle.around(cells),
        }
    }

    /// The cells, whatever is on them, at which a stone of `side` would be joined to all its borders.
    pub(crate) fn links(&self, position: &Position, side: Side) -> Cells {
        let stones = position.sides(side).0;
        let near = |border| border | self.around(flood(border & stones, stones, |cells| self.around(cells)));
        self.borders(side).iter().fold(Cells::MAX, |links, &border| if links == 0 { 0 } else { links & near(border) })
    }

    pub(crate) fn has_chain(&self, position: &Position, side: Side) -> bool {
        self.links(position, side) & position.sides(side).0 != 0
    }

    /// Grows towards the middle of the board.
    pub(crate) fn centrality(&self, cell: Cells) -> i32 {
        let offsets = match &self.shape {
            Shape::Rhombus(grid) => {
                let (row, column) = grid.place(index(cell));
                let (down, right) =
                    (2 * row as i32 + 1 - grid.rows as i32, 2 * column as i32 + 1 - grid.columns as i32);
                [down, right, down + right]
            }
            Shape::Triangle(triangle) => {
                let ((row, column), last) = (triangle.place(cell), triangle.side() - 1);
                [column, row - column, last - row].map(|distance| 3 * distance as i32 - last as i32)
            }
        };
        -offsets.iter().map(|offset| offset * offset).sum::<i32>()
    }

    /// The lesser of a position and its half turn, on a rhombus.
    pub(crate) fn standard(&self, position: &Position) -> Position {
        match &self.shape {
            Shape::Rhombus(grid) => {
                position.map(|cells| cells.reverse_bits() >> grid.all.leading_zeros()).min(*position)
            }
            Shape::Triangle(_) => *position,
        }
    }

    pub(crate) fn identity(&self) -> String {
        match &self.shape {
            Shape::Rhombus(grid) => grid.identity(),
            Shape::Triangle(triangle) => format!("side {}", triangle.side()),
        }
    }

    pub(crate) fn write(&self, position: &Position) -> String {
        match &self.shape {
            Shape::Rhombus(grid) => grid.write(position),
            Shape::Triangle(triangle) => {
                triangle.write_symbols([position.empty, position.left, position.right, !position.cells()], SYMBOLS)
            }
        }
    }

    pub(crate) fn diagram(&self, position: &Position) -> String {
        match &self.shape {
            Shape::Rhombus(grid) => {
                grid.draw(&self.write(position), 1) + "\nX joins left to right, and O bottom to top"
            }
            Shape::Triangle(triangle) => triangle.draw(&self.write(position)),
        }
    }

    pub(crate) fn name(&self, cell: Cells) -> String {
        match &self.shape {
            Shape::Rhombus(grid) => grid.name(cell),
            Shape::Triangle(triangle) => triangle.name(cell),
        }
    }

    pub(crate) fn read_cell(&self, text: &str) -> Parsed<Cells> {
        match &self.shape {
            Shape::Rhombus(grid) => grid.read_cell(text),
            Shape::Triangle(triangle) => triangle.read_cell(text),
        }
    }
}

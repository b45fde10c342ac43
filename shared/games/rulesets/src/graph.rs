//! Boards that are any graph. One that is a grid keeps the grid's speed and symmetries.

mod edges;
mod file;
mod generators;
mod graph6;
mod header;
mod named;
mod table;
mod text;

use crate::grid::{Direction, Grid};
use crate::position::{Cells, each, first_cells, index};
use crate::{Component, Fault, Position};

/// Reads a file of edges, graph6 or sparse6, and gives its graph as the text of a position.
pub fn read_graph_file(text: &str) -> Result<String, Fault> {
    Graph::read_file(text).map(|graph| graph.identity())
}

/// A board of up to 128 named vertices, which positions hold as cells.
#[derive(Default)]
pub struct Graph {
    grid: Option<Grid>,
    /// By vertex.
    neighbours: Vec<Cells>,
    names: Vec<String>,
    /// The graph without its pieces, as a text that reads back. `None` if it is written as rows of cells.
    text: Option<String>,
}

impl Graph {
    /// A graph whose vertices are numbered from 0 and have no edges yet.
    fn numbered(vertices: usize, text: String) -> Graph {
        let names = (0..vertices).map(|vertex| vertex.to_string()).collect();
        Graph { grid: None, neighbours: vec![0; vertices], names, text: Some(text) }
    }

    /// A grid's graph, with the grid's names for its cells.
    fn of_grid(grid: Grid) -> Graph {
        let (neighbours, names) = each(grid.all).map(|cell| (grid.around(cell), grid.name(cell))).unzip();
        Graph { grid: Some(grid), neighbours, names, text: None }
    }

    /// Adds an edge, and says whether it is new.
    fn join(&mut self, first: usize, second: usize) -> bool {
        let is_new = self.neighbours[first] >> second & 1 == 0;
        self.neighbours[first] |= 1 << second;
        self.neighbours[second] |= 1 << first;
        is_new
    }

    fn all(&self) -> Cells {
        first_cells(self.names.len())
    }

    /// The grid, if the graph was given as one or as a path.
    #[inline]
    pub(crate) fn grid(&self) -> Option<&Grid> {
        self.grid.as_ref()
    }

    /// Whether it is a grid of one row or one column.
    #[inline]
    pub(crate) fn is_strip(&self) -> bool {
        self.grid().is_some_and(|grid| grid.rows == 1 || grid.columns == 1)
    }

    /// The vertices that have an edge to one of `cells`.
    #[inline(always)]
    pub fn around(&self, cells: Cells) -> Cells {
        match self.grid() {
            Some(grid) => grid.around(cells),
            None => each(cells).fold(0, |around, cell| around | self.neighbours[index(cell)]),
        }
    }

    /// The vertices that have edges to two or more of `cells`.
    #[inline(always)]
    pub(crate) fn around_twice(&self, cells: Cells) -> Cells {
        let count = |(once, twice): (Cells, Cells), reached: Cells| (once | reached, twice | once & reached);
        match self.grid() {
            Some(grid) => Direction::ALL.into_iter().map(|direction| grid.step(cells, direction)).fold((0, 0), count).1,
            None => each(cells).map(|cell| self.neighbours[index(cell)]).fold((0, 0), count).1,
        }
    }

    /// As [`Grid::standard`]. On any other graph, the position itself.
    #[inline]
    pub fn standard(&self, position: &Position) -> Position {
        self.grid().map_or(*position, |grid| grid.standard(position))
    }

    /// As [`Grid::standard_with_colours`]. On any other graph, only the colours are exchanged.
    #[inline]
    pub fn standard_with_colours(&self, position: &Position) -> Component {
        match self.grid() {
            Some(grid) => grid.standard_with_colours(position),
            None => Component::of_pair(*position, Position { left: position.right, right: position.left, ..*position }),
        }
    }

    /// The name of a set's lowest vertex.
    pub fn name(&self, cell: Cells) -> String {
        self.names[index(cell)].clone()
    }
}

//! Boards that are any graph. One that is a grid keeps the grid's speed and symmetries.

mod edges;
mod file;
mod generators;
mod graph6;
mod header;
mod named;
mod table;
mod text;

use crate::bits::{Bits, Cells, each, first_cells, index};
use crate::grid::{Direction, Grid};
use crate::{Component, Fault, Parsed, Position, fail_if};

/// Reads a file of edges, graph6 or sparse6, and gives its graph as the text of a position.
pub fn read_graph_file(text: &str) -> Result<String, Fault> {
    Graph::read_file(text).map(|graph| graph.identity())
}

/// A board of named vertices, which positions hold as cells.
#[derive(Default)]
pub struct Graph<C = Cells> {
    grid: Option<Grid<C>>,
    /// By vertex.
    neighbours: Vec<C>,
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

    /// Adds an edge, and says whether it is new.
    fn join(&mut self, first: usize, second: usize) -> bool {
        let is_new = self.neighbours[first] >> second & 1 == 0;
        self.neighbours[first] |= 1 << second;
        self.neighbours[second] |= 1 << first;
        is_new
    }

    /// The same graph in another width. `text` is blamed if it does not fit.
    fn resized<C: Bits>(self, text: &str) -> Parsed<Graph<C>> {
        fail_if!(self.names.len() > C::WIDTH, text, "the graph has more than {} vertices", C::WIDTH);
        let grid = self.grid.map(|grid| Grid::new(grid.rows, grid.columns));
        let neighbours = self.neighbours.into_iter().map(C::of_cells).collect();
        Ok(Graph { grid, neighbours, names: self.names, text: self.text })
    }
}

impl<C: Bits> Graph<C> {
    /// A grid's graph, with the grid's names for its cells.
    fn of_grid(grid: Grid<C>) -> Graph<C> {
        let (neighbours, names) = each(grid.all).map(|cell| (grid.around(cell), grid.name(cell))).unzip();
        Graph { grid: Some(grid), neighbours, names, text: None }
    }

    fn all(&self) -> C {
        first_cells(self.names.len())
    }

    /// The grid, if the graph was given as one or as a path.
    #[inline]
    pub(crate) fn grid(&self) -> Option<&Grid<C>> {
        self.grid.as_ref()
    }

    /// Whether it is a grid of one row or one column.
    #[inline]
    pub(crate) fn is_strip(&self) -> bool {
        self.grid().is_some_and(|grid| grid.rows == 1 || grid.columns == 1)
    }

    /// The vertices that have an edge to one of `cells`.
    #[inline(always)]
    pub fn around(&self, cells: C) -> C {
        match self.grid() {
            Some(grid) => grid.around(cells),
            None => each(cells).fold(C::NONE, |around, cell| around | self.neighbours[index(cell)]),
        }
    }

    /// The vertices that have edges to two or more of `cells`.
    #[inline(always)]
    pub(crate) fn around_twice(&self, cells: C) -> C {
        let count = |(once, twice): (C, C), reached: C| (once | reached, twice | once & reached);
        match self.grid() {
            Some(grid) => {
                Direction::ALL
                    .into_iter()
                    .map(|direction| grid.step(cells, direction))
                    .fold((C::NONE, C::NONE), count)
                    .1
            }
            None => each(cells).map(|cell| self.neighbours[index(cell)]).fold((C::NONE, C::NONE), count).1,
        }
    }

    /// As [`Grid::standard`]. On any other graph, the position itself.
    #[inline]
    pub fn standard(&self, position: &Position<C>) -> Position<C> {
        self.grid().map_or(*position, |grid| grid.standard_turning(position))
    }

    /// As [`Grid::standard_with_colours`]. On any other graph, only the colours are exchanged.
    #[inline]
    pub fn standard_with_colours(&self, position: &Position<C>) -> Component<C> {
        match self.grid() {
            Some(grid) => grid.standard_turning_with_colours(position),
            None => Component::of_pair(*position, position.exchanged()),
        }
    }

    /// The name of a set's lowest vertex.
    pub fn name(&self, cell: C) -> String {
        self.names[index(cell)].clone()
    }
}

//! Telling the forms of a graph's text apart, and the settings that put pieces on it.

use super::Graph;
use crate::bits::{Bits, each};
use crate::grid::Grid;
use crate::names::read_set;
use crate::text::{quote, settings};
use crate::{Fault, Parsed, Position, fail_if};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

impl Graph {
    /// As [`settings`], but a semicolon begins none in a comment line, or between the ends of an edge in a file.
    pub(crate) fn settings<'a, const N: usize>(
        text: &'a str,
        names: [&str; N],
    ) -> Parsed<(&'a str, [Option<&'a str>; N])> {
        // The last line may be a grid that begins with a blocked cell.
        let is_comment = |line: &str| line.ends_with(LINE_ENDS) && trim(line).starts_with(['#', '%']);
        let may_be_set = |rest: &str| rest.contains('=') || !trim(text).contains(LINE_ENDS);
        let begins_setting = |line: &str, at: usize| may_be_set(line[at + 1..].split(';').next().unwrap_or_default());
        let before = |line: &str| {
            line.match_indices(';').map(|(at, _)| at).find(|&at| !is_comment(line) && begins_setting(line, at))
        };
        let mut end = 0;
        for line in text.split_inclusive(LINE_ENDS) {
            end += before(line).unwrap_or(line.len());
            if before(line).is_some() {
                break;
            }
        }
        Ok((trim(&text[..end]), settings(&text[end..], names)?.1))
    }

    fn read_other_than_grid(text: &str) -> Parsed<Graph> {
        fail_if!(text.starts_with('@'), text, "only the command line reads a file; send its text instead");
        if let Some(graph) = Graph::read_generator(text)? {
            return Ok(graph);
        }
        if text.contains(LINE_ENDS) || text.starts_with([':', '>']) || text.ends_with("{}") {
            return Graph::read_file(text);
        }
        Graph::read_name(text)?.map_or_else(|| Graph::read_list(text), Ok)
    }

    /// Whether a text is a grid, or is nearer to one than to any other form, so that a grid's errors fit it best.
    pub(crate) fn is_grid(text: &str) -> bool {
        let is_rows = text.chars().all(|symbol| symbol.is_whitespace() || ".XOxo#|".contains(symbol));
        let is_size = text.starts_with(|first: char| first.is_ascii_digit()) && text.contains(['x', 'X', '×']);
        is_rows || !text.contains(['-', ',', '(', ':', '>', '@', '\n', '\r']) && (is_size || text.contains(['|', '.']))
    }
}

impl<C: Bits> Graph<C> {
    /// Reads a graph in any form, with the settings `X=`, `O=` and `#=`.
    pub fn read(text: &str) -> Parsed<(Graph<C>, Position<C>)> {
        let (body, pieces) = Graph::settings(text, ["X", "O", "#"])?;
        Graph::read_with_pieces(body, pieces)
    }

    /// Reads a graph without settings, and lists of Left's, Right's and removed vertices.
    pub(crate) fn read_with_pieces(text: &str, lists: [Option<&str>; 3]) -> Parsed<(Graph<C>, Position<C>)> {
        let (graph, mut position) = if Graph::is_grid(text) {
            let (grid, position) = Grid::read(text, Grid::empty)?;
            (Graph::of_grid(grid), position)
        } else {
            let graph = Graph::read_other_than_grid(text)?.resized(text)?;
            let position = Position::of_empty(graph.all());
            (graph, position)
        };
        let mut sets = [C::NONE; 3];
        for (set, list) in sets.iter_mut().zip(lists) {
            *set = read_set(list, &mut position.empty, |name| graph.read_vertex(name))?;
        }
        Ok((graph, Position { left: position.left | sets[0], right: position.right | sets[1], ..position }))
    }

    /// The reverse of [`Graph::name`].
    pub(crate) fn read_vertex(&self, text: &str) -> Parsed<C> {
        if let Some(grid) = self.as_rows() {
            return grid.read_cell(text);
        }
        let vertex = self.names.iter().position(|name| name == text.trim());
        Ok(C::FIRST
            << vertex.ok_or_else(|| Fault::at(text, format!("{} is not a vertex of the graph", quote(text))))?)
    }

    /// The grid, if the graph is written as its rows.
    fn as_rows(&self) -> Option<&Grid<C>> {
        self.grid().filter(|_| self.text.is_none())
    }

    /// Tells this graph, with its names, from every other.
    pub fn identity(&self) -> String {
        self.as_rows().map(Grid::identity).or_else(|| self.text.clone()).unwrap_or_default()
    }

    /// The reverse of [`Graph::read`].
    pub fn write(&self, position: &Position<C>) -> String {
        if let Some(grid) = self.as_rows() {
            return grid.write(position);
        }
        let lists = [('X', position.left), ('O', position.right), ('#', self.all() & !position.cells())];
        let lists = lists.into_iter().filter(|&(_, set)| !set.is_empty());
        lists.fold(self.identity(), |text, (symbol, set)| format!("{text};{symbol}={}", self.list(set, ",")))
    }

    /// A grid, or a line for each vertex with its piece and its neighbours.
    pub fn diagram(&self, position: &Position<C>) -> String {
        if let Some(grid) = self.as_rows() {
            return grid.diagram(position);
        }
        let width = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let lines = each(position.cells()).map(|vertex| {
            let piece = [(position.left, 'X'), (position.right, 'O')].into_iter().find(|(set, _)| set.meets(vertex));
            let (name, neighbours) = (self.name(vertex), self.list(self.around(vertex) & position.cells(), " "));
            format!("{name:>width$} {} ({neighbours})", piece.map_or('.', |(_, symbol)| symbol))
        });
        Vec::from_iter(lines).join("\n")
    }

    fn list(&self, vertices: C, separator: &str) -> String {
        Vec::from_iter(each(vertices).map(|vertex| self.name(vertex))).join(separator)
    }
}

/// Drops white space and byte order marks from both ends.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|symbol: char| symbol.is_whitespace() || symbol == '\u{feff}')
}

//! Whex: both players colour a neighbour of Red's last vertex, and Red, who is Right, tries to link source to sink.
//!
//! Until Red has moved, the source counts as the last vertex. A link leaves Blue without a move.

use plygrid_game::Side;

use crate::bits::{each, flood};
use crate::graph::Graph;
use crate::hexagons::Hexagons;
use crate::names::read_set;
use crate::{Cells, Fault, Kind, LEFT, Position, RIGHT, Reading, Ruleset, fail_if, last_move};

enum Whex {
    /// The source is the bottom side, and the sink the top.
    Hex(Hexagons),
    /// With its source and its sink, which are in none of a position's sets.
    Graph(Graph, [Cells; 2]),
}

/// Reads a Hex board, or any graph with `;source=..;sink=..`, and Red's last move as `;last=..`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [source, sink, last, pieces @ ..]) = Graph::settings(text, ["source", "sink", "last", "X", "O", "#"])?;
    let (rules, position) = match (source, sink) {
        (Some(source), Some(sink)) => read_graph(body, pieces, [source, sink])?,
        (None, None) if Graph::is_grid(body) && pieces == [None; 3] => {
            Hexagons::read_rhombus(body).map(|(board, position)| (Whex::Hex(board), position))?
        }
        _ => return Err(Fault::at(text, "anything but a plain Hex board needs both ;source= and ;sink=")),
    };
    let last = last_move::read(last, position.right, |name| match &rules {
        Whex::Hex(board) => board.read_cell(name),
        Whex::Graph(graph, _) => graph.read_vertex(name),
    })?;
    Ok(Reading::of(rules, Position { extra: last_move::pack(last), ..position }))
}

fn read_graph(body: &str, pieces: [Option<&str>; 3], names: [&str; 2]) -> Result<(Whex, Position), Fault> {
    let (graph, mut position) = Graph::read_with_pieces(body, pieces)?;
    let mut take = |name| {
        let vertex = graph.read_vertex(name)?;
        read_set(Some(name), &mut position.empty, |_| Ok(vertex))
    };
    let [source, sink] = [take(names[0])?, take(names[1])?];
    fail_if!(graph.around(source) & sink != 0, names[1], "an edge already links the source to the sink");
    Ok((Whex::Graph(graph, [source, sink]), position))
}

impl Whex {
    fn around(&self, cells: Cells) -> Cells {
        match self {
            Whex::Hex(board) => board.around(cells),
            Whex::Graph(graph, _) => graph.around(cells),
        }
    }

    /// The neighbours of the source, and those of the sink.
    fn borders(&self) -> [Cells; 2] {
        match self {
            Whex::Hex(board) => [0, 1].map(|end| board.borders(RIGHT)[end]),
            Whex::Graph(graph, ends) => ends.map(|end| graph.around(end)),
        }
    }

    fn name_cell(&self, cell: Cells) -> String {
        match self {
            Whex::Hex(board) => board.name(cell),
            Whex::Graph(graph, _) => graph.name(cell),
        }
    }

    /// The position as a graph shows it, with the source and the sink as empty vertices.
    fn with_ends(position: &Position, [source, sink]: [Cells; 2]) -> Position {
        Position { empty: position.empty | source | sink, ..*position }
    }

    fn write_settings(&self, position: &Position) -> String {
        let [source, sink] = if let Whex::Graph(_, ends) = self { *ends } else { [0; 2] };
        let named = [("source", source), ("sink", sink), ("last", last_move::unpack(position.extra))];
        named.map(|(setting, cell)| last_move::write(setting, cell, |cell| self.name_cell(cell))).concat()
    }
}

impl Ruleset for Whex {
    named!("whex", Kind::Alternating);

    fn board(&self) -> String {
        match self {
            Whex::Hex(board) => board.identity(),
            Whex::Graph(graph, _) => graph.identity() + &self.write_settings(&Position::default()),
        }
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let [by_source, by_sink] = self.borders();
        if flood(by_source & position.right, position.right, |cells| self.around(cells)) & by_sink != 0 {
            return;
        }
        let allowed = if position.extra == 0 { by_source } else { self.around(last_move::unpack(position.extra)) };
        options.extend(each(allowed & position.empty).map(|cell| Position {
            extra: if side == LEFT { position.extra } else { last_move::pack(cell) },
            ..position.placing(side, cell)
        }));
    }

    fn write(&self, position: &Position) -> String {
        let board = match self {
            Whex::Hex(board) => board.write(position),
            Whex::Graph(graph, ends) => graph.write(&Whex::with_ends(position, *ends)),
        };
        board + &self.write_settings(position)
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        self.name_cell(before.empty ^ after.empty)
    }

    fn diagram(&self, position: &Position) -> String {
        let board = match self {
            Whex::Hex(board) => board.diagram(position),
            Whex::Graph(graph, ends) => graph.diagram(&Whex::with_ends(position, *ends)),
        };
        board + &self.write_settings(position).replace(';', "\n")
    }

    /// Both players want the vertices nearest the sink.
    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        let (cell, open) = (before.empty ^ after.empty, before.empty | before.right);
        let (mut reached, mut rank) = (self.borders()[1] & open, 0);
        let mut newest = reached;
        while newest & cell == 0 && newest != 0 {
            newest = self.around(newest) & open & !reached;
            reached |= newest;
            rank -= 1;
        }
        rank
    }
}

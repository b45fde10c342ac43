//! Graphs written as a call, such as `cycle(6)`. Their vertices are numbered from 0.

use plygrid_game::Key;

use super::Graph;
use crate::grid::{Grid, MAX_CELLS};
use crate::text::{number, quote};
use crate::{Fault, Parsed, fail_if};

const FORMS: &str = "path(N), cycle(N), grid(ROWS,COLUMNS), complete(N), bipartite(M,N), star(N), wheel(N), cube(N), \
                     petersen(N,K), random(N,CHANCE,SEED), graph6(CODE) or sparse6(CODE)";

impl Graph {
    /// Reads a call, if the text begins with a word and a bracket.
    pub(super) fn read_generator(text: &str) -> Parsed<Option<Graph>> {
        let is_word = |name: &str| name.trim().bytes().all(|byte| byte.is_ascii_alphanumeric());
        let Some((name, rest)) = text.split_once('(').filter(|(name, _)| is_word(name)) else { return Ok(None) };
        let inside = rest.strip_suffix(')').ok_or_else(|| Fault::at(&rest[rest.len()..], "a ) must end the graph"))?;
        let count = |text, least| number(text, "the number of vertices", least..=MAX_CELLS);
        let arguments = Vec::from_iter(inside.split(',').map(str::trim));
        Ok(Some(match (name.trim().to_ascii_lowercase().as_str(), &arguments[..]) {
            ("graph6" | "sparse6", _) => Graph::read_code(inside.trim())?,
            ("path", [vertices]) => path(count(vertices, 1)?),
            ("cycle", [vertices]) => cycle(count(vertices, 3)?),
            ("complete", [vertices]) => complete(count(vertices, 1)?),
            ("bipartite", [one, other]) => {
                let one = number(one, "a part", 1..=MAX_CELLS - 1)?;
                bipartite(one, number(other, "the other part", 1..=MAX_CELLS - one)?)
            }
            ("star", [leaves]) => bipartite(1, number(leaves, "the leaves", 1..=MAX_CELLS - 1)?),
            ("wheel", [spokes]) => wheel(number(spokes, "the spokes", 3..=MAX_CELLS - 1)?),
            ("cube", [dimension]) => cube(number(dimension, "the dimension", 1..=MAX_CELLS.ilog2() as usize)?),
            ("petersen", [ring, step]) => {
                let ring = number(ring, "the length of a ring", 3..=MAX_CELLS / 2)?;
                petersen(ring, number(step, "the inner ring's step", 1..=ring - 1)?)
            }
            ("grid", [rows, columns]) => grid(rows, columns)?,
            ("random", [vertices, chance, seed]) => random(count(vertices, 1)?, chance, seed)?,
            _ => return Err(Fault::at(text, format!("{} is none of {FORMS}", quote(text)))),
        }))
    }

    /// The graph with the edges that `has_edge` accepts. It is asked of 0-1, 0-2, 1-2, 0-3 and so on, in that order.
    pub(super) fn of_pairs(vertices: usize, text: String, mut has_edge: impl FnMut(usize, usize) -> bool) -> Graph {
        let mut graph = Graph::numbered(vertices, text);
        for (low, high) in (0..vertices).flat_map(|high| (0..high).map(move |low| (low, high))) {
            if has_edge(low, high) {
                graph.join(low, high);
            }
        }
        graph
    }
}

fn numbered_grid(rows: usize, columns: usize, text: String) -> Graph {
    let Graph { grid, neighbours, .. } = Graph::of_grid(Grid::new(rows, columns));
    Graph { grid, neighbours, ..Graph::numbered(rows * columns, text) }
}

fn path(vertices: usize) -> Graph {
    numbered_grid(1, vertices, format!("path({vertices})"))
}

fn cycle(vertices: usize) -> Graph {
    Graph::of_pairs(vertices, format!("cycle({vertices})"), |low, high| [1, vertices - 1].contains(&(high - low)))
}

fn complete(vertices: usize) -> Graph {
    Graph::of_pairs(vertices, format!("complete({vertices})"), |_, _| true)
}

fn bipartite(one: usize, other: usize) -> Graph {
    Graph::of_pairs(one + other, format!("bipartite({one},{other})"), |low, high| low < one && high >= one)
}

/// The hub is vertex 0.
fn wheel(spokes: usize) -> Graph {
    let has_edge = |low, high| low == 0 || [1, spokes - 1].contains(&(high - low));
    Graph::of_pairs(spokes + 1, format!("wheel({spokes})"), has_edge)
}

fn cube(dimension: usize) -> Graph {
    Graph::of_pairs(1 << dimension, format!("cube({dimension})"), |low, high| (low ^ high).is_power_of_two())
}

/// The generalised Petersen graph. The outer ring comes first.
fn petersen(ring: usize, step: usize) -> Graph {
    Graph::of_pairs(2 * ring, format!("petersen({ring},{step})"), |low, high| match (low < ring, high < ring) {
        (true, true) => [1, ring - 1].contains(&(high - low)),
        (true, false) => high - low == ring,
        (false, _) => [step, ring - step].contains(&(high - low)),
    })
}

fn grid(row_text: &str, column_text: &str) -> Parsed<Graph> {
    let rows = number(row_text, "the rows", 1..=MAX_CELLS)?;
    let columns = number(column_text, "the columns", 1..=MAX_CELLS)?;
    let vertices = rows * columns;
    fail_if!(vertices > MAX_CELLS, row_text, "the graph has {vertices} vertices; the limit is {MAX_CELLS}");
    Ok(numbered_grid(rows, columns, format!("grid({rows},{columns})")))
}

/// Keys never change, so a seed gives the same graph in every release and on every platform.
fn random(vertices: usize, chance_text: &str, seed_text: &str) -> Parsed<Graph> {
    let chance = chance_text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance));
    let chance: f64 = chance.ok_or_else(|| {
        Fault::at(chance_text, format!("an edge's chance must be from 0 to 1, not {}", quote(chance_text)))
    })?;
    let seed = number(seed_text, "the seed", 0..=u32::MAX as usize)?;
    let threshold = (chance * (1u64 << 32) as f64) as u64;
    Ok(Graph::of_pairs(vertices, format!("random({vertices},{chance},{seed})"), |low, high| {
        Key::of_pair(low as u64, high as u64).with(seed as u64).low >> 32 < threshold
    }))
}

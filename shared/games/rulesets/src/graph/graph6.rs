//! The formats of nauty: the number of vertices, and then bits, six to a character.

use super::Graph;
use crate::grid::MAX_CELLS;
use crate::{Fault, Parsed, fail_if};

/// The character that stands for six zeros.
const ZERO: u8 = b'?';

impl Graph {
    /// Reads graph6, or sparse6 if it begins with a colon.
    pub(super) fn read_code(text: &str) -> Parsed<Graph> {
        let code = text.strip_prefix(">>graph6<<").or(text.strip_prefix(">>sparse6<<")).unwrap_or(text);
        fail_if!(code.starts_with(['&', '>']), code, "only graph6 and sparse6 are read, and not digraph6");
        let (format, digits) = code.strip_prefix(':').map_or(("graph6", code), |digits| ("sparse6", digits));
        if let Some((offset, symbol)) = digits.char_indices().find(|(_, symbol)| !('?'..='~').contains(symbol)) {
            return Err(Fault::at(
                &digits[offset..],
                format!("{format} uses the characters from ? to ~, not {symbol:?}"),
            ));
        }
        let digits = Vec::from_iter(digits.bytes().map(|byte| usize::from(byte - ZERO)));
        let (vertices, edges) = match &digits[..] {
            [63, high, middle, low, edges @ ..] => (high << 12 | middle << 6 | low, edges),
            [] | [63, ..] => {
                return Err(Fault::at(code, format!("the {format} code ends before its number of vertices does")));
            }
            [vertices, edges @ ..] => (*vertices, edges),
        };
        let fits = (1..=MAX_CELLS).contains(&vertices);
        fail_if!(!fits, code, "the graph has {vertices} vertices; it must have 1 to {MAX_CELLS}");
        let bits = Vec::from_iter(edges.iter().flat_map(|digit| (0..6).rev().map(move |bit| digit >> bit & 1)));
        if format == "graph6" { of_graph6(code, vertices, &bits) } else { of_sparse6(code, vertices, &bits) }
    }
}

/// There is a bit for each pair.
fn of_graph6(code: &str, vertices: usize, bits: &[usize]) -> Parsed<Graph> {
    let (found, wanted) = (bits.len() / 6, (vertices * (vertices - 1) / 2).div_ceil(6));
    let cause = format!("the edges of {vertices} vertices take {wanted} graph6 characters, not {found}");
    fail_if!(found != wanted, &code[code.len() - found..], "{cause}");
    let mut bits = bits.iter();
    Ok(Graph::of_pairs(vertices, format!("graph6({code})"), |_, _| bits.next() == Some(&1)))
}

/// Each field is a bit that moves on to the next vertex, and a number: an earlier neighbour, or a vertex to skip to.
fn of_sparse6(code: &str, vertices: usize, bits: &[usize]) -> Parsed<Graph> {
    let (mut graph, mut current) = (Graph::numbered(vertices, format!("sparse6({code})")), 0);
    let width = vertices.next_power_of_two().ilog2().max(1) as usize;
    for field in bits.chunks_exact(1 + width) {
        let other = field[1..].iter().fold(0, |number, bit| number << 1 | bit);
        current += field[0];
        if current.max(other) >= vertices {
            break;
        }
        fail_if!(other == current, code, "an edge cannot join {other} to itself");
        if other < current {
            graph.join(other, current);
        }
        current = current.max(other);
    }
    Ok(graph)
}

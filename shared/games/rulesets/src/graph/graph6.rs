//! The graph6 format: the number of vertices, then a bit for each pair, six bits to a character.

use super::Graph;
use crate::grid::MAX_CELLS;
use crate::{Fault, Parsed, fail_if};

/// The character that stands for six zeros.
const ZERO: u8 = b'?';

impl Graph {
    pub(super) fn read_graph6(text: &str) -> Parsed<Graph> {
        let code = text.strip_prefix(">>graph6<<").unwrap_or(text);
        if let Some((offset, symbol)) = code.char_indices().find(|(_, symbol)| !('?'..='~').contains(symbol)) {
            return Err(Fault::at(&code[offset..], format!("graph6 uses the characters from ? to ~, not {symbol:?}")));
        }
        let digits = Vec::from_iter(code.bytes().map(|byte| usize::from(byte - ZERO)));
        let (vertices, pairs) = match &digits[..] {
            [63, high, middle, low, pairs @ ..] => (high << 12 | middle << 6 | low, pairs),
            [] | [63, ..] => return Err(Fault::at(code, "the graph6 code ends before its number of vertices does")),
            [vertices, pairs @ ..] => (*vertices, pairs),
        };
        let fits = (1..=MAX_CELLS).contains(&vertices);
        fail_if!(!fits, code, "the graph has {vertices} vertices; it must have 1 to {MAX_CELLS}");
        let (found, wanted) = (pairs.len(), (vertices * (vertices - 1) / 2).div_ceil(6));
        if found != wanted {
            let cause = format!("the edges of {vertices} vertices take {wanted} graph6 characters, not {found}");
            return Err(Fault::at(&code[code.len() - found..], cause));
        }
        let mut bits = pairs.iter().flat_map(|digit| (0..6).rev().map(move |bit| digit >> bit & 1));
        Ok(Graph::of_pairs(vertices, format!("graph6({code})"), |_, _| bits.next() == Some(1)))
    }
}

//! Telling the formats of graph files apart.

use super::Graph;
use super::edges::EdgeList;
use super::table::{self, Row};
use super::text::trim;
use crate::grid::MAX_CELLS;
use crate::text::{number, quote};
use crate::{Fault, Parsed, fail_if};

/// Every edge between 128 vertices, both ways, in a dozen columns.
const MAX_FIELDS: usize = 200_000;

/// The lines that are neither blank nor comments.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| line.is_empty() || line.starts_with(['#', '%']) || line.starts_with("//");
    text.split(['\n', '\r']).filter(move |line| !is_comment(trim(line)))
}

impl Graph {
    pub(super) fn read_file(text: &str) -> Parsed<Graph> {
        let lines = Vec::from_iter(lines(text).take(MAX_FIELDS + 1));
        let mut fields = lines.iter().flat_map(|line| line.split([',', ';', '|', '\t', ' ', '-']));
        if let Some(field) = fields.nth(MAX_FIELDS) {
            return Err(Fault::at(field, format!("the file has more than the limit of {MAX_FIELDS} fields")));
        }
        let is_code = |line: &&str| line.starts_with([':', '>', '&']) || Graph::read_code(trim(line)).is_ok();
        match lines[..] {
            [code] if is_code(&code) => return Graph::read_code(trim(code)),
            [_, second, ..] if lines.iter().all(is_code) => {
                return Err(Fault::at(second, "a second graph in graph6 or sparse6 begins here; give one"));
            }
            _ => {}
        }
        if let Some(graph) = read_dimacs(text, &lines)? {
            return Ok(graph);
        }
        let rows = table::rows(&lines)?;
        refuse_lgl(text, &rows)?;
        if is_list(&rows) { Graph::read_list(text) } else { table::graph(text, rows) }
    }
}

/// Whether the cells are edges, as in `0-1,1-2`, and not names with hyphens, which would come again.
fn is_list(rows: &[Row]) -> bool {
    let has_hyphen = |cells: &[String]| cells[0].contains('-') || cells.get(1).is_some_and(|cell| cell == "-");
    let mut seen = foldhash::HashSet::default();
    let are_names = rows.iter().all(|row| row.cells.len() == 2)
        && (rows.iter().any(|row| !row.line.contains(','))
            || !rows.iter().flat_map(|row| &row.cells).all(|cell| seen.insert(cell)));
    rows.iter().any(|row| has_hyphen(&row.cells))
        && rows.iter().all(|row| has_hyphen(&row.cells) || row.cells.len() == 1)
        && !are_names
}

/// In LGL, what looks like a comment is a vertex, and its neighbours follow.
fn refuse_lgl(text: &str, rows: &[Row]) -> Parsed<()> {
    fn heading(line: &str) -> Option<&str> {
        trim(line).strip_prefix("# ").filter(|name| !name.contains(' '))
    }
    let headings = Vec::from_iter(text.lines().filter_map(heading).take(MAX_CELLS));
    let is_lgl = text.lines().next().and_then(heading).is_some()
        && (rows.iter().all(|row| row.cells.len() == 1) || rows.iter().any(|row| headings.contains(&&*row.cells[0])));
    fail_if!(is_lgl, text, "this seems to be LGL, in which # names a vertex; save an edge on each line, with no #");
    Ok(())
}

/// Reads `p edge VERTICES EDGES` and a line `e FROM TO` for each edge, if the text is so.
fn read_dimacs(text: &str, lines: &[&str]) -> Parsed<Option<Graph>> {
    let lines = lines.iter().map(|line| Vec::from_iter(trim(line).split_whitespace()));
    let mut lines = lines.filter(|words| words.first() != Some(&"c"));
    let first = lines.next().unwrap_or_default();
    let ["p", _, vertices, _] = first[..] else { return Ok(None) };
    let vertices = number(vertices, "the number of vertices", 1..=MAX_CELLS)?;
    let mut list = EdgeList::default();
    (1..=vertices).try_for_each(|vertex| list.add(&[&vertex.to_string()]))?;
    for words in lines {
        match words[..] {
            ["e" | "a", from, to, ..] => {
                let from = number(from, "a vertex", 1..=vertices)?.to_string();
                let to = number(to, "a vertex", 1..=vertices)?.to_string();
                list.add(&[&from, &to]).map_err(|fault| Fault::at(words[0], fault.cause))?;
            }
            ["n", ..] => {}
            _ => return Err(Fault::at(words[0], format!("in DIMACS an edge is e FROM TO, not {}", quote(words[0])))),
        }
    }
    list.finish(text).map(Some)
}

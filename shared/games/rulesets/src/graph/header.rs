//! Whether a table of edges begins with a header. A doubt is never settled by a guess.

use super::table::{Row, SEPARATORS, is_number, occurs};
use crate::text::quote;
use crate::{Parsed, fail_if};

/// What headers call the first end of an edge, and the second.
#[rustfmt::skip]
const END_WORDS: [[&str; 2]; 11] = [
    ["source", "target"], ["source", "destination"], ["origin", "destination"], ["from", "to"], ["src", "dst"],
    ["src", "dest"], ["tail", "head"], ["start", "end"], ["parent", "child"], ["u", "v"], ["i", "j"],
];
/// Both ends may also be one of these, with a number or a letter.
const VERTEX_WORDS: [&str; 8] = ["node", "vertex", "id", "name", "v", "x", "var", "column"];
/// What other columns are called.
const OTHER_WORDS: [&str; 10] = ["", "id", "index", "edge", "edgeid", "weight", "cost", "length", "distance", "label"];
/// Of a title above the header.
const MOST_ROWS_ABOVE: usize = 8;

pub(super) struct Header {
    /// Among the rows.
    pub(super) place: usize,
    pub(super) names: Vec<String>,
    /// The columns of an edge's ends.
    pub(super) ends: [usize; 2],
}

/// The header, if there is certainly one. Any rows above it are a title.
pub(super) fn find_header(rows: &[Row]) -> Option<Header> {
    let find = |ends_of| (0..rows.len().min(MOST_ROWS_ABOVE + 1)).find_map(|place| header_at(rows, place, ends_of));
    find(named_ends).or_else(|| find(remaining_ends))
}

fn header_at(rows: &[Row], place: usize, ends_of: fn(&[String]) -> Option<[usize; 2]>) -> Option<Header> {
    let names = match &rows[place].cells[..] {
        // A header that was added by hand may have another separator.
        [only] => Vec::from_iter(only.split(SEPARATORS).map(String::from)),
        cells => cells.to_vec(),
    };
    let ends = ends_of(&names)?;
    let rest = &rows[place + 1..];
    let others = Vec::from_iter(rows.iter().filter(|row| row.cells != rows[place].cells).flat_map(|row| &row.cells));
    let is_vertex =
        |column: usize| others.iter().any(|cell| **cell == names[column] || are_alike(cell, &names[column]));
    let names_other = |(column, name): (usize, &String)| {
        let is_other = OTHER_WORDS.contains(&&*plain(name)) && (column == 0 || !name.is_empty());
        is_other && !ends.contains(&column) && !rest.iter().any(|row| row.cells.get(column) == Some(name))
    };
    let is_certain = names.iter().enumerate().any(names_other) || !ends.into_iter().any(is_vertex);
    let is_title = |row: &Row| {
        let count = row.cells.iter().filter(|cell| !cell.is_empty()).count();
        count != names.len() || (count > 2 && !row.cells.iter().any(|cell| is_number(cell)))
    };
    (is_certain && rows[..place].iter().all(is_title)).then_some(Header { place, names, ends })
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(|symbol: char| !symbol.is_alphanumeric(), "")
}

/// The columns that a row would give to an edge's ends, if it reads like a header.
fn named_ends(cells: &[String]) -> Option<[usize; 2]> {
    let names = Vec::from_iter(cells.iter().map(|cell| plain(cell)));
    let stem =
        |name: &String| ["node", "vertex", "name", "id"].iter().fold(name.clone(), |name, word| name.replace(word, ""));
    let column = |word: &str| names.iter().position(|name| stem(name) == word);
    if let Some(ends) = END_WORDS.iter().find_map(|[first, second]| Some([column(first)?, column(second)?])) {
        return Some(ends);
    }
    let [first, second, ..] = unexplained(cells)[..] else { return None };
    let is_numbered = |word: &&str| {
        let suffixes = [first, second].map(|column| names[column].strip_prefix(word).unwrap_or_default());
        matches!(suffixes, ["1", "2"] | ["0", "1"] | ["a", "b"])
    };
    VERTEX_WORDS.iter().any(is_numbered).then_some([first, second])
}

/// The same for a row that names all the other columns.
fn remaining_ends(cells: &[String]) -> Option<[usize; 2]> {
    if cells.len() > 2 { unexplained(cells).try_into().ok() } else { None }
}

fn unexplained(cells: &[String]) -> Vec<usize> {
    (0..cells.len()).filter(|&column| !OTHER_WORDS.contains(&&*plain(&cells[column]))).collect()
}

/// Whether two names are of one series, as are 1 and 7, `n1` and `n7`, or `a` and `g`.
fn are_alike(one: &str, other: &str) -> bool {
    fn series(name: &str) -> Option<&str> {
        match name.trim_end_matches(|symbol: char| symbol.is_ascii_digit() || symbol == '.') {
            stem if stem.len() < name.len() => Some(stem),
            letter => (letter.chars().count() == 1).then_some("a letter"),
        }
    }
    series(one).is_some() && series(one) == series(other)
}

/// Refuses a table with no certain header unless its first row is clearly part of the graph.
pub(super) fn refuse_doubtful_start(rows: &[Row]) -> Parsed<()> {
    let [first, rest @ ..] = rows else { return Ok(()) };
    let is_used = first.cells.iter().any(|cell| occurs(cell, rest));
    let others = || rest.iter().flat_map(|row| &row.cells);
    let is_like = first.cells.iter().all(|cell| others().any(|other| are_alike(cell, other)));
    let is_stray_word = |cell: &String| cell.len() > 1 && !is_number(cell) && !occurs(cell, rest);
    let numbers_follow = others().all(|cell| is_number(cell));
    let is_edge = match named_ends(&first.cells) {
        Some(_) => is_used && is_like,
        None => (is_used || is_like) && !(numbers_follow && first.cells.iter().any(is_stray_word)),
    };
    let advice = "if it is part of the graph, put the header from,to above it; if not, remove it";
    let shown = quote(first.line.trim());
    fail_if!(may_be_counts(rows), first.line, "{shown} could be counts: {advice}");
    fail_if!(!is_edge && !rest.is_empty(), first.line, "{shown} could be a header or a title: {advice}");
    Ok(())
}

/// Whether the first row could be the number of vertices, and that of the edges.
fn may_be_counts(rows: &[Row]) -> bool {
    let numbers = |row: &Row| row.cells.iter().map(|cell| cell.parse().ok()).collect::<Option<Vec<usize>>>();
    let Some(rows) = rows.iter().map(numbers).collect::<Option<Vec<_>>>() else { return false };
    let Some((first, rest)) = rows.split_first().filter(|(_, rest)| !rest.is_empty()) else { return false };
    let vertices = || rest.iter().flatten().copied();
    let fits = |count: usize| {
        vertices().all(|vertex| vertex < count) || vertices().all(|vertex| (1..=count).contains(&vertex))
    };
    match first[..] {
        [count] => (fits(count) || count == rest.len()) && vertices().all(|vertex| vertex != count),
        [count, edges] => edges == rest.len() && fits(count),
        _ => false,
    }
}

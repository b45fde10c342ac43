//! Graphs as files have them: an edge on each line, or one code.

use super::Graph;
use super::text::trim;
use crate::text::quote;
use crate::{Fault, Parsed, fail_if};

/// What headers call the first end of an edge, and the second.
const END_WORDS: [[&str; 2]; 7] = [
    ["source", "target"],
    ["source", "destination"],
    ["from", "to"],
    ["src", "dst"],
    ["src", "dest"],
    ["tail", "head"],
    ["start", "end"],
];
/// Both ends may also be one of these, with a number or a letter.
const VERTEX_WORDS: [&str; 3] = ["node", "vertex", "id"];

/// The lines that are neither blank nor comments.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| line.starts_with(['#', '%']) || line.starts_with("//");
    text.split(['\n', '\r']).map(trim).filter(move |line| !line.is_empty() && !is_comment(line))
}

/// A line's cells, without a comment or the attributes that networkx writes.
fn cells(line: &str) -> Vec<&str> {
    let line = line.split(['#', '{']).next().unwrap_or(line);
    let cells = match line.contains([',', ';', '\t']) {
        true => Vec::from_iter(line.split([',', ';', '\t'])),
        false => Vec::from_iter(line.split_whitespace()),
    };
    cells.into_iter().map(|cell| cell.trim().trim_matches(['"', '\''])).collect()
}

fn as_number(cell: &str) -> Option<usize> {
    cell.parse().ok()
}

/// The columns of an edge's ends, if the first row is a header.
fn ends_in_header(rows: &[Vec<&str>]) -> Option<[usize; 2]> {
    let (header, rest) = rows.split_first()?;
    let names = Vec::from_iter(header.iter().map(|cell| cell.to_lowercase().replace([' ', '_'], "")));
    let stem = |name: &String| name.replace("node", "").replace("vertex", "").replace("id", "");
    let column = |word: &str| names.iter().position(|name| stem(name) == word);
    let by_ends = END_WORDS.iter().find_map(|[first, second]| Some([column(first)?, column(second)?]));
    // Vertices may have such names too, and then other rows have them.
    let is_like = |name: &str, word: &str| name.to_lowercase().strip_prefix(word).is_some_and(|rest| rest.len() <= 2);
    let names_ends = |word: &&str| {
        names.len() >= 2
            && names[..2].iter().all(|name| is_like(name, word))
            && !rest.iter().flatten().any(|cell| is_like(cell, word))
    };
    let numbers_follow = header.iter().all(|cell| as_number(cell).is_none())
        && rest.iter().all(|row| row.len() >= 2 && row[..2].iter().all(|cell| as_number(cell).is_some()));
    let is_header = !rest.is_empty() && (numbers_follow || VERTEX_WORDS.iter().any(names_ends));
    let is_used_again = |ends: &[usize; 2]| ends.iter().any(|&end| rest.iter().any(|row| row.contains(&header[end])));
    let first = usize::from(header.len() > 2 && header[0].is_empty());
    by_ends
        .or(is_header.then_some([first, first + 1]).filter(|_| header.len() >= 2))
        .filter(|ends| !is_used_again(ends))
}

/// A cell of a header that has a title or another header above it.
fn late_header<'a>(rows: &[Vec<&'a str>]) -> Option<&'a str> {
    const MOST_ROWS_ABOVE: usize = 4;
    (1..rows.len().min(MOST_ROWS_ABOVE + 1)).find_map(|place| {
        let names = ends_in_header(&rows[place..])?.map(|end| rows[place][end]);
        (!rows[..place].iter().flatten().any(|cell| names.contains(cell))).then_some(names[0])
    })
}

/// Whether the first row could be the number of vertices, and that of the edges.
fn may_be_counts(rows: &[Vec<&str>]) -> bool {
    let numbers = |row: &Vec<&str>| row.iter().map(|cell| as_number(cell)).collect::<Option<Vec<_>>>();
    let Some(rows) = rows.iter().map(numbers).collect::<Option<Vec<_>>>() else { return false };
    let Some((first, rest)) = rows.split_first().filter(|(_, rest)| !rest.is_empty()) else { return false };
    let (least, most) = (rest.iter().flatten().min().copied(), rest.iter().flatten().max().copied());
    let fits = |count: usize| most < Some(count) || (most == Some(count) && least > Some(0));
    match first[..] {
        [count] => (fits(count) || count == rest.len()) && !rest.iter().flatten().any(|&vertex| vertex == count),
        [count, edges] => edges == rest.len() && fits(count),
        _ => false,
    }
}

impl Graph {
    pub(super) fn read_file(text: &str) -> Parsed<Graph> {
        let lines = Vec::from_iter(lines(text));
        let is_code = |line: &&str| line.starts_with([':', '>', '&']) || Graph::read_code(line).is_ok();
        match lines[..] {
            [code] if is_code(&code) => return Graph::read_code(code),
            [_, second, ..] if lines.iter().all(is_code) => {
                return Err(Fault::at(second, "a second graph in graph6 or sparse6 begins here; give one"));
            }
            _ => {}
        }
        let begins_with_edge = |line: &&str| line.split(',').next().is_some_and(|item| item.contains('-'));
        if lines.iter().any(begins_with_edge)
            && lines.iter().all(|line| begins_with_edge(line) || cells(line).len() == 1)
        {
            return Graph::read_list(text);
        }
        let mut rows =
            Vec::from_iter(lines.into_iter().map(cells).filter(|row| row.iter().any(|cell| !cell.is_empty())));
        if let Some(ends) = ends_in_header(&rows) {
            rows.remove(0);
            for row in &mut rows {
                *row = ends.iter().filter_map(|&end| row.get(end).copied()).collect();
            }
        } else if let Some(cell) = late_header(&rows) {
            return Err(Fault::at(cell, "this seems to be a header; remove the lines above it, or begin them with #"));
        } else if may_be_counts(&rows) {
            let advice = "remove it if it is counts, and otherwise put a header such as source,target above it";
            return Err(Fault::at(
                rows[0][0],
                format!("the first line could be counts, or part of the graph: {advice}"),
            ));
        }
        for row in &mut rows {
            row.retain(|cell| !cell.is_empty());
            let advice = "name the columns in a header such as source,target,weight";
            fail_if!(row.len() > 2, row[2], "an edge has two ends, but {} follows; {advice}", quote(row[2]));
        }
        Graph::of_paths(text, &rows)
    }
}

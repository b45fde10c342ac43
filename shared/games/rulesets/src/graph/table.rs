//! Tables with an edge on each row, as spreadsheets and programs save them.

use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;

use super::Graph;
use super::edges::EdgeList;
use super::header::{find_header, refuse_doubtful_start};
use super::text::trim;
use crate::names::is_in_name;
use crate::text::quote;
use crate::{Fault, Parsed, fail_if};

/// Of those that part as many lines, the first is taken: in `a;b;0,5` the comma is a decimal one.
pub(super) const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
/// What the last row may be called, if it is no edge.
const FOOTERS: [&str; 12] =
    ["total", "totals", "grand total", "sum", "count", "mean", "average", "rows", "totaal", "summe", "gesamt", "итого"];

pub(super) struct Row<'a> {
    /// Where it begins in the user's text.
    pub(super) line: &'a str,
    /// The last is not empty.
    pub(super) cells: Vec<String>,
}

pub(super) fn rows<'a>(lines: &[&'a str]) -> Parsed<Vec<Row<'a>>> {
    let mut is_quoted = false;
    let lines = lines.iter().map(|line| without_comment(line, &mut is_quoted));
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));
    let parts = |separator: &char| lines.iter().filter(|line| is_parted_by(line, *separator)).count();
    let separator = SEPARATORS.into_iter().min_by_key(|separator| Reverse(parts(separator))).unwrap_or(' ');
    // An accent may be saved with its letter or apart from it.
    let text = String::from_iter(lines.join("\n").nfkc());
    let text = if separator == ' ' { text.replace('\t', " ") } else { text.replace(", \"", ",\"") };
    let mut format = csv::ReaderBuilder::new();
    format.has_headers(false).flexible(true).delimiter(separator as u8);
    let mut rows = Vec::new();
    // Text in memory, in rows of any length, has no errors.
    for record in format.from_reader(text.as_bytes()).records().flatten() {
        let line = lines[record.position().map_or(0, |start| start.line() as usize - 1)];
        let is_open = record.as_slice().contains('\n') && text.matches('"').count() % 2 == 1;
        fail_if!(is_open, line, "a quotation mark is never closed");
        let cells = record.iter().map(|cell| trim(cell).trim_matches(|symbol| "\"'()[],; ".contains(symbol)));
        let mut cells = Vec::from_iter(cells.filter(|cell| separator != ' ' || !cell.is_empty()).map(String::from));
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        rows.extend((!cells.is_empty()).then_some(Row { line, cells }));
    }
    Ok(rows)
}

/// Cuts off a comment, or the attributes that networkx writes. `Room #1` has neither.
fn without_comment<'a>(line: &'a str, is_quoted: &mut bool) -> &'a str {
    let begins_comment = |&(at, symbol): &(usize, char)| {
        *is_quoted ^= symbol == '"';
        let is_mark = symbol == '{' || (symbol == '#' && !line[at + 1..].starts_with(|next: char| next.is_numeric()));
        is_mark && !*is_quoted && line[..at].ends_with(SEPARATORS)
    };
    line[..line.char_indices().find(begins_comment).map_or(line.len(), |(at, _)| at)].trim_end()
}

fn is_parted_by(line: &str, separator: char) -> bool {
    let mut pieces = trim(line).trim_matches(SEPARATORS).split('"').step_by(2);
    match separator {
        ' ' => {
            pieces.clone().any(|piece| piece.contains([' ', '\t']))
                && !pieces.any(|piece| piece.contains([',', ';', '|']))
        }
        _ => pieces.any(|piece| piece.contains(separator)),
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.contains(|symbol: char| symbol.is_ascii_digit()) && cell.replace(',', ".").parse::<f64>().is_ok()
}

/// Whether one of the rows has this cell.
pub(super) fn occurs(cell: &str, rows: &[Row]) -> bool {
    rows.iter().any(|row| row.cells.iter().any(|other| other == cell))
}

pub(super) fn graph(text: &str, mut rows: Vec<Row>) -> Parsed<Graph> {
    refuse_footer(&rows)?;
    match find_header(&rows) {
        Some(header) => {
            rows.drain(..=header.place);
            // Files that were joined each bring their header.
            rows.retain(|row| row.cells != header.names);
            rows.iter_mut().try_for_each(|row| keep_ends(row, header.ends, header.names.len()))?;
        }
        None => {
            drop_empty_cells(&mut rows)?;
            drop_weights(&mut rows)?;
            refuse_doubtful_start(&rows)?;
        }
    }
    let mut spellings = foldhash::HashMap::default();
    let mut list = EdgeList::default();
    for Row { line, cells } in &rows {
        let names = Vec::from_iter(cells.iter().map(|cell| name_of(cell)));
        for (name, cell) in names.iter().zip(cells) {
            // a and A may well be two vertices, but hardly ash and Ash.
            let is_word = name.chars().filter(|symbol| symbol.is_alphabetic()).count() > 2;
            let known: &&String =
                spellings.entry(if is_word { name.to_lowercase() } else { name.clone() }).or_insert(cell);
            let is_same = *known == cell || (is_whole_number(known) && is_whole_number(cell));
            fail_if!(!is_same, line, "{} and {} differ only in case or punctuation", quote(known), quote(cell));
            let is_plain = cell.chars().all(is_in_name) || is_whole_number(cell);
            fail_if!(cells.len() == 1 && !is_plain, line, "{} is neither an edge nor a plain name", quote(cell));
            fail_if!(cell.contains(char::REPLACEMENT_CHARACTER), line, "{} is garbled; give --encoding", quote(cell));
        }
        list.add(&Vec::from_iter(names.iter().map(String::as_str))).map_err(|fault| Fault::at(line, fault.cause))?;
    }
    list.finish(text)
}

fn refuse_footer(rows: &[Row]) -> Parsed<()> {
    let Some((last, rest)) = rows.split_last() else { return Ok(()) };
    let is_footer = |cell: &&String| FOOTERS.contains(&cell.trim_end_matches(':').to_lowercase().as_str());
    let Some(word) = last.cells.iter().find(|cell| is_footer(cell) && !occurs(cell, rest)) else { return Ok(()) };
    Err(Fault::at(last.line, format!("the row with {} seems to be no edge; remove it, or move it up", quote(word))))
}

/// Leaves a row's ends, or its lone vertex.
fn keep_ends(row: &mut Row, ends: [usize; 2], columns: usize) -> Parsed<()> {
    let count = row.cells.len();
    fail_if!(count > columns, row.line, "this row has {count} cells, and the header names {columns}");
    let kept =
        Vec::from_iter(ends.iter().filter_map(|&end| row.cells.get(end)).filter(|cell| !cell.is_empty()).cloned());
    let has_others = row.cells.iter().skip(ends[0].max(ends[1])).any(|cell| !cell.is_empty() && !kept.contains(cell));
    let is_lame = kept.is_empty() || (kept.len() == 1 && has_others);
    fail_if!(is_lame, row.line, "the row {} lacks an end of its edge; remove it if it is a total", quote(row.line));
    row.cells = kept;
    Ok(())
}

/// Without a header, the ends are the first two columns that hold anything. No weight may slip into an end's place.
fn drop_empty_cells(rows: &mut [Row]) -> Parsed<()> {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let is_used = |&column: &usize| rows.iter().any(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
    let ends = Vec::from_iter((0..width).filter(is_used).take(2));
    for Row { line, cells } in rows {
        let has_more = ends.last().is_some_and(|&second| cells.len() > second + 1);
        let is_lame = has_more && ends.iter().any(|&end| cells[end].is_empty());
        fail_if!(is_lame, line, "the row {} lacks an end of its edge; remove it if it is a total", quote(line));
        cells.retain(|cell| !cell.is_empty());
    }
    Ok(())
}

/// Without a header, a third column is dropped only if it is numbers that could not be vertices.
fn drop_weights(rows: &mut [Row]) -> Parsed<()> {
    let Some(wide) = rows.iter().find(|row| row.cells.len() > 2) else { return Ok(()) };
    let thirds = || rows.iter().filter_map(|row| row.cells.get(2));
    let are_weights = rows.iter().all(|row| row.cells.len() <= 3)
        && thirds().all(|third| is_number(third))
        && (thirds().any(|third| third.contains(['.', ',']))
            || (thirds().count() > 1 && thirds().all(|third| *third == wide.cells[2]))
            || !rows.iter().flat_map(|row| row.cells.iter().take(2)).any(|end| is_number(end)));
    let advice = "name the columns in a header such as source,target,weight";
    fail_if!(!are_weights, wide.line, "an edge has two ends, but {} follows; {advice}", quote(&wide.cells[2]));
    rows.iter_mut().for_each(|row| row.cells.truncate(2));
    Ok(())
}

/// pandas and NumPy may write vertex 7 as `7.0` or `7.00e+00`.
fn as_whole_number(cell: &str) -> Option<u32> {
    let number = cell.parse::<f64>().ok().filter(|_| cell.contains('.'))?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

fn is_whole_number(cell: &str) -> bool {
    as_whole_number(cell).is_some() || cell.parse::<u32>().is_ok()
}

/// A name that a position can hold: `St_Louis` for `St. Louis`.
fn name_of(cell: &str) -> String {
    let words = cell.split(|symbol| !is_in_name(symbol)).filter(|word| !word.is_empty());
    as_whole_number(cell).map_or_else(|| Vec::from_iter(words).join("_"), |number| number.to_string())
}

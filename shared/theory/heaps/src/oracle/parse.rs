//! Reading an oracle's file.

use std::str::FromStr;

use super::table::{Class, Shape, Table, letter};
use super::text::{FORMAT, VERSION, sum_name};
use super::{MAX_ORACLE_HEAP, MAX_SYMBOLS, MAX_TABLE_ENTRIES, Oracle, Standing};
use crate::lines::{LineError, Lines, read_number};
use crate::misere::Adder;
use crate::{Code, Genus, Heap, Period, genus};

/// The longest text that is read as an oracle.
pub const MAX_ORACLE_BYTES: usize = 16 << 20;

const MAX_LINE_BYTES: usize = 1000;
const MAX_ADDER: usize = 1000;
/// Limits on computing a table that the file leaves out.
const SEARCH_BYTES: usize = 128 << 20;
const SEARCH_WORK: u64 = 30_000_000;

impl FromStr for Oracle {
    type Err = LineError;

    fn from_str(text: &str) -> Result<Self, LineError> {
        if text.len() > MAX_ORACLE_BYTES {
            let cause = format!("the file is longer than the limit of {MAX_ORACLE_BYTES} bytes");
            return Err(LineError { line: 1, cause });
        }
        Lines::read(text, MAX_LINE_BYTES, read_oracle)
    }
}

fn read_oracle(lines: &mut Lines) -> Result<Oracle, String> {
    lines.required(FORMAT, |words| match words.join(" ") {
        version if version == VERSION.to_string() => Ok(()),
        version => Err(format!("the oracle has version {version:?}, but this program reads version {VERSION}")),
    })?;
    let code = lines.required("code", |words| words.join(" ").parse::<Code>().map_err(|error| error.to_string()))?;
    let standing = lines.required("standing", read_standing)?;
    let (period, heaps) = match standing.partial_up_to_heap {
        Some(largest) => (None, largest + 1),
        None => lines.required("period", |words| read_period(words, 1)).map(|period| (Some(period), period.len()))?,
    };
    let mut cycles = Vec::new();
    while let Some(cycle) = lines.optional("symbol", |words| read_symbol_line(words, &cycles))? {
        cycles.push(cycle);
    }
    let shape = Shape::new(cycles, MAX_TABLE_ENTRIES).ok_or_else(table_too_large)?;
    let mut classes = vec![Class::default()];
    for heap in 1..heaps {
        let class = lines.optional("heap", |words| match words {
            [number, class @ ..] if number.parse() == Ok(heap) => read_class(&class.concat(), shape.cycles.len()),
            _ => Err(format!("expected `heap {heap}` and its class")),
        })?;
        classes.push(class.ok_or_else(|| lines.unexpected(&format!("heap {heap}")))?);
    }
    let genera =
        if lines.current == "end" { compute_table(&code, &classes, &shape)? } else { read_table(lines, &shape)? };
    Ok(Oracle { code, classes, period, table: Table::new(shape, genera), standing })
}

fn table_too_large() -> String {
    format!("the symbols need a table of more than {MAX_TABLE_ENTRIES} entries")
}

fn read_standing(words: &[&str]) -> Result<Standing, String> {
    let mut standing = Standing::default();
    for part in words.join(" ").split(',') {
        match part.split_whitespace().collect::<Vec<_>>()[..] {
            ["unverified"] => {}
            ["proved"] => standing.proved = true,
            ["partial", "up", "to", "heap", heap] => {
                standing.partial_up_to_heap = Some(read_number(heap, 0, MAX_ORACLE_HEAP)?);
            }
            ["verified", "up", "to", counters, "counters"] => {
                standing.verified_counters = Some(read_number(counters, 0, super::MAX_COUNTERS)?);
            }
            _ => {
                let known = "`proved`, `verified up to N counters`, `partial up to heap H` or `unverified`";
                return Err(format!("the standing {:?} is not {known}", part.trim()));
            }
        }
    }
    if standing.proved && standing.partial_up_to_heap.is_some() {
        return Err("a partial oracle cannot be proved for all heaps".into());
    }
    Ok(Standing { claimed_by_file: standing.proved || standing.verified_counters.is_some(), ..standing })
}

fn read_period(words: &[&str], earliest: usize) -> Result<Period, String> {
    let [period, "from", start] = words else { return Err("expected `period P from S`".into()) };
    let period = read_number(period, 1, MAX_ORACLE_HEAP)?;
    Ok(Period { period, preperiod: read_number(start, earliest, MAX_ORACLE_HEAP + 1 - period)? })
}

fn read_symbol_line(words: &[&str], earlier: &[Period]) -> Result<Period, String> {
    if earlier.len() == MAX_SYMBOLS {
        return Err(format!("there are more than {MAX_SYMBOLS} symbols"));
    }
    let next = letter(earlier.len()).to_string();
    let cycle = match words {
        [name, "period", rest @ ..] if name.eq_ignore_ascii_case(&next) => read_period(rest, 0)?,
        _ => return Err(format!("expected `symbol {next} period P from S`")),
    };
    let entries = earlier.iter().fold(cycle.len(), |entries, cycle| entries.saturating_mul(cycle.len()));
    if entries > MAX_TABLE_ENTRIES { Err(table_too_large()) } else { Ok(cycle) }
}

fn read_class(text: &str, symbols: usize) -> Result<Class, String> {
    let (name, adder) = match text.split_once(':') {
        Some((name, adder)) => (name.strip_suffix('+').unwrap_or(name), Adder(read_number(adder, 0, MAX_ADDER)?)),
        None => (text, Adder(0)),
    };
    let symbol = (0..symbols).find(|&symbol| name.eq_ignore_ascii_case(&letter(symbol).to_string()));
    if symbol.is_none() && !text.starts_with(':') {
        return Err(format!("{text:?} is not an adder such as :2, a declared symbol, or a sum such as A+:2"));
    }
    Ok(Class { symbol, adder })
}

fn read_table(lines: &mut Lines, shape: &Shape) -> Result<Vec<Genus>, String> {
    let read_entry = |entry| {
        let name = sum_name(&shape.counts(entry));
        let genus = lines.optional("sum", |words| match words {
            [sum, genus @ ..] if sum.eq_ignore_ascii_case(&name) => {
                genus.concat().parse::<Genus>().map_err(|error| error.to_string())
            }
            _ => Err(format!("expected `sum {name}` and its genus")),
        })?;
        genus.ok_or_else(|| lines.unexpected(&format!("sum {name}")))
    };
    (0..shape.len).map(read_entry).collect()
}

/// Searches for each entry, with every symbol played by its smallest heap.
fn compute_table(code: &Code, classes: &[Class], shape: &Shape) -> Result<Vec<Genus>, String> {
    let smallest_heap = |symbol| {
        let heap = classes.iter().position(|&class| class == Class::of_symbol(symbol));
        heap.ok_or_else(|| format!("the table is left out, but no heap is {} to compute it from", letter(symbol)))
    };
    let smallest = (0..shape.cycles.len()).map(smallest_heap).collect::<Result<Vec<_>, _>>()?;
    let mut spent = 0;
    let search = |entry| {
        let copies = |(&heap, count)| std::iter::repeat_n(Heap::Octal(*code, heap as u64), count);
        let heaps: Vec<Heap> = smallest.iter().zip(shape.counts(entry)).flat_map(copies).collect();
        let before = spent + heaps.len() as u64;
        let stop = |work| {
            // Work since the last poll goes unreported, so a search is charged for some in advance.
            spent = before + work + 10_000;
            spent > SEARCH_WORK
        };
        genus(&heaps, SEARCH_BYTES, stop).map_err(|_| "the table is left out and is too costly to compute".to_string())
    };
    (0..shape.len).map(search).collect()
}

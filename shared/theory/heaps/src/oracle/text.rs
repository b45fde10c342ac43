//! Writing an oracle's file.

use std::fmt;

use super::table::letter;
use super::{Oracle, Standing};

pub(super) const FORMAT: &str = "plygrid-oracle";
pub(super) const VERSION: usize = 1;

/// A sum of symbols, such as `0`, `A` or `2A+B`.
pub(super) fn sum_name(counts: &[usize]) -> String {
    let term = |(symbol, &count): (usize, &usize)| match count {
        0 => None,
        1 => Some(letter(symbol).to_string()),
        _ => Some(format!("{count}{}", letter(symbol))),
    };
    let terms: Vec<String> = counts.iter().enumerate().filter_map(term).collect();
    if terms.is_empty() { "0".into() } else { terms.join("+") }
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FORMAT} {VERSION}\ncode {}", self.code)?;
        writeln!(f, "standing {}", Standing { claimed_by_file: false, ..self.standing })?;
        if let Some(global) = self.period {
            writeln!(f, "period {} from {}", global.period, global.preperiod)?;
        }
        for (symbol, cycle) in self.symbols().iter().enumerate() {
            writeln!(f, "symbol {} period {} from {}", letter(symbol), cycle.period, cycle.preperiod)?;
        }
        for (heap, class) in self.classes.iter().enumerate().skip(1) {
            writeln!(f, "heap {heap} {class}")?;
        }
        for (entry, genus) in self.table.genera.iter().enumerate() {
            writeln!(f, "sum {} {genus}", sum_name(&self.table.shape.counts(entry)))?;
        }
        writeln!(f, "end")
    }
}

//! A quotient's file. It makes no claim, since whoever reads it can verify it.

use std::fmt;
use std::str::FromStr;

use super::monoid::{Element, IDENTITY, Monoid};
use super::presentation::Presentation;
use super::{MAX_ORDER, MAX_QUOTIENT_HEAP, Quotient};
use crate::Code;
use crate::lines::{LineError, Lines, read_number};

const VERSION: &str = "1";
/// Each generator at least adds an element, and real ones double the order.
const MOST_GENERATORS: usize = 200;
/// Far more than a row of the largest table.
const MAX_LINE_BYTES: usize = 1 << 20;

impl Quotient {
    /// The first word of its file.
    pub const MARK: &str = "plygrid-quotient";
}

impl fmt::Display for Quotient {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |elements: &[Element]| String::from_iter(elements.iter().map(|element| format!(" {element}")));
        let losing = Vec::from_iter(self.monoid.elements().filter(|&element| self.monoid.is_losing(element)));
        writeln!(out, "{} {VERSION}\ncode {}\norder {}", Quotient::MARK, self.code, self.order())?;
        writeln!(out, "losing{}\nheaps{}", list(&losing), list(&self.heaps[1..]))?;
        for generator in Presentation::of(self).generators {
            writeln!(out, "times{}", list(self.monoid.row(generator)))?;
        }
        writeln!(out, "end")
    }
}

impl FromStr for Quotient {
    type Err = LineError;

    fn from_str(text: &str) -> Result<Quotient, LineError> {
        Lines::read(text, MAX_LINE_BYTES, read_quotient)
    }
}

fn read_quotient(lines: &mut Lines) -> Result<Quotient, String> {
    lines.required(Quotient::MARK, |words| match words {
        [VERSION] => Ok(()),
        _ => Err(format!("this release reads only version {VERSION}")),
    })?;
    let code = lines.required("code", |words| words.join(" ").parse::<Code>().map_err(|error| error.to_string()))?;
    let order = lines.required("order", |words| read_number(&words.join(" "), 1, MAX_ORDER))?;
    let elements = |words: &[&str]| -> Result<Vec<Element>, String> {
        words.iter().map(|word| read_number(word, 0, order - 1).map(|element| element as Element)).collect()
    };
    let mut is_losing = vec![false; order];
    lines.required("losing", elements)?.into_iter().for_each(|element| is_losing[usize::from(element)] = true);
    let heaps = lines.required("heaps", |words| match words.len() {
        ..=MAX_QUOTIENT_HEAP => Ok([vec![IDENTITY], elements(words)?].concat()),
        _ => Err(format!("it lists more than {MAX_QUOTIENT_HEAP} heaps")),
    })?;
    let mut generators = Vec::new();
    while generators.len() < MOST_GENERATORS
        && let Some(row) = lines.optional("times", |words| check_row(elements(words)?, order, &generators))?
    {
        generators.push(row);
    }
    let quotient = Monoid::generated_by(&generators, is_losing).map(|monoid| Quotient::of(code, monoid, heaps));
    let is_whole = |quotient: &Quotient| Presentation::of(quotient).elements.len() == order;
    quotient.filter(is_whole).ok_or_else(|| "some element is no product of the generators or heaps".into())
}

fn check_row(row: Vec<Element>, order: usize, others: &[Vec<Element>]) -> Result<Vec<Element>, String> {
    let commutes = |other: &Vec<Element>| {
        row.iter().zip(other).all(|(&own, &theirs)| other[usize::from(own)] == row[usize::from(theirs)])
    };
    if row.len() != order || !others.iter().all(commutes) {
        return Err(format!("a generator needs {order} products, and must commute with the others"));
    }
    Ok(row)
}

//! A quotient's file. It makes no claim, since whoever reads it can verify it.

use std::fmt;
use std::str::FromStr;

use super::monoid::{Element, IDENTITY, Monoid};
use super::presentation::Presentation;
use super::{MAX_ORDER, MAX_QUOTIENT_HEAP, Quotient, QuotientError};

const VERSION: &str = "1";
/// Each generator at least adds an element, and real ones double the order.
const MOST_GENERATORS: usize = 200;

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

/// The lines that are neither blank nor comments.
struct Lines<'a> {
    rest: std::iter::Peekable<std::vec::IntoIter<(usize, &'a str, &'a str)>>,
    number: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Lines<'a> {
        let split = |(number, line): (usize, &'a str)| {
            let line = line.split('#').next().map(str::trim).filter(|line| !line.is_empty())?;
            let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            Some((number, word, rest.trim()))
        };
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter_map(split);
        Lines { rest: Vec::from_iter(lines).into_iter().peekable(), number: 1 }
    }

    fn error(&self, cause: impl fmt::Display) -> QuotientError {
        QuotientError(format!("line {}: {cause}", self.number))
    }

    fn sees(&mut self, word: &str) -> bool {
        self.rest.peek().is_some_and(|line| line.1.eq_ignore_ascii_case(word))
    }

    fn take(&mut self, word: &str) -> Result<&'a str, QuotientError> {
        let (is_there, line) = (self.sees(word), self.rest.next());
        self.number = line.map_or(self.number, |line| line.0);
        line.filter(|_| is_there).map(|line| line.2).ok_or_else(|| self.error(format!("expected {word:?}")))
    }

    fn elements(&mut self, word: &str, order: usize) -> Result<Vec<Element>, QuotientError> {
        let element = |text: &str| text.parse().ok().filter(|&element: &Element| usize::from(element) < order);
        let elements = self.take(word)?.split_whitespace().map(element).collect::<Option<_>>();
        elements.ok_or_else(|| self.error(format!("an element is a number from 0 to {}", order - 1)))
    }
}

impl FromStr for Quotient {
    type Err = QuotientError;

    fn from_str(text: &str) -> Result<Quotient, QuotientError> {
        let mut lines = Lines::of(text);
        if lines.take(Quotient::MARK)? != VERSION {
            return Err(lines.error(format!("this release reads only version {VERSION}")));
        }
        let code = lines.take("code")?.parse().map_err(|error| lines.error(error))?;
        let order = lines.take("order")?.parse().ok().filter(|order| (1..=MAX_ORDER).contains(order));
        let order = order.ok_or_else(|| lines.error(format!("the order must be from 1 to {MAX_ORDER}")))?;
        let mut is_losing = vec![false; order];
        lines.elements("losing", order)?.into_iter().for_each(|element| is_losing[usize::from(element)] = true);
        let heaps = [vec![IDENTITY], lines.elements("heaps", order)?].concat();
        if heaps.len() > MAX_QUOTIENT_HEAP + 1 {
            return Err(lines.error(format!("it lists more than {MAX_QUOTIENT_HEAP} heaps")));
        }
        let mut generators = Vec::<Vec<Element>>::new();
        while lines.sees("times") && generators.len() < MOST_GENERATORS {
            let row = lines.elements("times", order)?;
            let commutes = |other: &Vec<Element>| {
                row.iter().zip(other).all(|(&own, &theirs)| other[usize::from(own)] == row[usize::from(theirs)])
            };
            if row.len() != order || !generators.iter().all(commutes) {
                return Err(
                    lines.error(format!("a generator needs {order} products, and must commute with the others"))
                );
            }
            generators.push(row);
        }
        lines.take("end")?;
        if lines.rest.peek().is_some() {
            return Err(lines.error("the file goes on after this line"));
        }
        let quotient = Monoid::generated_by(&generators, is_losing).map(|monoid| Quotient::of(code, monoid, heaps));
        let is_whole = |quotient: &Quotient| Presentation::of(quotient).elements.len() == order;
        quotient.filter(is_whole).ok_or_else(|| lines.error("some element is no product of the generators or heaps"))
    }
}

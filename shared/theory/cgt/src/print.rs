//! Writing values in CGSuite's plain-text notation.

use crate::arena::{LEFT, RIGHT};
use crate::listing::Listing;
use crate::{Dyadic, Value, Values};

/// The longest text that is written or read. Shared options make a text exponentially longer than its form.
pub(crate) const MAX_TEXT: usize = 1 << 22;
/// The deepest nesting that is written or read.
pub(crate) const MAX_NESTING: usize = 200;
/// Longer runs of bars are harder to read than braces.
const MOST_BARS: usize = 4;

/// A game cannot be written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game is too large to write: it needs over {MAX_TEXT} bytes or {MAX_NESTING} levels of braces")]
pub struct TooLong;

impl Values {
    /// The value as text. [`crate::GameTree::parse`] reads it back, unless it has a nimber above `*16383`.
    pub fn write(&mut self, value: Value) -> Result<String, TooLong> {
        let mut printer = Printer { values: self, text: String::new(), listing: Listing::default() };
        printer.closed(value, 0)?;
        if printer.text.len() > MAX_TEXT { Err(TooLong) } else { Ok(printer.text) }
    }
}

struct Printer<'a> {
    values: &'a mut Values,
    text: String,
    listing: Listing,
}

impl Printer<'_> {
    fn closed(&mut self, value: Value, depth: usize) -> Result<(), TooLong> {
        let start = self.text.len();
        if self.open(value, depth)? > 0 {
            self.enclose(start, '{', '}');
        }
        Ok(())
    }

    /// Writes a value without its outer braces. Gives the length of its main run of bars, or 0 if it has a name.
    fn open(&mut self, value: Value, depth: usize) -> Result<usize, TooLong> {
        if self.text.len() > MAX_TEXT {
            return Err(TooLong);
        }
        if let Some(simple) = self.values.as_simple(value) {
            self.text += &simple.to_string();
            return Ok(0);
        }
        if depth >= MAX_NESTING {
            return Err(TooLong);
        }
        if self.infinitesimal(value, depth)? {
            return Ok(0);
        }
        if self.values.negative(value) == value {
            self.switch(value, depth)?;
            return Ok(0);
        }
        let left_bars = self.side(value, LEFT, depth)?;
        let middle = self.text.len();
        let bars = 1 + left_bars.max(self.side(value, RIGHT, depth)?);
        self.text.insert_str(middle, &"|".repeat(bars));
        Ok(bars)
    }

    /// Writes one player's options. A lone one may go without braces; the result is then as for `open`.
    fn side(&mut self, value: Value, side: usize, depth: usize) -> Result<usize, TooLong> {
        if let Some(option) = self.lone_option(value, side) {
            let start = self.text.len();
            let bars = self.open(option, depth + 1)?;
            if bars < MOST_BARS {
                return Ok(bars);
            }
            self.enclose(start, '{', '}');
            return Ok(0);
        }
        for (place, option) in self.listing.options(self.values, value, side).into_iter().enumerate() {
            if place > 0 {
                self.text.push(',');
            }
            self.closed(option, depth + 1)?;
        }
        Ok(0)
    }

    fn switch(&mut self, value: Value, depth: usize) -> Result<(), TooLong> {
        self.text += "+-";
        let start = self.text.len();
        let Some(option) = self.lone_option(value, LEFT) else {
            self.side(value, LEFT, depth)?;
            self.enclose(start, '{', '}');
            return Ok(());
        };
        if self.open(option, depth + 1)? > 0 {
            self.enclose(start, '{', '}');
        } else if !self.values.as_simple(option).is_some_and(|simple| simple.is_number()) {
            self.enclose(start, '(', ')');
        }
        Ok(())
    }

    /// Writes the value if it is a number plus a tiny, a miny or a power of up, and says whether it was.
    fn infinitesimal(&mut self, value: Value, depth: usize) -> Result<bool, TooLong> {
        let (number, right_stop) = self.values.stops(value);
        if number != right_stop {
            return Ok(false);
        }
        let prefix = if number == Dyadic::ZERO { String::new() } else { number.to_string() };
        for (word, tiny) in [("Tiny", value), ("Miny", self.values.negative(value))] {
            if let Some(threat) = self.threat_of(tiny) {
                self.text += &format!("{prefix}{word}(");
                self.closed(threat, depth + 1)?;
                self.text.push(')');
                return Ok(true);
            }
        }
        let Some(name) = self.listing.name_of_power(self.values, value) else { return Ok(false) };
        self.text += &format!("{prefix}{name}");
        Ok(true)
    }

    /// G, if the value is a number plus `Tiny(G)` and G is more than infinitesimal.
    fn threat_of(&mut self, value: Value) -> Option<Value> {
        let base = self.lone_option(value, LEFT)?;
        let number = self.values.as_simple(base).filter(|simple| simple.is_number())?.number;
        let reply = self.lone_option(value, RIGHT)?;
        let loss = self.lone_option(reply, RIGHT)?;
        let is_tiny = self.lone_option(reply, LEFT)? == base && self.values.stops(loss).1 < number;
        is_tiny.then(|| self.values.add(base, self.values.negative(loss)))
    }

    fn lone_option(&mut self, value: Value, side: usize) -> Option<Value> {
        let mut options = self.values.cursor(value, side);
        self.values.advance(&mut options).filter(|_| self.values.advance(&mut options).is_none())
    }

    fn enclose(&mut self, start: usize, opening: char, closing: char) {
        self.text.insert(start, opening);
        self.text.push(closing);
    }
}

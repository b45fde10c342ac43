//! The symbols and numbers of a value's text, and what can be wrong with one.

use std::ops::RangeInclusive;

use crate::Dyadic;
use crate::arena::MAX_NUMBER;
use crate::dyadic::{FRACTION_BITS, ONE};

/// Why a text is not a game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (at byte {offset})")]
pub struct ParseError {
    /// Where the fault is, in bytes from 0. Always a character boundary.
    pub offset: usize,
    /// For the user.
    pub cause: String,
}

pub(crate) type Parsed<T> = Result<T, ParseError>;

pub(crate) fn fail<T>(offset: usize, cause: impl Into<String>) -> Parsed<T> {
    Err(ParseError { offset, cause: cause.into() })
}

/// A place in a text. Never rests on a space.
pub(crate) struct Scanner<'a> {
    rest: &'a str,
    length: usize,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Scanner<'a> {
        Scanner { rest: text.trim_start(), length: text.len() }
    }

    pub(crate) fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    pub(crate) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// The letters that come next.
    pub(crate) fn word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().take_while(u8::is_ascii_alphabetic).count()]
    }

    pub(crate) fn sees_digit(&self) -> bool {
        self.peek().is_some_and(|symbol| symbol.is_ascii_digit())
    }

    pub(crate) fn sees(&self, spellings: &[&str]) -> bool {
        self.matching(spellings).is_some()
    }

    /// Passes one of the spellings, in either case, if it comes next.
    pub(crate) fn eat(&mut self, spellings: &[&str]) -> bool {
        self.matching(spellings).map(|length| self.take(length)).is_some()
    }

    pub(crate) fn expect(&mut self, symbol: &str, wanted: &str) -> Parsed<()> {
        if self.eat(&[symbol]) { Ok(()) } else { self.unexpected(wanted) }
    }

    pub(crate) fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let found = self.peek().map_or("the end".into(), |symbol| format!("{symbol:?}"));
        fail(self.offset(), format!("expected {wanted}, but found {found}"))
    }

    /// Passes a run of bars, and counts them.
    pub(crate) fn bars(&mut self) -> usize {
        self.take(self.rest.bytes().take_while(|&byte| byte == b'|').count()).len()
    }

    /// A run of digits. `what` names it in an error: "a nimber".
    pub(crate) fn whole(&mut self, what: &str, range: RangeInclusive<u64>) -> Parsed<u64> {
        let start = self.offset();
        match self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count()).parse() {
            Ok(whole) if range.contains(&whole) => Ok(whole),
            _ => fail(start, format!("{what} must be a whole number from {} to {}", range.start(), range.end())),
        }
    }

    /// An integer or a fraction, with no sign.
    pub(crate) fn number(&mut self) -> Parsed<Dyadic> {
        let start = self.offset();
        let too_large = || fail(start, format!("a number may be at most {} in size", MAX_NUMBER >> FRACTION_BITS));
        let numerator = self.whole("a number", 0..=MAX_NUMBER).or_else(|_| too_large())?;
        if self.sees(&["."]) {
            return fail(start, "write a fraction such as 3/2, not a decimal");
        }
        let mut denominator = 1;
        if self.eat(&["/"]) {
            let start = self.offset();
            denominator = self.whole("a denominator", 1..=ONE as u64)?;
            if !denominator.is_power_of_two() {
                return fail(start, format!("the denominator {denominator} is not a power of two"));
            }
        }
        let raw = numerator.saturating_mul(ONE as u64 / denominator);
        Ok(Dyadic(if raw <= MAX_NUMBER { raw } else { too_large()? } as i64))
    }

    fn matching(&self, spellings: &[&str]) -> Option<usize> {
        let is_next = |word: &&&str| self.rest.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
        spellings.iter().find(is_next).map(|word| word.len())
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }
}

//! The rules of an octal game.

use std::fmt;
use std::str::FromStr;

use crate::Period;

/// The most digits a code may have after its point.
pub const MAX_DIGITS: usize = 32;

const LEAVES_NOTHING: u8 = 1;
const LEAVES_ONE: u8 = 2;
const LEAVES_TWO: u8 = 4;

/// An octal code such as `0.77`. Digit k governs taking k counters from a heap: 1 allows leaving nothing,
/// 2 one heap and 4 two non-empty heaps. A leading `4.` allows splitting a heap without taking anything.
#[derive(Clone, Copy, derive_more::Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[debug("{self}")]
pub struct Code {
    digits: [u8; MAX_DIGITS + 1],
    max_take: u8,
}

/// Text that is not an octal code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("bad octal code {text:?}: {cause}")]
pub struct CodeError {
    text: String,
    cause: String,
}

impl Code {
    /// The most counters one move can take.
    pub fn max_take(&self) -> usize {
        usize::from(self.max_take)
    }

    /// What a move can turn a heap into: pairs `(smaller, larger)`, where 0 stands for no heap. Each occurs once.
    pub fn options(&self, heap: usize) -> impl Iterator<Item = (usize, usize)> + '_ {
        let unsplit = self.unsplit_options(heap).map(|rest| (0, rest));
        let split = self.split_totals(heap).flat_map(|rest| (1..=rest / 2).map(move |left| (left, rest - left)));
        unsplit.chain(split)
    }

    /// Whether a move can turn a heap into these, none of which is empty.
    pub fn allows(&self, heap: u64, leaves: &[u64]) -> bool {
        let take = leaves.iter().try_fold(heap, |rest, &left| rest.checked_sub(left));
        let digit = take.and_then(|take| self.digits.get(usize::try_from(take).ok()?));
        let needed = [LEAVES_NOTHING, LEAVES_ONE, LEAVES_TWO].get(leaves.len());
        digit.zip(needed).is_some_and(|(digit, needed)| digit & needed != 0)
    }

    /// What [`Code::options`] gives, but for those that a period makes alike. A huge heap has the options of a
    /// moderate one, with whole periods added to the larger part.
    pub(crate) fn distinct_options(&self, heap: u64, period: Option<Period>) -> impl Iterator<Item = [u64; 2]> + '_ {
        let reduce = |period: Period| Period { preperiod: 2 * period.len() + self.max_take(), ..period }.reduce(heap);
        let moderate = period.map_or(heap as usize, reduce);
        self.options(moderate).map(move |(left, right)| [left as u64, right as u64 + (heap - moderate as u64)])
    }

    /// The single heaps (or 0) that a move can leave.
    pub(crate) fn unsplit_options(&self, heap: usize) -> impl Iterator<Item = usize> + '_ {
        (1..=self.max_take().min(heap))
            .filter(move |&take| self.digits[take] & if take == heap { LEAVES_NOTHING } else { LEAVES_ONE } != 0)
            .map(move |take| heap - take)
    }

    /// The numbers of counters that a move can leave in two heaps.
    pub(crate) fn split_totals(&self, heap: usize) -> impl Iterator<Item = usize> + '_ {
        self.split_takes().filter_map(move |take| heap.checked_sub(take)).filter(|&rest| rest >= 2)
    }

    /// The numbers of counters taken by moves that split a heap.
    pub(crate) fn split_takes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..=self.max_take()).filter(|&take| self.digits[take] & LEAVES_TWO != 0)
    }
}

impl FromStr for Code {
    type Err = CodeError;

    fn from_str(text: &str) -> Result<Self, CodeError> {
        let text = text.trim();
        let error = |cause: String| CodeError { text: text.chars().take(2 * MAX_DIGITS).collect(), cause };
        let (whole, fraction) = text.split_once('.').ok_or_else(|| error("it needs a point, as in 0.77".into()))?;
        let mut code = Code { digits: [0; MAX_DIGITS + 1], max_take: 0 };
        match whole {
            "" | "0" if fraction.is_empty() => return Err(error("it needs digits after the point, as in 0.77".into())),
            "" | "0" => {}
            "4" => code.digits[0] = LEAVES_TWO,
            _ => return Err(error("only 0 or 4 may stand before the point".into())),
        }
        for (take, symbol) in (1u8..).zip(fraction.chars()) {
            if usize::from(take) > MAX_DIGITS {
                return Err(error(format!("it has more than {MAX_DIGITS} digits after the point")));
            }
            let digit = symbol
                .to_digit(8)
                .ok_or_else(|| error(format!("{symbol:?} at place {take} after the point is not a digit 0 to 7")))?;
            if digit != 0 {
                code.digits[usize::from(take)] = digit as u8;
                code.max_take = take;
            }
        }
        Ok(code)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction: String = self.digits[1..=self.max_take().max(1)].iter().map(|&d| char::from(b'0' + d)).collect();
        f.pad(&format!("{}.{fraction}", self.digits[0]))
    }
}

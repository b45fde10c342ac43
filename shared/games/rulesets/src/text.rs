//! Reading the parts that position texts share, and saying where one is wrong.

use std::ops::RangeInclusive;

/// What is wrong with a text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    /// Where the offending slice begins in memory, so that readers need not carry offsets.
    address: Option<usize>,
    /// For the user.
    pub cause: String,
}

impl Fault {
    /// `place` must be a slice of the text that the user gave.
    pub fn at(place: &str, cause: impl Into<String>) -> Fault {
        Fault { address: Some(place.as_ptr().addr()), cause: cause.into() }
    }

    /// The same at `place`, if it has none of its own.
    pub fn or_at(self, place: &str) -> Fault {
        if self.address.is_some() { self } else { Fault::at(place, self.cause) }
    }

    /// The place in the whole text, in characters from 1.
    pub fn column(&self, whole: &str) -> usize {
        let offset = self.address.and_then(|address| address.checked_sub(whole.as_ptr().addr()));
        1 + offset.and_then(|offset| whole.get(..offset)).map_or(0, |before| before.chars().count())
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Fault {
        Fault { address: None, cause }
    }
}

pub(crate) type Parsed<T> = Result<T, Fault>;

/// Returns a [`Fault`] at a slice of the text if the condition holds. The cause is written as for `format!`.
macro_rules! fail_if {
    ($condition:expr, $place:expr, $($cause:tt)+) => {
        if $condition {
            return Err($crate::Fault::at($place, format!($($cause)+)));
        }
    };
}

pub(crate) use fail_if;

/// The start of a user's text, quoted for a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(24).collect::<String>())
}

/// A whole number within a range. `what` names it in an error: "a heap".
pub(crate) fn number(text: &str, what: &str, range: RangeInclusive<usize>) -> Parsed<usize> {
    let (text, least, most) = (text.trim(), range.start(), range.end());
    let number = text.parse().ok().filter(|number| range.contains(number));
    let cause = || format!("{what} must be a whole number from {least} to {most}, not {}", quote(text));
    number.ok_or_else(|| Fault::at(text, cause()))
}

/// Splits `TEXT;name=value;name=value` into the text and the value of each of `names`.
pub(crate) fn settings<'a, const N: usize>(text: &'a str, names: [&str; N]) -> Parsed<(&'a str, [Option<&'a str>; N])> {
    let (mut parts, mut values) = (text.split(';').map(str::trim), [None; N]);
    let body = parts.next().unwrap_or(text);
    for part in parts.filter(|part| !part.is_empty()) {
        let named = part.split_once('=').and_then(|(name, value)| {
            Some((names.iter().position(|known| known.eq_ignore_ascii_case(name.trim()))?, value.trim()))
        });
        let known = || names.map(|name| format!("{name}=")).join(", ");
        let (place, value) = named
            .ok_or_else(|| Fault::at(part, format!("unknown setting {}; choose from {}", quote(part), known())))?;
        fail_if!(values[place].replace(value).is_some(), part, "{} is set twice", names[place]);
    }
    Ok((body, values))
}

//! The names of vertices, elements and cells, and lists of them.

use crate::grid::MAX_CELLS;
use crate::text::quote;
use crate::{Bits, Parsed, fail_if};

const MAX_LENGTH: usize = 64;

pub(crate) fn is_in_name(symbol: char) -> bool {
    symbol.is_alphanumeric() || symbol == '_' || unicode_normalization::char::is_combining_mark(symbol)
}

/// A name's place in `names`, to which it is added if it is new. `what` is the plural of what is named.
pub(crate) fn place_of_name(names: &mut Vec<String>, name: &str, what: &str) -> Parsed<usize> {
    if let Some(place) = names.iter().position(|known| known == name) {
        return Ok(place);
    }
    let is_valid = name.chars().all(is_in_name) && (1..=MAX_LENGTH).contains(&name.chars().count());
    fail_if!(!is_valid, name, "a name is 1 to {MAX_LENGTH} letters or digits, not {}", quote(name));
    fail_if!(names.len() == MAX_CELLS, name, "there are more than {MAX_CELLS} {what}");
    names.push(name.into());
    Ok(names.len() - 1)
}

/// Reads names joined by commas, each by `read`, and takes them out of `free`.
pub(crate) fn read_set<C: Bits>(list: Option<&str>, free: &mut C, read: impl Fn(&str) -> Parsed<C>) -> Parsed<C> {
    let before = *free;
    for name in list.unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let cell = read(name)?;
        fail_if!(!free.meets(cell), name, "{name} is not free");
        *free ^= cell;
    }
    Ok(before ^ *free)
}

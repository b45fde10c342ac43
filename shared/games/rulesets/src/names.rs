//! The names of vertices, elements and cells, and lists of them.

use crate::grid::MAX_CELLS;
use crate::text::quote;
use crate::{Cells, Fault};

const MAX_LENGTH: usize = 16;

/// A name's place in `names`, to which it is added if it is new. `what` is the plural of what is named.
pub(crate) fn place_of_name(names: &mut Vec<String>, name: &str, what: &str) -> Result<usize, Fault> {
    if let Some(place) = names.iter().position(|known| known == name) {
        return Ok(place);
    }
    if !(1..=MAX_LENGTH).contains(&name.len()) || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Err(Fault::at(name, format!("a name is 1 to {MAX_LENGTH} letters or digits, not {}", quote(name))));
    }
    if names.len() == MAX_CELLS {
        return Err(Fault::at(name, format!("there are more than {MAX_CELLS} {what}")));
    }
    names.push(name.into());
    Ok(names.len() - 1)
}

/// Reads names joined by commas, each by `read_one`, and takes them out of `free`.
pub(crate) fn read_set(
    list: Option<&str>,
    free: &mut Cells,
    read_one: impl Fn(&str) -> Result<Cells, Fault>,
) -> Result<Cells, Fault> {
    let before = *free;
    for name in list.unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let cell = read_one(name)?;
        if *free & cell == 0 {
            return Err(Fault::at(name, format!("{name} is not free")));
        }
        *free ^= cell;
    }
    Ok(before ^ *free)
}

//! A last move as a byte of a position's `extra`, for rules that look back.

use crate::bits::{Cells, index};
use crate::{Parsed, fail_if};

/// One cell, or none, as a byte.
pub(crate) fn pack(cell: Cells) -> u64 {
    if cell == 0 { 0 } else { index(cell) as u64 + 1 }
}

/// The cell, or none, in the lowest byte.
pub(crate) fn unpack(extra: u64) -> Cells {
    (extra as u8).checked_sub(1).map_or(0, |cell| 1 << cell)
}

/// `;SETTING=CELL`, or nothing if there is no last move.
pub(crate) fn write(setting: &str, cell: Cells, name: impl Fn(Cells) -> String) -> String {
    if cell == 0 { String::new() } else { format!(";{setting}={}", name(cell)) }
}

/// Reads a setting that names the last move, which must be among `pieces`. `None` is no cell.
pub(crate) fn read(name: Option<&str>, pieces: Cells, read_one: impl Fn(&str) -> Parsed<Cells>) -> Parsed<Cells> {
    let Some(name) = name else { return Ok(0) };
    let cell = read_one(name)? & pieces;
    fail_if!(cell == 0, name, "{name} holds no piece that this move could have placed");
    Ok(cell)
}

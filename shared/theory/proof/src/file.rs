//! A proof as bytes: a line with the version, a line of JSON, and the walk.

use plygrid_game::Side;
use serde::{Deserialize, Serialize};

use crate::check::{Refutation, refute};
use crate::{Format, Guarantee, Proof};

/// The largest file that is read.
pub const MAX_PROOF_BYTES: u64 = 1 << 30;

const MAGIC: &str = "plygrid-proof ";
/// An outcome class takes two strategies, and so does an exact score.
const MOST_STRATEGIES: usize = 4;

/// Why some bytes are not a proof at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    position: String,
    misere: bool,
    strategies: Vec<Guarantee>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Side")]
pub(crate) enum Player {
    #[serde(rename = "left")]
    First,
    #[serde(rename = "right")]
    Second,
}

impl Proof {
    /// The file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header =
            Header { position: self.position.clone(), misere: self.is_misere, strategies: self.guarantees.clone() };
        let header = serde_json::to_string(&header).unwrap_or_default();
        let version = self.format as u8;
        [format!("{MAGIC}{version}\n{header}\n").as_bytes(), &self.walk].concat()
    }

    /// The reverse of [`Proof::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Proof, Unreadable> {
        let mut lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).splitn(3, |&byte| byte == b'\n');
        let version = lines.next().and_then(|line| line.strip_prefix(MAGIC.as_bytes()));
        let version =
            version.ok_or_else(|| Unreadable(format!("line 1 does not begin with {:?}", MAGIC.trim())))?.trim_ascii();
        let format = match version {
            b"1" => Format::Plain,
            b"2" => Format::Steps,
            b"3" => Format::Lemmas,
            b"4" => Format::Chains,
            _ => {
                let version = String::from_utf8_lossy(&version[..version.len().min(20)]);
                return Err(Unreadable(format!("it has version {version:?}, and this release reads versions 1 to 4")));
            }
        };
        let Header { position, misere, strategies } = serde_json::from_slice(lines.next().unwrap_or_default())
            .map_err(|error| Unreadable(format!("its header is bad: {error}")))?;
        if !(1..=MOST_STRATEGIES).contains(&strategies.len()) {
            return Err(Unreadable(format!("its header must list 1 to {MOST_STRATEGIES} strategies")));
        }
        let walk = lines.next().unwrap_or_default().to_vec();
        Ok(Proof { position, is_misere: misere, guarantees: strategies, format, walk })
    }
}

/// Digits in base 32. A number's last digit comes from the first half, and any before it from the second. Text survives
/// editors and version control, and nearly every number is one digit.
const DIGITS: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvABCDEFGHIJKLMNOPQRSTUVWXYZwxyz-_";
/// By byte.
const PLACES: [Option<u8>; 256] = {
    let (mut places, mut place) = ([None; 256], 0);
    while place < DIGITS.len() {
        places[DIGITS[place] as usize] = Some(place as u8);
        place += 1;
    }
    places
};
const LINE_BYTES: usize = 101;

pub(crate) fn push_number(walk: &mut Vec<u8>, number: usize) {
    for place in (0..=(number | 1).ilog2() / 5).rev() {
        walk.push(DIGITS[(number >> (5 * place) & 31) + if place > 0 { 32 } else { 0 }]);
        if walk.len() % LINE_BYTES == LINE_BYTES - 1 {
            walk.push(b'\n');
        }
    }
}

pub(crate) fn take_number(walk: &mut &[u8]) -> Result<usize, Refutation> {
    read_number(walk).map_or_else(|| refute("it ends too soon, or holds something that is not a number"), Ok)
}

fn read_number(walk: &mut &[u8]) -> Option<usize> {
    let mut number = 0usize;
    loop {
        let (byte, rest) = walk.trim_ascii_start().split_first()?;
        let digit = usize::from(PLACES[usize::from(*byte)]?);
        (*walk, number) = (rest, number.checked_mul(32)? + digit % 32);
        if digit < 32 {
            return Some(number);
        }
    }
}

//! Genus symbols and their arithmetic.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Adder;

/// The most gammas a written symbol may have.
const MAX_GAMMAS: usize = 256;

/// Who wins under misère play.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The player to move wins.
    N,
    /// The player to move loses.
    P,
}

/// A position's normal-play nim value and its gammas: gamma k is the misère nim value of the position plus k Nim
/// heaps of size 2. It prints and parses as `0^120` or `8^(8,10)`, where the last two gammas alternate for ever.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Genus {
    nim_value: u64,
    /// At least two, and no more than needed.
    gammas: Vec<u64>,
}

/// Text that is not a genus symbol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a genus such as 0^120 or 8^(8,10), with 2 to {MAX_GAMMAS} gammas")]
pub struct ParseGenusError(String);

impl Genus {
    fn new(nim_value: u64, mut gammas: Vec<u64>) -> Self {
        while matches!(gammas[..], [.., earlier, _, last] if earlier == last) {
            gammas.pop();
        }
        Genus { nim_value, gammas }
    }

    /// The genus of a position of Nim.
    pub(crate) fn of_nim(heaps: impl Iterator<Item = u64>) -> Self {
        let (sum, largest) = heaps.fold((0, 0), |(sum, largest), heap| (sum ^ heap, heap.max(largest)));
        Genus::new(sum, vec![sum ^ u64::from(largest < 2), sum ^ 2, sum])
    }

    /// The genus of a position whose options each have the genus of a game plus an adder: mex with carrying.
    pub(crate) fn from_options(options: &[(&Genus, Adder)]) -> Self {
        let mut seen = vec![false; options.len() + 3];
        let nim_value = mex(&mut seen, options.iter().map(|(genus, adder)| genus.nim_value ^ adder.nim_value()));
        let level = |k| options.iter().map(move |&(genus, adder)| genus.gamma(k + adder.twos()) ^ adder.ones());
        let settled = options.iter().map(|(genus, _)| genus.settled()).max().unwrap_or(0);
        let mut gammas = vec![if options.is_empty() { 1 } else { mex(&mut seen, level(0)) }];
        loop {
            let k = gammas.len();
            // The carries are the moves in a heap of size 2.
            gammas.push(mex(&mut seen, level(k).chain([gammas[k - 1], gammas[k - 1] ^ 1])));
            if k >= settled + 2 && gammas[k] == gammas[k - 2] {
                return Genus::new(nim_value, gammas);
            }
        }
    }

    /// The genus shift: the genus of this position plus an adder.
    pub(crate) fn plus(&self, adder: Adder) -> Self {
        let gammas = (0..self.gammas.len()).map(|k| self.gamma(k + adder.twos()) ^ adder.ones());
        Genus::new(self.nim_value ^ adder.nim_value(), gammas.collect())
    }

    /// The index from which the gammas alternate.
    pub(crate) fn settled(&self) -> usize {
        self.gammas.len() - 2
    }

    /// The nim value under normal play.
    pub fn nim_value(&self) -> u64 {
        self.nim_value
    }

    /// The misère nim value of the position plus `k` Nim heaps of size 2.
    pub fn gamma(&self, k: usize) -> u64 {
        let settled = self.settled();
        self.gammas[if k < settled { k } else { settled + (k - settled) % 2 }]
    }

    /// The first `count` gammas.
    pub fn gammas(&self, count: usize) -> Vec<u64> {
        (0..count).map(|k| self.gamma(k)).collect()
    }

    /// Who wins under misère play.
    pub fn outcome(&self) -> Outcome {
        if self.gamma(0) == 0 { Outcome::P } else { Outcome::N }
    }
}

/// The least number missing from `values`, which must be fewer than the places in `seen`.
fn mex(seen: &mut [bool], values: impl Iterator<Item = u64>) -> u64 {
    seen.fill(false);
    let places = seen.len() as u64;
    values.filter(|&value| value < places).for_each(|value| seen[value as usize] = true);
    seen.iter().take_while(|&&seen| seen).count() as u64
}

impl fmt::Display for Genus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gammas: Vec<String> = self.gammas.iter().map(u64::to_string).collect();
        if self.gammas.iter().all(|&gamma| gamma < 10) {
            f.pad(&format!("{}^{}", self.nim_value, gammas.concat()))
        } else {
            f.pad(&format!("{}^({})", self.nim_value, gammas.join(",")))
        }
    }
}

impl FromStr for Genus {
    type Err = ParseGenusError;

    fn from_str(text: &str) -> Result<Self, ParseGenusError> {
        let parse = || {
            let (nim_value, gammas) = text.split_once('^')?;
            let gammas: Vec<u64> = match gammas.strip_prefix('(') {
                Some(list) => list.strip_suffix(')')?.split(',').map(|n| n.parse().ok()).collect::<Option<_>>()?,
                None => gammas.chars().map(|digit| digit.to_digit(10).map(u64::from)).collect::<Option<_>>()?,
            };
            let nim_value = nim_value.parse().ok()?;
            (2..=MAX_GAMMAS).contains(&gammas.len()).then(|| Genus::new(nim_value, gammas))
        };
        parse().ok_or_else(|| ParseGenusError(text.chars().take(40).collect()))
    }
}

impl From<Genus> for String {
    fn from(genus: Genus) -> String {
        genus.to_string()
    }
}

impl TryFrom<String> for Genus {
    type Error = ParseGenusError;

    fn try_from(text: String) -> Result<Self, ParseGenusError> {
        text.parse()
    }
}

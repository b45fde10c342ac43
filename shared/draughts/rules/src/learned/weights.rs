//! The weights, and their file.
//!
//! Little-endian: the magic, the format's version and the number of features as 32-bit words; two 16-bit weights for
//! each feature; and the 128-bit hash of everything before it. Version 1 is for international draughts. Version 2 has
//! the variant's number as a word before the number of features.

use std::sync::{Arc, OnceLock};

use plygrid_files::{Checksum, Envelope, Flaw};
use plygrid_game::Key;

use super::features::COUNT;
use crate::Variant;

const MAGIC: &[u8; 8] = b"PLYGRIDW";
const WITHOUT_VARIANT: u32 = 1;
const VERSION: u32 = 2;
const HASH_BYTES: usize = 16;
const ENVELOPE: Envelope = Envelope::new(MAGIC, Checksum::Trailing(HASH_BYTES, hash));

/// Why a file is not a set of weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WeightsError {
    /// It does not begin like one.
    #[error("it is not a file of plygrid weights")]
    Foreign,
    /// A later release wrote it.
    #[error("it has format version {0}, and this release reads up to version {VERSION}")]
    Version(u32),
    /// It is cut short or altered.
    #[error("it is damaged: its length or its checksum is wrong")]
    Damaged,
}

/// An opening and an ending weight for every feature of the learned evaluation.
#[derive(Clone, derive_more::Debug, PartialEq, Eq)]
#[debug("Weights({})", self.hash())]
pub struct Weights {
    variant: Variant,
    values: Box<[[i16; 2]; COUNT]>,
    hash: u128,
}

impl Weights {
    /// The weights of international draughts in the binary.
    pub fn shipped() -> Arc<Weights> {
        Weights::shipped_for(Variant::International)
    }

    /// The same for any variant.
    pub fn shipped_for(variant: Variant) -> Arc<Weights> {
        static FILES: [&[u8]; Variant::ALL.len()] = [
            include_bytes!("../../weights/international.weights"),
            include_bytes!("../../weights/english.weights"),
            include_bytes!("../../weights/russian.weights"),
            include_bytes!("../../weights/brazilian.weights"),
        ];
        static SHIPPED: [OnceLock<Arc<Weights>>; Variant::ALL.len()] = [const { OnceLock::new() }; _];
        let read = || Weights::from_bytes(FILES[variant as usize]).expect("a test reads the shipped weights");
        SHIPPED[variant as usize].get_or_init(|| read().into()).clone()
    }

    pub(super) fn new(variant: Variant, values: impl Iterator<Item = [i16; 2]>) -> Weights {
        let mut weights = Weights { variant, values: boxed(values), hash: 0 };
        weights.hash = stated_hash(&weights.to_bytes());
        weights
    }

    /// Reads a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Weights, WeightsError> {
        let numbered = |number: [u8; 4]| Variant::ALL.get(u32::from_le_bytes(number) as usize).copied();
        let (variant, words) = match ENVELOPE.open(bytes).map(|(version, contents)| (version, contents.as_chunks())) {
            Ok((WITHOUT_VARIANT, ([_, words @ ..], []))) => (Some(Variant::International), words),
            Ok((VERSION, ([number, _, words @ ..], []))) => (numbered(*number), words),
            Ok((version, _)) if version > VERSION => return Err(WeightsError::Version(version)),
            Err(Flaw::Foreign) => return Err(WeightsError::Foreign),
            _ => return Err(WeightsError::Damaged),
        };
        let variant = variant.filter(|_| words.len() == COUNT).ok_or(WeightsError::Damaged)?;
        let read = |&[a, b, c, d]: &[u8; 4]| [i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d])];
        Ok(Weights { variant, values: boxed(words.iter().map(read)), hash: stated_hash(bytes) })
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (version, header) = match self.variant {
            Variant::International => (WITHOUT_VARIANT, vec![COUNT as u32]),
            variant => (VERSION, vec![variant as u32, COUNT as u32]),
        };
        let weights = self.values.as_flattened().iter().flat_map(|weight| weight.to_le_bytes());
        ENVELOPE.wrap(version, &Vec::from_iter(header.into_iter().flat_map(u32::to_le_bytes).chain(weights)))
    }

    /// The game that they were fitted to.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// Names these weights, in 32 hexadecimal digits.
    pub fn hash(&self) -> String {
        format!("{:032x}", self.hash)
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[[i16; 2]; COUNT] {
        &self.values
    }
}

fn boxed(values: impl Iterator<Item = [i16; 2]>) -> Box<[[i16; 2]; COUNT]> {
    values.collect::<Box<[_]>>().try_into().expect("there is a pair of weights for each feature")
}

/// A word at a time, since every process that evaluates pays for this.
fn hash(bytes: &[u8]) -> Vec<u8> {
    let (words, rest) = bytes.as_chunks();
    let start = Key::of_bytes(rest).with(words.len() as u64);
    let Key { high, low } = words.iter().fold(start, |key, &word| key.with(u64::from_le_bytes(word)));
    [low.to_le_bytes(), high.to_le_bytes()].concat()
}

fn stated_hash(file: &[u8]) -> u128 {
    file.last_chunk().copied().map_or(0, u128::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_back_and_no_altered_one_does() {
        let bytes = Weights::shipped().to_bytes();
        for (variant, weights) in Variant::ALL.map(|variant| (variant, Weights::shipped_for(variant))) {
            assert_eq!(
                (weights.variant(), Weights::from_bytes(&weights.to_bytes()).as_ref()),
                (variant, Ok(&*weights))
            );
        }
        assert_eq!(Weights::from_bytes(b"weights"), Err(WeightsError::Foreign));
        let mut random = fastrand::Rng::with_seed(1);
        for place in (MAGIC.len()..40).chain((0..100).map(|_| random.usize(40..bytes.len()))) {
            let mut flipped = bytes.clone();
            flipped[place] ^= 1 << (place % 8);
            for altered in [&flipped, &bytes[..place]] {
                assert_eq!(Weights::from_bytes(altered), Err(WeightsError::Damaged), "byte {place}");
            }
        }
        let later = ENVELOPE.wrap(VERSION + 1, ENVELOPE.open(&bytes).unwrap().1);
        assert_eq!(Weights::from_bytes(&later), Err(WeightsError::Version(VERSION + 1)));
    }
}

//! The weights, and their file.
//!
//! Little-endian: the magic, the format's version and the number of features as 32-bit words; two 16-bit weights for
//! each feature; and the 128-bit hash of everything before it.

use std::sync::{Arc, LazyLock};

use plygrid_files::{Checksum, Envelope, Flaw};
use plygrid_game::Key;

use super::features::{COUNT, VERSION};

const MAGIC: &[u8; 8] = b"PLYGRIDW";
const HASH_BYTES: usize = 16;
const ENVELOPE: Envelope = Envelope::new(MAGIC, Checksum::Trailing(HASH_BYTES, hash));

/// Why a file is not a set of weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WeightsError {
    /// It does not begin like one.
    #[error("it is not a file of plygrid weights")]
    Foreign,
    /// A later release wrote it.
    #[error("it has format version {0}, and this release reads version {VERSION}")]
    Version(u32),
    /// It is cut short or altered.
    #[error("it is damaged: its length or its checksum is wrong")]
    Damaged,
}

/// An opening and an ending weight for every feature of the learned evaluation.
#[derive(Clone, derive_more::Debug, PartialEq, Eq)]
#[debug("Weights({})", self.hash())]
pub struct Weights {
    values: Box<[[i16; 2]; COUNT]>,
    hash: u128,
}

impl Weights {
    /// The weights in the binary.
    pub fn shipped() -> Arc<Weights> {
        static SHIPPED: LazyLock<Arc<Weights>> = LazyLock::new(|| {
            let weights = Weights::from_bytes(include_bytes!("../../learned.weights"));
            Arc::new(weights.expect("a test reads the shipped weights"))
        });
        SHIPPED.clone()
    }

    pub(super) fn new(values: impl Iterator<Item = [i16; 2]>) -> Weights {
        let mut weights = Weights { values: boxed(values), hash: 0 };
        weights.hash = stated_hash(&weights.to_bytes());
        weights
    }

    /// Reads a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Weights, WeightsError> {
        let pairs = match ENVELOPE.open(bytes) {
            Ok((VERSION, contents)) => contents.get(size_of::<u32>()..).filter(|pairs| pairs.len() == 4 * COUNT),
            Ok((version, _)) => return Err(WeightsError::Version(version)),
            Err(Flaw::Foreign) => return Err(WeightsError::Foreign),
            Err(_) => None,
        };
        let read = |&[a, b, c, d]: &[u8; 4]| [i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d])];
        let values = boxed(pairs.ok_or(WeightsError::Damaged)?.as_chunks().0.iter().map(read));
        Ok(Weights { values, hash: stated_hash(bytes) })
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let weights = self.values.as_flattened().iter().flat_map(|weight| weight.to_le_bytes());
        ENVELOPE.wrap(VERSION, &Vec::from_iter((COUNT as u32).to_le_bytes().into_iter().chain(weights)))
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
        assert_eq!(Weights::from_bytes(&bytes).as_ref(), Ok(&*Weights::shipped()));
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

//! The weights, and their file.
//!
//! Little-endian: the magic, the format's version and the number of features as 32-bit words; two 16-bit weights for
//! each feature; and the 128-bit hash of everything before it.

use std::fmt;
use std::sync::{Arc, LazyLock};

use plygrid_game::Key;

use super::features::{COUNT, VERSION};

const MAGIC: &[u8; 8] = b"PLYGRIDW";
const HEADER_BYTES: usize = 16;
const HASH_BYTES: usize = 16;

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
#[derive(Clone, PartialEq, Eq)]
pub struct Weights {
    values: Box<[[i16; 2]; COUNT]>,
    hash: Key,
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
        let mut weights = Weights { values: boxed(values), hash: Key::default() };
        weights.hash = hash(&weights.body());
        weights
    }

    /// Reads a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Weights, WeightsError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(WeightsError::Foreign)?;
        let version = u32::from_le_bytes(*rest.first_chunk().ok_or(WeightsError::Damaged)?);
        let (body, stated) = bytes.split_last_chunk::<HASH_BYTES>().ok_or(WeightsError::Damaged)?;
        let hash = hash(body);
        if hash_bytes(hash) != *stated {
            return Err(WeightsError::Damaged);
        }
        if version != VERSION {
            return Err(WeightsError::Version(version));
        }
        let pairs = body.get(HEADER_BYTES..).filter(|pairs| pairs.len() == 4 * COUNT).ok_or(WeightsError::Damaged)?;
        let read = |&[a, b, c, d]: &[u8; 4]| [i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d])];
        Ok(Weights { values: boxed(pairs.as_chunks().0.iter().map(read)), hash })
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.body(), hash_bytes(self.hash).into()].concat()
    }

    /// Names these weights, in 32 hexadecimal digits.
    pub fn hash(&self) -> String {
        format!("{:016x}{:016x}", self.hash.high, self.hash.low)
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[[i16; 2]; COUNT] {
        &self.values
    }

    fn body(&self) -> Vec<u8> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes(), &(COUNT as u32).to_le_bytes()].concat();
        header.into_iter().chain(self.values.as_flattened().iter().flat_map(|weight| weight.to_le_bytes())).collect()
    }
}

impl fmt::Debug for Weights {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Weights({})", self.hash())
    }
}

fn boxed(values: impl Iterator<Item = [i16; 2]>) -> Box<[[i16; 2]; COUNT]> {
    values.collect::<Box<[_]>>().try_into().expect("there is a pair of weights for each feature")
}

/// A word at a time, since every process that evaluates pays for this.
fn hash(bytes: &[u8]) -> Key {
    let (words, rest) = bytes.as_chunks();
    words.iter().fold(Key::of_bytes(rest).with(words.len() as u64), |key, &word| key.with(u64::from_le_bytes(word)))
}

fn hash_bytes(hash: Key) -> [u8; HASH_BYTES] {
    (u128::from(hash.high) << 64 | u128::from(hash.low)).to_le_bytes()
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
        let mut later = Weights::shipped().body();
        later[MAGIC.len()] += 1;
        later.extend(hash_bytes(hash(&later)));
        assert_eq!(Weights::from_bytes(&later), Err(WeightsError::Version(VERSION + 1)));
    }
}

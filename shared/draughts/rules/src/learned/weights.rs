//! The weights, and their file, whose layout is in `docs/formats.md`.

use std::borrow::Cow;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use plygrid_files::{Checksum, Envelope, Flaw};
use plygrid_game::{Key, Side};

use super::Phase;
use super::features::{COMMON, MEN};
use super::outline::Outline;
use super::patterns::{self, ARRANGEMENT_BITS, FEATURES, WINDOWS};
use crate::Variant;

const MAGIC: &[u8; 8] = b"PLYGRIDW";
const WITHOUT_VARIANT: u32 = 1;
const WITHOUT_CORRECTIONS: u32 = 2;
const VERSION: u32 = 3;
const HASH_BYTES: usize = 16;
const ENVELOPE: Envelope = Envelope::new(MAGIC, Checksum::Trailing(HASH_BYTES, hash));
/// A correction counts in so many of a weight's units.
const CORRECTION_UNIT: i16 = 4;
/// It is added to each half of a folded weight, so that 0 is left for one that is yet to be folded.
const BIAS: i32 = 1 << 15;

/// For the opening and for the ending.
type Pair = [i16; 2];
/// A feature's number in three bytes, and its two weights in one each.
type Correction = [u8; 5];

/// Weights in the binary, by variant, once they have been read.
type Built = [OnceLock<Arc<Weights>>; Variant::ALL.len()];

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
#[derive(derive_more::Debug)]
#[debug("Weights({})", self.hash())]
pub struct Weights {
    file: Cow<'static, [u8]>,
    variant: Variant,
    phase: Phase,
    /// Where the weights begin in the file.
    start: usize,
    /// Those of the features that are no part of a pattern.
    others: [Pair; COMMON - MEN],
    /// Each pattern's parts, added up when it is first met. To do them all would take longer than a short search.
    folded: Box<[[AtomicU32; 1 << ARRANGEMENT_BITS]; WINDOWS]>,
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
            include_bytes!("../../weights/0.1/russian.weights"),
            include_bytes!("../../weights/0.1/brazilian.weights"),
        ];
        static READ: Built = [const { OnceLock::new() }; _];
        Weights::built_in(&FILES, &READ, variant)
    }

    /// Those that version 0.1 shipped, with which its journals go on.
    pub fn first_shipped(variant: Variant) -> Arc<Weights> {
        static FILES: [&[u8]; Variant::ALL.len()] = [
            include_bytes!("../../weights/0.1/international.weights"),
            include_bytes!("../../weights/0.1/english.weights"),
            include_bytes!("../../weights/0.1/russian.weights"),
            include_bytes!("../../weights/0.1/brazilian.weights"),
        ];
        static READ: Built = [const { OnceLock::new() }; _];
        Weights::built_in(&FILES, &READ, variant)
    }

    fn built_in(files: &[&'static [u8]], read: &Built, variant: Variant) -> Arc<Weights> {
        let weights = || Weights::read(files[variant as usize].into()).expect("a test checks the shipped weights");
        read[variant as usize].get_or_init(|| weights().into()).clone()
    }

    /// From a weight for every feature.
    pub(super) fn new(variant: Variant, mut pairs: impl Iterator<Item = Pair>) -> Weights {
        let mut contents = [variant as u32, COMMON as u32].map(u32::to_le_bytes).concat();
        contents.extend(pairs.by_ref().take(COMMON).flatten().flat_map(i16::to_le_bytes));
        for (feature, pair) in (COMMON as u32..).zip(pairs) {
            let [early, late] = pair.map(|weight| (f32::from(weight) / f32::from(CORRECTION_UNIT)).round() as i8 as u8);
            if (early, late) != (0, 0) {
                let [low, middle, high, _] = feature.to_le_bytes();
                contents.extend([low, middle, high, early, late]);
            }
        }
        Weights::read(ENVELOPE.wrap(VERSION, &contents).into()).expect("it has just been written")
    }

    /// Reads a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Weights, WeightsError> {
        match ENVELOPE.open(bytes) {
            Ok((version, _)) if version > VERSION => return Err(WeightsError::Version(version)),
            Ok(_) => {}
            Err(Flaw::Foreign) => return Err(WeightsError::Foreign),
            Err(_) => return Err(WeightsError::Damaged),
        }
        let is_ordered = |weights: &Weights| {
            let features = weights.corrections().iter().map(feature_of);
            features.chain([FEATURES]).is_sorted_by(|one, next| one < next)
        };
        Weights::read(bytes.to_vec().into()).filter(is_ordered).ok_or(WeightsError::Damaged)
    }

    /// It leaves the checksum and the corrections unread.
    fn read(file: Cow<'static, [u8]>) -> Option<Weights> {
        let word = |place: usize| file[MAGIC.len()..].as_chunks().0.get(place).copied().map(u32::from_le_bytes);
        let version = word(0)?;
        let (variant, header_words) = match version {
            WITHOUT_VARIANT => (Variant::International, 2),
            WITHOUT_CORRECTIONS | VERSION => (*Variant::ALL.get(word(1)? as usize)?, 3),
            _ => return None,
        };
        let start = MAGIC.len() + 4 * header_words;
        let rest = file.len().checked_sub(start + COMMON * size_of::<Pair>() + HASH_BYTES)?;
        if rest % size_of::<Correction>() != 0 || (rest > 0 && version != VERSION) {
            return None;
        }
        let others = std::array::from_fn(|place| pair_at(&file[start..], MEN + place));
        let phase = if version == VERSION { Phase::ByAdvance } else { Phase::ByPieces };
        // SAFETY: zeroes are valid atomics. Unlike any that are written, they take no memory until they are touched.
        let folded = unsafe { Box::new_zeroed().assume_init() };
        Some(Weights { file, variant, phase, start, others, folded })
    }

    /// The file's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.file
    }

    /// The game that they were fitted to.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// Names these weights, in 32 hexadecimal digits.
    pub fn hash(&self) -> String {
        format!("{:032x}", self.file.last_chunk().copied().map_or(0, u128::from_le_bytes))
    }

    #[inline(always)]
    pub(super) fn phase(&self) -> Phase {
        self.phase
    }

    /// For a feature that is no part of a pattern.
    #[inline(always)]
    pub(super) fn of_feature(&self, feature: usize) -> Pair {
        self.others[feature - MEN]
    }

    /// The weights of White's patterns, less those of Black's.
    #[inline(always)]
    pub(super) fn of_patterns(&self, outline: &Outline) -> [i32; 2] {
        let mut lead = [0; 2];
        let folded = &*self.folded;
        for (side, sign) in [(Side::First, 1), (Side::Second, -1)] {
            for (window, arrangement) in outline.arrangements(side).into_iter().enumerate() {
                let pair = match folded[window][arrangement].load(Relaxed) {
                    0 => self.fold(window, arrangement),
                    pair => pair,
                };
                lead[0] += sign * (pair & 0xffff) as i32;
                lead[1] += sign * (pair >> 16) as i32;
            }
        }
        lead
    }

    #[cold]
    #[inline(never)]
    fn fold(&self, window: usize, arrangement: usize) -> u32 {
        let mut sums = [BIAS; 2];
        patterns::for_each_part(self.variant, window, arrangement, |part| {
            let [early, late] = self.of_part(part);
            sums[0] += i32::from(early);
            sums[1] += i32::from(late);
        });
        let [early, late] = sums.map(|sum| sum.clamp(1, 0xffff) as u32);
        self.folded[window][arrangement].store(early | late << 16, Relaxed);
        early | late << 16
    }

    fn of_part(&self, feature: usize) -> Pair {
        if feature < COMMON {
            return pair_at(&self.file[self.start..], feature);
        }
        let corrections = self.corrections();
        let Ok(place) = corrections.binary_search_by_key(&feature, feature_of) else { return [0; 2] };
        let [.., early, late] = corrections[place];
        [early, late].map(|byte| i16::from(byte as i8) * CORRECTION_UNIT)
    }

    fn corrections(&self) -> &[Correction] {
        self.file[self.start + COMMON * size_of::<Pair>()..self.file.len() - HASH_BYTES].as_chunks().0
    }
}

fn pair_at(bytes: &[u8], feature: usize) -> Pair {
    let [a, b, c, d] = bytes.as_chunks().0[feature];
    [i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d])]
}

fn feature_of(&[low, middle, high, ..]: &Correction) -> usize {
    u32::from_le_bytes([low, middle, high, 0]) as usize
}

fn hash(bytes: &[u8]) -> Vec<u8> {
    let (words, rest) = bytes.as_chunks();
    let start = Key::of_bytes(rest).with(words.len() as u64);
    let Key { high, low } = words.iter().fold(start, |key, &word| key.with(u64::from_le_bytes(word)));
    [low.to_le_bytes(), high.to_le_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_back_and_no_altered_one_does() {
        for variant in Variant::ALL {
            for weights in [Weights::shipped_for(variant), Weights::first_shipped(variant)] {
                assert_eq!(Weights::from_bytes(weights.as_bytes()).unwrap().variant(), variant);
            }
        }
        let pairs = (0..FEATURES).map(|feature| if feature % 9001 == 0 { [40, -12] } else { [0, 0] });
        let weights = Weights::new(Variant::English, pairs);
        let bytes = weights.as_bytes();
        assert_eq!([9001, 90010, 90011].map(|part| weights.of_part(part)), [[40, -12], [40, -12], [0, 0]]);
        assert_eq!(Weights::from_bytes(b"weights").unwrap_err(), WeightsError::Foreign);
        let mut random = fastrand::Rng::with_seed(1);
        for place in (MAGIC.len()..40).chain((0..100).map(|_| random.usize(40..bytes.len()))) {
            let mut flipped = bytes.to_vec();
            flipped[place] ^= 1 << (place % 8);
            for altered in [&flipped[..], &bytes[..place]] {
                assert_eq!(Weights::from_bytes(altered).unwrap_err(), WeightsError::Damaged, "byte {place}");
            }
        }
        let mut unordered = ENVELOPE.open(bytes).unwrap().1.to_vec();
        unordered.extend([0; size_of::<Correction>()]);
        assert_eq!(Weights::from_bytes(&ENVELOPE.wrap(VERSION, &unordered)).unwrap_err(), WeightsError::Damaged);
        let later = ENVELOPE.wrap(VERSION + 1, ENVELOPE.open(bytes).unwrap().1);
        assert_eq!(Weights::from_bytes(&later).unwrap_err(), WeightsError::Version(VERSION + 1));
    }
}

//! 128-bit keys. They are stored, so nothing here may change its output.

/// Names a position, or a position together with everything else that its value depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// Picks the table bucket.
    pub high: u64,
    /// Is checked within the bucket.
    pub low: u64,
}

/// Both halves of a full product, so that every input bit reaches every output bit.
#[inline]
fn scramble(word: u64, odd: u64) -> u64 {
    let product = u128::from(word ^ odd.rotate_left(29)) * u128::from(odd);
    (product >> 64) as u64 ^ product as u64
}

impl Key {
    /// Mixes two words. A Feistel network is a permutation, so different pairs never share a key.
    #[inline]
    pub fn of_pair(first: u64, second: u64) -> Key {
        let low = first ^ scramble(second, 0x9e37_79b9_7f4a_7c15);
        let high = second ^ scramble(low, 0xbf58_476d_1ce4_e5b9);
        Key { high, low: low ^ scramble(high, 0x94d0_49bb_1331_11eb) }
    }

    /// Hashes any bytes.
    pub fn of_bytes(bytes: &[u8]) -> Key {
        bytes.iter().fold(Key::of_pair(0, bytes.len() as u64), |key, &byte| key.with(u64::from(byte)))
    }

    /// The key of this one followed by a word.
    #[inline]
    pub fn with(self, word: u64) -> Key {
        Key::of_pair(self.high ^ word, self.low)
    }

    /// Combines independent keys, in any order.
    #[inline]
    pub fn plus(self, other: Key) -> Key {
        Key { high: self.high.wrapping_add(other.high), low: self.low.wrapping_add(other.low) }
    }
}

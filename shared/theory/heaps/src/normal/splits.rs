//! The rare/common method: a heap's value without looking at most of its splits.
//!
//! The splits with a rare part yield every common value among the options. The rare values below the first missing
//! common one usually turn up after a short search; if one does not, it is the heap's value.

use super::space::SparseSpace;
use crate::Code;

/// Splits with a part up to this size are always marked, which spares most searches.
const SMALL_PARTS: usize = 128;
/// The splits compared at once in a search.
const BLOCK: usize = 64;
/// The blocks searched for one total before turning to the next.
const TURN: usize = 16;
/// The totals remembered; more than any move can take.
const RING: usize = 64;

pub(super) struct Splits {
    takes: Vec<usize>,
    space: Option<SparseSpace>,
    /// The rare heaps larger than `SMALL_PARTS` and their values.
    rare: Vec<(u32, u16)>,
    /// A power of two above all values, in 64-bit words.
    words: usize,
    /// For each recent total of counters, the values that some split of it is known to have, as bits.
    known: Vec<u64>,
    /// Storing bytes is faster than setting bits. All zero between uses.
    marks: Box<[u8; 1 << 16]>,
    /// The values from heap 1 on with each block reversed, so that a search reads both parts forwards.
    mirrored: Vec<[u16; BLOCK]>,
    stale_at_heap: usize,
    stale_at_rare: usize,
    work: usize,
}

impl Splits {
    /// Chooses a sparse space and prepares for the heap after `values`.
    pub(super) fn new(code: &Code, values: &[u16]) -> Self {
        let bound = (values.iter().copied().max().map_or(0, usize::from) + 1).next_power_of_two().max(64);
        let mut splits = Splits {
            takes: code.split_takes().collect(),
            space: SparseSpace::choose(code, values, bound),
            rare: Vec::new(),
            words: bound / 64,
            known: vec![0; RING * bound / 64],
            marks: Box::new([0; 1 << 16]),
            mirrored: Vec::new(),
            stale_at_heap: 2 * values.len(),
            stale_at_rare: 0,
            work: values.len(),
        };
        values.iter().enumerate().skip(1).for_each(|(heap, &value)| splits.note(heap, value));
        splits.stale_at_rare = splits.rare.len() * 5 / 4 + 16;
        if let (Some(least), Some(most)) = (splits.takes.first(), splits.takes.last()) {
            (values.len() - most..values.len() - least).for_each(|total| splits.mark(values, total));
        }
        splits
    }

    /// Whether the space must or should be chosen again.
    pub(super) fn is_stale(&self, heap: usize, largest: u16) -> bool {
        usize::from(largest) >= 64 * self.words || heap >= self.stale_at_heap || self.rare.len() >= self.stale_at_rare
    }

    pub(super) fn has_sparse_space(&self) -> bool {
        self.space.is_some()
    }

    pub(super) fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work) as u64
    }

    /// The value of the heap after `values`, unless it is too large.
    pub(super) fn next_value(&mut self, code: &Code, values: &[u16]) -> Option<u16> {
        let heap = values.len();
        if let Some(least) = self.takes.first() {
            self.mark(values, heap - least);
        }
        self.work += code.max_take() + 1;
        let value = u16::try_from(self.mex(code, values)).ok()?;
        self.note(heap, value);
        Some(value)
    }

    fn note(&mut self, heap: usize, value: u16) {
        if heap > SMALL_PARTS && self.space.is_some_and(|space| space.is_rare(heap, value.into())) {
            self.rare.push((heap as u32, value));
        }
    }

    fn mex(&mut self, code: &Code, values: &[u16]) -> usize {
        let heap = values.len();
        for word in 0..self.words {
            let mut present = self.takes.iter().fold(0, |bits, take| bits | self.known[self.row(heap - take) + word]);
            for value in code.unsplit_options(heap).map(|rest| usize::from(values[rest])) {
                present |= u64::from(value / 64 == word) << (value % 64);
            }
            while present != u64::MAX {
                let value = 64 * word + present.trailing_ones() as usize;
                let may_be_unmarked = self.space.is_some_and(|space| space.is_rare(heap, value));
                if !(may_be_unmarked && self.search(values, value as u16)) {
                    return value;
                }
                present |= present + 1;
            }
        }
        64 * self.words
    }

    fn row(&self, total: usize) -> usize {
        total % RING * self.words
    }

    /// Records the splits of `total` that have a small or rare part; without a sparse space, all of them.
    fn mark(&mut self, values: &[u16], total: usize) {
        let row = self.row(total);
        let (values, marks) = (&values[..total], &mut *self.marks);
        let small = if self.space.is_some() { SMALL_PARTS.min(total / 2) } else { total / 2 };
        for (left, right) in values[1..=small].iter().zip(values.iter().rev()) {
            marks[usize::from(left ^ right)] = 1;
        }
        for &(heap, value) in self.rare.iter().take_while(|(heap, _)| (*heap as usize) < total) {
            marks[usize::from(value ^ values[total - heap as usize])] = 1;
        }
        for (word, bytes) in self.known[row..row + self.words].iter_mut().zip(marks.as_chunks_mut::<64>().0) {
            // The product gathers the low bits of eight bytes in its top byte.
            let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            *word = bytes.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight));
            bytes.fill(0);
        }
        self.work += small + self.rare.len();
    }

    /// Whether a split of the next heap has this value. The totals take turns, since one may lack it altogether.
    fn search(&mut self, values: &[u16], value: u16) -> bool {
        // A heap with unmarked splits has over 2 * SMALL_PARTS counters, so the last block never overruns it.
        let blocks = |total: usize| (total / 2).div_ceil(BLOCK);
        let most_blocks = blocks(values.len() - self.takes[0]);
        for first in (SMALL_PARTS / BLOCK..most_blocks).step_by(TURN) {
            while self.mirrored.len() < most_blocks.min(first + TURN) {
                let end = (self.mirrored.len() + 1) * BLOCK;
                self.mirrored.push(std::array::from_fn(|place| values[end - place]));
            }
            for total in self.takes.iter().map(|take| values.len() - take) {
                for block in first..blocks(total).min(first + TURN) {
                    let rights = &values[total - (block + 1) * BLOCK..][..BLOCK];
                    let pairs = self.mirrored[block].iter().zip(rights);
                    self.work += BLOCK;
                    // No early exit inside a block, so that it compiles to vector instructions.
                    if pairs.fold(false, |found, (left, right)| found | (left ^ right == value)) {
                        let word = self.row(total) + usize::from(value / 64);
                        self.known[word] |= 1 << (value % 64);
                        return true;
                    }
                }
            }
        }
        false
    }
}

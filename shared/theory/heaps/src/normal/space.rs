//! Dividing heaps into a few rare ones and many common ones.

use crate::Code;

/// A linear test on a heap's value, and perhaps its size. A common value is the nim sum of a rare and a common one,
/// never of two of a kind.
#[derive(Clone, Copy)]
pub(super) struct SparseSpace {
    /// Selects bits of [`key`].
    mask: usize,
    /// The parity of the counters taken by a split.
    take_parity: usize,
}

fn key(heap: usize, value: usize) -> usize {
    value << 1 | heap & 1
}

impl SparseSpace {
    /// The space with the fewest rare heaps, unless they are too many to pay. `bound` is a power of two above
    /// all `values`.
    pub(super) fn choose(code: &Code, values: &[u16], bound: usize) -> Option<Self> {
        let take_parity = code.split_takes().next()? & 1;
        // The size of a heap says something of the sizes of its parts only if all splits take alike.
        let size_helps = code.split_takes().all(|take| take & 1 == take_parity);
        let mut surplus = vec![0i64; 2 * bound];
        for (heap, &value) in values.iter().enumerate() {
            surplus[key(heap ^ take_parity, value.into())] += 1;
        }
        walsh_hadamard(&mut surplus);
        // Now surplus[mask] is the number of rare heaps less the number of common ones.
        let mask = (0..2 * bound).filter(|mask| size_helps || mask & 1 == 0).min_by_key(|&mask| surplus[mask])?;
        let rare = (values.len() as i64 + surplus[mask]) as usize / 2;
        (rare < values.len() / 4).then_some(SparseSpace { mask, take_parity })
    }

    pub(super) fn is_rare(self, heap: usize, value: usize) -> bool {
        (key(heap ^ self.take_parity, value) & self.mask).count_ones() & 1 == 0
    }
}

fn walsh_hadamard(counts: &mut [i64]) {
    for half in (0..counts.len().ilog2()).map(|bit| 1 << bit) {
        for block in counts.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            low.iter_mut().zip(high).for_each(|(low, high)| (*low, *high) = (*low + *high, *low - *high));
        }
    }
}

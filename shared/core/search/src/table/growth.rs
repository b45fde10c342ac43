//! A table that begins small, and moves its entries to more of its memory as it is written to.
//!
//! A slot lacks the half of its key that picks the bucket, so until the table has its full size the top of that half
//! is kept beside it. Other threads search on during a move. They may miss or lose an entry, as in any race.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapRaw;
use plygrid_game::Key;

use super::{Bucket, Data, Table, map, place_of, touch};

/// One huge page.
pub(super) const FIRST_BUCKETS: usize = (2 << 20) / size_of::<Bucket>();
/// The sizes that may come between that and the full one.
const LATER_BUCKETS: [usize; 2] = [8 * FIRST_BUCKETS, 32 * FIRST_BUCKETS];
/// Fresh memory costs as much as a second of search for each GiB, so it waits until cheap entries begin to give way.
const WRITES_PER_BUCKET: f64 = 4.0;

type HighHalves = [AtomicU32; 4];

pub(super) struct Growth {
    /// For each bucket of the last size before the full one.
    high_halves: MmapRaw,
    /// The buckets that have been touched. The thread that holds it does the growing.
    ready: Mutex<usize>,
}

/// The sizes before the full one. A size is worth having only if it is far below that.
fn sizes(capacity: usize) -> impl Iterator<Item = usize> {
    [FIRST_BUCKETS].into_iter().chain(LATER_BUCKETS).filter(move |buckets| 3 * buckets <= capacity)
}

impl Growth {
    /// `None` for a table that is small anyway.
    pub(super) fn towards(capacity: usize) -> io::Result<Option<Growth>> {
        let Some(buckets) = sizes(capacity).last() else { return Ok(None) };
        Ok(Some(Growth { high_halves: map(buckets * size_of::<HighHalves>())?, ready: Mutex::new(FIRST_BUCKETS) }))
    }

    fn high_halves(&self) -> &[HighHalves] {
        let buckets = self.high_halves.len() / size_of::<HighHalves>();
        // SAFETY: as for the table's own memory.
        unsafe { std::slice::from_raw_parts(self.high_halves.as_mut_ptr().cast(), buckets) }
    }
}

impl Table {
    #[cold]
    pub(super) fn keep_high_half(&self, bucket: usize, slot: usize, key: Key) {
        if let Some(halves) = self.growth.as_ref().and_then(|growth| growth.high_halves().get(bucket)) {
            halves[slot].store((key.high >> 32) as u32, Relaxed);
        }
    }

    /// Moves on once there have been enough writes for its size.
    pub(super) fn grow(&self, writes: u64) {
        let capacity = self.all_buckets().len();
        let Some(growth) = self.growth.as_ref().filter(|_| self.buckets.load(Relaxed) < capacity) else { return };
        let Ok(mut ready) = growth.ready.try_lock() else { return };
        while let buckets = self.buckets.load(Relaxed)
            && buckets < capacity
        {
            // The next size is touched little by little over the second half of those writes, so no search stalls.
            let next = sizes(capacity).find(|&size| size > buckets).unwrap_or(capacity);
            let progress = (2.0 * writes as f64 / (WRITES_PER_BUCKET * buckets as f64) - 1.0).clamp(0.0, 1.0);
            let wanted = (*ready).max((progress * next as f64) as usize);
            touch(&self.all_buckets()[*ready..wanted]);
            *ready = wanted;
            if wanted < next {
                return;
            }
            self.buckets.store(next, Relaxed);
            self.spread(&growth.high_halves()[..buckets], next);
        }
    }

    /// An entry only moves up, so the last go first.
    fn spread(&self, high_halves: &[HighHalves], buckets: usize) {
        let all = self.all_buckets();
        for (bucket, halves) in all.iter().zip(high_halves).rev() {
            for (slot, high) in bucket.iter().zip(halves) {
                let data = Data(slot.data.load(Relaxed));
                if data.0 == 0 {
                    continue;
                }
                let key = Key { high: u64::from(high.load(Relaxed)) << 32, low: slot.check.load(Relaxed) ^ data.0 };
                slot.write(Key::default(), Data(0));
                let home = place_of(key.high, buckets);
                if let Some(free) = all[home].iter().position(|slot| slot.data.load(Relaxed) == 0) {
                    all[home][free].write(key, data);
                    if buckets < all.len() {
                        self.keep_high_half(home, free, key);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use plygrid_game::Bounds;

    use super::*;
    use crate::{Entry, Origin};

    #[test]
    fn a_table_keeps_its_costly_entries_as_it_grows() {
        let is_costly = |number: u64| number.is_multiple_of(10);
        let entry = |number: u64| Entry {
            key: Key::of_pair(number, 7),
            depth: 3,
            bounds: Bounds::exactly((number % 1000) as i32),
            best: Some(2),
            work: if is_costly(number) { 9 } else { 1 },
            is_selective: false,
        };
        let table = Table::growing(70_000_000).unwrap();
        let mut sizes = Vec::new();
        for thousand in 0..1100 {
            (0..1000).for_each(|number| table.merge(&entry(1000 * thousand + number), Origin::Local).unwrap());
            table.count_writes(1000);
            sizes.push(size_of_val(table.used_buckets()));
        }
        sizes.dedup();
        assert_eq!(sizes, [2 << 20, 16 << 20, 70_000_000]);
        let kept =
            Vec::from_iter((0..1_100_000).filter(|&number| table.get(entry(number).key, 3) == Some(entry(number))));
        let filled = table.used_buckets().iter().flatten().filter(|slot| slot.data.load(Relaxed) != 0).count();
        // An entry whose bucket is told by bits beyond those that were kept may go astray.
        assert!(filled - kept.len() < kept.len() / 1000, "{filled} slots hold {} entries", kept.len());
        // A fifth of the cheap entries give way before a move.
        assert!(kept.len() > 850_000, "{}", kept.len());
        assert!(kept.iter().filter(|&&number| is_costly(number)).count() > 109_800);
    }
}

//! A transposition table that threads share without locks.
//!
//! A slot is two words: the data, and the key's low half XORed with the data, so a torn write reads as a miss. The
//! key's high half picks the bucket. A wrong match therefore needs two keys in one bucket with 64 equal bits: less
//! than one probe in 2^62. Racing writers can lose an entry, which only costs time.

mod growth;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use memmap2::{MmapMut, MmapRaw};
use plygrid_game::{Bounds, Depth, Key, MoveIndex, Score};

use crate::occupancy::Occupancy;
use growth::Growth;

/// What is known of one position at one depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The position and everything else that its value depends on.
    pub key: Key,
    /// The depth searched, at least 1.
    pub depth: Depth,
    /// Wins and losses count plies from this position. Open bounds say that someone is searching it now.
    pub bounds: Bounds,
    /// The move that reached the lower bound.
    pub best: Option<MoveIndex>,
    /// The binary logarithm of the nodes that it cost, at most 31.
    pub work: u8,
    /// Whether a selective search gave it. Such an entry also serves lesser depths, and a position has only one.
    pub is_selective: bool,
}

/// Where an entry comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This process, now or in an earlier run.
    Local,
    /// Another replica.
    Remote,
}

/// Exact bounds for one key and depth crossed, so one of them is corrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the store holds contradictory bounds at depth {depth} for key {:016x}{:016x}", key.high, key.low)]
pub struct Contradiction {
    key: Key,
    depth: Depth,
}

/// From the lowest bit: lower 16, upper 16, depth 8, best move 11, a flag, work 5, three flags, age 4. Zero is empty.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Data(u64);

const NO_MOVE: u64 = 0x7ff;
const SELECTIVE: u64 = 1 << 51;
const REMOTE: u64 = 1 << 57;
const USED: u64 = 1 << 58;
const BUSY: u64 = 1 << 59;
const AGE_SHIFT: u32 = 60;

impl Data {
    #[inline]
    fn new(entry: &Entry, flags: u64) -> Data {
        let best = entry.best.map_or(NO_MOVE, |best| u64::from(best).min(NO_MOVE));
        let bounds = u64::from(entry.bounds.lower as u16) | u64::from(entry.bounds.upper as u16) << 16;
        let flags = flags | if entry.is_selective { SELECTIVE } else { 0 };
        Data(bounds | u64::from(entry.depth) << 32 | best << 40 | u64::from(entry.work & 31) << 52 | flags)
    }

    #[inline]
    fn bounds(self) -> Bounds {
        Bounds { lower: Score::from(self.0 as i16), upper: Score::from((self.0 >> 16) as i16) }
    }

    #[inline]
    fn depth(self) -> Depth {
        (self.0 >> 32) as Depth
    }

    #[inline]
    fn best(self) -> Option<MoveIndex> {
        let best = self.0 >> 40 & NO_MOVE;
        (best != NO_MOVE).then_some(best as MoveIndex)
    }

    #[inline]
    fn work(self) -> u8 {
        (self.0 >> 52 & 31) as u8
    }

    /// What the slot is worth keeping: its work, halved for each step of the table's age in which nobody used it.
    #[inline]
    fn worth(self, age: u64) -> i32 {
        let idle = age.wrapping_sub(self.0 >> AGE_SHIFT) & 15;
        std::hint::select_unpredictable(self.0 == 0, -16, i32::from(self.work()) - idle as i32)
    }

    fn entry(self, key: Key) -> Entry {
        let is_selective = self.0 & SELECTIVE != 0;
        Entry { key, depth: self.depth(), bounds: self.bounds(), best: self.best(), work: self.work(), is_selective }
    }

    /// The order in which selective entries from other replicas displace each other. It is total, so replicas that
    /// have received the same entries hold the same one.
    #[inline]
    fn precedence(self) -> (Depth, u8, u64) {
        (self.depth(), self.work(), self.0 & (SELECTIVE - 1))
    }
}

#[repr(C)]
struct Slot {
    check: AtomicU64,
    data: AtomicU64,
}

impl Slot {
    #[inline]
    fn read(&self, key: Key) -> (Data, bool) {
        let data = self.data.load(Relaxed);
        (Data(data), self.check.load(Relaxed) ^ data == key.low && data != 0)
    }

    #[inline]
    fn write(&self, key: Key, data: Data) {
        self.check.store(key.low ^ data.0, Relaxed);
        self.data.store(data.0, Relaxed);
    }
}

/// In buckets.
const LOAD_SAMPLE: usize = 128;
/// In writes for each slot.
const TURNS_TO_FORGET: u64 = 4;

type Bucket = [Slot; 4];
const _: () = assert!(size_of::<Bucket>() == 64, "a bucket is one cache line");

/// What a search learns from the table about one node.
#[derive(Clone, Copy)]
pub struct Probe {
    /// From the same depth only, or in a selective search from that depth or more.
    pub bounds: Bounds,
    /// From the same depth if there is one, and otherwise from the deepest.
    pub(crate) best: Option<MoveIndex>,
    /// Whether another replica supplied the bounds.
    pub is_remote: bool,
    /// Whether someone is searching the node now.
    pub is_busy: bool,
}

/// Keeps what every thread writes out of the cache lines that they all read.
#[derive(Default)]
#[repr(align(128))]
struct OwnLine<T>(T);

/// The transposition table. When a bucket is full, the entry that cost least and was used longest ago gives way.
pub struct Table {
    memory: MmapRaw,
    /// Those in use, which are the first of the memory.
    buckets: AtomicUsize,
    growth: Option<Growth>,
    writes: OwnLine<AtomicU64>,
    /// Advances each time half the table's slots have been written.
    age: AtomicU64,
    /// Where its process's threads are.
    pub occupancy: Occupancy,
}

/// Zeroes, which take no memory until they are touched.
fn map(bytes: usize) -> io::Result<MmapRaw> {
    let memory = MmapMut::map_anon(bytes)?;
    // Probes are random, so small pages would miss the TLB nearly every time. Refusal only costs speed.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory.into())
}

/// Readies buckets that are not yet in use. Before Linux 6.13, a huge page that is read before it is written is split
/// into small ones.
fn touch(buckets: &[Bucket]) {
    buckets.iter().step_by(4096 / size_of::<Bucket>()).for_each(|bucket| bucket[0].data.store(0, Relaxed));
}

#[inline]
fn place_of(high: u64, buckets: usize) -> usize {
    ((u128::from(high) * buckets as u128) >> 64) as usize
}

impl Table {
    /// An empty table of at most `bytes`.
    pub fn new(bytes: u64) -> io::Result<Table> {
        Table::starting(bytes, |_| Ok(None))
    }

    /// The same, but it takes its memory as it is written to, so that a small job neither waits nor pays for all of it.
    pub fn growing(bytes: u64) -> io::Result<Table> {
        Table::starting(bytes, Growth::towards)
    }

    fn starting(bytes: u64, growth: fn(usize) -> io::Result<Option<Growth>>) -> io::Result<Table> {
        let capacity = (usize::try_from(bytes).map_err(io::Error::other)? / size_of::<Bucket>()).max(1);
        let growth = growth(capacity)?;
        let buckets = AtomicUsize::new(if growth.is_some() { growth::FIRST_BUCKETS } else { capacity });
        let (writes, age, occupancy) = Default::default();
        let table = Table { memory: map(capacity * size_of::<Bucket>())?, buckets, growth, writes, age, occupancy };
        touch(table.used_buckets());
        Ok(table)
    }

    /// Forgets every entry. One that is being written meanwhile may stay.
    pub fn clear(&self) {
        self.used_buckets().iter().flatten().for_each(|slot| slot.write(Key::default(), Data(0)));
    }

    /// The part of its full size that holds entries, by a sample.
    pub fn load(&self) -> f32 {
        let used = self.used_buckets();
        let sample = &used[..used.len().min(LOAD_SAMPLE)];
        let filled = sample.iter().flatten().filter(|slot| slot.data.load(Relaxed) != 0).count();
        filled as f32 / sample.as_flattened().len() as f32 * used.len() as f32 / self.all_buckets().len() as f32
    }

    /// Whether it has been written often enough for costly entries to have given way.
    pub fn has_turned_over(&self) -> bool {
        self.writes.0.load(Relaxed) > TURNS_TO_FORGET * self.all_buckets().as_flattened().len() as u64
    }

    /// The table's full size.
    pub fn bytes(&self) -> u64 {
        self.memory.len() as u64
    }

    #[inline]
    fn all_buckets(&self) -> &[Bucket] {
        // SAFETY: the mapping is page-aligned and lives as long as `self`. It starts as zeroes,
        // which are valid atomics, and is only ever accessed through them.
        unsafe { std::slice::from_raw_parts(self.memory.as_mut_ptr().cast(), self.memory.len() / size_of::<Bucket>()) }
    }

    fn used_buckets(&self) -> &[Bucket] {
        &self.all_buckets()[..self.buckets.load(Relaxed)]
    }

    #[inline]
    fn bucket(&self, key: Key) -> &Bucket {
        &self.all_buckets()[place_of(key.high, self.buckets.load(Relaxed))]
    }

    /// Starts loading the key's bucket into the cache.
    #[inline]
    pub fn prefetch(&self, key: Key) {
        let bucket = std::ptr::from_ref(self.bucket(key));
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64, and a prefetch has no effect that a program can observe.
        unsafe {
            std::arch::x86_64::_mm_prefetch(bucket.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch has no effect that a program can observe.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) bucket, options(nostack, readonly, preserves_flags));
        }
        let _ = bucket;
    }

    /// Looks a node up for a search, which counts as a use of its entry.
    #[inline]
    pub fn probe(&self, key: Key, depth: Depth) -> Probe {
        let mut probe = Probe { bounds: Bounds::OPEN, best: None, is_remote: false, is_busy: false };
        let mut best_rank = 0;
        for slot in self.bucket(key) {
            let (data, matches) = slot.read(key);
            if !matches {
                continue;
            }
            let rank = if data.depth() == depth { Depth::MAX } else { data.depth() };
            if rank > best_rank && data.best().is_some() {
                (best_rank, probe.best) = (rank, data.best());
            }
            if data.depth() == depth {
                probe.bounds = data.bounds();
                probe.is_remote = data.0 & REMOTE != 0;
                probe.is_busy = data.0 & BUSY != 0;
                let touched = Data(data.0 & !(15 << AGE_SHIFT) | USED | self.age.load(Relaxed) << AGE_SHIFT);
                if touched != data {
                    slot.write(key, touched);
                }
            }
        }
        probe
    }

    /// The same for a selective search.
    #[inline]
    pub fn probe_selective(&self, key: Key, depth: Depth) -> Probe {
        let held = self.bucket(key).iter().find_map(|slot| Some(slot.read(key)).filter(|read| read.1));
        let Some((data, _)) = held else {
            return Probe { bounds: Bounds::OPEN, best: None, is_remote: false, is_busy: false };
        };
        let bounds = if data.depth() >= depth { data.bounds() } else { Bounds::OPEN };
        Probe { bounds, best: data.best(), is_remote: data.0 & REMOTE != 0, is_busy: false }
    }

    fn find(&self, key: Key, depth: Depth) -> Option<(&Slot, Data)> {
        self.bucket(key).iter().find_map(|slot| {
            let (data, matches) = slot.read(key);
            (matches && data.depth() == depth).then_some((slot, data))
        })
    }

    /// The entry for exactly this key and depth.
    pub fn get(&self, key: Key, depth: Depth) -> Option<Entry> {
        self.find(key, depth).map(|(_, data)| data.entry(key))
    }

    /// Every entry for the key, whatever its depth.
    pub fn get_all(&self, key: Key) -> impl Iterator<Item = Entry> {
        self.bucket(key).iter().filter_map(move |slot| {
            let (data, matches) = slot.read(key);
            matches.then(|| data.entry(key))
        })
    }

    /// The entry, if a search has used it since the last such call.
    pub fn take_if_used(&self, key: Key, depth: Depth) -> Option<Entry> {
        let (slot, data) = self.find(key, depth).filter(|(_, data)| data.0 & USED != 0)?;
        slot.write(key, Data(data.0 & !USED));
        Some(data.entry(key))
    }

    /// Adds what the entry says. Exact bounds merge by maximum and minimum, so order does not matter. Of two
    /// selective entries the deeper stays.
    ///
    /// # Errors
    /// If exact bounds cross those held. Neither can be trusted then, so the slot is emptied.
    #[inline(always)]
    pub fn merge(&self, entry: &Entry, origin: Origin) -> Result<(), Contradiction> {
        let age = self.age.load(Relaxed);
        let flags = age << AGE_SHIFT
            | if origin == Origin::Remote { REMOTE } else { 0 }
            | if entry.bounds == Bounds::OPEN { BUSY } else { 0 };
        let buckets = self.buckets.load(Relaxed);
        let home = place_of(entry.key.high, buckets);
        let bucket = &self.all_buckets()[home];
        // The least worth, with its slot's place in the low bits, so that choosing it takes no branch.
        let mut victim = i32::MAX;
        for (place, slot) in (0..).zip(bucket) {
            let (held, matches) = slot.read(entry.key);
            if matches && entry.is_selective {
                Table::choose(slot, held, entry, flags);
                return Ok(());
            }
            if matches && held.depth() == entry.depth {
                return Table::merge_into(slot, held, entry, flags);
            }
            victim = victim.min(held.worth(age) << 2 | place);
        }
        let victim = (victim & 3) as usize;
        bucket[victim].write(entry.key, Data::new(entry, flags));
        if buckets < self.all_buckets().len() {
            self.keep_high_half(home, victim, entry.key);
        }
        Ok(())
    }

    /// Keeps one of two selective entries. At equal depth a search's own result wins, since it would have used the
    /// one held if that had been of any use.
    #[inline]
    fn choose(slot: &Slot, held: Data, entry: &Entry, flags: u64) {
        let offered = Data::new(entry, flags);
        if flags & REMOTE != 0 {
            if offered.precedence() > held.precedence() {
                slot.write(entry.key, offered);
            }
        } else if entry.depth >= held.depth() {
            let both = held.bounds().intersect(entry.bounds).filter(|_| entry.depth == held.depth());
            let (bounds, best) = (both.unwrap_or(entry.bounds), entry.best.or(held.best()));
            slot.write(
                entry.key,
                Data::new(&Entry { bounds, best, work: entry.work.max(held.work()), ..*entry }, flags),
            );
        }
    }

    #[inline]
    fn merge_into(slot: &Slot, held: Data, entry: &Entry, mut flags: u64) -> Result<(), Contradiction> {
        let Some(bounds) = held.bounds().intersect(entry.bounds) else {
            slot.write(Key::default(), Data(0));
            return Err(Contradiction { key: entry.key, depth: entry.depth });
        };
        if bounds == held.bounds() {
            // News that adds nothing must not take the credit for later hits.
            flags = flags & !REMOTE | held.0 & REMOTE;
        }
        let best = if bounds.lower > held.bounds().lower { entry.best } else { held.best() };
        let merged = Entry { bounds, best, work: entry.work.max(held.work()), ..*entry };
        slot.write(entry.key, Data::new(&merged, flags | held.0 & USED));
        Ok(())
    }

    /// Ages the entries, and grows the table. Writers report in bulk, to keep a shared counter off the hot path.
    pub fn count_writes(&self, writes: u64) {
        let total = self.writes.0.fetch_add(writes, Relaxed) + writes;
        self.grow(total);
        let age = total / (2 * self.all_buckets().len() as u64) % 16;
        if self.age.load(Relaxed) != age {
            self.age.store(age, Relaxed);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn no_page_is_first_touched_by_a_read() {
        let faults = || {
            let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
            stat.rsplit_once(')').unwrap().1.split_whitespace().nth(7).unwrap().parse::<u64>().unwrap()
        };
        let table = Table::new(64 << 20).unwrap();
        let before = faults();
        assert!(table.all_buckets().iter().all(|bucket| bucket[0].data.load(Relaxed) == 0));
        // Even on huge pages, an untouched table would take 32.
        assert!(faults() - before < 16);
    }
}

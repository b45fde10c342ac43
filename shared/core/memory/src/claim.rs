//! One structure's share of the room.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::ledger::{Account, Kind, LEDGER};
use crate::{Shortage, allocator, idle, room};

/// Claims grow in these steps. The first is not counted, so a small job always runs and takes no lock.
const STEP: usize = 256 << 10;
/// The end of a smaller claim is not worth a walk through the heap.
const TRIM_FROM: usize = 4 << 20;
/// A recalled holder answers within a poll of its search. It is given this many pauses.
const PATIENCE: u32 = 1000;
const PAUSE: Duration = Duration::from_millis(2);
const PAUSE_BETWEEN_RESERVATIONS: Duration = Duration::from_millis(20);
const REQUEST_PATIENCE: Duration = Duration::from_secs(10);

/// The right to some memory, until it is dropped. Declare it after the fields that it covers, so that it outlives them.
///
/// The default is for what a job cannot do without. It makes caches and larger jobs give way, and gives way to smaller.
#[derive(Debug, Default)]
pub struct Claim {
    account: Arc<Account>,
    bytes: usize,
}

impl Claim {
    fn of(kind: Kind) -> Claim {
        Claim { account: Arc::new(Account { kind, ..Account::default() }), bytes: 0 }
    }

    /// For a cache, which is emptied and given a new claim when this one is refused. It never waits.
    pub fn for_cache() -> Claim {
        Claim::of(Kind::Cache)
    }

    /// For what outlives a task, and so cannot give way. Keep it in something [`Idle`](crate::Idle).
    pub fn lasting() -> Claim {
        Claim::of(Kind::Lasting)
    }

    /// A lasting claim for a known size.
    pub fn holding(bytes: usize) -> Result<Claim, Shortage> {
        let mut claim = Claim::lasting();
        claim.cover(bytes).map(|()| claim)
    }

    /// For a request that knows its size. It waits some seconds for others to make room.
    pub fn for_request(bytes: usize) -> Result<Claim, Shortage> {
        let started = Instant::now();
        Claim::reserve(bytes, || started.elapsed() > REQUEST_PATIENCE)?.ok_or(Shortage)
    }

    /// For a task that knows its size. It waits for other tasks to make room, or gives `None` once `is_stopped`.
    pub fn reserve(bytes: usize, mut is_stopped: impl FnMut() -> bool) -> Result<Option<Claim>, Shortage> {
        let mut claim = Claim::of(Kind::Reserved);
        loop {
            let may_wait = bytes <= room() && LEDGER.lock().has_tasks();
            match claim.cover(bytes) {
                Ok(()) => return Ok(Some(claim)),
                Err(shortage) if !may_wait => return Err(shortage),
                Err(_) if is_stopped() => return Ok(None),
                Err(_) => std::thread::sleep(PAUSE_BETWEEN_RESERVATIONS),
            }
        }
    }

    /// Grows to at least `bytes`. Call it often even without growth: that is how a holder learns that it must give way.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), Shortage> {
        if self.try_cover(bytes) { Ok(()) } else { self.recall_others(bytes) }
    }

    /// The same, but it takes nothing that is in use, and does not wait.
    #[inline]
    pub fn try_cover(&mut self, bytes: usize) -> bool {
        !self.is_recalled() && (bytes <= self.bytes + STEP || self.grow(bytes))
    }

    #[inline]
    fn is_recalled(&self) -> bool {
        self.account.is_recalled.load(Relaxed)
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> bool {
        allocator::unmap_large_blocks();
        // Nothing is dropped for the sake of what can never fit.
        while bytes <= room() {
            if LEDGER.lock().grant(&self.account, bytes) {
                self.bytes = bytes;
                return true;
            }
            if !idle::evict_one() {
                break;
            }
        }
        false
    }

    #[cold]
    fn recall_others(&mut self, bytes: usize) -> Result<(), Shortage> {
        for _ in 0..PATIENCE {
            if bytes > room() || self.is_recalled() {
                break;
            }
            let recalled = LEDGER.lock().recall_for(&self.account, bytes);
            let Some(recalled) = recalled.filter(|_| self.account.kind != Kind::Cache) else { break };
            std::thread::sleep(PAUSE);
            let is_covered = self.try_cover(bytes);
            // A job that has not yet heard is spared, unless it is chosen again.
            if recalled.kind == Kind::Growing {
                recalled.is_recalled.store(false, Relaxed);
            }
            if is_covered {
                return Ok(());
            }
        }
        // A recalled holder may have left since the last try.
        if self.try_cover(bytes) { Ok(()) } else { Err(Shortage) }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.bytes >= TRIM_FROM {
            allocator::trim();
        }
        if self.bytes > 0 {
            LEDGER.lock().close(&self.account);
        }
    }
}

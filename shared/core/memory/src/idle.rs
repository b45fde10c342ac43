//! What is kept only to save time.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Oldest first.
static ALL: Mutex<Vec<Weak<dyn Evict>>> = Mutex::new(Vec::new());

trait Evict: Send + Sync {
    /// Returns whether anything was dropped.
    fn evict(&self) -> bool;
}

impl<T: Send> Evict for Mutex<Option<T>> {
    fn evict(&self) -> bool {
        let value = self.try_lock().and_then(|mut slot| slot.take());
        value.is_some()
    }
}

/// A value that can be made again. Between uses, any thread that is short of memory may drop it.
pub struct Idle<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Default for Idle<T> {
    fn default() -> Idle<T> {
        let slot = Arc::new(Mutex::new(None));
        let mut all = ALL.lock();
        if all.len() == all.capacity() {
            all.retain(|other| other.strong_count() > 0);
        }
        all.push(Arc::<Mutex<Option<T>>>::downgrade(&slot));
        Idle(slot)
    }
}

impl<T> Idle<T> {
    /// Uses the value, which `make` gives at first and whenever it has been dropped.
    pub fn with<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.0.lock().get_or_insert_with(make))
    }
}

/// Drops the oldest value that is not in use, if there is one.
pub(crate) fn evict_one() -> bool {
    let all = ALL.lock().clone();
    all.iter().filter_map(Weak::upgrade).any(|slot| slot.evict())
}

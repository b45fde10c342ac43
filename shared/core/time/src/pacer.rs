//! Holds a whole process, every thread of it, to a fraction of its cores.

use std::cell::Cell;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::cpu::{process_time, thread_time};
use crate::{Tariff, Work};

/// How far, on the paced clock, a working process may fall behind and still make it up.
const CATCH_UP: Duration = Duration::from_micros(300);

thread_local! {
    /// When one core of the slower machine would have finished this thread's nodes.
    static OWN_FREE_AT: Cell<Option<Instant>> = const { Cell::new(None) };
}

struct Ledger {
    /// The CPU time that has been paid for.
    paid: Duration,
    /// When the slower machine would have finished that work.
    free_at: Instant,
    working: usize,
    slip: Duration,
}

pub(crate) struct Pacer {
    pub(crate) fraction: f64,
    cores: f64,
    tariff: Option<Tariff>,
    ledger: Mutex<Ledger>,
}

impl Pacer {
    pub(crate) fn new(fraction: f64, cores: usize, tariff: Option<Tariff>) -> Pacer {
        let ledger = Ledger { paid: process_time(), free_at: Instant::now(), working: 0, slip: Duration::ZERO };
        Pacer { fraction, cores: cores as f64, tariff, ledger: Mutex::new(ledger) }
    }

    pub(crate) fn settle(&self, work: Work, slack: Duration) {
        let mut ledger = self.ledger.lock();
        let (now, used) = (Instant::now(), process_time().saturating_sub(ledger.paid));
        ledger.paid += used;
        // An idle machine saves up no time. A working one that the host held back may catch up a little.
        let credit = if ledger.working > 0 { CATCH_UP.div_f64(self.fraction) } else { Duration::ZERO };
        let lost = now.saturating_duration_since(ledger.free_at).saturating_sub(used + credit);
        if ledger.working > 0 {
            ledger.slip += lost.mul_f64(self.fraction);
        }
        let price = self.tariff.map_or(used, |tariff| tariff.price(work)).div_f64(self.fraction);
        ledger.free_at += lost + price.div_f64(self.cores);
        let mut free_at = ledger.free_at;
        // One search cannot use the cores of those that are idle.
        if self.tariff.is_some() && ledger.working > 0 && work.nodes > 0 {
            let earliest = now.checked_sub(used + credit).unwrap_or(now);
            let own = OWN_FREE_AT.get().map_or(now, |own| own.max(earliest)) + price;
            OWN_FREE_AT.set(Some(own));
            free_at = free_at.max(own);
        }
        drop(ledger);

        let debt = free_at.saturating_duration_since(now);
        if debt > slack.div_f64(self.fraction) {
            let before = thread_time();
            std::thread::sleep(debt);
            // The sleep is the pacer's own work, which the slower machine would not do.
            self.ledger.lock().paid += thread_time() - before;
        }
    }

    pub(crate) fn set_working(&self, is_working: bool) {
        self.settle(Work::default(), Duration::from_secs(1));
        OWN_FREE_AT.set(OWN_FREE_AT.get().filter(|&own| own > Instant::now()));
        let mut ledger = self.ledger.lock();
        ledger.working = if is_working { ledger.working + 1 } else { ledger.working - 1 };
    }

    pub(crate) fn take_slip(&self) -> Duration {
        std::mem::take(&mut self.ledger.lock().slip)
    }
}

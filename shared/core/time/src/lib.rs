//! Time for the drivers of plygrid's state machines, which read no clock themselves.

mod cpu;
mod pacer;
mod tariff;
mod timer;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use cpu::{keep_to_core, process_time, thread_time};
use pacer::Pacer;
pub use tariff::{Tariff, Work};
pub use timer::Timer;

/// The time since a process began its work.
///
/// A *paced* clock makes the process behave like one on a slower machine, so that many fit on few cores: it runs at a
/// fraction of real time, and the process is held to that fraction of its cores. Every latency and interval is
/// measured on the clock, and so is stretched alike.
#[derive(Clone)]
pub struct Clock {
    origin: Instant,
    pacer: Option<Arc<Pacer>>,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock { origin: Instant::now(), pacer: None }
    }
}

impl Clock {
    /// A clock that runs at `fraction` of real time, for a process that stands for one with `cores` cores.
    pub fn paced(fraction: f64, cores: usize) -> Clock {
        Clock { origin: Instant::now(), pacer: Some(Arc::new(Pacer::new(fraction, cores, None))) }
    }

    /// The same, where the process pays for the work that it reports, and not for its CPU time.
    pub fn paced_by_work(fraction: f64, cores: usize, tariff: Tariff) -> Clock {
        Clock { origin: Instant::now(), pacer: Some(Arc::new(Pacer::new(fraction, cores, Some(tariff)))) }
    }

    /// The present.
    pub fn now(&self) -> Duration {
        let real = self.origin.elapsed();
        self.pacer.as_ref().map_or(real, |pacer| real.mul_f64(pacer.fraction))
    }

    /// The real time left until the clock reads `deadline`.
    pub fn until(&self, deadline: Duration) -> Duration {
        let left = deadline.saturating_sub(self.now()).min(Duration::from_secs(3600));
        self.pacer.as_ref().map_or(left, |pacer| left.div_f64(pacer.fraction))
    }

    /// If paced, sleeps until the clock has caught up, to within `slack`, with the CPU time used or with the work that
    /// `count` fills in.
    pub fn charge(&self, count: impl FnOnce(&mut Work), slack: Duration) {
        if let Some(pacer) = &self.pacer {
            let mut work = Work::default();
            count(&mut work);
            pacer.settle(work, slack);
        }
    }

    /// Says that a thread begins or ends a stretch in which it always has work.
    pub fn set_working(&self, is_working: bool) {
        if let Some(pacer) = &self.pacer {
            pacer.set_working(is_working);
        }
    }

    /// The time since the last call in which a paced process had work but was not given the CPU for it.
    pub fn take_slip(&self) -> Duration {
        self.pacer.as_ref().map_or(Duration::ZERO, |pacer| pacer.take_slip())
    }
}

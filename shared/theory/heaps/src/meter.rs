//! Counts work and asks the caller now and then whether to stop.

const WORK_BETWEEN_POLLS: u64 = 1 << 16;

/// The caller asked to stop.
pub(crate) struct Stopped;

pub(crate) struct Meter<'a> {
    pub(crate) work: u64,
    next_poll: u64,
    stop: &'a mut dyn FnMut(u64) -> bool,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(stop: &'a mut dyn FnMut(u64) -> bool) -> Self {
        Meter { work: 0, next_poll: 0, stop }
    }

    pub(crate) fn charge(&mut self, work: usize) -> Result<(), Stopped> {
        self.work += work as u64;
        if self.work >= self.next_poll {
            self.next_poll = self.work + WORK_BETWEEN_POLLS;
            if (self.stop)(self.work) {
                return Err(Stopped);
            }
        }
        Ok(())
    }
}

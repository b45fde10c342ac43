//! A sleep for tokio that tells 50 µs from 500 µs. tokio's own rounds up to a millisecond.

use std::io;
use std::time::Duration;

/// A reusable sleep: a timerfd on Linux, and tokio's timer elsewhere.
pub struct Timer {
    #[cfg(target_os = "linux")]
    file: tokio::io::unix::AsyncFd<std::os::fd::OwnedFd>,
    #[cfg(not(target_os = "linux"))]
    deadline: Option<tokio::time::Instant>,
}

#[cfg(target_os = "linux")]
impl Timer {
    /// A timer on the current tokio runtime.
    pub fn new() -> io::Result<Timer> {
        use rustix::time::{TimerfdClockId, TimerfdFlags, timerfd_create};
        let file = timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC)?;
        // SAFETY: the descriptor is owned, so it stays open and the same for as long as it is registered.
        let file = unsafe { tokio::io::unix::AsyncFd::register_with_interest(file, tokio::io::Interest::READABLE) };
        Ok(Timer { file: file? })
    }

    /// Sets the timer to ring once after `delay`, in place of any earlier setting.
    pub fn set(&mut self, delay: Duration) -> io::Result<()> {
        use rustix::time::{Itimerspec, TimerfdTimerFlags, Timespec, timerfd_settime};
        // Zero would disarm it.
        let it_value = Timespec::try_from(delay.max(Duration::from_nanos(1))).map_err(io::Error::other)?;
        let setting = Itimerspec { it_interval: Timespec::default(), it_value };
        timerfd_settime(self.file.get_ref(), TimerfdTimerFlags::empty(), &setting)?;
        Ok(())
    }

    /// Waits for the timer to ring, which it may also do for a setting since replaced. Cancel safe.
    pub async fn rung(&mut self) -> io::Result<()> {
        // Setting the timer resets its count, so there is no need to read it.
        self.file.readable().await?.clear_ready();
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
impl Timer {
    /// A timer on the current tokio runtime.
    pub fn new() -> io::Result<Timer> {
        Ok(Timer { deadline: None })
    }

    /// Sets the timer to ring once after `delay`, in place of any earlier setting.
    pub fn set(&mut self, delay: Duration) -> io::Result<()> {
        self.deadline = Some(tokio::time::Instant::now() + delay);
        Ok(())
    }

    /// Waits for the timer to ring. Cancel safe.
    pub async fn rung(&mut self) -> io::Result<()> {
        match self.deadline {
            Some(deadline) => tokio::time::sleep_until(deadline).await,
            None => std::future::pending().await,
        }
        self.deadline = None;
        Ok(())
    }
}

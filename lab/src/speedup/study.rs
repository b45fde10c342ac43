//! The library's other name for a sweep.

use std::ops::{Deref, DerefMut};
use std::path::Path;

use plygrid_run::{Interrupt, RunError};

use super::{Results, Sweep, SweepProgress};

/// A [`Sweep`] whose `run` is [`Sweep::run_watched`].
#[derive(Clone, Debug)]
pub struct Study {
    /// Its fields can also be reached directly.
    pub sweep: Sweep,
}

impl Study {
    /// [`Sweep::run_watched`].
    pub fn run(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        progress: impl FnMut(SweepProgress, &dyn Fn() -> Option<Results>),
    ) -> Result<Results, RunError> {
        self.sweep.run_watched(folder, resume, interrupt, progress)
    }
}

impl From<Sweep> for Study {
    fn from(sweep: Sweep) -> Study {
        Study { sweep }
    }
}

impl Deref for Study {
    type Target = Sweep;

    fn deref(&self) -> &Sweep {
        &self.sweep
    }
}

impl DerefMut for Study {
    fn deref_mut(&mut self) -> &mut Sweep {
        &mut self.sweep
    }
}

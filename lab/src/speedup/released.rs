//! The first release's way to run a sweep, and its results. A [`Study`] gives more.

use std::path::Path;

use plygrid_run::{Interrupt, RunError};
use serde::Serialize;

use super::{Curve, Results, Run, Sequential, Study, Sweep, SweepProgress, tables};
use crate::sim::Profile;

/// A sweep's results. Figures are totals over the positions, and means over the repeats.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// `real`, `paced` or `sim`.
    pub mode: &'static str,
    /// The positions that every setting has finished.
    pub positions: Vec<String>,
    /// Whether that is all of them.
    pub complete: bool,
    /// The sequential search at the greatest depth.
    pub baseline: Baseline,
    /// The sequential search at each depth.
    pub baselines: Vec<Baseline>,
    /// One for each setting.
    pub runs: Vec<Run>,
    /// One for each setting but the number of workers.
    pub fits: Vec<Fit>,
    /// The simulator's costs.
    pub profile: Option<Profile>,
    /// What a reader should know.
    pub warnings: Vec<String>,
}

/// The sequential search.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Baseline {
    pub depth: u32,
    pub nodes: u64,
    pub seconds: f64,
}

/// The exponent in speedup = workers^q, with a 95% bootstrap interval over the positions.
/// With one position, both ends of that are NaN.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Fit {
    pub mode: &'static str,
    pub depth: u32,
    pub scheduler: &'static str,
    pub store: &'static str,
    pub latency_us: u64,
    pub q: f64,
    pub q_low: f64,
    pub q_high: f64,
    /// The same against one worker at the same latency, as the paper measures it.
    pub q_over_one_worker: Option<f64>,
}

impl From<Results> for Summary {
    fn from(results: Results) -> Summary {
        let Results { mode, positions, complete, baseline, baselines, runs, fits, profile, warnings, .. } = results;
        let plain = |Sequential { depth, nodes, seconds, .. }| Baseline { depth, nodes, seconds };
        let fit = |Curve { mode, depth, scheduler, store, latency_us, q, q_low, q_high, q_over_one_worker, .. }| {
            let [q_low, q_high] = [q_low, q_high].map(|end| end.unwrap_or(f64::NAN));
            Fit { mode, depth, scheduler, store, latency_us, q, q_low, q_high, q_over_one_worker }
        };
        let (baseline, baselines) = (plain(baseline), baselines.into_iter().map(plain).collect());
        let (fits, profile) = (fits.into_iter().map(fit).collect(), profile.map(|saved| saved.profile));
        Summary { mode, positions, complete, baseline, baselines, runs, fits, profile, warnings }
    }
}

impl Summary {
    /// The contents of `runs.csv`.
    pub fn csv(&self) -> Result<Vec<u8>, RunError> {
        tables::to_csv(&self.runs)
    }
}

impl Sweep {
    /// [`Study::warnings`].
    pub fn warnings(&self) -> Vec<String> {
        Study::from(self.clone()).warnings()
    }

    /// [`Study::run`], on workers of one core each.
    pub fn run(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress),
    ) -> Result<Summary, RunError> {
        self.run_watched(folder, resume, interrupt, |state, _| progress(state))
    }

    /// The same, where `progress` can also ask for a summary of the positions finished so far.
    pub fn run_watched(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress, &dyn Fn() -> Option<Summary>),
    ) -> Result<Summary, RunError> {
        let study = Study::from(self.clone());
        study
            .run(folder, resume, interrupt, |state, so_far| progress(state, &|| so_far().map(Into::into)))
            .map(Into::into)
    }
}

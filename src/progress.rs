//! One live line on standard error, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plygrid_proto::Job;

use crate::output::printable;
use crate::report::{effort, state_name, verdict};

/// It clears itself when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// For this many jobs.
    pub(crate) fn of(jobs: usize) -> Progress {
        let template = if jobs > 1 { "{spinner} {pos}/{len} done | {wide_msg}" } else { "{spinner} {wide_msg}" };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new(jobs as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Progress(bar)
    }

    /// For a command that shows its own.
    pub(crate) fn hidden() -> Progress {
        Progress(ProgressBar::hidden())
    }

    pub(crate) fn count_job(&self) {
        self.0.inc(1);
    }

    /// Takes the line away while `print` uses the terminal.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }

    pub(crate) fn say(&self, text: impl FnOnce() -> String) {
        if !self.0.is_hidden() {
            self.0.set_message(printable(&text()));
        }
    }

    /// Shows a job, or that its coordinator has been lost.
    pub(crate) fn follow(&self, state: Option<&Job>) {
        if let Some(found) = state.and_then(|job| job.evaluation.as_ref()) {
            tracing::debug!(depth = found.depth, score = found.score, "best so far");
        }
        self.say(|| {
            let Some(job) = state else { return "the coordinator is gone; waiting for it to return".into() };
            match (&job.evaluation, &job.statistics) {
                (_, Some(statistics)) if statistics.workers.is_empty() => {
                    format!("job {} is waiting for a worker", job.id)
                }
                (Some(found), Some(statistics)) => {
                    format!("{} | {} | {}", verdict(found), effort(statistics), found.pv.join(" "))
                }
                (None, Some(statistics)) => effort(statistics),
                (_, None) => format!("job {} is {}", job.id, state_name(job)),
            }
        });
    }
}

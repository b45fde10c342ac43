//! One live line on standard error, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plygrid_proto::Job;
use plygrid_run::Observer;

use crate::output::printable;
use crate::report::{effort, state_name, verdict};

/// It clears itself when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// For this many jobs.
    pub(crate) fn of(jobs: usize) -> Progress {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let progress = Progress(bar);
        progress.expect(jobs);
        progress
    }

    /// For a command that shows its own.
    pub(crate) fn hidden() -> Progress {
        Progress(ProgressBar::hidden())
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
}

impl Observer for Progress {
    fn expect(&self, jobs: usize) {
        let template = if jobs > 1 { "{spinner} {pos}/{len} done | {wide_msg}" } else { "{spinner} {wide_msg}" };
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        self.0.set_length(jobs as u64);
        self.0.set_position(0);
    }

    fn follow(&self, job: &Job) {
        if let Some(found) = &job.evaluation {
            tracing::debug!(depth = found.depth, score = found.score, "best so far");
        }
        self.say(|| match (&job.evaluation, &job.statistics) {
            _ if !job.activity.is_empty() => job.activity.clone(),
            (_, Some(statistics)) if statistics.workers.is_empty() => format!("job {} is waiting for a worker", job.id),
            (Some(found), Some(statistics)) => {
                format!("{} | {} | {}", verdict(found), effort(statistics), found.pv.join(" "))
            }
            (None, Some(statistics)) => effort(statistics),
            (_, None) => format!("job {} is {}", job.id, state_name(job)),
        });
    }

    fn count_job(&self) {
        self.0.inc(1);
    }

    fn show(&self, status: &str) {
        self.say(|| status.into());
    }

    fn note(&self, text: &str) {
        self.aside(|| crate::output::note(text));
    }
}

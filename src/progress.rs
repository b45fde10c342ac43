//! Progress on standard error: one live line on a terminal, and elsewhere a line now and then.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plygrid_proto::Job;
use plygrid_run::Observer;
use plygrid_run::describe::progress_line;

use crate::output::{note, printable};
use crate::report::{effort, state_name, verdict};

/// With no terminal, the time before the first line. Later ones come at half the age so far, up to the longest wait.
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// It clears itself when dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    /// When a line is next due, if it prints them.
    next_line: Option<Mutex<Instant>>,
}

impl Progress {
    /// For this many jobs.
    pub(crate) fn of(jobs: usize) -> Progress {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let next_line = bar.is_hidden().then(|| Mutex::new(Instant::now() + FIRST_WAIT));
        let progress = Progress { bar, next_line };
        progress.expect(jobs);
        progress
    }

    /// For a command that shows its own.
    pub(crate) fn hidden() -> Progress {
        Progress { bar: ProgressBar::hidden(), next_line: None }
    }

    /// Takes the line away while `print` uses the terminal.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    pub(crate) fn say(&self, text: impl FnOnce() -> String) {
        if !self.bar.is_hidden() {
            self.bar.set_message(printable(&text()));
        } else if let Some(Ok(mut due)) = self.next_line.as_ref().map(Mutex::lock)
            && Instant::now() >= *due
        {
            let age = self.bar.elapsed();
            *due = Instant::now() + (age / 2).clamp(FIRST_WAIT, LONGEST_WAIT);
            let jobs = self.bar.length().filter(|&jobs| jobs > 1);
            let done = jobs.map(|jobs| format!("{}/{jobs} done | ", self.bar.position())).unwrap_or_default();
            note(&format!("after {} s: {done}{}", age.as_secs(), text()));
        }
    }
}

impl Observer for Progress {
    fn expect(&self, jobs: usize) {
        let template = if jobs > 1 { "{spinner} {pos}/{len} done | {wide_msg}" } else { "{spinner} {wide_msg}" };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        self.bar.set_length(jobs as u64);
        self.bar.set_position(0);
    }

    fn follow(&self, job: &Job) {
        if let Some(found) = &job.evaluation {
            tracing::debug!(depth = found.depth, score = found.score, "best so far");
        }
        self.say(|| match (&job.evaluation, &job.statistics) {
            _ if !job.activity.is_empty() => job.activity.clone(),
            (_, Some(statistics)) if statistics.workers.is_empty() => format!("job {} is waiting for a worker", job.id),
            (_, Some(statistics))
                if let Some(line) =
                    job.progress.as_ref().and_then(|so_far| progress_line(so_far, &effort(statistics))) =>
            {
                line
            }
            (Some(found), Some(statistics)) => {
                format!("{} | {} | {}", verdict(found), effort(statistics), found.pv.join(" "))
            }
            (None, Some(statistics)) if statistics.nodes > 0 => effort(statistics),
            _ => format!("job {} is {}", job.id, state_name(job)),
        });
    }

    fn count_job(&self) {
        self.bar.inc(1);
    }

    fn show(&self, status: &str) {
        self.say(|| status.into());
    }

    fn note(&self, text: &str) {
        self.aside(|| note(text));
    }
}

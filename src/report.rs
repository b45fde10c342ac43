//! Printing jobs.

mod rows;

use plygrid_proto::{AchievedLatency, Cause, Job, JobState, Statistics};
use plygrid_run::describe::{counted, result_rows};
pub(crate) use plygrid_run::describe::{full_position, job_json, outcome_meaning, state_name, verdict};

use crate::failure::{Failure, job_failure};
use crate::output::{Output, printable, short_count};
pub(crate) use rows::{print_reports, print_rows};

/// Workers beyond this many are left to the JSON.
const LISTED_WORKERS: usize = 16;

pub(crate) fn effort(statistics: &Statistics) -> String {
    let (nodes, seconds) = (statistics.nodes as f64, statistics.seconds);
    format!("{} nodes in {seconds:.3} s ({} a second)", short_count(nodes), short_count(nodes / seconds.max(1e-6)))
}

fn job_text(job: &Job) -> String {
    let mut text = format!("{}\n{}\n\n", job.diagram, printable(&full_position(job)));
    let mut row = |label: &str, value: String| text += &format!("{label:<11}{}\n", printable(&value));
    if job.state() != JobState::Done {
        row("Job", format!("{} is {}", job.id, state_name(job)));
    }
    result_rows(job).into_iter().for_each(|(label, text)| row(label, text));
    let Some(statistics) = &job.statistics else { return text };
    row("Search", format!("{}, {}", effort(statistics), counted(statistics.tasks, "task")));
    let store = statistics.store.unwrap_or_default();
    let [hits, remote, writes, shared] =
        [store.hits, store.remote_hits, store.writes, store.shared].map(|count| short_count(count as f64));
    row("Store", format!("{hits} hits ({remote} remote), {writes} writes ({shared} shared)"));
    if statistics.audits > 0 {
        row("Audit", format!("{} claims were proved again with the store off", statistics.audits));
    }
    if let Some(AchievedLatency { requested_us, median_us, p99_us, .. }) = statistics.latency {
        row("Latency", format!("{requested_us} us asked; {median_us:.0} us median and {p99_us:.0} us p99 achieved"));
    }
    if (2..=LISTED_WORKERS).contains(&statistics.workers.len()) {
        for (place, share) in statistics.workers.iter().enumerate() {
            let figures =
                format!("{}: {} nodes, {}", share.id, short_count(share.nodes as f64), counted(share.tasks, "task"));
            row(if place == 0 { "Workers" } else { "" }, figures);
        }
    }
    text
}

/// Prints a job. A failed job fails the command.
pub(crate) fn print_job(job: &Job, output: Output) -> Result<(), Failure> {
    if !job.warning.is_empty() {
        crate::output::note(&format!("warning: {}", job.warning));
    }
    output.print(&job_json(job), &job_text(job))?;
    let failure = || job_failure(format!("job {} failed: {}", job.id, job.error), job.cause() == Cause::BadRules);
    if job.state() == JobState::Failed { Err(failure()) } else { Ok(()) }
}

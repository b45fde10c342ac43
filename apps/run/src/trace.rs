//! Jobs' tasks in the Trace Event Format, which Perfetto opens.

use std::collections::BTreeMap;

use plygrid_game::score::INFINITY;
use plygrid_proto::TracedTask;
use plygrid_proto::traced_task::Ending;
use serde_json::{Value, json};

fn ending(task: &TracedTask) -> &'static str {
    match task.ending() {
        // A task that has split proves something of another node than its window is for.
        Ending::Finished if task.deepens || task.splits > 0 => "finished",
        Ending::Finished if task.lower >= task.beta => "failed high",
        Ending::Finished if task.upper <= task.alpha => "failed low",
        Ending::Finished => "found its value",
        Ending::Cancelled => "cancelled",
        Ending::Recalled => "recalled",
        Ending::Lost => "lost",
        Ending::Abandoned => "abandoned",
    }
}

fn describe(task: &TracedTask) -> (String, Value) {
    if task.deepens {
        return ("deepen the root".into(), json!({ "path": "root", "ending": ending(task) }));
    }
    let path = Vec::from_iter(task.path.iter().map(u32::to_string)).join(".");
    let path = if path.is_empty() { "root".into() } else { path };
    let proved = |bound: i32| (task.ending() == Ending::Finished && bound.abs() < INFINITY).then_some(bound);
    let details = json!({
        "path": path, "depth": task.depth, "alpha": task.alpha, "beta": task.beta, "ending": ending(task),
        "splits": task.splits, "at_least": proved(task.lower), "at_most": proved(task.upper),
    });
    (format!("{path} to depth {}", task.depth), details)
}

/// A trace with a process for each named job, and a track for each task that one worker held at once.
pub fn to_json<'a>(jobs: impl IntoIterator<Item = (String, &'a [TracedTask])>) -> Vec<u8> {
    let mut events = Vec::new();
    for (process, (name, tasks)) in (1u32..).zip(jobs) {
        events.push(json!({ "ph": "M", "name": "process_name", "pid": process, "args": { "name": name } }));
        // Each worker's tracks, with the end of their last slices. Slices on one track must not overlap.
        let mut tracks: BTreeMap<&str, Vec<(usize, u64)>> = BTreeMap::new();
        for task in tasks {
            let [start, end] = [task.start_seconds, task.end_seconds].map(|seconds| (seconds * 1e6) as u64);
            let own = tracks.entry(&task.worker).or_default();
            let place = own.iter().position(|&(_, busy_until)| busy_until <= start).unwrap_or(own.len());
            if place == own.len() {
                // An id must not come again in another process.
                let (thread, name) = (events.len(), format!("{} ({})", task.worker, place + 1));
                events.push(json!({ "ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": { "name": name } }));
                own.push((thread, 0));
            }
            own[place].1 = end.max(start);
            let (name, details) = describe(task);
            events.push(json!({
                "ph": "X", "name": name, "cat": ending(task), "pid": process, "tid": own[place].0,
                "ts": start, "dur": end.saturating_sub(start), "args": details,
            }));
        }
    }
    json!({ "traceEvents": events, "displayTimeUnit": "ms" }).to_string().into_bytes()
}

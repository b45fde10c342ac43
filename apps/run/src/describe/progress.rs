//! How far a solve is.

use plygrid_proto::root_move::State;
use plygrid_proto::{RootMove, SolveProgress};
use serde_json::{Value, json};

/// Each with the seconds in it. A time is given in the largest of which it has two.
const UNITS: [(&str, f64); 4] = [("years", 31_557_600.0), ("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
const MOST_YEARS: f64 = 1000.0;

pub(super) fn to_json(progress: &SolveProgress) -> Value {
    let describe = |one: &RootMove| {
        let state = match one.state() {
            State::Open => "open",
            State::Running => "running",
            State::Refuted => "refuted",
        };
        json!({ "move": one.name, "state": state })
    };
    json!({
        "fraction": progress.fraction,
        "seconds_left": progress.seconds_left,
        "question": progress.question,
        "line": progress.line,
        "root_moves": Value::from_iter(progress.root_moves.iter().map(describe)),
        "table_load": progress.table_load,
    })
}

fn time_left(seconds: f64) -> String {
    match UNITS.into_iter().find(|(_, length)| seconds >= 2.0 * length) {
        Some(("years", length)) if seconds > MOST_YEARS * length => format!("over {MOST_YEARS} years"),
        Some((unit, length)) => format!("about {:.0} {unit}", seconds / length),
        None => format!("about {} s", seconds.ceil()),
    }
}

/// The part done and the time left, if they have been estimated.
pub(super) fn estimate(progress: &SolveProgress) -> Option<String> {
    let percent = 100.0 * progress.fraction;
    let done = if percent < 1.0 { "under 1".into() } else { format!("{percent:.0}") };
    Some(format!("{done}% done, {} left", time_left(progress.seconds_left?)))
}

fn refuted(progress: &SolveProgress) -> Vec<&str> {
    progress.root_moves.iter().filter(|one| one.state() == State::Refuted).map(|one| one.name.as_str()).collect()
}

fn tally(progress: &SolveProgress) -> String {
    format!("{} of {} moves refuted", refuted(progress).len(), progress.root_moves.len())
}

fn load(progress: &SolveProgress) -> String {
    format!("{:.0}% full", 100.0 * progress.table_load)
}

/// All of it on one line, with `effort` before the longest part.
pub fn progress_line(progress: &SolveProgress, effort: &str) -> Option<String> {
    let (estimate, line) = (estimate(progress)?, progress.line.join(" "));
    Some(format!("{estimate} | {} | table {} | {effort} | {line}", tally(progress), load(progress)))
}

pub(super) fn rows(progress: &SolveProgress) -> Vec<(&'static str, String)> {
    let Some(estimate) = estimate(progress) else { return Vec::new() };
    let rows = [
        ("Progress", estimate),
        ("Question", format!("{}: {}", progress.question, tally(progress))),
        ("Refuted", refuted(progress).join(" ")),
        ("In hand", progress.line.join(" ")),
        ("Table", load(progress)),
    ];
    rows.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

//! Scores from one search, in the terms of another.

use plygrid_game::Score;
use plygrid_game::score::WIN;
use plygrid_proto::Job;

/// A Hub engine's score for a win at once, and the least that stands for any win with its distance.
const ENGINE_WIN: Score = 10_000;
const ENGINE_DECIDED: Score = 9_001;

/// A job's score as plygrid's search would give it.
pub fn own_scale(score: Score, job: &Job) -> Score {
    let is_engines = job.spec.as_ref().is_some_and(|spec| !spec.engine.is_empty());
    let is_win = is_engines && (ENGINE_DECIDED..=ENGINE_WIN).contains(&score.abs());
    if is_win { score + score.signum() * (WIN - ENGINE_WIN) } else { score }
}

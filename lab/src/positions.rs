//! The positions that an experiment runs on.

use std::path::Path;

use plygrid_game::{MoveStyle, Score};
use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, Player};
use plygrid_run::positions::{PositionFile, bad_line, with_variant};
use plygrid_run::{Files, RunError};
use plygrid_search::{Method, Problem};

const RANDOM_PLIES: std::ops::Range<usize> = 10..50;
/// A game that is solved to its end would be over, or trivial, after so many.
const SOLVED_PLIES: usize = 2;
const FEWEST_MOVES: usize = 5;
/// A position is level if a search of this depth scores it within less than a man.
const CHECK_DEPTH: u8 = 6;
const LEVEL: Score = 60;
const TRIES_EACH: usize = 2000;
const SOLVED_TRIES_EACH: usize = 20;

/// The draughts positions of the presets, on which nothing was tuned.
pub fn shipped() -> Vec<String> {
    include_str!("positions.txt").lines().filter(|line| !line.starts_with('#')).map(Into::into).collect()
}

/// Reads a position a line, and checks each with the rest of `template`. No game may be over.
pub fn read(path: &Path, template: &JobSpec, files: &Files) -> Result<Vec<String>, RunError> {
    let position = |(number, spec): (usize, JobSpec)| {
        let problem = spec.load()?;
        let is_over = problem.ended().is_some();
        if is_over {
            Err(bad_line(path, number, "the game is already over, so there is nothing to search"))
        } else {
            Ok(with_variant(&problem.position(), &spec))
        }
    };
    PositionFile::open(path, template, files)?.specs().map(|read| position(read?)).collect()
}

/// Level positions with a choice of moves, reached by random play from `template`'s position.
pub fn random(count: usize, seed: u64, template: &JobSpec) -> Result<Vec<String>, RunError> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut positions = Vec::new();
    // The choice must not depend on the evaluation being measured.
    let start = JobSpec { position: template.position.clone(), rules: template.rules.clone(), ..JobSpec::default() };
    let has_depths = start.load()?.has_depths();
    let text_of = |problem: &dyn Problem| with_variant(&problem.position(), &start);
    for _ in 0..count * if has_depths { TRIES_EACH } else { SOLVED_TRIES_EACH } {
        if positions.len() == count {
            break;
        }
        let mut problem = start.load()?;
        let plies = if has_depths { random.usize(RANDOM_PLIES) } else { SOLVED_PLIES };
        for ply in 0..plies {
            let Some(moves) = random.choice(problem.moves(MoveStyle::Standard)) else { break };
            // The text of a combinatorial game does not say whose turn it is.
            let first =
                (!has_depths && start.rules.is_empty() && ply > 0).then(|| Player::from(problem.mover()).into());
            problem = JobSpec { position: text_of(&*problem), moves, first, ..start.clone() }
                .load()
                .map_err(RunError::failed)?;
        }
        let is_level = |depth| problem.census(depth, Method::Ordered).is_none_or(|census| census.score.abs() <= LEVEL);
        let is_open = problem.moves(MoveStyle::Standard).len() >= if has_depths { FEWEST_MOVES } else { 2 };
        if is_open && is_level(0) && is_level(CHECK_DEPTH) && !positions.contains(&text_of(&*problem)) {
            positions.push(text_of(&*problem));
        }
    }
    if positions.len() < count {
        let from = &template.position;
        return Err(RunError::BadInput(format!(
            "random play from {from} reaches too few level positions; use --positions"
        )));
    }
    Ok(positions)
}

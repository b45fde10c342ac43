//! The positions that a batch or an experiment runs on.

use std::io::Seek;
use std::path::{Path, PathBuf};

use plygrid_game::{MoveStyle, Score};
use plygrid_proto::{JobSpec, Player};
use plygrid_search::Method;
use tempfile::SpooledTempFile;

use crate::LabError;
use crate::text::{self, MAX_FILE_BYTES, cannot_read, read_text};

const RANDOM_PLIES: std::ops::Range<usize> = 10..50;
/// A game that is solved to its end would be over, or trivial, after so many.
const SOLVED_PLIES: usize = 2;
const FEWEST_MOVES: usize = 5;
/// A position is level if a search of this depth scores it within less than a man.
const CHECK_DEPTH: u8 = 6;
const LEVEL: Score = 60;
const TRIES_EACH: usize = 2000;
const SOLVED_TRIES_EACH: usize = 20;
/// The copy of a larger file goes to the folder for temporary files.
const COPY_IN_MEMORY_BYTES: usize = 1 << 20;

/// The job with the text of the rules file that its position names, if it names one.
pub fn with_rules(spec: JobSpec) -> Result<JobSpec, LabError> {
    let rules = plygrid_catalog::rules_file(&spec.position).map(|file| read_text(Path::new(file))).transpose()?;
    Ok(JobSpec { rules: rules.unwrap_or_default(), ..spec })
}

/// The lines that hold a position, by number.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, position_in(line)?)))
}

/// A comment begins with a `#` that follows no other text directly, or with a tab.
fn position_in(line: &str) -> Option<&str> {
    let position = line.trim().split('\t').next()?.split(" #").next()?.trim_end();
    Some(position).filter(|position| !position.is_empty() && !position.starts_with('#'))
}

/// A file with a position a line. It can be read many times, in memory that does not grow with it.
#[non_exhaustive]
pub struct PositionFile {
    path: PathBuf,
    /// The file itself may be a pipe, or change during a long batch.
    copy: SpooledTempFile,
    template: JobSpec,
    count: usize,
}

impl PositionFile {
    /// Checks each position with the rest of `template`. There is at least one.
    pub fn open(path: &Path, template: &JobSpec) -> Result<PositionFile, LabError> {
        let mut copy = SpooledTempFile::new(COPY_IN_MEMORY_BYTES);
        text::copy_file(path, MAX_FILE_BYTES, &mut copy)?;
        let (mut file, mut count) = (PositionFile { path: path.into(), copy, template: template.clone(), count: 0 }, 0);
        for read in file.specs() {
            let (number, spec) = read?;
            spec.load().map_err(|cause| bad_line(path, number, &cause))?;
            count += 1;
        }
        if count == 0 {
            return Err(LabError::BadInput(format!("{} holds no position", path.display())));
        }
        Ok(PositionFile { count, ..file })
    }

    /// The number of positions.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each position's job, with the number of its line.
    pub fn specs(&mut self) -> impl Iterator<Item = Result<(usize, JobSpec), LabError>> {
        let PositionFile { path, copy, template, .. } = self;
        let lines = copy.rewind().err().map(Err).into_iter().chain(text::read_lines(copy));
        (1..).zip(lines).filter_map(|(number, line)| {
            let spec = match line {
                Ok(line) => with_rules(JobSpec { position: position_in(&line)?.into(), ..template.clone() }),
                Err(error) => return Some(Err(cannot_read(path, error))),
            };
            Some(spec.map(|spec| (number, spec)).map_err(|error| bad_line(path, number, &error.to_string())))
        })
    }
}

/// Reads a position a line, and checks each with the rest of `template`.
pub fn read_lines(path: &Path, template: &JobSpec) -> Result<Vec<(usize, JobSpec)>, LabError> {
    PositionFile::open(path, template)?.specs().collect()
}

pub(crate) fn bad_line(path: &Path, number: usize, cause: &str) -> LabError {
    LabError::BadInput(format!("{}, line {number}: {cause}", path.display()))
}

/// The same for an experiment, whose games must not be over.
pub fn read(path: &Path, template: &JobSpec) -> Result<Vec<String>, LabError> {
    let position = |(number, spec): (usize, JobSpec)| {
        let problem = spec.load().map_err(LabError::BadInput)?;
        let is_over = problem.ended().is_some();
        if is_over {
            Err(bad_line(path, number, "the game is already over, so there is nothing to search"))
        } else {
            Ok(problem.position())
        }
    };
    read_lines(path, template)?.into_iter().map(position).collect()
}

/// Level positions with a choice of moves, reached by random play from `template`'s position.
pub fn random(count: usize, seed: u64, template: &JobSpec) -> Result<Vec<String>, LabError> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut positions = Vec::new();
    // The choice must not depend on the evaluation being measured.
    let start = JobSpec { position: template.position.clone(), rules: template.rules.clone(), ..JobSpec::default() };
    let has_depths = start.load().map_err(LabError::BadInput)?.has_depths();
    for _ in 0..count * if has_depths { TRIES_EACH } else { SOLVED_TRIES_EACH } {
        if positions.len() == count {
            break;
        }
        let mut problem = start.load().map_err(LabError::BadInput)?;
        let plies = if has_depths { random.usize(RANDOM_PLIES) } else { SOLVED_PLIES };
        for ply in 0..plies {
            let Some(moves) = random.choice(problem.moves(MoveStyle::Standard)) else { break };
            // The text of a combinatorial game does not say whose turn it is.
            let first =
                (!has_depths && start.rules.is_empty() && ply > 0).then(|| Player::from(problem.mover()).into());
            problem = JobSpec { position: problem.position(), moves, first, ..start.clone() }
                .load()
                .map_err(LabError::Failed)?;
        }
        let is_level = |depth| problem.census(depth, Method::Ordered).is_none_or(|census| census.score.abs() <= LEVEL);
        let is_open = problem.moves(MoveStyle::Standard).len() >= if has_depths { FEWEST_MOVES } else { 2 };
        if is_open && is_level(0) && is_level(CHECK_DEPTH) && !positions.contains(&problem.position()) {
            positions.push(problem.position());
        }
    }
    if positions.len() < count {
        let from = &template.position;
        return Err(LabError::BadInput(format!(
            "random play from {from} reaches too few level positions; use --positions"
        )));
    }
    Ok(positions)
}

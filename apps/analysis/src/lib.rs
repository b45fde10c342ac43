//! Analysing a file of draughts games: the jobs for it, their results so far, and the reports. Also a position's best lines
//! and its proof, and the check of a composition.

mod annotate;
mod compositions;
mod draughts_proof;
mod drawing;
mod html;
mod journal;
mod lines;
mod move_tree;
mod plan;
mod proving;
pub mod records;
mod review;
mod to_the_end;

use std::path::Path;

use plygrid_game::Score;
use plygrid_game::score::{WIN, plies_to_end};
use plygrid_pdn::Game;
use plygrid_play::Appraisal;
use plygrid_proto::{Job, JobSpec, JobState};
use plygrid_run::RunError;
use plygrid_run::journal::Journal;

pub use compositions::Compositions;
pub use draughts_proof::DraughtsProof;
use journal::Entry;
pub use lines::Lines;
use plan::Run;
pub use proving::prove;
use records::Variant;
pub use review::Report;
pub use to_the_end::solve_to_the_end;

/// All of them stay in memory, at some hundred bytes each.
const MAX_POSITIONS: usize = 5_000_000;
/// A Hub engine's score for a win at once, and the least that stands for any win with its distance.
const ENGINE_WIN: Score = 10_000;
const ENGINE_DECIDED: Score = 9_001;

/// A job's score as plygrid's search would give it.
pub(crate) fn own_scale(score: Score, job: &Job) -> Score {
    let is_engines = job.spec.as_ref().is_some_and(|spec| !spec.engine.is_empty());
    let is_win = is_engines && (ENGINE_DECIDED..=ENGINE_WIN).contains(&score.abs());
    if is_win { score + score.signum() * (WIN - ENGINE_WIN) } else { score }
}

/// The score of a move, from that of the position after it.
pub(crate) fn one_ply_earlier(score: Score) -> Score {
    if plies_to_end(score).is_some() { score.signum() - score } else { -score }
}

/// An analysis under way.
pub struct Analysis {
    games: Vec<Game>,
    /// By game, and by place in [`plan::positions`].
    found: Vec<Vec<Option<Appraisal>>>,
    /// Why a game could not be analysed, where that is no fault of its own.
    failures: Vec<Option<String>>,
    /// Those still to do when it was opened.
    runs: Vec<Run>,
    settings: String,
    journal: Journal,
    /// A failed write is only noted, since the results are still in memory.
    journal_fault: Option<String>,
}

impl Analysis {
    /// Reads the games, and what the journal has of them unless told to `restart`. `search` gives each position's
    /// limits, and `table_bytes` the most memory for one thread.
    pub fn open(
        file: &Path,
        variant: Option<Variant>,
        search: &JobSpec,
        table_bytes: u64,
        journal: &Path,
        restart: bool,
    ) -> Result<Analysis, RunError> {
        let (mut games, mut positions) = (Vec::new(), 0);
        for entry in records::open(file, variant)? {
            let bad = |cause: &str| RunError::BadInput(format!("cannot analyse {}: {cause}", file.display()));
            positions += entry.plies + 1;
            if positions > MAX_POSITIONS {
                return Err(bad(&format!("it has more positions than the limit of {MAX_POSITIONS}; split it")));
            }
            games.push(entry.into_draughts(games.is_empty()).map_err(|cause| bad(&cause))?);
        }
        let (settings, mut runs) =
            (plan::settings(&games, search)?, plan::runs(&games, search, table_bytes, positions));
        let journal = journal::open(journal, &plan::digest(&games), &settings, restart)?;
        let mut found = Vec::from_iter(games.iter().map(|game| vec![None; plan::positions(game).len()]));
        for (_, Entry { game, first, positions }) in journal.lines() {
            let places = found.get_mut(game.wrapping_sub(1)).and_then(|places| places.get_mut(first..));
            places.into_iter().flatten().zip(positions).for_each(|(place, one)| *place = Some(one));
        }
        runs.retain(|run| found[run.game][run.places.clone()].contains(&None));
        Ok(Analysis { failures: vec![None; games.len()], games, found, runs, settings, journal, journal_fault: None })
    }

    /// The games, good and bad.
    pub fn games(&self) -> &[Game] {
        &self.games
    }

    /// How many positions have been searched, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        let places = || self.found.iter().flatten();
        (places().flatten().count(), places().count())
    }

    /// The jobs that are still to do.
    pub fn jobs(&self) -> Vec<JobSpec> {
        self.runs.iter().map(|run| run.spec.clone()).collect()
    }

    /// Takes the end of the job that has this place in [`Analysis::jobs`]. Returns how many positions it searched.
    pub fn take(&mut self, place: usize, job: &Job) -> usize {
        let Run { game, places, spec } = &self.runs[place];
        let by_engine = || {
            let found = plygrid_jobs::appraisal(job.evaluation.clone()?);
            Some(vec![Appraisal { score: own_scale(found.score, job), ..found }])
        };
        let positions = if spec.analysis.is_some() { plygrid_jobs::appraisals(job) } else { by_engine() };
        match (job.state(), positions.filter(|positions| positions.len() == places.len())) {
            (JobState::Done, Some(positions)) => {
                let entry = Entry { game: game + 1, first: places.start, positions };
                if let Err(error) = self.journal.add(&entry) {
                    self.journal_fault.get_or_insert(error.to_string());
                }
                self.found[*game].splice(places.clone(), entry.positions.into_iter().map(Some));
                return places.len();
            }
            (JobState::Cancelled, _) => {}
            _ => {
                let cause = if job.error.is_empty() { "it gave no result" } else { &job.error };
                let Game { number, line, .. } = self.games[*game];
                self.failures[*game]
                    .get_or_insert(format!("game {number}, line {line}: job {} failed: {cause}", job.id));
            }
        }
        0
    }

    /// The first job that failed, if any did.
    pub fn failure(&self) -> Option<&str> {
        self.failures.iter().flatten().next().map(String::as_str)
    }

    /// Why the journal lacks some results, if it does.
    pub fn journal_fault(&self) -> Option<&str> {
        self.journal_fault.as_deref()
    }

    /// The reports, once every game has been searched or has failed.
    pub fn report(&self, title: &str) -> Option<Report<'_>> {
        let review = |((game, found), failure): ((_, &Vec<_>), &Option<String>)| match failure {
            Some(cause) => Some(review::Review::failed(game, cause.clone())),
            None => Some(review::Review::of(game, &found.iter().map(Option::as_ref).collect::<Option<Vec<_>>>()?)),
        };
        let games = self.games.iter().zip(&self.found).zip(&self.failures).map(review).collect::<Option<_>>()?;
        Some(Report { format: review::FORMAT, file: title.into(), settings: &self.settings, games })
    }

    /// Removes the journal, unless it holds work that a later run could use.
    pub fn close(&self, is_written: bool) {
        let (done, all) = self.progress();
        if done == 0 || (is_written && done == all) {
            self.journal.remove();
        }
    }
}

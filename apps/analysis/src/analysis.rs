//! The analysis of a file of games. Its results are kept in its journal, and only one game at a time in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use plygrid_jobs::{appraisal, appraisals, own_scale};
use plygrid_memory::Claim;
use plygrid_pdn::{Game, Item};
use plygrid_play::Appraisal;
use plygrid_proto::{Job, JobSpec, JobState};
use plygrid_run::journal::{IndexedJournal, Journal, Vintage};
use plygrid_run::{Event, Files, Observer, RunError, Session};
use plygrid_svg::printable;
use plygrid_tables::{QUICK_PIECES, Slice};
use serde::{Deserialize, Serialize};

use crate::plan::{self, Run, Survey, Variation};
use crate::records::Variant;
use crate::review::Review;
use crate::{GameFile, Selection};

const MAX_POSITIONS: usize = 5_000_000;

/// The first line of the journal.
#[derive(Serialize, Deserialize)]
struct Work {
    games: String,
    settings: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// From 1.
    game: usize,
    /// The place of the first position in its game, from 0.
    first: usize,
    positions: Vec<Appraisal>,
    /// If they are in variations, the digest of the game's, since those may be edited between two runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    variations: Option<u32>,
}

/// An analysis under way.
pub struct Analysis {
    file: GameFile,
    /// The file's name.
    pub(crate) title: String,
    pub(crate) settings: String,
    pub(crate) search: JobSpec,
    /// Of each game's variations.
    digests: Vec<u32>,
    /// The positions before each game, and then in all.
    starts: Vec<usize>,
    /// The positions as the jobs' length is chosen from them.
    size: usize,
    /// The material of the positions whose jobs build endgame tables.
    endings: BTreeSet<Slice>,
    found: IndexedJournal,
    /// Why a game could not be analysed, where that is no fault of its own.
    failures: BTreeMap<usize, String>,
    _claim: Claim,
}

impl Analysis {
    /// Shows `inspect` the games, and reads what the journal has of them unless told to `restart`. `search` gives each
    /// position's limits.
    pub fn open(
        path: &Path,
        (variant, selection): (Option<Variant>, Selection),
        search: JobSpec,
        journal: &Path,
        restart: bool,
        files: &Files,
        mut inspect: impl FnMut(&Game),
    ) -> Result<Analysis, RunError> {
        let search = if restart { search } else { Vintage::of(journal).apply(search) };
        let mut survey = Survey::default();
        let mut starts = vec![0];
        let mut digests = Vec::new();
        let mut size = 0;
        let mut endings = BTreeSet::new();
        let mut claim = Claim::lasting();
        let file = GameFile::open(path, variant, files.encoding, selection, |game| {
            size += 1 + game.items.iter().filter(|item| matches!(item, Item::Move(_))).count();
            if size > MAX_POSITIONS {
                let cause = format!("it has more positions than the limit of {MAX_POSITIONS}; split it");
                return Err(RunError::BadInput(format!("cannot analyse {}: {cause}", path.display())));
            }
            let (steps, variations) = (plan::positions(game), plan::variations(game));
            let all = || steps.iter().chain(variations.iter().flat_map(Variation::searched));
            let slices = all().map(|step| Slice::holding(game.rules().variant(), &step.position));
            endings.extend(slices.filter(|slice| search.tables.is_some() || slice.pieces() <= QUICK_PIECES));
            starts.push(starts[starts.len() - 1] + all().count());
            digests.push(plan::digest_of(game, &variations));
            claim.cover(starts.capacity() * size_of::<(usize, u32)>()).map_err(RunError::failed)?;
            inspect(game);
            survey.add(game, &steps, &search, files)
        })?;
        let work = Work { games: survey.digest(), settings: survey.settings(&search) };
        let places = |Entry { game, first, positions, variations }| match starts.get(game.wrapping_sub(1)..) {
            _ if variations.is_some() && variations.as_ref() != digests.get(game.wrapping_sub(1)) => 0..0,
            Some(&[start, end, ..]) if first < end - start => start + first..end.min(start + first + positions.len()),
            _ => 0..0,
        };
        Ok(Analysis {
            found: IndexedJournal::of(open_journal(journal, &work, restart)?, places)?,
            file,
            title: path.file_name().unwrap_or_default().to_string_lossy().into(),
            settings: work.settings,
            search,
            digests,
            starts,
            size,
            endings,
            failures: BTreeMap::new(),
            _claim: claim,
        })
    }

    /// How many positions have been searched, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.found.filled(), self.starts[self.starts.len() - 1])
    }

    /// Searches the positions that the journal lacks, with tables of at most `table_bytes`. `advance` hears how many
    /// have been searched. It fails if it is interrupted.
    pub fn search(
        &mut self,
        session: &Session,
        table_bytes: u64,
        observer: &dyn Observer,
        mut advance: impl FnMut(usize),
    ) -> Result<(), RunError> {
        let Analysis { file, search, digests, starts, size, endings, found, failures, .. } = self;
        if !search.exact && search.engine.is_empty() {
            // Were they built on the way, a score would depend on the order of the jobs.
            session.build_tables_for(endings, search.tables.unwrap_or(QUICK_PIECES), observer)?;
        }
        let places = |run: &Run| starts[run.game] + run.places.start..starts[run.game] + run.places.end;
        let runs =
            file.games()?.enumerate().flat_map(|(index, game)| plan::runs(index, &game, search, table_bytes, *size));
        let items = runs.filter(|(run, _)| found.lacks(places(run)) > 0).map(|(run, spec)| (run, Some(spec)));
        let mut is_cut_short = false;
        session.run(items, observer, |event| {
            let Event::Ended(run, job) = event else { return Ok(()) };
            match (job.state(), positions_of(&job)) {
                (JobState::Done, Some(positions)) if positions.len() == run.places.len() => {
                    let variations = run.is_variation.then(|| digests[run.game]);
                    found.put(
                        places(run),
                        &Entry { game: run.game + 1, first: run.places.start, positions, variations },
                    )?;
                    advance(found.filled());
                }
                (JobState::Cancelled, _) => is_cut_short = true,
                _ => {
                    let cause = if job.error.is_empty() { "it gave no result" } else { &job.error };
                    let place = format!("game {}, line {}", run.number, run.line);
                    failures.entry(run.game).or_insert(format!("{place}: job {} failed: {cause}", job.id));
                }
            }
            Ok::<_, RunError>(())
        })?;
        let (done, all) = self.progress();
        if done < all && (is_cut_short || session.interrupt().is_raised()) {
            let advice = "run the same command to resume";
            return Err(RunError::Failed(format!("interrupted after {done} of {all} positions; {advice}")));
        }
        Ok(())
    }

    /// The first job that failed, if any did.
    pub fn failure(&self) -> Option<&str> {
        self.failures.values().next().map(String::as_str)
    }

    /// Writes a text for each game, once all have been searched or have failed.
    pub(crate) fn write_games(
        &mut self,
        out: &mut dyn io::Write,
        mut text: impl FnMut(&Review) -> String,
    ) -> io::Result<()> {
        for (index, game) in self.file.games().map_err(io::Error::other)?.enumerate() {
            let review = match self.failures.get(&index) {
                Some(cause) => Review::failed(&game, cause.clone()),
                None => {
                    let found = read_game(&self.found, self.starts[index], self.starts[index + 1]);
                    Review::of(&game, &found.ok_or_else(|| io::Error::other("the journal has lost a result"))?)
                }
            };
            out.write_all(text(&review).as_bytes())?;
        }
        Ok(())
    }

    /// Removes the journal, unless it holds work that a later run could use.
    pub fn close(&self, is_written: bool) {
        let (done, all) = self.progress();
        if done == 0 || (is_written && done == all) {
            self.found.journal.remove();
        }
    }
}

fn open_journal(path: &Path, work: &Work, restart: bool) -> Result<Journal, RunError> {
    let mut journal = Journal::open(path, &format!("another analysis is using {}", path.display()))?;
    journal.begin(work, restart)?;
    let cause = match journal.work() {
        Ok(Work { games, .. }) if games != work.games => "is of other games: the file or --variant has changed".into(),
        Ok(Work { settings, .. }) if settings != work.settings => {
            format!("was made with other settings ({}) than these ({})", printable(&settings), work.settings)
        }
        Ok(_) => return Ok(journal),
        Err(error) => error.to_string(),
    };
    Err(RunError::BadInput(format!("the journal {} {cause}; give --restart to discard it", path.display())))
}

pub(crate) fn positions_of(job: &Job) -> Option<Vec<Appraisal>> {
    if job.spec.as_ref()?.analysis.is_some() {
        return appraisals(job);
    }
    let found = appraisal(job.evaluation.clone()?);
    Some(vec![Appraisal { score: own_scale(found.score, job), ..found }])
}

/// The results from `start` to `end`, which are those of one game.
fn read_game(journal: &IndexedJournal, start: usize, end: usize) -> Option<Vec<Appraisal>> {
    let mut found = Vec::new();
    while start + found.len() < end {
        let Entry { first, positions, .. } = journal.get(start + found.len())?;
        found.extend(positions.into_iter().skip(found.len() - first));
    }
    found.truncate(end - start);
    Some(found)
}

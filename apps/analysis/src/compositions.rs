//! Checking compositions: whether the stated solution wins or draws as it should, and which other moves do.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;

use plygrid_game::{Game as _, MoveStyle, Notation, Score};
use plygrid_pdn::Game;
use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Outcome};
use plygrid_run::journal::{IndexedJournal, Vintage};
use plygrid_run::{Event, Files, Observer, RunError, Session, resume};
use plygrid_tables::{QUICK_PIECES, Slice};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::plan;

/// A lead that is taken for a win, though nothing is proved.
const LIKELY_LEAD: Score = 150;

/// The greatest lead of the opponent that is taken for a draw.
const DRAWISH_LEAD: Score = 50;

/// For each move, unless the user gives a limit.
const NODES: u64 = 2_000_000;
/// A move that should not win gets this much first. Most lead to a level game, which no search would settle.
const GLANCE_NODES: u64 = 125_000;
/// The opponent's scores in such a game. Below them a win may be hidden, and above them a refutation.
const LEVEL: std::ops::Range<Score> = -40..135;

/// What the side to move is to do.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Aim {
    Win,
    Draw,
}

impl Aim {
    fn of(game: &Game) -> Aim {
        if game.is_draw() { Aim::Draw } else { Aim::Win }
    }
}

/// Whether a move meets the aim, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Standing {
    Proved,
    Likely,
    Doubtful,
    Refuted,
}

impl Standing {
    /// From the value of the position after it.
    fn of(after: &Reply, aim: Aim) -> Standing {
        match (after.result(), aim) {
            (Outcome::Loss, _) | (Outcome::Draw, Aim::Draw) => Standing::Proved,
            (Outcome::Unknown, Aim::Win) if after.score <= -LIKELY_LEAD => Standing::Likely,
            (Outcome::Unknown, Aim::Draw) if after.score <= DRAWISH_LEAD => Standing::Likely,
            (Outcome::Unknown, _) => Standing::Doubtful,
            _ => Standing::Refuted,
        }
    }
}

/// One of the solver's moves, in a position of the main line.
#[derive(Serialize)]
struct Trial {
    /// From 1.
    ply: usize,
    #[serde(rename = "move")]
    text: String,
    /// `None` until it has been searched.
    standing: Option<Standing>,
    /// The most that a proved win takes, with this move.
    plies: Option<u32>,
    /// The best play after it.
    line: Vec<String>,
    #[serde(skip)]
    aim: Aim,
    #[serde(skip)]
    is_stated: bool,
    /// The full search, while only a glance has been taken.
    #[serde(skip)]
    fuller: Option<Box<JobSpec>>,
}

/// What a search found of the position after a move, as a journal keeps it.
#[derive(Serialize, Deserialize)]
struct Reply {
    outcome: i32,
    score: Score,
    plies: Option<u32>,
    pv: Vec<String>,
}

impl Reply {
    fn of(job: Job) -> Result<Reply, RunError> {
        let (JobState::Done, Some(Evaluation { result, score, plies, pv, .. })) = (job.state(), job.evaluation) else {
            return Err(unfinished(if job.error.is_empty() { "interrupted" } else { &job.error }));
        };
        Ok(Reply { outcome: result, score, plies, pv })
    }

    fn result(&self) -> Outcome {
        self.outcome.try_into().unwrap_or_default()
    }
}

impl Trial {
    fn take(&mut self, after: Reply) {
        self.standing = Some(Standing::of(&after, self.aim));
        if after.result() == Outcome::Loss {
            self.plies = after.plies.map(|plies| plies + 1);
        }
        self.line = after.pv;
    }

    /// The full search, if the glance shows that it could settle the move.
    fn sequel(&mut self, glance: &Job) -> Option<JobSpec> {
        let is_open = glance.state() == JobState::Done && !glance.is_proved();
        let is_level = LEVEL.contains(&glance.evaluation.as_ref()?.score);
        let fuller = self.fuller.take()?;
        (is_open && !is_level).then_some(*fuller)
    }

    fn succeeds(&self) -> bool {
        matches!(self.standing, Some(Standing::Proved | Standing::Likely))
    }

    fn is_settled(&self) -> bool {
        matches!(self.standing, Some(Standing::Proved | Standing::Refuted))
    }
}

#[derive(Serialize)]
struct Verdict<'a> {
    number: usize,
    line: usize,
    position: Option<String>,
    error: Option<&'a str>,
    aim: Aim,
    /// Whether the solution is proved, and every other move refuted.
    sound: bool,
    /// That of its weakest move.
    solution: Option<Standing>,
    weakest_move: Option<&'a Trial>,
    side_solutions: Vec<&'a Trial>,
    duals: Vec<&'a Trial>,
    /// The other moves that are neither proved nor refuted.
    unsettled: Vec<&'a Trial>,
}

/// The check of some compositions. In each, the main line is the stated solution. The side to move is to win, or to
/// draw if that is the game's result.
#[derive(Default)]
pub struct Compositions {
    starts: BTreeSet<Slice>,
    problems: usize,
    trials: usize,
    journal: Option<IndexedJournal>,
    vintage: Vintage,
}

/// A problem comes after its trials.
enum Item {
    /// With its place among all the trials.
    Trial(usize, Trial),
    Problem(Box<Game>),
}

/// Each move that the solver has along the solution, with its job.
fn trials_of(game: &Game, search: &JobSpec) -> impl Iterator<Item = (Trial, JobSpec)> + use<> {
    let rules = game.rules();
    let aim = Aim::of(game);
    let mut before = JobSpec { position: start_of(game).unwrap_or_default(), ..search.clone() };
    let has_limit = search.has_limit();
    if !has_limit {
        before.nodes = Some(NODES);
    }
    let mut steps = plan::positions(game);
    // A position that is set up later is no part of the solution.
    steps.truncate(steps.iter().position(|step| step.played.is_none()).map_or(0, |last| last.max(1)));
    (1..).zip(steps).flat_map(move |(ply, plan::Step { position, played })| {
        let played = played.map(|(_, played)| played);
        let after = |one| JobSpec {
            moves: format!("{} {}", before.moves, rules.write_move(&position, one, MoveStyle::Hub)),
            ..before.clone()
        };
        let tried = if ply % 2 == 1 { rules.moves(&position) } else { Vec::new() };
        let trials = Vec::from_iter(tried.into_iter().map(|legal| {
            let text = rules.write_move(&position, legal, MoveStyle::Standard);
            let is_stated = played == Some(legal);
            let mut trial =
                Trial { ply, text, standing: None, plies: None, line: Vec::new(), aim, is_stated, fuller: None };
            let mut spec = after(legal);
            if !has_limit && !is_stated && matches!(aim, Aim::Win) {
                trial.fuller = Some(spec.clone().into());
                spec.nodes = Some(GLANCE_NODES);
            }
            (trial, spec)
        }));
        if let Some(played) = played {
            before = after(played);
        }
        trials
    })
}

fn unfinished(cause: &str) -> RunError {
    RunError::Failed(format!("not every move was searched: {cause}"))
}

impl Compositions {
    /// Counts a problem in, before any is checked.
    pub fn add(&mut self, game: &Game) {
        let trials = trials_of(game, &JobSpec::default()).count();
        if let (1.., Some(start)) = (trials, &game.start) {
            self.starts.insert(Slice::holding(game.rules().variant(), start));
        }
        self.problems += 1;
        self.trials += trials;
    }

    /// Keeps each move's result in a journal, and takes those that are there. The other arguments are those of `check`.
    pub fn resume(
        &mut self,
        journal: &Path,
        games: impl Iterator<Item = Game>,
        search: &JobSpec,
        files: &Files,
    ) -> Result<(), RunError> {
        self.vintage = Vintage::of(journal);
        let search = &self.vintage.apply(search.clone());
        let specs = games.flat_map(|game| trials_of(&game, search)).map(|(_, spec)| spec);
        self.journal = Some(resume::open(journal, "check", self.trials, specs, files)?);
        Ok(())
    }

    fn recall(&self, place: usize) -> Option<Reply> {
        serde_json::from_value(self.journal.as_ref()?.get::<resume::Entry>(place)?.result.into()).ok()
    }

    /// Searches the same problems' moves with the limits of `search`, and gives `take` each verdict as JSON and as text.
    pub fn check(
        self,
        games: impl Iterator<Item = Game>,
        search: &JobSpec,
        session: &Session,
        observer: &dyn Observer,
        mut take: impl FnMut(&Value, &str) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let search = &self.vintage.apply(search.clone());
        if !search.exact {
            // A composition is worth its tables under any limit.
            session.build_tables_for(&self.starts, search.tables.unwrap_or(QUICK_PIECES), observer)?;
        }
        resume::announce(self.journal.as_ref(), self.trials, observer);
        let next_place = Cell::new(0);
        let items = games.flat_map(|mut game| {
            let trials = trials_of(&game, search).map(|(mut trial, spec)| {
                let place = next_place.replace(next_place.get() + 1);
                let is_known = self.recall(place).map(|reply| trial.take(reply)).is_some();
                (Item::Trial(place, trial), (!is_known).then_some(spec))
            });
            // Many problems wait for their turn, and a verdict needs none of this.
            (game.items, game.tags, game.warnings) = Default::default();
            trials.chain([(Item::Problem(game.into()), None)])
        });
        let mut trials = Vec::new();
        let mut checked = 0;
        let sequel =
            |item: &mut Item, job: &Job| if let Item::Trial(_, trial) = item { trial.sequel(job) } else { None };
        session.run_with_sequels(items, observer, sequel, |event| {
            match event {
                Event::Ended(Item::Trial(place, trial), job) => {
                    let reply = Reply::of(*job)?;
                    self.journal.iter().try_for_each(|journal| resume::put(journal, *place, &json!(reply), ""))?;
                    trial.take(reply);
                }
                Event::Due(Item::Trial(_, trial)) => trials.push(trial),
                Event::Due(Item::Problem(game)) if trials.iter().all(|trial| trial.standing.is_some()) => {
                    let verdict = Verdict::of(&game, &trials);
                    take(&json!(verdict), &verdict.text(&game))?;
                    trials.clear();
                    checked += 1;
                }
                _ => {}
            }
            Ok::<_, RunError>(())
        })?;
        if checked == self.problems { Ok(()) } else { Err(unfinished("interrupted")) }
    }
}

impl<'a> Verdict<'a> {
    fn of(game: &'a Game, trials: &'a [Trial]) -> Verdict<'a> {
        let (stated, others): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.is_stated);
        let solution = stated.iter().filter_map(|trial| trial.standing).max();
        let weakest_move =
            stated.into_iter().find(|trial| trial.standing == solution && solution != Some(Standing::Proved));
        let is_alone = others.iter().all(|trial| trial.standing == Some(Standing::Refuted));
        let unsettled = others.iter().copied().filter(|trial| !trial.is_settled()).collect();
        let (side_solutions, duals) =
            others.into_iter().filter(|trial| trial.succeeds()).partition(|trial| trial.ply == 1);
        Verdict {
            number: game.number,
            line: game.line,
            position: start_of(game),
            error: game.error.as_deref(),
            aim: Aim::of(game),
            sound: game.error.is_none() && solution == Some(Standing::Proved) && is_alone,
            solution,
            weakest_move,
            side_solutions,
            duals,
            unsettled,
        }
    }

    fn text(&self, game: &Game) -> String {
        let label = |trial: &Trial| format!("{} {}", crate::review::number_of(game, trial.ply), trial.text);
        let weakest = self.weakest_move.map(label).unwrap_or_default();
        let aim = match self.aim {
            Aim::Win => "win",
            Aim::Draw => "draw",
        };
        let finding = match (self.error, self.solution) {
            (Some(cause), _) => plygrid_svg::printable(cause),
            (_, None) => "No solution is stated".into(),
            _ if self.sound => format!("Sound: the solution {aim}s and no other move does, proved"),
            (_, Some(Standing::Proved)) => format!("The solution {aim}s: proved"),
            (_, Some(Standing::Likely)) => format!("The solution {aim}s: likely, but {weakest} is not proved"),
            (_, Some(Standing::Doubtful)) => format!("The solution is in doubt: no {aim} was found after {weakest}"),
            (_, Some(Standing::Refuted)) => format!("The solution fails: {weakest} does not {aim}, proved"),
        };
        let mut text = format!("{}. {}\n    {finding}", self.number, self.position.as_deref().unwrap_or_default());
        let first_kind = if self.solution.is_some() { "Side solution" } else { "Solution" };
        for (kind, trials) in [(first_kind, &self.side_solutions), ("Dual", &self.duals)] {
            for trial in trials {
                let standing = if trial.standing == Some(Standing::Proved) { "proved" } else { "likely" };
                text += &format!("\n    {kind} {}: {standing}", label(trial));
            }
        }
        if !self.unsettled.is_empty() {
            let moves = Vec::from_iter(self.unsettled.iter().copied().map(label)).join(", ");
            text += &format!("\n    Unsettled, so they may {aim} too: {moves}");
        }
        text
    }
}

fn start_of(game: &Game) -> Option<String> {
    game.start.map(|start| game.position_text(&start))
}

//! Checking compositions: whether the stated solution wins, and which other moves do.

use plygrid_game::{Game as _, MoveStyle, Notation, Score};
use plygrid_pdn::Game;
use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Outcome};
use serde::Serialize;

use crate::plan;

/// A lead that is taken for a win, though nothing is proved.
const LIKELY_LEAD: Score = 150;

/// Whether a move wins, from best to worst.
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
    fn of(after: &Evaluation) -> Standing {
        match after.result() {
            Outcome::Loss => Standing::Proved,
            Outcome::Unknown if after.score <= -LIKELY_LEAD => Standing::Likely,
            Outcome::Unknown => Standing::Doubtful,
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
    game: usize,
    #[serde(skip)]
    is_stated: bool,
    /// From the first position, up to and with this one.
    #[serde(skip)]
    moves: String,
}

impl Trial {
    fn wins(&self) -> bool {
        matches!(self.standing, Some(Standing::Proved | Standing::Likely))
    }
}

#[derive(Serialize)]
struct Verdict<'a> {
    number: usize,
    line: usize,
    position: Option<String>,
    error: Option<&'a str>,
    /// That of its weakest move.
    solution: Option<Standing>,
    weakest_move: Option<&'a Trial>,
    side_solutions: Vec<&'a Trial>,
    duals: Vec<&'a Trial>,
}

/// The check of some compositions. In each, the side to move is to win, and the main line is the stated solution.
pub struct Compositions {
    games: Vec<Game>,
    trials: Vec<Trial>,
}

fn trials_of(index: usize, game: &Game) -> Vec<Trial> {
    let (rules, mut trials, mut before) = (game.rules(), Vec::new(), String::new());
    for (ply, plan::Step { position, played }) in (1..).zip(plan::positions(game)) {
        let played = played.map(|(_, played)| played);
        let is_tried = ply % 2 == 1 && (played.is_some() || ply == 1);
        trials.extend(rules.moves(&position).into_iter().filter(|_| is_tried).map(|legal| Trial {
            ply,
            text: rules.write_move(&position, legal, MoveStyle::Standard),
            standing: None,
            plies: None,
            line: Vec::new(),
            game: index,
            is_stated: played == Some(legal),
            moves: before.clone() + &rules.write_move(&position, legal, MoveStyle::Hub),
        }));
        let Some(played) = played else { break };
        before += &(rules.write_move(&position, played, MoveStyle::Hub) + " ");
    }
    trials
}

impl Compositions {
    /// Bad games are kept, to be reported.
    pub fn of(games: Vec<Game>) -> Compositions {
        let trials = games.iter().enumerate().flat_map(|(index, game)| trials_of(index, game)).collect();
        Compositions { games, trials }
    }

    /// A job with the limits of `search` for each move that the solver has along each solution.
    pub fn jobs(&self, search: &JobSpec) -> Vec<JobSpec> {
        let job = |trial: &Trial| JobSpec {
            position: start_of(&self.games[trial.game]).unwrap_or_default(),
            moves: trial.moves.clone(),
            ..search.clone()
        };
        self.trials.iter().map(job).collect()
    }

    /// Takes the end of the job that has this place in [`Compositions::jobs`].
    pub fn take(&mut self, place: usize, job: &Job) {
        let Some(after) = job.evaluation.as_ref().filter(|_| job.state() == JobState::Done) else { return };
        let (trial, standing) = (&mut self.trials[place], Standing::of(after));
        trial.standing = Some(standing);
        trial.plies = after.plies.filter(|_| standing == Standing::Proved).map(|plies| plies + 1);
        trial.line.clone_from(&after.pv);
    }

    /// Whether every job has given its result.
    pub fn is_whole(&self) -> bool {
        self.trials.iter().all(|trial| trial.standing.is_some())
    }

    fn verdict<'a>(&'a self, (index, game): (usize, &'a Game)) -> Verdict<'a> {
        let trials = self.trials[self.trials.partition_point(|trial| trial.game < index)..].iter();
        let (stated, others): (Vec<_>, Vec<_>) =
            trials.take_while(|trial| trial.game == index).partition(|trial| trial.is_stated);
        let solution = stated.iter().filter_map(|trial| trial.standing).max();
        let weakest_move =
            stated.into_iter().find(|trial| trial.standing == solution && solution != Some(Standing::Proved));
        let (side_solutions, duals) = others.into_iter().filter(|trial| trial.wins()).partition(|trial| trial.ply == 1);
        let (number, line, error) = (game.number, game.line, game.error.as_deref());
        Verdict { number, line, position: start_of(game), error, solution, weakest_move, side_solutions, duals }
    }

    /// The verdicts, for JSON.
    pub fn verdicts(&self) -> impl Serialize {
        Vec::from_iter(self.games.iter().enumerate().map(|game| self.verdict(game)))
    }

    /// The verdicts, for a terminal.
    pub fn summary(&self) -> String {
        let paragraphs = self.games.iter().enumerate().map(|game| self.verdict(game).text(game.1));
        Vec::from_iter(paragraphs).join("\n")
    }
}

fn start_of(game: &Game) -> Option<String> {
    game.start.map(|start| game.position_text(&start))
}

impl Verdict<'_> {
    fn text(&self, game: &Game) -> String {
        let label = |trial: &Trial| format!("{} {}", crate::review::number_of(game, trial.ply), trial.text);
        let weakest = self.weakest_move.map(label).unwrap_or_default();
        let finding = match (self.error, self.solution) {
            (Some(cause), _) => plygrid_svg::printable(cause),
            (_, None) => "No solution is stated".into(),
            (_, Some(Standing::Proved)) => "The solution wins: proved".into(),
            (_, Some(Standing::Likely)) => format!("The solution wins: likely, but {weakest} is not proved"),
            (_, Some(Standing::Doubtful)) => format!("The solution is in doubt: no win was found after {weakest}"),
            (_, Some(Standing::Refuted)) => format!("The solution fails: {weakest} does not win, proved"),
        };
        let mut text = format!("{}. {}\n    {finding}", self.number, self.position.as_deref().unwrap_or_default());
        let first_kind = if self.solution.is_some() { "Side solution" } else { "Solution" };
        for (kind, trials) in [(first_kind, &self.side_solutions), ("Dual", &self.duals)] {
            for trial in trials {
                let standing = if trial.standing == Some(Standing::Proved) { "proved" } else { "likely" };
                text += &format!("\n    {kind} {}: {standing}", label(trial));
            }
        }
        text
    }
}

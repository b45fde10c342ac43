//! Checking compositions: whether the stated solution wins or draws as it should, and which other moves do.

use plygrid_game::{Game as _, MoveStyle, Notation, Score};
use plygrid_pdn::Game;
use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Outcome};
use serde::Serialize;

use crate::plan;

/// A lead that is taken for a win, though nothing is proved.
const LIKELY_LEAD: Score = 150;

/// The greatest lead of the opponent that is taken for a draw.
const DRAWISH_LEAD: Score = 50;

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
    fn of(after: &Evaluation, aim: Aim) -> Standing {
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
    game: usize,
    #[serde(skip)]
    is_stated: bool,
    /// From the first position, up to and with this one.
    #[serde(skip)]
    moves: String,
}

impl Trial {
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
pub struct Compositions {
    games: Vec<Game>,
    trials: Vec<Trial>,
}

fn trials_of(index: usize, game: &Game) -> Vec<Trial> {
    let rules = game.rules();
    let mut trials = Vec::new();
    let mut before = String::new();
    for (ply, plan::Step { position, played }) in (1..).zip(plan::positions(game)) {
        let played = played.map(|(_, played)| played);
        let is_tried = ply % 2 == 1 && (played.is_some() || ply == 1);
        let tried = if is_tried { rules.moves(&position) } else { Vec::new() };
        trials.extend(tried.into_iter().map(|legal| Trial {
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
        let (JobState::Done, Some(after)) = (job.state(), &job.evaluation) else { return };
        let trial = &mut self.trials[place];
        trial.standing = Some(Standing::of(after, Aim::of(&self.games[trial.game])));
        if after.result() == Outcome::Loss {
            trial.plies = after.plies.map(|plies| plies + 1);
        }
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

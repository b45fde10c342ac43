//! Describing a job to its user.

use std::sync::Arc;

use plygrid_game::Depth;
use plygrid_game::score::plies_to_end;
use plygrid_search::{Finding, Forecast, Outlook, Problem, Standing, Verdict, Work};

use crate::root_move::State;
use crate::{
    Cause, Evaluation, Job, JobSpec, JobState, Outcome, Player, Prospect, RootMove, Solution, SolveProgress, Statistics,
};

impl Job {
    /// A job that has not begun.
    pub fn queued(id: String, spec: JobSpec, problem: &dyn Problem) -> Job {
        Job { id, spec: Some(spec), position: problem.position(), diagram: problem.diagram(), ..Job::default() }
    }

    /// The job as one that has failed.
    pub fn failed(self, error: String, cause: Cause) -> Job {
        Job { state: JobState::Failed.into(), error, cause: cause.into(), ..self }
    }

    /// What to run in place of a failed job, if anything, and the warning that says so. Whether minimax applies to a
    /// game is a guess, which the search can refute.
    pub fn retry(&self) -> Option<(JobSpec, String)> {
        let spec = self.spec.clone().filter(|spec| self.cause() == Cause::NeedsEnumeration && !spec.enumerate)?;
        if !spec.wary {
            // Other workers might not have met that state, so the result does not tell of it.
            return Some((JobSpec { wary: true, ..spec }, String::new()));
        }
        Some((JobSpec { enumerate: true, ..spec }, format!("{}; trying that", self.error)))
    }

    /// Adds to what its user should know. The same warning is given once.
    pub fn warn(&mut self, warning: &str) {
        if self.warning.is_empty() {
            self.warning = warning.into();
        } else if !self.warning.contains(warning) {
            self.warning += &format!("; {warning}");
        }
    }

    /// The job as one that has failed, because a build that it waited for has.
    pub fn lacking(self, build: &Job) -> Job {
        let name = build.spec.as_ref().map_or("", |spec| &spec.position);
        self.failed(format!("{name} could not be built: {}", build.error), Cause::Other)
    }

    /// Whether it has a result that is proved.
    pub fn is_proved(&self) -> bool {
        self.evaluation.as_ref().is_some_and(|found| found.result() != Outcome::Unknown)
    }

    /// The job as it waits for its next search, if this one has reached its limit with no proof.
    pub fn reopened(&self) -> Option<Job> {
        let is_open = self.state() == JobState::Done && !self.is_proved();
        is_open.then(|| Job {
            state: JobState::Queued.into(),
            earlier_searches: self.earlier_searches + 1,
            ..self.clone()
        })
    }

    /// One search's state as that of the whole job, which stood at `before` when the search began.
    pub fn continuing(mut self, before: &Job) -> Job {
        self.evaluation = self.evaluation.or_else(|| before.evaluation.clone());
        self.advice = if self.is_proved() { String::new() } else { before.advice.clone() };
        if let Some(earlier) = &before.statistics {
            self.statistics.get_or_insert_default().add(earlier);
        }
        Job { spec: before.spec.clone(), earlier_searches: before.earlier_searches, ..self }
    }

    /// The label that its user gave it.
    pub fn name(&self) -> Option<&str> {
        self.spec.as_ref().map(|spec| spec.name.as_str()).filter(|name| !name.is_empty())
    }

    /// Whether it will change no more.
    pub fn has_ended(&self) -> bool {
        !matches!(self.state(), JobState::Queued | JobState::Running)
    }
}

impl SolveProgress {
    /// That of a solve which has searched so many nodes in so many seconds.
    pub fn of(
        outlook: Outlook,
        (nodes, seconds): (u64, f64),
        forecast: &mut Forecast,
        table_load: f32,
    ) -> SolveProgress {
        let Outlook { question, nodes_left, line, root_moves } = outlook;
        let fraction = nodes_left.map(|left| forecast.revise(nodes, left));
        let describe = |(name, standing)| {
            let state = match standing {
                Standing::Open => State::Open,
                Standing::Running => State::Running,
                Standing::Refuted => State::Refuted,
            };
            RootMove { name, state: state.into() }
        };
        SolveProgress {
            fraction: fraction.unwrap_or(0.0),
            seconds_left: fraction.map(|done| seconds * (1.0 - done) / done),
            question,
            root_moves: root_moves.into_iter().map(describe).collect(),
            line,
            table_load,
        }
    }
}

impl Statistics {
    /// Adds the counts and times of another search.
    pub fn add(&mut self, other: &Statistics) {
        self.nodes += other.nodes;
        self.seconds += other.seconds;
        self.critical_path_seconds += other.critical_path_seconds;
        self.tasks += other.tasks;
        self.audits += other.audits;
        self.messages += other.messages;
        self.bytes += other.bytes;
        *self.store.get_or_insert_default() += other.store.unwrap_or_default();
        for share in &other.workers {
            match self.workers.iter_mut().find(|known| known.id == share.id) {
                Some(known) => {
                    known.tasks += share.tasks;
                    known.nodes += share.nodes;
                    known.busy_seconds += share.busy_seconds;
                }
                None => self.workers.push(share.clone()),
            }
        }
    }
}

impl Evaluation {
    /// A finding, with its line spelled as the job asks.
    pub fn of(finding: &Finding, problem: &Arc<dyn Problem>, spec: &JobSpec) -> Evaluation {
        let finding = &match problem.clone().work() {
            Work::Calculate(_) if !spec.engine.is_empty() => return Evaluation::of_engine(finding),
            Work::Calculate(_) if spec.lines > 0 && !finding.report.is_empty() => {
                return serde_json::from_str(&finding.report).unwrap_or_default();
            }
            Work::Known(solution) => return Evaluation::of_solution(solution),
            Work::Solve(questions) => match questions.report(&finding.answers) {
                Some(report) => report,
                None => return Evaluation::of_solution(questions.solution(&finding.answers)),
            },
            Work::Calculate(_) | Work::Deepen(_) => finding.clone(),
        };
        let result = match finding.verdict() {
            Verdict::Win => Outcome::Win,
            Verdict::Loss => Outcome::Loss,
            Verdict::Draw => Outcome::Draw,
            Verdict::Unknown => Outcome::Unknown,
        };
        Evaluation {
            result: result.into(),
            plies: plies_to_end(finding.score).filter(|_| !finding.is_selective),
            selective: finding.is_selective,
            score: finding.score,
            depth: finding.depth.into(),
            pv: problem.spell(&finding.line, spec.move_style()),
            report: finding.report.clone(),
            ..Evaluation::default()
        }
    }

    /// The finding that [`Evaluation::of`] reads back, for a job with [`JobSpec::lines`].
    pub fn into_finding(self) -> Finding {
        let depth = self.depth.try_into().unwrap_or(Depth::MAX);
        let report = serde_json::to_string(&self).expect("it has only numbers and texts");
        Finding { depth, score: self.score, is_selective: self.selective, report, ..Finding::default() }
    }

    fn of_solution(found: plygrid_search::Solution) -> Evaluation {
        let prospects = Vec::from_iter(found.prospects.into_iter().map(|prospect| {
            let result = [Outcome::Loss, Outcome::Draw, Outcome::Win][(prospect.score.signum() + 1) as usize].into();
            let first = Player::from(prospect.first).into();
            Prospect { first, result, score: prospect.score, moves: prospect.moves }
        }));
        let outcome = match &prospects[..] {
            [left, right] => [["P", "R"], ["L", "N"]][usize::from(left.score > 0)][usize::from(right.score > 0)],
            _ => "",
        };
        let Prospect { result, score, mut moves, .. } = prospects.first().cloned().unwrap_or_default();
        moves.truncate(1);
        let (nim_value, has_points, all_moves) = (found.nim_value, found.has_points, found.lists_all_moves);
        let solution =
            Solution { prospects, outcome: outcome.into(), nim_value, has_points, all_moves, is_whole: found.is_whole };
        Evaluation { result, score, pv: moves, solution: Some(solution), ..Evaluation::default() }
    }
}

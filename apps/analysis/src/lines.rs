//! A position's best moves, from an ordinary job for each legal one.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use plygrid_game::{MAX_DEPTH, MoveStyle};
use plygrid_jobs::UseTables;
use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Outcome, Statistics};
use plygrid_run::{Observer, RunError, Session};
use plygrid_tables::QUICK_PIECES;

/// A coordinator runs at least this many jobs at once.
const JOBS_AT_ONCE: usize = 16;

const FIRST_DEPTH: u32 = 3;
/// Once the best line is proved, no deeper round follows one of so many nodes.
const COSTLY_NODES: u64 = 2_000_000;

/// The jobs of every move as one, and the moves, best first. With no limit it deepens all the moves together, until the
/// best `count` are settled, or until the best is and the others have grown costly.
pub fn best_lines(
    spec: &JobSpec,
    count: usize,
    session: &Session,
    observer: &dyn Observer,
) -> Result<(Job, Vec<Evaluation>), RunError> {
    let started = Instant::now();
    let run = |jobs| session.solve_all(jobs, observer);
    if spec.has_limit() || !spec.engine.is_empty() {
        let lines = Lines::of(spec, session)?;
        let jobs = run(lines.jobs.clone())?;
        return Ok(lines.rank(jobs, started.elapsed()));
    }
    // A depth limit must not make the search selective, but tables answer at any depth.
    let is_looked_up = |job: &JobSpec| job.slice().is_some_and(|slice| slice.pieces() <= QUICK_PIECES);
    let mut depth = FIRST_DEPTH;
    let mut last = None;
    loop {
        let lines = Lines::of(&JobSpec { depth: Some(depth), ..spec.clone() }, session)?;
        let jobs = run(lines.jobs.iter().cloned().map(|job| JobSpec { exact: !is_looked_up(&job), ..job }).collect())?;
        let (job, ranked) = lines.rank(jobs, started.elapsed());
        if job.state() != JobState::Done {
            let earlier = |(earlier, ranked): (Job, _)| (Job { evaluation: earlier.evaluation, ..job.clone() }, ranked);
            return Ok(last.map_or_else(|| (job.clone(), ranked), earlier));
        }
        let is_costly = job.statistics.as_ref().is_some_and(|statistics| statistics.nodes >= COSTLY_NODES);
        let settled = count_settled(&ranked, depth);
        depth += 2;
        if settled >= count.min(ranked.len()) || (settled > 0 && is_costly) || depth > MAX_DEPTH.into() {
            return Ok((job, ranked));
        }
        last = Some((job, ranked));
    }
}

/// The search of every move of one position.
struct Lines {
    root: Job,
    /// As the job spells them.
    moves: Vec<String>,
    jobs: Vec<JobSpec>,
}

impl Lines {
    /// Shares the limits of `spec` among its moves.
    fn of(spec: &JobSpec, session: &Session) -> Result<Lines, RunError> {
        let problem = session.files().load(&JobSpec { engine: String::new(), ..spec.clone() })?;
        if !problem.has_depths() || problem.seats().is_some() {
            let advice = "--all-moves gives every winning move of a combinatorial game";
            return Err(RunError::BadInput(format!("--lines is for draughts and chess; {advice}")));
        }
        let least = if spec.engine.is_empty() { 1 } else { 2 };
        if spec.depth.is_some_and(|depth| depth < least) {
            return Err(RunError::BadInput(format!("--lines needs a depth of {least} or more")));
        }
        let moves = if problem.ended().is_some() { Vec::new() } else { problem.moves(spec.move_style()) };
        let rounds = if session.is_sequential() { moves.len() } else { moves.len().div_ceil(JOBS_AT_ONCE) };
        let after = |played: &String| JobSpec {
            moves: format!("{} {played}", spec.moves),
            depth: spec.depth.map(|depth| depth - 1),
            time_us: spec.time_us.map(|time| time.div_ceil(rounds as u64)),
            nodes: spec.nodes.map(|nodes| nodes.div_ceil(moves.len() as u64)),
            ..spec.clone()
        };
        let one_for_each_move = || problem.moves(MoveStyle::Hub).iter().map(after).collect();
        let jobs = if moves.is_empty() { vec![spec.clone()] } else { one_for_each_move() };
        Ok(Lines { root: Job::queued(String::new(), spec.clone(), &*problem), moves, jobs })
    }

    /// The jobs as one, and each move that has a finished depth, best first. `jobs` are in order, and may stop short.
    fn rank(self, mut jobs: Vec<Job>, elapsed: Duration) -> (Job, Vec<Evaluation>) {
        if self.moves.is_empty() {
            return (jobs.pop().unwrap_or(self.root), Vec::new());
        }
        let line = |(played, job): (&String, &Job)| Some(before(played, job.evaluation.clone()?, job));
        let mut lines = Vec::from_iter(self.moves.iter().zip(&jobs).filter_map(line));
        lines.sort_by_key(|line| Reverse(line.score));
        if lines.len() < self.moves.len() {
            // Any move that has not been searched may be better than all but a win.
            lines.retain(|line| line.result() == Outcome::Win);
        }
        let is_all_proved =
            lines.len() == self.moves.len() && lines.iter().all(|line| line.result() != Outcome::Unknown);
        let evaluation = lines.first().cloned().map(|best| match best.result() {
            Outcome::Loss | Outcome::Draw if !is_all_proved => {
                Evaluation { result: Outcome::Unknown.into(), plies: None, ..best }
            }
            _ => best,
        });
        let failed = jobs.iter().find(|job| job.state() == JobState::Failed);
        let is_done = jobs.len() == self.moves.len() && jobs.iter().all(|job| job.state() == JobState::Done);
        let state = failed.map_or(if is_done { JobState::Done } else { JobState::Cancelled }, Job::state);
        let mut total = Statistics::default();
        jobs.iter().flat_map(|job| &job.statistics).for_each(|one| total.add(one));
        let job = Job {
            id: failed.or(jobs.first()).map(|job| job.id.clone()).unwrap_or_default(),
            state: state.into(),
            error: failed.map(|job| job.error.clone()).unwrap_or_default(),
            evaluation,
            statistics: Some(Statistics { seconds: elapsed.as_secs_f64(), critical_path_seconds: 0.0, ..total }),
            ..self.root
        };
        (job, lines)
    }
}

/// How many of the first lines no deeper search could displace.
fn count_settled(lines: &[Evaluation], depth: u32) -> usize {
    if lines.iter().all(|line| line.result() != Outcome::Unknown) {
        return lines.len();
    }
    let is_seen_out =
        |line: &&Evaluation| line.result() == Outcome::Win && line.plies.is_some_and(|plies| plies <= depth);
    // A long win from the tables settles the result, if not the order.
    lines.iter().take_while(is_seen_out).count().max(usize::from(lines[0].result() == Outcome::Win))
}

/// The value of a move, from that of the position after it.
fn before(played: &str, after: Evaluation, job: &Job) -> Evaluation {
    let result = match after.result() {
        Outcome::Win => Outcome::Loss,
        Outcome::Loss => Outcome::Win,
        other => other,
    };
    let score = crate::own_scale(after.score, job);
    Evaluation {
        result: result.into(),
        plies: after.plies.map(|plies| plies + 1),
        score: crate::one_ply_earlier(score),
        depth: after.depth + 1,
        selective: after.selective,
        pv: [played.to_owned()].into_iter().chain(after.pv).collect(),
        ..Evaluation::default()
    }
}

//! A position's best moves, from a search of each legal one. A client can run those as jobs, or a job on one thread.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::score::plies_to_end;
use plygrid_game::{MAX_DEPTH, MoveStyle};
use plygrid_play::one_ply_earlier;
use plygrid_play::{Appraisal, appraise};
use plygrid_proto::{Evaluation, Games, Job, JobSpec, JobState, Outcome, Statistics};
use plygrid_search::{Calculated, Host, Orders, Problem, SearchError, SetupError, Tally};
use plygrid_tables::QUICK_PIECES;

use crate::request::Loaded;
use crate::{Catalog, Load, UseTables, own_scale};

const FIRST_DEPTH: u32 = 3;
/// Once the best line is proved, no deeper round follows one of so many nodes.
const COSTLY_NODES: u64 = 2_000_000;

/// Enough to see a piece given away.
const TIE_BREAK_DEPTH: u32 = 3;
/// For a job that searches all the moves itself.
const TABLE_BYTES: u64 = 32 << 20;

/// The searches of every move of the job's `problem` as one job, with [`Evaluation::lines`]. `run` makes them, so many `at_once`.
///
/// With no limit it deepens all the moves together, until the best [`JobSpec::lines`] are settled, or until the best is
/// and the others have grown costly.
pub fn best_lines<E>(
    spec: &JobSpec,
    problem: &Arc<dyn Problem>,
    at_once: usize,
    mut run: impl FnMut(Vec<JobSpec>) -> Result<Vec<Job>, E>,
) -> Result<Job, E> {
    let started = Instant::now();
    let (mut job, mut ranked) = if spec.has_limit() || !spec.engine.is_empty() {
        let lines = Lines::of(spec, problem, at_once);
        let jobs = run(lines.jobs.clone())?;
        lines.rank(jobs, started.elapsed())
    } else {
        deepen(spec, problem, &mut run)?
    };
    job.spec = Some(spec.clone());
    if ranked.is_empty() {
        return Ok(job);
    }
    if job.state() == JobState::Done {
        order_draws(&mut ranked, spec, problem, run)?;
    }
    let attaining = ranked.iter().take_while(|line| spec.all_moves && line.score == ranked[0].score).count();
    ranked.truncate(attaining.max(spec.lines as usize));
    if let Some((found, best)) = job.evaluation.as_mut().zip(ranked.first()) {
        found.pv.clone_from(&best.pv);
        found.lines = ranked;
    }
    Ok(job)
}

/// The job that makes all those searches on its own thread.
pub(crate) fn load(spec: &JobSpec, catalog: Catalog) -> Loaded {
    let cause = "an engine gives several lines only to `solve --lines`, for one position and without --detach";
    SetupError::unless(spec.engine.is_empty(), "lines", cause)?;
    let spec = spec.clone();
    let problem = lines_root(&spec, &catalog)?;
    Ok(Calculated::in_place_of(problem.clone(), "move by move", move |host| {
        let job = best_lines(&spec, &problem, 1, |specs| search_here(specs, &catalog, host))?;
        Ok(job.evaluation.unwrap_or_default().into_finding())
    }))
}

/// Searches positions that have the same limits.
fn search_here(specs: Vec<JobSpec>, catalog: &Catalog, host: &mut dyn Host) -> Result<Vec<Job>, SearchError> {
    let Some(first) = specs.first() else { return Ok(Vec::new()) };
    let problems = specs.iter().map(|spec| catalog.load(spec)).collect::<Result<Vec<_>, _>>();
    let problems = problems.map_err(|error| SearchError::Failed(error.cause))?;
    let mut counting = Counting { host, nodes: 0 };
    let limits = (first.limits(), TABLE_BYTES);
    let found = appraise(problems.iter().cloned().map(Ok), limits, first.move_style(), &mut counting)?;
    let job = |(Appraisal { score, depth, proved, pv }, problem): (Appraisal, &Arc<dyn Problem>)| {
        let result = match score {
            _ if !proved => Outcome::Unknown,
            0 => Outcome::Draw,
            1.. => Outcome::Win,
            _ => Outcome::Loss,
        };
        let plies = if proved { plies_to_end(score) } else { None };
        let selective = !proved && problem.is_selective();
        let found = Evaluation { result: result.into(), plies, score, depth, pv, selective, ..Evaluation::default() };
        Job { state: JobState::Done.into(), evaluation: Some(found), ..Job::default() }
    };
    let mut jobs = Vec::from_iter(found.into_iter().zip(&problems).map(job));
    // Only their sum is used.
    jobs[0].statistics = Some(Statistics { nodes: counting.nodes, ..Statistics::default() });
    Ok(jobs)
}

struct Counting<'a> {
    host: &'a mut dyn Host,
    nodes: u64,
}

impl Host for Counting<'_> {
    fn poll(&mut self, work: Tally) -> Orders {
        self.nodes += work.nodes;
        self.host.poll(work)
    }
}

/// An ordinary search with the same options.
fn one_line(spec: &JobSpec) -> JobSpec {
    JobSpec { lines: 0, all_moves: false, ..spec.clone() }
}

/// Checks a job with [`JobSpec::lines`], and gives the problem whose moves are to be searched.
pub fn lines_root(spec: &JobSpec, catalog: &Catalog) -> Result<Arc<dyn Problem>, SetupError> {
    let problem = catalog.load(&JobSpec { engine: String::new(), ..one_line(spec) })?;
    let cause = "--lines is for draughts and chess; --all-moves gives every winning move of a combinatorial game";
    SetupError::unless(problem.has_depths() && problem.seats().is_none(), "lines", cause)?;
    let least = if spec.engine.is_empty() { 1 } else { 2 };
    let cause = format_args!("--lines needs a depth of {least} or more");
    SetupError::unless(spec.depth.is_none_or(|depth| depth >= least), "depth", cause).map(|()| problem)
}

fn deepen<E>(
    spec: &JobSpec,
    problem: &Arc<dyn Problem>,
    mut run: impl FnMut(Vec<JobSpec>) -> Result<Vec<Job>, E>,
) -> Result<(Job, Vec<Evaluation>), E> {
    let started = Instant::now();
    // A depth limit must not make the search selective, but tables answer at any depth.
    let most_pieces = spec.tables.unwrap_or(QUICK_PIECES);
    let is_looked_up = |job: &JobSpec| job.slice().is_some_and(|slice| slice.pieces() <= most_pieces);
    let mut depth = FIRST_DEPTH;
    let mut last = None;
    loop {
        let lines = Lines::of(&JobSpec { depth: Some(depth), ..spec.clone() }, problem, 1);
        let jobs = run(lines.jobs.iter().cloned().map(|job| JobSpec { exact: !is_looked_up(&job), ..job }).collect())?;
        let (job, ranked) = lines.rank(jobs, started.elapsed());
        if job.state() != JobState::Done {
            let earlier = |(earlier, ranked): (Job, _)| (Job { evaluation: earlier.evaluation, ..job.clone() }, ranked);
            return Ok(last.map_or_else(|| (job.clone(), ranked), earlier));
        }
        let is_costly = job.statistics.as_ref().is_some_and(|statistics| statistics.nodes >= COSTLY_NODES);
        let settled = count_settled(&ranked, depth);
        depth += 2;
        if settled >= ranked.len().min(spec.lines as usize) || (settled > 0 && is_costly) || depth > MAX_DEPTH.into() {
            return Ok((job, ranked));
        }
        last = Some((job, ranked));
    }
}

/// Puts the moves that are proved to draw in the order of a shallow search, so that the first gives nothing away.
fn order_draws<E>(
    ranked: &mut [Evaluation],
    spec: &JobSpec,
    problem: &Arc<dyn Problem>,
    mut run: impl FnMut(Vec<JobSpec>) -> Result<Vec<Job>, E>,
) -> Result<(), E> {
    let places = Vec::from_iter((0..ranked.len()).filter(|&place| ranked[place].result() == Outcome::Draw));
    if places.len() < 2 {
        return Ok(());
    }
    let limits = JobSpec { depth: Some(TIE_BREAK_DEPTH), time_us: None, nodes: None, ..spec.clone() };
    // A learned evaluation knows that these are all draws, and so cannot tell them apart.
    let by_material = JobSpec { eval: "material".into(), weights: String::new(), ..limits };
    let shallow = Lines::of(&JobSpec { exact: true, draw_rules: "none".into(), ..by_material }, problem, 1);
    let jobs = run(shallow.jobs.clone())?;
    let (_, order) = shallow.rank(jobs, Duration::ZERO);
    let mut draws = Vec::from_iter(places.iter().map(|&place| ranked[place].clone()));
    draws.sort_by_key(|draw| order.iter().position(|line| line.pv[0] == draw.pv[0]));
    places.into_iter().zip(draws).for_each(|(place, draw)| ranked[place] = draw);
    Ok(())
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
    fn of(spec: &JobSpec, problem: &Arc<dyn Problem>, at_once: usize) -> Lines {
        let spec = &one_line(spec);
        let moves = if problem.ended().is_some() { Vec::new() } else { problem.moves(spec.move_style()) };
        let rounds = moves.len().div_ceil(at_once);
        let after = |played: &String| JobSpec {
            moves: format!("{} {played}", spec.moves),
            depth: spec.depth.map(|depth| depth - 1),
            time_us: spec.time_us.map(|time| time.div_ceil(rounds as u64)),
            nodes: spec.nodes.map(|nodes| nodes.div_ceil(moves.len() as u64)),
            ..spec.clone()
        };
        let one_for_each_move = || problem.moves(MoveStyle::Hub).iter().map(after).collect();
        let jobs = if moves.is_empty() { vec![spec.clone()] } else { one_for_each_move() };
        Lines { root: Job::queued(String::new(), spec.clone(), &**problem), moves, jobs }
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
    let score = own_scale(after.score, job);
    Evaluation {
        result: result.into(),
        plies: after.plies.map(|plies| plies + 1),
        score: one_ply_earlier(score),
        depth: after.depth + 1,
        selective: after.selective,
        pv: [played.to_owned()].into_iter().chain(after.pv).collect(),
        ..Evaluation::default()
    }
}

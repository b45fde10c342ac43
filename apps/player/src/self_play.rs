//! A match between two settings, on one thread each or simulated, as a job for each opening.

use std::ops::ControlFlow;
use std::time::Duration;

use plygrid_play::{Board, Played};
use plygrid_proto::{Client, Contestant, GamesRequest, Job, JobSpec, JobState, Simulation};
use plygrid_protocols::Limits;
use plygrid_run::batch::{Event, Runner};
use plygrid_run::{Interrupt, RunError};

use super::{Contest, MatchEvent, Opponent, Settings};

/// Enough to keep every thread busy between one job and the next, and few enough to leave room in the queue.
const JOBS_PER_THREAD: usize = 3;
const MOST_JOBS: usize = 512;

/// A [`Contest`] that workers can play.
pub struct SelfPlay<'a> {
    contest: &'a Contest,
    players: Vec<Contestant>,
    simulation: Option<Simulation>,
}

fn micros(time: Duration) -> u64 {
    u64::try_from(time.as_micros()).unwrap_or(u64::MAX)
}

fn contestant(settings: &Settings, Limits { depth, nodes, move_time, clock }: Limits) -> Contestant {
    Contestant {
        search: Some(JobSpec { depth, nodes, time_us: move_time.map(micros), ..settings.search.clone() }),
        clock_us: clock.map(|clock| micros(clock.left)),
        increment_us: clock.map_or(0, |clock| micros(clock.increment)),
        overhead_us: micros(settings.overhead),
        table_bytes: settings.table_bytes,
        workers: if settings.is_sequential() { 0 } else { settings.workers as u32 },
        threads: settings.threads as u32,
    }
}

fn games_of(job: Job, is_simulated: bool) -> Result<Vec<Played>, RunError> {
    #[derive(serde::Deserialize)]
    struct Report {
        games: Vec<Played>,
        #[serde(default)]
        simulated: bool,
    }
    match (job.state(), job.evaluation) {
        (JobState::Done, Some(found)) => {
            let report: Report = serde_json::from_str(&found.report).map_err(RunError::failed)?;
            // An older release would ignore the request, and play on one real thread.
            let is_as_asked = report.simulated == is_simulated;
            is_as_asked
                .then_some(report.games)
                .ok_or_else(|| RunError::failed("the cluster is too old to simulate games"))
        }
        (JobState::Cancelled, _) => Err(RunError::Failed(format!("someone cancelled job {}", job.id))),
        _ => Err(RunError::Failed(format!("the {} failed: {}", job.position, job.error))),
    }
}

impl<'a> SelfPlay<'a> {
    /// `None` unless both sides are this program on one thread.
    pub fn of(contest: &'a Contest) -> Option<SelfPlay<'a>> {
        SelfPlay::between(contest, Settings::is_sequential, None)
    }

    /// The contest on the simulator's clock. `None` unless both sides are this program, with no running cluster.
    pub fn simulated(contest: &'a Contest, simulation: Simulation) -> Option<SelfPlay<'a>> {
        SelfPlay::between(contest, |settings| settings.cluster.is_none(), Some(simulation))
    }

    fn between(contest: &'a Contest, suits: fn(&Settings) -> bool, simulation: Option<Simulation>) -> Option<Self> {
        let Opponent::Ourselves(theirs) = &contest.opponent else { return None };
        let players = [&contest.ours, theirs].into_iter().zip(contest.terms.limits);
        let players = players.map(|(settings, limits)| suits(settings).then(|| contestant(settings, limits)));
        Some(SelfPlay { contest, players: players.collect::<Option<_>>()?, simulation })
    }

    fn spec(&self, opening: &Board, games: usize) -> JobSpec {
        let ((position, moves), terms) = (opening.for_job(), self.contest.terms);
        let games = GamesRequest {
            players: self.players.clone(),
            games: games as u32,
            margin_us: micros(terms.margin),
            most_moves: terms.most_moves,
            adjudicate: terms.adjudicates,
            simulation: self.simulation.clone(),
        };
        JobSpec { position, moves, games: Some(games), ..JobSpec::default() }
    }

    /// As [`Contest::play`]. Pairs are reported in order, so that an early stop does not favour short games.
    pub async fn play(
        &self,
        client: &Client,
        openings: impl Iterator<Item = Board>,
        interrupt: &Interrupt,
        mut report: impl FnMut(MatchEvent) -> ControlFlow<()>,
    ) -> Result<(), RunError> {
        let runner = Runner::new(client);
        let workers = runner.call(interrupt, || client.status()).await?.workers;
        if workers.is_empty() {
            tracing::warn!("the cluster has no workers; the games will wait for one");
        }
        let threads: usize = workers.iter().map(|worker| worker.threads as usize).sum();
        let in_flight = (JOBS_PER_THREAD * threads).clamp(JOBS_PER_THREAD, MOST_JOBS);
        let item = |(pair, (opening, games))| ((pair, None), Some(self.spec(&opening, games)));
        // An error of `None` ends the match early.
        let listen = |event: Event<(usize, Option<Job>)>| {
            match event {
                Event::Ended((_, ended), job) => *ended = Some(*job),
                Event::Due((pair, Some(job))) => {
                    let games = games_of(job, self.simulation.is_some())?;
                    let flow = report(MatchEvent { pair, games, opponent: None });
                    flow.continue_value().ok_or(None)?;
                }
                _ => {}
            }
            Ok::<_, Option<RunError>>(())
        };
        let items = self.contest.pairings(openings).map(item);
        match runner.outlasting_restarts().run(items, in_flight, interrupt, listen).await {
            Err(Some(error)) if !interrupt.is_raised() => Err(error),
            _ => Ok(()),
        }
    }
}

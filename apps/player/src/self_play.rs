//! A match between two settings, on one thread each or simulated, as a job for each opening.

use std::ops::ControlFlow;
use std::time::Duration;

use plygrid_play::{Board, Played};
use plygrid_proto::{Contestant, GamesRequest, Job, JobSpec, JobState, Simulation};
use plygrid_protocols::Limits;
use plygrid_run::{Event, Observer, RunError, Session};

use super::{Contest, MatchEvent, Opponent, Settings};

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

pub(crate) fn games_of(job: Job) -> Result<Vec<Played>, RunError> {
    #[derive(serde::Deserialize)]
    struct Report {
        games: Vec<Played>,
    }
    match (job.state(), job.evaluation) {
        (JobState::Done, Some(found)) => {
            Ok(serde_json::from_str::<Report>(&found.report).map_err(RunError::failed)?.games)
        }
        (JobState::Cancelled, _) => Err(RunError::Failed(format!("someone cancelled job {}", job.id))),
        _ => Err(RunError::Failed(format!("the {} failed: {}", job.position, job.error))),
    }
}

impl<'a> SelfPlay<'a> {
    /// `None` unless both sides are this program on one thread, with no book.
    pub fn of(contest: &'a Contest) -> Option<SelfPlay<'a>> {
        SelfPlay::between(contest, Settings::is_sequential, None)
    }

    /// The contest on the simulator's clock. `None` unless both sides are this program, with no running cluster or book.
    pub fn simulated(contest: &'a Contest, simulation: Simulation) -> Option<SelfPlay<'a>> {
        SelfPlay::between(contest, |settings| settings.cluster.is_none(), Some(simulation))
    }

    fn between(contest: &'a Contest, suits: fn(&Settings) -> bool, simulation: Option<Simulation>) -> Option<Self> {
        let Opponent::Ourselves(theirs) = &contest.opponent else { return None };
        let players = [&contest.ours, theirs].into_iter().zip(contest.terms.limits);
        let suits = |settings: &Settings| suits(settings) && settings.book.in_use().is_none();
        let players = players.map(|(settings, limits)| suits(settings).then(|| contestant(settings, limits)));
        Some(SelfPlay { contest, players: players.collect::<Option<_>>()?, simulation })
    }

    /// The job that plays one or two games from an opening.
    pub fn spec(&self, opening: &Board, games: usize) -> JobSpec {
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
    pub fn play(
        &self,
        session: &Session,
        openings: impl Iterator<Item = Board>,
        observer: &dyn Observer,
        mut report: impl FnMut(MatchEvent) -> ControlFlow<()>,
    ) -> Result<(), RunError> {
        let item = |(pair, (opening, games))| ((pair, None), Some(self.spec(&opening, games)));
        // An error of `None` ends the match early.
        let listen = |event: Event<(usize, Option<Job>)>| {
            match event {
                Event::Ended((_, ended), job) => *ended = Some(*job),
                Event::Due((pair, Some(job))) => {
                    let games = games_of(job)?;
                    let flow = report(MatchEvent { pair, games, opponent: None });
                    flow.continue_value().ok_or(None)?;
                }
                _ => {}
            }
            Ok::<_, Option<RunError>>(())
        };
        let items = self.contest.pairings(openings).map(item);
        match session.run(items, observer, listen) {
            Err(Some(error)) if !session.interrupt().is_raised() => Err(error),
            _ => Ok(()),
        }
    }
}

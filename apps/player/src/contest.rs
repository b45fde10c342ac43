//! A match that this process referees, with a thread for each game under way.

use std::ops::ControlFlow;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, PoisonError};

use plygrid_play::{Board, Played, Player, Poll, Terms, play_pair};
use plygrid_protocols::Fault;
use plygrid_protocols::hub::EngineCommand;
use plygrid_run::{Interrupt, RunError};

use super::opponents::{DxpOpponent, HubOpponent};
use super::thinker::{Settings, Thinker};

/// As much as a worker's thread has.
const STACK_BYTES: usize = 16 << 20;

/// Whom we play.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a match has one")]
pub enum Opponent {
    /// Other settings of this program.
    Ourselves(Settings),
    /// An engine that is started for each game under way.
    Hub(EngineCommand),
    /// Programs that listen, each as `HOST:PORT`. Each plays one game at a time.
    Dxp(Vec<String>),
}

/// The games of one opening.
#[derive(Clone, Debug)]
pub struct MatchEvent {
    /// The opening's place in the match, from 0.
    pub pair: usize,
    /// Two, unless the match ends with the first.
    pub games: Vec<Played>,
    /// What the opponent calls itself, if it is another program.
    pub opponent: Option<String>,
}

/// A match. We are player 0.
#[derive(Clone)]
pub struct Contest {
    /// Our settings. Their limits are those in `terms`.
    pub ours: Settings,
    /// Player 1.
    pub opponent: Opponent,
    /// The conditions of each game.
    pub terms: Terms,
    /// The most games to play.
    pub games: usize,
}

/// An opening's place in the match, and the opening with its number of games.
type Pairing = (usize, (Board, usize));
type Pairings<'a> = Mutex<dyn Iterator<Item = Pairing> + Send + 'a>;

fn thinker(settings: &Settings) -> Result<Thinker, RunError> {
    let absent =
        || RunError::Failed(format!("no worker answers at {}", settings.cluster.as_deref().unwrap_or_default()));
    Some(Thinker::new(settings)?).filter(Thinker::is_whole).ok_or_else(absent)
}

impl Contest {
    pub(super) fn pairings<I: Iterator<Item = Board>>(&self, openings: I) -> impl Iterator<Item = Pairing> + use<I> {
        let games = self.games;
        (0..games.div_ceil(2)).zip(openings).map(move |(pair, opening)| (pair, (opening, (games - 2 * pair).min(2))))
    }

    /// Plays until the games run out, `report` breaks or an interrupt comes. Each lane keeps its players throughout.
    pub fn play(
        &self,
        openings: impl Iterator<Item = Board> + Send,
        lanes: usize,
        interrupt: &Interrupt,
        mut report: impl FnMut(MatchEvent) -> ControlFlow<()>,
    ) -> Result<(), RunError> {
        let lanes = if let Opponent::Dxp(addresses) = &self.opponent { lanes.min(addresses.len()) } else { lanes };
        let (pairings, is_over) = (&Mutex::new(self.pairings(openings)), &Interrupt::default());
        std::thread::scope(|scope| {
            let ((events, finished), mut threads) = (channel(), Vec::new());
            for lane in 0..lanes.min(self.games.div_ceil(2)) {
                let (events, mut is_stopped) = (events.clone(), |_nodes| interrupt.is_raised() || is_over.is_raised());
                let play =
                    move || self.play_lane(lane, pairings, &events, &mut is_stopped).inspect_err(|_| is_over.raise());
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, play);
                threads.push(thread.inspect_err(|_| is_over.raise()).map_err(RunError::failed)?);
            }
            drop(events);
            let _ = finished.iter().try_for_each(&mut report);
            is_over.raise();
            let panicked = |_| RunError::failed("a game's thread failed");
            threads.into_iter().try_for_each(|thread| thread.join().map_err(panicked)?)
        })
    }

    fn play_lane(&self, lane: usize, due: &Pairings, events: &Sender<MatchEvent>, poll: Poll) -> Result<(), RunError> {
        let mut ours = thinker(&self.ours)?;
        let mut theirs: Box<dyn Player> = match &self.opponent {
            Opponent::Ourselves(settings) => Box::new(thinker(settings)?),
            Opponent::Hub(command) => Box::new(HubOpponent { command, engine: None }),
            Opponent::Dxp(addresses) => {
                let clock = self.terms.limits[1].clock.unwrap_or_default();
                Box::new(DxpOpponent::new(addresses[lane].clone(), clock))
            }
        };
        let next = || due.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some((pair, (opening, count))) = next() {
            let mut games = Vec::new();
            let played = play_pair((&opening, count), [&mut ours, &mut *theirs], &self.terms, &mut games, poll);
            let _ = events.send(MatchEvent { pair, games, opponent: theirs.name() });
            match played {
                Ok(()) => {}
                Err(Fault::Stopped) => break,
                Err(fault) => return Err(RunError::Failed(format!("the opponent cannot play: {fault}"))),
            }
        }
        Ok(())
    }
}

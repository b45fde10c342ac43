//! Quick games from random openings. A seed and a player give the same games on every machine.

use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use plygrid_draughts::{Draughts, DrawRules, Move, Position, Variant};
use plygrid_game::score::DECIDED;
use plygrid_game::{Game, MoveIndex, Score, Trail};
use plygrid_search::{Host, Memory, Problem, SearchError, Step, Tally, search_alone};
use serde::{Deserialize, Serialize};

/// Small enough to stay in the processor's cache.
const TABLE_BYTES: u64 = 512 << 10;
const POLL_EVERY: u64 = 1 << 16;
const RANDOM_PLIES: std::ops::RangeInclusive<usize> = 2..=14;
/// An opening that leaves a side further ahead than this is played only now and then.
const FAIR_LEAD: Score = 70;
const UNFAIR_OPENINGS: u8 = 8;
/// A side this far ahead has won.
const WINNING_LEAD: Score = 450;

/// A game from the usual start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlayedGame {
    /// Each move's place among the legal ones.
    pub moves: Vec<MoveIndex>,
    /// The mover's score before each move that was chosen by search. Random and forced moves have none.
    pub scores: Vec<Option<i16>>,
    /// For the side to move at the end: 1, 0 or -1.
    pub result: i8,
}

/// A batch of games.
#[derive(Clone, Copy, Debug)]
pub struct SelfPlay {
    /// Chooses the openings.
    pub seed: u64,
    /// How many games.
    pub games: u32,
    /// A move's search begins no new depth after this many nodes.
    pub nodes: u64,
}

/// The problem of choosing a move after these moves from the usual start.
pub type Player<'a> = dyn Fn(&[Move]) -> Arc<dyn Problem> + 'a;

impl SelfPlay {
    /// Plays the games. `host` hears of the work and may stop it, but shares nothing, so it cannot change a game.
    pub fn play(&self, variant: Variant, player: &Player, host: &mut dyn Host) -> Result<Vec<PlayedGame>, SearchError> {
        let mut session = Session { variant, player, memory: Memory::new(TABLE_BYTES)?, nodes: self.nodes };
        let (mut random, mut games) = (Rng::with_seed(self.seed), Vec::new());
        while games.len() < self.games as usize {
            let mut work = Tally::default();
            games.extend(session.play_game(&mut random, &mut work)?);
            if host.poll(work).stop {
                return Err(SearchError::Stopped);
            }
        }
        Ok(games)
    }
}

pub(crate) fn start(variant: Variant) -> (Draughts<Variant>, Position) {
    let game = Draughts::of(variant, DrawRules::default());
    (game, game.start())
}

/// So many plies of king moves are a draw. English kings take long to get anywhere.
fn idle_plies(variant: Variant) -> usize {
    if variant == Variant::English { 40 } else { 16 }
}

struct Session<'a> {
    variant: Variant,
    player: &'a Player<'a>,
    memory: Memory,
    nodes: u64,
}

impl Session<'_> {
    /// `None` if the opening is dropped.
    fn play_game(&mut self, random: &mut Rng, work: &mut Tally) -> Result<Option<PlayedGame>, SearchError> {
        let (game, mut position) = start(self.variant);
        let (mut record, mut played, mut trail) = (PlayedGame::default(), Vec::new(), Trail::default());
        let random_plies = random.usize(RANDOM_PLIES);
        let mut must_be_fair = random.u8(..UNFAIR_OPENINGS) != 0;
        while !trail.is_drawn(&game, &position) && game.reversible_plies(&position) < idle_plies(self.variant) {
            let moves = game.moves(&position);
            let (place, score) = if moves.is_empty() {
                return Ok(Some(PlayedGame { result: -1, ..record }));
            } else if moves.len() == 1 || played.len() < random_plies {
                (random.usize(..moves.len()) as MoveIndex, None)
            } else {
                let (place, score) = self.choose(&played, work)?;
                if std::mem::take(&mut must_be_fair) && score.abs() > FAIR_LEAD {
                    return Ok(None);
                } else if score.abs() >= WINNING_LEAD {
                    return Ok(Some(PlayedGame { result: score.signum() as i8, ..record }));
                }
                (place, Some(score as i16))
            };
            let next = game.play(&position, moves[usize::from(place)]);
            trail.enter(&game, &position, &next);
            position = next;
            played.push(moves[usize::from(place)]);
            record.moves.push(place);
            record.scores.push(score);
        }
        Ok(Some(record))
    }

    fn choose(&mut self, played: &[Move], work: &mut Tally) -> Result<(MoveIndex, Score), SearchError> {
        let (enough, mut best) = (work.nodes + self.nodes, None);
        search_alone(&(self.player)(played), &mut self.memory, None, POLL_EVERY, |step| {
            match step {
                Step::Worked(more) => *work += more,
                Step::Found(finding) => {
                    best = finding.line.first().map(|&place| (place, finding.score));
                    if work.nodes >= enough || finding.score.abs() >= DECIDED {
                        return ControlFlow::Break(());
                    }
                }
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        best.ok_or(SearchError::BadTask)
    }
}

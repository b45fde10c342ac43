//! One game between two players, under the rules and the clock.

use std::time::{Duration, Instant};

use plygrid_game::{MoveStyle, Score, Side};
use plygrid_protocols::{Clock, Fault, Limits};
use serde::{Deserialize, Serialize};

use crate::adjudication::{adjudicate, bears_out};
use crate::{Board, Thought};

/// What a player does on its turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reply {
    /// The score is in Hub's hundredths of a man. Figures that the player does not give are `None` or 0.
    Move { text: String, score: Option<Score>, depth: u32, nodes: u64 },
    /// It gives the game up.
    Resign,
    /// It says that it has won, or else that the game is drawn.
    Claim { has_won: bool },
}

impl From<Thought> for Reply {
    fn from(thought: Thought) -> Reply {
        let text = thought.line.first().cloned().unwrap_or_default();
        Reply::Move { text, score: Some(thought.hub_score()), depth: thought.depth, nodes: thought.nodes }
    }
}

/// Takes the nodes searched since its last call, and says whether to stop.
pub type Poll<'a> = &'a mut dyn FnMut(u64) -> bool;

/// One side of a match.
pub trait Player {
    /// What it calls itself once a game has begun, if it is another program.
    fn name(&self) -> Option<String> {
        None
    }

    /// Gets ready for a game. A fault here ends the match.
    fn begin(&mut self, board: &Board, side: Side, poll: Poll) -> Result<(), Fault>;

    /// Moves. An answer that takes longer than `time` loses, and need not be waited for.
    fn choose(&mut self, board: &Board, limits: &Limits, time: Option<Duration>, poll: Poll) -> Result<Reply, Fault>;

    /// What its last turn took, if it keeps a simulated clock.
    fn simulated_time(&self) -> Option<Duration> {
        None
    }

    /// Hears how the game has ended.
    fn end(&mut self, _board: &Board, _winner: Option<Side>) {}
}

/// The conditions of a game.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// Each player's. A clock is as it stands before its first increment.
    pub limits: [Limits; 2],
    /// How far a player may overstep its time.
    pub margin: Duration,
    /// The game is drawn when each side has made this many moves.
    pub most_moves: u32,
    /// Whether to end it when both players' scores agree on a win or a dead draw.
    pub adjudicates: bool,
}

/// Why a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Termination {
    /// By the rules.
    Normal,
    Resignation,
    DrawClaim,
    /// A claim that neither the rules nor the position bear out. The game has no result.
    UnfoundedClaim,
    /// A person left it, and it has no result.
    Abandoned,
    MoveLimit,
    Adjudication,
    TimeLoss,
    IllegalMove,
    Crash,
}

impl Termination {
    /// As a PDN `Termination` tag has it.
    pub fn name(self) -> &'static str {
        match self {
            Termination::Normal => "normal",
            Termination::Resignation => "resignation",
            Termination::DrawClaim => "draw claim",
            Termination::UnfoundedClaim => "unfounded claim",
            Termination::Abandoned => "abandoned",
            Termination::MoveLimit => "move limit",
            Termination::Adjudication => "adjudication",
            Termination::TimeLoss => "time forfeit",
            Termination::IllegalMove => "illegal move",
            Termination::Crash => "crash",
        }
    }
}

/// What a player has spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// Forced ones included.
    pub moves: u64,
    /// As the referee measured them.
    pub seconds: f64,
    /// As the player counted them.
    pub nodes: u64,
    /// The moves that had an alternative.
    pub choices: u64,
    /// The sum of their depths.
    pub depths: u64,
}

/// A finished game. The players are 0 and 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Played {
    /// The first position, as FEN.
    pub opening: String,
    /// In standard notation.
    pub moves: Vec<String>,
    /// Who had White.
    pub white: usize,
    /// Who won, if anyone did.
    pub winner: Option<usize>,
    /// Why it ended.
    pub termination: Termination,
    /// What the loser did wrong, if anything.
    pub fault: String,
    /// Each player's.
    pub efforts: [Effort; 2],
}

impl Played {
    /// Whether it counts as a win, a draw or a loss.
    pub fn has_result(&self) -> bool {
        !matches!(self.termination, Termination::UnfoundedClaim | Termination::Abandoned)
    }
}

struct Referee<'a> {
    terms: &'a Terms,
    board: Board,
    white: usize,
    clocks: [Option<Clock>; 2],
    scores: Vec<Option<Score>>,
    efforts: [Effort; 2],
}

/// The winner, the reason, and the loser's fault.
type Ending = (Option<Side>, Termination, String);

impl Referee<'_> {
    fn player(&self, side: Side) -> usize {
        self.white ^ side as usize
    }

    fn ending(&self) -> Option<Ending> {
        let (winner, termination) = if self.board.legal_moves().is_empty() {
            (Some(self.board.turn().opponent()), Termination::Normal)
        } else if self.board.is_drawn() {
            (None, Termination::Normal)
        } else if self.board.plies() >= 2 * self.terms.most_moves as usize {
            (None, Termination::MoveLimit)
        } else {
            (self.terms.adjudicates.then(|| adjudicate(&self.board, &self.scores))??, Termination::Adjudication)
        };
        Some((winner, termination, String::new()))
    }

    /// Has the side to move take its turn, which may end the game.
    fn turn(&mut self, players: &mut [&mut dyn Player; 2], poll: Poll) -> Result<Option<Ending>, Fault> {
        let side = self.board.turn();
        let mover = self.player(side);
        let clock = &mut self.clocks[mover];
        let effort = &mut self.efforts[mover];
        clock.iter_mut().for_each(|clock| clock.left = clock.left.saturating_add(clock.increment));
        let limits = Limits { clock: *clock, ..self.terms.limits[mover] };
        let allowed = limits.longest().map(|longest| longest.saturating_add(self.terms.margin));
        let started = Instant::now();
        let reply = players[mover].choose(&self.board, &limits, allowed, poll);
        let used = players[mover].simulated_time().unwrap_or_else(|| started.elapsed());
        if poll(0) {
            return Err(Fault::Stopped);
        }
        (effort.moves, effort.seconds) = (effort.moves + 1, effort.seconds + used.as_secs_f64());
        if let Some(clock) = clock {
            (clock.left, clock.moves) =
                (clock.left.saturating_sub(used), clock.moves.map(|moves| moves.saturating_sub(1)));
        }
        let loss = |termination, fault: String| Ok(Some((Some(side.opponent()), termination, fault)));
        let late = || format!("it took {used:.3?} with {:.3?} allowed", allowed.unwrap_or_default());
        match reply {
            Err(Fault::Stopped) => Err(Fault::Stopped),
            Err(fault @ (Fault::Broken(_) | Fault::Gone)) => loss(Termination::Crash, fault.to_string()),
            Err(Fault::Late) => loss(Termination::TimeLoss, late()),
            Ok(_) if allowed.is_some_and(|allowed| used > allowed) => loss(Termination::TimeLoss, late()),
            Ok(Reply::Resign) => loss(Termination::Resignation, String::new()),
            Ok(Reply::Claim { has_won }) => {
                let (winner, termination) = match bears_out(&self.board, side, has_won, players[1 - mover], poll)? {
                    true if has_won => (Some(side), Termination::Adjudication),
                    true => (None, Termination::DrawClaim),
                    false => (None, Termination::UnfoundedClaim),
                };
                Ok(Some((winner, termination, String::new())))
            }
            Ok(Reply::Move { text, score, depth, nodes }) => {
                let is_choice = u64::from(self.board.legal_moves().len() > 1);
                (effort.choices, effort.depths) =
                    (effort.choices + is_choice, effort.depths + is_choice * u64::from(depth));
                effort.nodes = effort.nodes.saturating_add(nodes);
                self.scores.push(score.map(|score| if side == Side::First { score } else { -score }));
                let illegal = |cause| format!("it played {:?}: {cause}", format!("{text:.80}"));
                match self.board.play_text(&text) {
                    Ok(()) => Ok(None),
                    Err(cause) => loss(Termination::IllegalMove, illegal(cause)),
                }
            }
        }
    }

    fn play(mut self, players: &mut [&mut dyn Player; 2], poll: Poll) -> Result<Played, Fault> {
        let opening = self.board.fen();
        // Player 1 may be another program, whose clock runs from the moment that it is ready.
        for (number, player) in players.iter_mut().enumerate() {
            player.begin(&self.board, if number == self.white { Side::First } else { Side::Second }, poll)?;
        }
        let (winner, termination, fault) = loop {
            if let Some(ending) = self.ending() {
                break ending;
            }
            if let Some(ending) = self.turn(players, poll)? {
                break ending;
            }
        };
        players.iter_mut().for_each(|player| player.end(&self.board, winner));
        let (moves, winner) = (self.board.spell_from(0, MoveStyle::Standard), winner.map(|side| self.player(side)));
        Ok(Played { opening, moves, white: self.white, winner, termination, fault, efforts: self.efforts })
    }
}

/// Plays an opening with player 0 as White, and then, if `games` is 2, as Black. Each game is added to `played` as it
/// ends, so that a fault loses none.
pub fn play_pair(
    (opening, games): (&Board, usize),
    mut players: [&mut dyn Player; 2],
    terms: &Terms,
    played: &mut Vec<Played>,
    poll: Poll,
) -> Result<(), Fault> {
    for white in 0..games.min(2) {
        let (board, clocks) = (opening.clone(), terms.limits.map(|limits| limits.clock));
        let referee = Referee { terms, board, white, clocks, scores: Vec::new(), efforts: Default::default() };
        played.push(referee.play(&mut players, poll)?);
    }
    Ok(())
}

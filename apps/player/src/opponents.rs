//! Other programs as the players of a match.

use std::time::Duration;

use plygrid_game::Side;
use plygrid_play::{Board, Player, Poll, Reply, hub_variant};
use plygrid_protocols::dxp::{Link, Message, Reason, Request};
use plygrid_protocols::hub::{Engine, EngineCommand};
use plygrid_protocols::{Clock, Fault, Limits, Patience};

use super::NAME;
use super::dxp::move_text;

/// A program that is lost on time may still be thinking.
const CONFIRMATION_TIME: Duration = Duration::from_secs(10);
const PARTING_TIME: Duration = Duration::from_millis(500);

/// It is started again after a crash or a hang.
pub(super) struct HubOpponent<'a> {
    pub(super) command: &'a EngineCommand,
    pub(super) engine: Option<Engine>,
}

impl Player for HubOpponent<'_> {
    fn name(&self) -> Option<String> {
        self.engine.as_ref().map(|engine| engine.name().into())
    }

    fn begin(&mut self, board: &Board, _: Side, poll: Poll) -> Result<(), Fault> {
        let is_stopped = &mut || poll(0);
        if !self.engine.as_mut().is_some_and(|engine| engine.is_ready() && engine.new_game(is_stopped).is_ok()) {
            self.engine = None;
            self.engine = Some(Engine::start(self.command, hub_variant(board.variant()), is_stopped)?);
        }
        Ok(())
    }

    fn choose(&mut self, board: &Board, limits: &Limits, time: Option<Duration>, poll: Poll) -> Result<Reply, Fault> {
        let (engine, (position, moves)) = (self.engine.as_mut().ok_or(Fault::Stopped)?, board.for_hub());
        let info = engine.search((&position, &moves), limits, false, &mut Patience::new(time, &mut || poll(0)))?;
        let text = info.line.into_iter().next().unwrap_or_default();
        Ok(Reply::Move { text, score: info.score, depth: info.depth, nodes: info.nodes })
    }
}

/// Its games follow each other on one connection, since Scan accepts no second.
pub(super) struct DxpOpponent {
    address: String,
    clock: Clock,
    link: Option<Link>,
    name: Option<String>,
    side: Side,
    /// The plies that it knows of.
    told: usize,
    /// Whether a game end has been sent, or no game has begun.
    has_ended: bool,
}

impl DxpOpponent {
    pub(super) fn new(address: String, clock: Clock) -> DxpOpponent {
        DxpOpponent { address, clock, link: None, name: None, side: Side::First, told: 0, has_ended: true }
    }

    fn tell_move(&mut self, board: &Board) -> Result<&Link, Fault> {
        let link = self.link.as_ref().ok_or(Fault::Stopped)?;
        let is_news = std::mem::replace(&mut self.told, board.plies()) < board.plies();
        if let Some(squares) = board.last_squares().filter(|_| is_news) {
            link.send(&Message::Move { seconds: 0, squares })?;
        }
        Ok(link)
    }

    /// Exchanges game ends, and says whether the connection can serve another game.
    fn close_game(&mut self, board: &Board, winner: Option<Side>) -> Result<bool, Fault> {
        // A game end takes the place of a move. A program that has no move left says so itself; after any other
        // last move of ours, it would play on.
        if !self.has_ended && board.turn() == self.side && board.legal_moves().is_empty() {
            self.has_ended = self.tell_move(board)?.await_end(CONFIRMATION_TIME).is_ok();
        }
        let link = self.link.as_ref().ok_or(Fault::Stopped)?;
        let reason = match winner {
            // An acknowledgement states no result.
            _ if self.has_ended => Reason::Unstated,
            None => Reason::Draw,
            Some(side) if side == self.side => Reason::SenderLoses,
            Some(_) => Reason::SenderWins,
        };
        link.send(&Message::End { reason, is_last: false })?;
        Ok(std::mem::replace(&mut self.has_ended, true) || !link.await_end(CONFIRMATION_TIME)?)
    }
}

/// Moby Dam declines every later game if one is left unfinished.
impl Drop for DxpOpponent {
    fn drop(&mut self) {
        if let Some(link) = self.link.as_ref().filter(|_| !self.has_ended) {
            let _ = link.send(&Message::End { reason: Reason::Unstated, is_last: false });
            let _ = link.await_end(PARTING_TIME);
        }
    }
}

impl Player for DxpOpponent {
    fn name(&self) -> Option<String> {
        self.name.clone()
    }

    fn begin(&mut self, board: &Board, side: Side, poll: Poll) -> Result<(), Fault> {
        let position = (board.fen() != Board::start(board.variant()).fen()).then(|| board.for_hub().0);
        let (time, moves) = (self.clock.left, self.clock.moves.unwrap_or(0));
        let request =
            Request { version: 1, name: NAME.into(), follower_is_white: side == Side::First, time, moves, position };
        let mut propose = |link: Link| link.propose(&request, &mut || poll(0)).map(|name| (name, link));
        let accepted = match self.link.take().map(&mut propose) {
            None => Link::connect(&self.address).and_then(propose),
            Some(Err(Fault::Gone)) => Link::connect(&self.address).and_then(propose),
            Some(accepted) => accepted,
        };
        (self.name, self.link) = Some(accepted?).unzip();
        self.side = side;
        self.told = board.plies();
        self.has_ended = false;
        Ok(())
    }

    fn choose(&mut self, board: &Board, _: &Limits, time: Option<Duration>, poll: Poll) -> Result<Reply, Fault> {
        let (link, is_stopped) = (self.tell_move(board)?, &mut || poll(0));
        let patience = &mut Patience::new(time, is_stopped);
        loop {
            match link.receive(patience)? {
                Message::Move { squares, .. } => {
                    self.told += 1;
                    return Ok(Reply::Move { text: move_text(&squares), score: None, depth: 0, nodes: 0 });
                }
                Message::End { reason, .. } => {
                    self.has_ended = true;
                    return Ok(match reason {
                        Reason::SenderLoses => Reply::Resign,
                        Reason::SenderWins => Reply::Claim { has_won: true },
                        Reason::Draw | Reason::Unstated => Reply::Claim { has_won: false },
                    });
                }
                Message::TakeBack { .. } => link.send(&Message::TakeBackAnswer { code: 2 })?,
                _ => {}
            }
        }
    }

    fn end(&mut self, board: &Board, winner: Option<Side>) {
        if self.close_game(board, winner) != Ok(true) {
            self.link = None;
        }
    }
}

//! Our player at one end of a DXP connection.

use std::time::{Duration, Instant};

use plygrid_draughts::Variant;
use plygrid_game::{MoveStyle, Side};
use plygrid_play::{Board, bears_out};
use plygrid_protocols::dxp::{Link, Message, Reason, Request};
use plygrid_protocols::{Clock, Fault, Limits, Patience};
use plygrid_run::{Interrupt, RunError};

use super::NAME;
use super::thinker::{Settings, Thinker};

/// For a request of 0 minutes, which is how pydraughts writes less than one.
const DEFAULT_MOVE_TIME: Duration = Duration::from_millis(200);
/// pydraughts loses a first move that arrives together with the acceptance.
const FIRST_MOVE_PAUSE: Duration = Duration::from_millis(100);
const CONFIRMATION_TIME: Duration = Duration::from_secs(10);

/// A game that has ended.
#[derive(Clone, Debug)]
pub struct DxpGame {
    /// The other program's name.
    pub opponent: String,
    /// Whether we had White.
    pub was_white: bool,
    /// From our side. A claim that nothing bears out leaves it unstated.
    pub result: Reason,
    /// In standard notation.
    pub moves: Vec<String>,
}

/// The first position of a request.
fn opening(request: &Request) -> Result<Board, RunError> {
    let variant = Variant::International;
    request
        .position
        .as_ref()
        .map_or_else(|| Ok(Board::start(variant)), |text| Board::read_hub(variant, text).map_err(RunError::bad))
}

/// A move's squares as text.
pub(super) fn move_text(squares: &[u32]) -> String {
    Vec::from_iter(squares.iter().map(u32::to_string)).join(if squares.len() > 2 { "x" } else { "-" })
}

/// Plays over DXP, with one table for all its games.
pub struct DxpPlayer {
    settings: Settings,
    thinker: Thinker,
    interrupt: Interrupt,
}

struct Sitting {
    board: Board,
    side: Side,
    time_left: Option<Duration>,
    most_moves: u32,
    /// A move that directly follows another message of ours is not sent before this.
    not_before: Instant,
}

impl DxpPlayer {
    /// A player that is ready.
    pub fn new(settings: Settings, interrupt: Interrupt) -> Result<DxpPlayer, RunError> {
        settings.check(&Board::start(Variant::International))?;
        Ok(DxpPlayer { thinker: Thinker::new(&settings)?, settings, interrupt })
    }

    fn receive(&self, link: &Link, time: Option<Duration>) -> Result<Message, Fault> {
        link.receive(&mut Patience::new(time, &mut || self.interrupt.is_raised()))
    }

    /// Accepts games until the other program says that it has finished, or hangs up between two.
    pub fn follow(&mut self, link: &Link, mut ended: impl FnMut(DxpGame)) -> Result<(), Fault> {
        loop {
            let request = match self.receive(link, None) {
                Ok(Message::Request(request)) => request,
                Ok(Message::End { is_last: true, .. }) => return Ok(()),
                Ok(Message::TakeBack { .. }) => {
                    link.send(&Message::TakeBackAnswer { code: 2 })?;
                    continue;
                }
                Ok(_) => continue,
                Err(Fault::Gone) => return Ok(()),
                Err(fault) => return Err(fault),
            };
            let board = opening(&request);
            let code = if request.version == 1 { 2 * u32::from(board.is_err()) } else { 1 };
            link.send(&Message::Accept { name: NAME.into(), code })?;
            match board {
                Ok(board) if code == 0 => {
                    let (game, is_last) = self.play(link, board, &request, (request.follower_is_white, false))?;
                    ended(game);
                    if is_last {
                        return Ok(());
                    }
                }
                Ok(_) => {}
                Err(cause) => link.send(&Message::Chat(cause.to_string()))?,
            }
        }
    }

    /// Asks for games from the usual position, with White in the first, and so much time for so many moves in each.
    pub fn initiate(
        &mut self,
        link: &Link,
        (games, time, moves): (u32, Duration, u32),
        mut ended: impl FnMut(DxpGame),
    ) -> Result<(), Fault> {
        for number in 0..games {
            let (name, is_white) = (NAME.into(), number % 2 == 0);
            let request = Request { version: 1, name, follower_is_white: !is_white, time, moves, position: None };
            let name = link.propose(&request, &mut || self.interrupt.is_raised())?;
            let (board, request) = (Board::start(Variant::International), Request { name, ..request });
            let (game, is_last) = self.play(link, board, &request, (is_white, number + 1 == games))?;
            ended(game);
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Plays one game, and says whether either side wants no other.
    fn play(
        &mut self,
        link: &Link,
        board: Board,
        request: &Request,
        (was_white, is_last): (bool, bool),
    ) -> Result<(DxpGame, bool), Fault> {
        self.thinker.forget();
        let time_left = Some(request.time).filter(|time| !time.is_zero());
        let not_before = Instant::now() + time_left.map_or(FIRST_MOVE_PAUSE, |time| FIRST_MOVE_PAUSE.min(time / 50));
        let side = if was_white { Side::First } else { Side::Second };
        let mut sitting = Sitting { board, side, time_left, most_moves: request.moves, not_before };
        let (result, is_last) = loop {
            let heard = if sitting.board.turn() != side {
                Some(self.receive(link, None)?)
            } else if let Some(reason) = sitting.ending() {
                link.send(&Message::End { reason, is_last })?;
                // A peer that hangs up instead of confirming has agreed.
                break (reason, link.await_end(CONFIRMATION_TIME).unwrap_or(true) || is_last);
            } else {
                self.take_turn(link, &mut sitting)?
            };
            match heard {
                Some(Message::End { reason, is_last: is_their_last }) => {
                    let is_last = is_last || is_their_last;
                    // An acknowledgement states no result.
                    let _ = link.send(&Message::End { reason: Reason::Unstated, is_last });
                    break (self.accepted(&sitting, reason)?.reversed(), is_last);
                }
                Some(message) => sitting.hear(link, message)?,
                None => {}
            }
        };
        let (opponent, moves) = (request.name.clone(), sitting.board.spell_from(0, MoveStyle::Standard));
        Ok((DxpGame { opponent, was_white, result, moves }, is_last))
    }

    /// The result that the other program has stated, if it can be believed.
    fn accepted(&mut self, sitting: &Sitting, stated: Reason) -> Result<Reason, Fault> {
        let has_won = stated == Reason::SenderWins;
        let is_granted = match stated {
            Reason::SenderLoses | Reason::Unstated => true,
            Reason::SenderWins => sitting.time_left == Some(Duration::ZERO),
            // The game end may have taken the place of the last move.
            Reason::Draw => sitting.most_moves > 0 && sitting.board.plies() + 1 >= 2 * sitting.most_moves as usize,
        };
        let claimant = sitting.side.opponent();
        let holds = is_granted || bears_out(&sitting.board, claimant, has_won, &mut self.thinker, &mut |_| false)?;
        Ok(if holds { stated } else { Reason::Unstated })
    }

    /// Moves, unless a message arrives first.
    fn take_turn(&mut self, link: &Link, sitting: &mut Sitting) -> Result<Option<Message>, Fault> {
        let (started, mut heard) = (Instant::now(), None);
        let moves = (sitting.most_moves > 0).then(|| sitting.most_moves - sitting.board.plies() as u32 / 2);
        let clock = sitting.time_left.map(|left| Clock { left, increment: Duration::ZERO, moves });
        let limits = self.settings.restrict(Limits { clock, ..Limits::default() });
        let limits =
            if limits == Limits::default() { Limits { move_time: Some(DEFAULT_MOVE_TIME), ..limits } } else { limits };
        let mut is_stopped = |_nodes| {
            heard = heard.take().or_else(|| link.try_receive());
            heard.is_some() || self.interrupt.is_raised()
        };
        let thought = self.thinker.think(&sitting.board, limits, started, &mut is_stopped);
        let thought = thought.map_err(|error| Fault::Broken(error.to_string()))?;
        if self.interrupt.is_raised() {
            let _ = link.send(&Message::End { reason: Reason::Unstated, is_last: true });
            return Err(Fault::Stopped);
        } else if heard.is_none() {
            sitting.board.play_text(&thought.line[0]).map_err(Fault::Broken)?;
            std::thread::sleep(sitting.not_before.saturating_duration_since(Instant::now()));
            let squares = sitting.board.last_squares().unwrap_or_default();
            link.send(&Message::Move { seconds: started.elapsed().as_secs() as u32, squares })?;
        }
        sitting.time_left = sitting.time_left.map(|left| left.saturating_sub(started.elapsed()));
        heard.transpose()
    }
}

impl Sitting {
    fn ending(&self) -> Option<Reason> {
        if self.board.legal_moves().is_empty() {
            Some(Reason::SenderLoses)
        } else if self.board.is_drawn() {
            Some(Reason::Draw)
        } else {
            (self.most_moves > 0 && self.board.plies() >= 2 * self.most_moves as usize).then_some(Reason::Unstated)
        }
    }

    fn hear(&mut self, link: &Link, message: Message) -> Result<(), Fault> {
        match message {
            Message::Move { squares, .. } => {
                let text = move_text(&squares);
                self.not_before = Instant::now();
                let is_our_turn = self.board.turn() == self.side;
                let played = if is_our_turn { Err("it is not its turn".into()) } else { self.board.play_text(&text) };
                played.map_err(|cause| {
                    let _ = link.send(&Message::End { reason: Reason::SenderWins, is_last: true });
                    Fault::Broken(format!("it played {text}: {cause}"))
                })
            }
            Message::TakeBack { number, white_moves } => {
                let first = self.board.after(0).turn() as usize;
                let plies = (2 * number as usize + usize::from(!white_moves)).checked_sub(2 + first);
                let plies = plies.filter(|&plies| plies <= self.board.plies());
                self.board = self.board.after(plies.unwrap_or(usize::MAX));
                self.not_before = Instant::now() + FIRST_MOVE_PAUSE;
                link.send(&Message::TakeBackAnswer { code: if plies.is_some() { 0 } else { 2 } })
            }
            Message::Request(_) => link.send(&Message::Accept { name: NAME.into(), code: 2 }),
            _ => Ok(()),
        }
    }
}

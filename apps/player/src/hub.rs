//! The engine's side of the Hub protocol, on standard input and output.

mod console;
mod parameters;

use std::time::{Duration, Instant};

use plygrid_draughts::Variant;
use plygrid_play::Board;
use plygrid_protocols::Limits;
use plygrid_protocols::hub::{Level, Line};
use plygrid_run::RunError;

use super::thinker::{Settings, Thinker};
use console::{Console, Search};

/// For a client that asks for a move and has never given a limit.
const DEFAULT_MOVE_TIME: Duration = Duration::from_secs(1);

struct Engine {
    console: Console,
    settings: Settings,
    /// `None` if the client has asked for one that is not played here.
    variant: Option<Variant>,
    ponders: bool,
    /// `None` until `init`, and again when a parameter calls for another.
    thinker: Option<Thinker>,
    /// An error stays, so that no move is ever given for an earlier position.
    board: Option<Result<Board, RunError>>,
    /// What `level` lines have said since the last search.
    level: Option<Level>,
    last_limits: Limits,
}

/// Answers a client until it quits or its input ends.
pub fn serve_hub(settings: Settings) -> std::io::Result<()> {
    let (console, variant) = (Console::open()?, Some(Variant::International));
    let last_limits = Limits { move_time: settings.limits.move_time.or(Some(DEFAULT_MOVE_TIME)), ..Limits::default() };
    let mut engine =
        Engine { console, settings, variant, ponders: false, thinker: None, board: None, level: None, last_limits };
    while let Some((line, arrived)) = engine.console.next().filter(|(line, _)| line.command() != "quit") {
        if let Err(cause) = engine.obey(&line, arrived) {
            refuse_hub(&cause);
        }
    }
    Ok(())
}

/// Tells a client what is wrong, in the protocol's own way.
pub fn refuse_hub(cause: &impl std::fmt::Display) {
    console::say(&Line::new("error").with("message", cause));
}

impl Engine {
    fn obey(&mut self, line: &Line, arrived: Instant) -> Result<(), RunError> {
        match line.command() {
            "hub" => {
                let id = Line::new("id").with("name", "plygrid").with("version", env!("CARGO_PKG_VERSION"));
                [id].into_iter().chain(self.parameters()).for_each(|line| console::say(&line));
                console::conclude(&Line::new("wait"));
            }
            "set-param" => self.set(line.get("name").unwrap_or(""), line.get("value").unwrap_or(""))?,
            "init" => {
                self.start().unwrap_or_else(|cause| refuse_hub(&cause));
                console::conclude(&Line::new("ready"));
            }
            "ping" => console::conclude(&Line::new("pong")),
            "new-game" => self.thinker.iter_mut().for_each(Thinker::forget),
            "pos" => {
                let board = self.read_position(line);
                self.board.insert(board).as_ref().map_err(RunError::clone)?;
            }
            "level" => {
                let mut level = self.level.unwrap_or_default();
                level.add(line).map_err(RunError::bad)?;
                self.level = Some(level);
            }
            "go" => self.go(line, arrived),
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self) -> Result<(), RunError> {
        if self.thinker.is_none() {
            self.thinker = Some(Thinker::new(&self.settings)?);
        }
        Ok(())
    }

    fn read_position(&self, line: &Line) -> Result<Board, RunError> {
        line.get("refused").map_or(Ok(()), |cause| Err(RunError::bad(cause)))?;
        let variant = self.variant.ok_or_else(|| RunError::bad("the variant that was set is not played here"))?;
        let text = line.get("pos").filter(|&text| text != "start");
        let mut board = text
            .map_or_else(|| Ok(Board::start(variant)), |text| Board::read_hub(variant, text))
            .map_err(RunError::bad)?;
        board.play_all(line.get("moves").unwrap_or("")).map(|()| board).map_err(RunError::bad)
    }

    /// Whatever happens, exactly one `done` follows.
    fn go(&mut self, line: &Line, arrived: Instant) {
        let given = match self.level.take() {
            Some(level) => level.limits(),
            None if line.has("analyze") => Limits::default(),
            None => self.last_limits,
        };
        self.last_limits = given;
        let found = self.search(self.settings.restrict(given), line, arrived);
        let line = found.inspect_err(refuse_hub).unwrap_or_default();
        let done =
            ["move", "ponder"].into_iter().zip(line).fold(Line::new("done"), |done, (key, text)| done.with(key, text));
        if given.clock.is_some() { console::say(&done) } else { console::conclude(&done) }
    }

    /// The best line, which is empty if there is no move.
    fn search(&mut self, limits: Limits, go: &Line, arrived: Instant) -> Result<Vec<String>, RunError> {
        self.start()?;
        let board = self.board.clone().unwrap_or_else(|| self.read_position(&Line::new("pos")))?;
        let Some(thinker) = self.thinker.as_mut().filter(|_| !board.legal_moves().is_empty()) else {
            return Ok(Vec::new());
        };
        let mut search = Search::new(&mut self.console, go);
        let think = if go.has("analyze") { Thinker::analyse } else { Thinker::think };
        let thought = think(thinker, &board, limits, arrived, &mut search)?;
        search.finish(&thought);
        Ok(thought.line)
    }
}

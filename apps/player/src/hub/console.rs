//! A Hub client's lines, between searches and during one.

use std::io::{ErrorKind, Write};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use plygrid_play::{Listener, Order, Thought};
use plygrid_protocols::hub::Line;

const BACKLOG: usize = 64;
/// In play, depths that end sooner than this are not worth a line each.
const QUIET_TIME: Duration = Duration::from_millis(50);
/// Commands that cannot be obeyed during a search, and so end it.
const ENDING_A_SEARCH: [&str; 8] = ["hub", "set-param", "init", "new-game", "pos", "level", "go", "quit"];

/// A client that has gone is noticed when its input ends.
pub(super) fn say(line: &Line) {
    let _ = std::io::stdout().write_all(format!("{line}\n").as_bytes());
}

/// Says a line that the client waits for. py-draughts polls a pipe that it also buffers, and never sees a last line
/// that arrives together with an earlier one.
pub(super) fn conclude(line: &Line) {
    await_empty_pipe();
    say(line);
}

#[cfg(target_os = "linux")]
fn await_empty_pipe() {
    use rustix::fs::{FileType, fstat};
    let (output, started) = (std::io::stdout(), Instant::now());
    let is_pipe = fstat(&output).is_ok_and(|status| FileType::from_raw_mode(status.st_mode) == FileType::Fifo);
    let is_unread = || rustix::io::ioctl_fionread(&output).is_ok_and(|bytes| bytes > 0);
    while is_pipe && is_unread() && started.elapsed() < Duration::from_secs(1) {
        std::thread::sleep(Duration::from_micros(20) + started.elapsed() / 8);
    }
}

/// Other systems do not tell a writer what is unread.
#[cfg(not(target_os = "linux"))]
fn await_empty_pipe() {
    if cfg!(unix) {
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// Lines, each with the time of its arrival.
pub(super) struct Console {
    lines: Receiver<(Line, Instant)>,
    /// One that has ended a search.
    held: Option<(Line, Instant)>,
}

impl Console {
    pub(super) fn open() -> std::io::Result<Console> {
        let (sender, lines) = sync_channel(BACKLOG);
        std::thread::Builder::new().name("hub-input".into()).spawn(move || {
            loop {
                let line = match Line::read(&mut std::io::stdin().lock()) {
                    Ok(Some(line)) => line,
                    // Only a position can be so long, and the one before it must not be searched in its place.
                    Err(error) if error.kind() == ErrorKind::InvalidData => Line::new("pos").with("refused", error),
                    _ => return,
                };
                if sender.send((line, Instant::now())).is_err() {
                    return;
                }
            }
        })?;
        Ok(Console { lines, held: None })
    }

    pub(super) fn next(&mut self) -> Option<(Line, Instant)> {
        self.held.take().or_else(|| self.lines.recv().ok())
    }
}

/// The console during a search.
pub(super) struct Search<'a> {
    console: &'a mut Console,
    order: Order,
    is_analysis: bool,
}

impl<'a> Search<'a> {
    pub(super) fn new(console: &'a mut Console, go: &Line) -> Search<'a> {
        let order = if go.has("ponder") { Order::Ponder } else { Order::Think };
        Search { console, order, is_analysis: go.has("analyze") }
    }

    fn hear(&mut self, heard: Option<(Line, Instant)>) {
        match heard.as_ref().map(|(line, _)| line.command()) {
            Some("ping") => say(&Line::new("pong")),
            Some("ponder-hit") => self.order = Order::Think,
            None | Some("stop") => self.order = Order::Stop,
            Some(command) if ENDING_A_SEARCH.contains(&command) => {
                (self.order, self.console.held) = (Order::Stop, heard)
            }
            Some(_) => {}
        }
    }

    /// Reports the result. A move that was found while pondering waits until it is asked for.
    pub(super) fn finish(mut self, thought: &Thought) {
        say(&info(thought));
        while self.order == Order::Ponder {
            self.hear(self.console.lines.recv().ok());
        }
    }
}

impl Listener for Search<'_> {
    fn order(&mut self, _nodes: u64) -> Order {
        while self.order != Order::Stop {
            match self.console.lines.try_recv() {
                Err(TryRecvError::Empty) => break,
                heard => self.hear(heard.ok()),
            }
        }
        self.order
    }

    fn found(&mut self, thought: &Thought) {
        if self.is_analysis || thought.elapsed >= QUIET_TIME {
            say(&info(thought));
        }
    }
}

fn info(thought: &Thought) -> Line {
    let seconds = thought.elapsed.as_secs_f64();
    let line = Line::new("info")
        .with("depth", thought.depth)
        .with("score", format_args!("{:.2}", f64::from(thought.hub_score()) / 100.0))
        .with("nodes", thought.nodes)
        .with("time", format_args!("{seconds:.3}"))
        .with("nps", format_args!("{:.1}", thought.nodes as f64 / seconds.max(1e-6) / 1e6));
    let line = if thought.workers > 0 { line.with("workers", thought.workers) } else { line };
    line.with("pv", thought.line.join(" "))
}

//! A Hub engine as a child process.

use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::str::FromStr;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use super::{Level, Line};
use crate::waiting::BACKLOG;
use crate::{Fault, Limits, Patience};

/// An engine may have large endgame tables to load.
const START_TIME: Duration = Duration::from_secs(60);
/// How long an engine has to obey `stop` or `quit`.
const OBEY_TIME: Duration = Duration::from_millis(500);
/// How much of its standard error is shown if an engine does not start.
const COMPLAINT_BYTES: u64 = 400;
/// A win, in hundredths of a man.
const HIGHEST_SCORE: f64 = 10_000.0;

/// How to start an engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineCommand {
    program: String,
    arguments: Vec<String>,
    folder: Option<PathBuf>,
    /// Names and values for `set-param`.
    pub parameters: Vec<(String, String)>,
}

impl FromStr for EngineCommand {
    type Err = String;

    /// Splits at spaces and heeds quotes, but runs no shell. A program alone gets the usual argument, `hub`. After
    /// `cd FOLDER &&` it runs in that folder.
    fn from_str(text: &str) -> Result<EngineCommand, String> {
        let words = if Path::new(text).is_file() { Some(vec![text.to_owned()]) } else { split(text) };
        let words = words.ok_or("a quote in the command is not closed")?;
        let (folder, words) = match &words[..] {
            [cd, folder, and, words @ ..] if cd == "cd" && and == "&&" => (Some(folder.into()), words),
            words => (None, words),
        };
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        let arguments = if arguments.is_empty() { vec!["hub".into()] } else { arguments.to_vec() };
        Ok(EngineCommand { program: program.clone(), arguments, folder, parameters: Vec::new() })
    }
}

/// A backslash is an escape only before a space or a quote, so that a Windows path keeps its own.
fn split(command: &str) -> Option<Vec<String>> {
    const STAND_IN: char = '\0';
    let next = command.chars().skip(1).chain([STAND_IN]);
    let hide = |(symbol, next): (char, char)| if symbol == '\\' && !" '\"".contains(next) { STAND_IN } else { symbol };
    let words = shlex::split(&String::from_iter(command.chars().zip(next).map(hide)))?;
    Some(words.iter().map(|word| word.replace(STAND_IN, "\\")).collect())
}

/// The latest that an engine has said of its search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Info {
    /// In plies.
    pub depth: u32,
    /// In hundredths of a man, for the side to move. A win in n plies is 10000 - n.
    pub score: Option<i32>,
    /// By its own way of counting.
    pub nodes: u64,
    /// The best line, unchecked. At the end of a search it begins with the move chosen.
    pub line: Vec<String>,
}

impl Info {
    /// Takes in an `info` or `done` line. Fields that make no sense are passed over.
    pub fn update(&mut self, line: &Line) {
        let number = |key| line.number(key).ok().flatten();
        self.depth = number("depth").map_or(self.depth, |depth| depth as u32);
        self.nodes = number("nodes").map_or(self.nodes, |nodes| nodes as u64);
        let hundredths = |men: f64| (men * 100.0).round().clamp(-HIGHEST_SCORE, HIGHEST_SCORE) as i32;
        self.score = number("score").map(hundredths).or(self.score);
        if let Some(moves) = line.get("pv") {
            self.line = moves.split_whitespace().map(str::to_owned).collect();
        }
        if line.command() == "done" && self.line.first().map(String::as_str) != line.get("move") {
            self.line = ["move", "ponder"].into_iter().map_while(|key| line.get(key)).map(str::to_owned).collect();
        }
    }
}

/// A running engine. Dropping it ends the process.
pub struct Engine {
    child: Child,
    lines: Receiver<Line>,
    /// The start of its standard error.
    complaint: Receiver<String>,
    name: String,
    is_ready: bool,
}

impl Engine {
    /// Starts an engine for a variant, by its Hub name, and waits until it is ready.
    pub fn start(command: &EngineCommand, variant: &str, is_stopped: &mut dyn FnMut() -> bool) -> Result<Self, Fault> {
        let mut engine = Engine::spawn(command)
            .map_err(|error| Fault::Broken(format!("cannot start {}: {error}", command.program)))?;
        match engine.greet(command, variant, &mut Patience::new(Some(START_TIME), is_stopped)) {
            Err(fault @ (Fault::Broken(_) | Fault::Gone)) => {
                let _ = engine.child.kill();
                let said = engine.complaint.recv_timeout(OBEY_TIME).ok().filter(|said| !said.is_empty());
                Err(said.map_or(fault.clone(), |said| Fault::Broken(format!("{fault}, and wrote {said:?}"))))
            }
            greeted => greeted.map(|()| engine),
        }
    }

    fn greet(&mut self, command: &EngineCommand, variant: &str, patience: &mut Patience) -> Result<(), Fault> {
        let mut parameters = command.parameters.clone();
        self.send(&[Line::new("hub")])?;
        loop {
            let line = patience.receive(&self.lines)?;
            match (line.command(), line.get("name"), line.get("values")) {
                ("wait", ..) => break,
                ("id", Some(name), _) => {
                    self.name = format!("{name:.60} {:.20}", line.get("version").unwrap_or("")).trim().into();
                }
                ("param", Some("variant"), Some(known)) if !known.split_whitespace().any(|one| one == variant) => {
                    return Err(Fault::Broken(format!("it plays {known:.200}, and not {variant}")));
                }
                ("param", Some("variant"), _) if !parameters.iter().any(|given| given.0 == "variant") => {
                    parameters.push(("variant".into(), variant.into()));
                }
                _ => {}
            }
        }
        let set = |(name, value): &(String, String)| Line::new("set-param").with("name", name).with("value", value);
        self.send(&Vec::from_iter(parameters.iter().map(set).chain([Line::new("init")])))?;
        while patience.receive(&self.lines)?.command() != "ready" {}
        self.is_ready = true;
        Ok(())
    }

    fn spawn(EngineCommand { program, arguments, folder, .. }: &EngineCommand) -> std::io::Result<Engine> {
        // Systems differ on whether a relative path is from the old folder or the new.
        let within = folder.as_ref().map(|folder| std::path::absolute(folder.join(program))).transpose()?;
        let mut command = Command::new(within.filter(|path| path.is_file()).unwrap_or(program.into()));
        folder.iter().for_each(|folder| _ = command.current_dir(folder));
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Ctrl-C is for this process, which would take the engine's death for a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut child, (sender, lines)) = (command.spawn()?, sync_channel(BACKLOG));
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (mut errors, (complain, complaint)) = (child.stderr.take().expect("it is piped"), sync_channel(1));
        let engine = Engine { child, lines, complaint, name: program.clone(), is_ready: false };
        std::thread::Builder::new().name("hub-engine".into()).spawn(move || {
            while let Ok(Some(line)) = Line::read(&mut output)
                && sender.send(line).is_ok()
            {}
        })?;
        std::thread::Builder::new().name("hub-errors".into()).spawn(move || {
            let mut said = Vec::new();
            let _ = (&mut errors).take(COMPLAINT_BYTES).read_to_end(&mut said);
            let _ = complain.send(String::from_utf8_lossy(&said).trim().to_owned());
            // An engine would stall on a full pipe.
            std::io::copy(&mut errors, &mut std::io::sink())
        })?;
        Ok(engine)
    }

    /// Its name and version.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it can be given another search. After a fault it may not be.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// Makes it forget its searches, and waits for that, so that it costs no thinking time.
    pub fn new_game(&mut self, is_stopped: &mut dyn FnMut() -> bool) -> Result<(), Fault> {
        self.is_ready = false;
        self.send(&[Line::new("new-game"), Line::new("ping")])?;
        let patience = &mut Patience::new(Some(START_TIME), is_stopped);
        while patience.receive(&self.lines)?.command() != "pong" {}
        self.is_ready = true;
        Ok(())
    }

    /// Searches the position after `moves`. An analysis searches even a forced move, and uses no book.
    pub fn search(
        &mut self,
        (position, moves): (&str, &str),
        limits: &Limits,
        is_analysis: bool,
        patience: &mut Patience,
    ) -> Result<Info, Fault> {
        self.is_ready = false;
        let position = Line::new("pos").with("pos", position);
        let position = if moves.is_empty() { position } else { position.with("moves", moves) };
        let go = Line::new("go").flag(if is_analysis { "analyze" } else { "think" });
        self.send(&[position, Level::line(limits), go])?;
        let found = self.await_move(patience);
        if matches!(found, Err(Fault::Late | Fault::Stopped)) && self.send(&[Line::new("stop")]).is_ok() {
            let _ = self.await_move(&mut Patience::new(Some(OBEY_TIME), &mut || false));
        }
        found
    }

    fn await_move(&mut self, patience: &mut Patience) -> Result<Info, Fault> {
        let mut info = Info::default();
        loop {
            let line = patience.receive(&self.lines)?;
            match line.command() {
                "info" => info.update(&line),
                "done" => {
                    info.update(&line);
                    self.is_ready = true;
                    return Ok(info);
                }
                // Some engines go on to search another position, and some say nothing more.
                "error" => {
                    return Err(Fault::Broken(format!("it said: {:.200}", line.get("message").unwrap_or("error"))));
                }
                _ => {}
            }
        }
    }

    fn send(&mut self, lines: &[Line]) -> Result<(), Fault> {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let written = self.child.stdin.as_mut().and_then(|input| input.write_all(text.as_bytes()).ok());
        written.ok_or(Fault::Gone)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if self.is_ready && self.send(&[Line::new("quit")]).is_ok() {
            self.child.stdin = None;
            let mut never = || false;
            let patience = &mut Patience::new(Some(OBEY_TIME), &mut never);
            while patience.receive(&self.lines).is_ok() {}
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let command: EngineCommand = r#"cd "C:\My Engines\scan" && .\scan.exe a\ b"#.parse().unwrap();
        assert_eq!(command.folder, Some(r"C:\My Engines\scan".into()));
        assert_eq!((command.program.as_str(), &command.arguments[..]), (r".\scan.exe", &["a b".to_owned()][..]));
    }

    #[cfg(unix)]
    #[test]
    fn an_engine_that_does_not_start_has_its_say_from_its_own_folder() {
        let command = "cd /dev && sh -c 'echo no weights in $PWD >&2'".parse().unwrap();
        let fault = Engine::start(&command, "normal", &mut || false).err().unwrap().to_string();
        assert!(fault.contains("no weights in /dev"), "{fault}");
    }
}

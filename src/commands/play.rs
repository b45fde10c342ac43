//! `plygrid play`

mod roles;
mod strategy;

use std::io::{BufRead, Read};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use plygrid_game::{MoveStyle, Side};
use plygrid_jobs::Load;
use plygrid_play::{Played, Termination, Terms};
use plygrid_player::Scoresheet;
use plygrid_proto::{Evaluation, JobSpec};
use plygrid_run::{Files, Interrupt, Session};
use plygrid_search::Problem;
use plygrid_search::Work;
use serde_json::json;

use crate::failure::Failure;
use crate::options::{self, PlayOptions};
use crate::output::Output;
use crate::report::verdict;
use strategy::{Choose, Strategy};

const DEFAULT_TIME: Duration = Duration::from_secs(3);
const MAX_LINE_BYTES: usize = 1 << 16;
const HELP: &str = "Type a move, or: moves, hint, undo, quit.";
const UNFINISHED: &str = "The game was not finished.";

#[derive(Args)]
pub(crate) struct Options {
    /// GAME:TEXT, such as draughts:start or domineering:6x6; a sum of those joined by " + "; or a draughts FEN
    #[arg(required_unless_present = "proof")]
    position: Option<String>,
    /// Play against the strategy in this file, from `plygrid solve --proof`, in place of the solver
    #[arg(long, value_name = "FILE", conflicts_with_all = ["moves", "role"])]
    proof: Option<PathBuf>,
    #[command(flatten)]
    play: PlayOptions,
    /// Let the solver make the first move
    #[arg(long)]
    second: bool,
    /// In a game written in GDL, the role to play [default: the first, or with --second the second]
    #[arg(long, value_name = "NAME", conflicts_with = "second")]
    role: Option<String>,
    /// The longest that the solver thinks about a move [default: 3s, unless another limit is given]
    #[arg(long, value_name = "DURATION", value_parser = options::duration)]
    time: Option<Duration>,
    /// The most plies that it looks ahead, in draughts or chess
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// The most nodes that it searches for a move, such as 10k
    #[arg(long, value_name = "N", value_parser = options::count)]
    nodes: Option<u64>,
    /// Add a game of draughts to this file when it ends
    #[arg(long, value_name = "FILE")]
    pdn: Option<PathBuf>,
    /// Memory for the transposition table
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "256MiB", env = "PLYGRID_TABLE")]
    table: u64,
}

struct Game {
    start: JobSpec,
    /// Each move, and whether the person made it.
    moves: Vec<(String, bool)>,
    person: Side,
    /// A proof's moves, which go before the solver's.
    choose: Choose,
    session: Session,
    output: Output,
}

enum Reply {
    Move(String),
    Undone,
    Quit,
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let asked = options.play.spec(options.position.unwrap_or_default(), files)?;
    let Options { depth, nodes, .. } = options;
    let time = options.time.or((depth.is_none() && nodes.is_none()).then_some(DEFAULT_TIME));
    let asked = JobSpec { time_us: time.map(options::micros), depth, nodes, ..asked };
    let (mut start, opponent, choose): (_, _, Choose) = match &options.proof {
        Some(path) => {
            let Strategy { start, player, choose } = Strategy::read(path, asked, options.second)?;
            (start, Some(player), choose)
        }
        None => (asked, None, Box::new(|_| None)),
    };
    let problem = start.load_with_moves()?;
    let roles = problem.seats().map_or(Vec::new(), |seats| seats.roles);
    let is_combinatorial = roles.is_empty() && !problem.has_depths();
    if depth.is_some() && !problem.has_depths() {
        return Err(Failure::bad("--depth is for draughts and chess; this game takes --nodes or --time"));
    }
    let open_sheet = |path: &PathBuf| {
        let board = start.board().map_err(|_| Failure::bad("--pdn is for draughts"))?;
        Scoresheet::open(path, "plygrid play", board.variant(), &Terms::default())
    };
    let sheet = options.pdn.as_ref().map(open_sheet).transpose()?;
    if is_combinatorial {
        start.first.get_or_insert_default();
    }
    let usual = if options.second { problem.mover().opponent() } else { problem.mover() };
    let person = opponent.map_or(usual, Side::opponent);
    let session = Session::sequential(options.table, files, &Interrupt::default())?;
    let mut game = Game { start, moves: Vec::new(), person, choose, session, output };
    let (mut json, text) = if roles.is_empty() && options.role.is_none() {
        let names = if is_combinatorial { ["Left (X)", "Right (O)"] } else { ["White", "Black"] };
        output.converse(&format!("You play {}. {HELP}", names[person as usize]))?;
        let (result, text) = game.play()?;
        sheet.into_iter().try_for_each(|sheet| game.save(sheet, result))?;
        (json!({ "result": result }), text)
    } else {
        let is_wanted = |&role: &usize| {
            options
                .role
                .as_ref()
                .map_or(role == usize::from(options.second), |name| name.eq_ignore_ascii_case(&roles[role]))
        };
        let role = (0..roles.len()).find(is_wanted);
        let role = role
            .ok_or_else(|| Failure::BadInput(format!("there is no such role; the game has [{}]", roles.join(", "))))?;
        output.converse(&format!("You play {}. {HELP}", roles[role]))?;
        game.play_role(role).map(|(goals, text)| (json!({ "goals": goals }), text))?
    };
    json["moves"] = game.moves.into_iter().map(|(name, _)| name).collect();
    output.print(&json, &text)
}

impl Game {
    fn spec(&self) -> JobSpec {
        let moves = self.moves.iter().fold(self.start.moves.clone(), |moves, (name, _)| moves + " " + name);
        JobSpec { moves, ..self.start.clone() }
    }

    /// The person's result, as a word and as a sentence.
    fn play(&mut self) -> Result<(&'static str, String), Failure> {
        loop {
            let problem = self.spec().load().map_err(Failure::failed)?;
            if let Some(score) = problem.ended() {
                self.output.converse(&format!("\n{}", problem.diagram()))?;
                let score = if problem.mover() == self.person { score } else { -score };
                let has_points = matches!(problem.clone().work(), Work::Solve(game) if game.solution(&[]).has_points);
                let points = if has_points { format!(" Your payoff is {score}.") } else { String::new() };
                let (word, sentence) = [("loss", "The solver wins."), ("draw", "It is a draw."), ("win", "You win.")]
                    [(score.signum() + 1) as usize];
                return Ok((word, format!("{sentence}{points}")));
            }
            if problem.mover() != self.person {
                let name = self.reply(&*problem)?;
                self.moves.push((name, false));
                continue;
            }
            let hint =
                |game: &Game| game.think(&*problem).map(|(name, found)| format!("Try {name} ({}).", verdict(&found)));
            match self.ask(&problem.diagram(), &problem.moves(self.start.move_style()), hint, Game::read)? {
                Reply::Move(name) => self.moves.push((name, true)),
                Reply::Undone => {}
                Reply::Quit => return Ok(("unknown", UNFINISHED.into())),
            }
        }
    }

    /// The person is player 0.
    fn save(&self, mut sheet: Scoresheet, result: &str) -> Result<(), Failure> {
        let board = self.spec().board()?;
        let played = Played {
            opening: board.after(0).fen(),
            moves: board.spell_from(0, MoveStyle::Standard),
            white: self.person as usize,
            winner: ["win", "loss"].iter().position(|&word| word == result),
            termination: if result == "unknown" { Termination::Abandoned } else { Termination::Normal },
            fault: String::new(),
            efforts: Default::default(),
        };
        sheet.add(1, &played, &["?".into(), plygrid_player::NAME.into()])
    }

    /// Chooses the opponent's move, and announces it.
    fn reply(&mut self, problem: &dyn Problem) -> Result<String, Failure> {
        let spec = self.spec();
        if let Some(name) = (self.choose)(&spec) {
            self.output.converse(&format!("The proof plays {name}."))?;
            return Ok(name);
        }
        let (name, found) = self.think(problem)?;
        self.output.converse(&format!("The solver plays {name} ({}).", verdict(&found)))?;
        Ok(name)
    }

    fn read(&self, text: &str) -> Result<String, Failure> {
        if text.contains([' ', '\t', ',']) || text.ends_with('.') {
            return Err(Failure::bad("Type one move."));
        }
        let spec = self.spec();
        JobSpec { moves: format!("{} {text}", spec.moves), ..spec }.load()?;
        Ok(text.into())
    }

    /// The best move, or any if none wins or the time runs out.
    fn think(&self, problem: &dyn Problem) -> Result<(String, Evaluation), Failure> {
        let job = self.session.solve(self.spec(), &())?;
        let found = job.evaluation.filter(|_| job.error.is_empty()).ok_or(Failure::Failed(job.error))?;
        let name = found.pv.first().cloned().or_else(|| problem.moves(self.start.move_style()).into_iter().next());
        Ok((name.unwrap_or_default(), found))
    }

    /// Reads lines until one is a move that `read` accepts, or changes the position.
    fn ask(
        &mut self,
        diagram: &str,
        legal: &[String],
        hint: impl Fn(&Game) -> Result<String, Failure>,
        read: impl Fn(&Game, &str) -> Result<String, Failure>,
    ) -> Result<Reply, Failure> {
        self.output.converse(&format!("\n{}\nYour move:", diagram.trim_end()))?;
        loop {
            let mut line = Vec::new();
            let mut input = std::io::stdin().lock().take(MAX_LINE_BYTES as u64 + 1);
            let length = input.read_until(b'\n', &mut line).map_err(Failure::failed)?;
            if length > MAX_LINE_BYTES {
                return Err(Failure::BadInput(format!("a line is longer than the limit of {MAX_LINE_BYTES} bytes")));
            }
            let line = String::from_utf8_lossy(&line);
            let text = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let reply = match (text.to_ascii_lowercase().as_str(), read(self, text)) {
                _ if length == 0 => return Ok(Reply::Quit),
                ("" | "help" | "?", _) => HELP.into(),
                (_, Ok(name)) => return Ok(Reply::Move(name)),
                ("quit" | "exit" | "resign", _) => return Ok(Reply::Quit),
                ("moves", _) => legal.join(" "),
                ("hint", _) => hint(self)?,
                ("undo", _) => match self.moves.iter().rposition(|&(_, is_persons)| is_persons) {
                    Some(last) => {
                        self.moves.truncate(last);
                        return Ok(Reply::Undone);
                    }
                    None => "You have made no move.".into(),
                },
                (_, Err(cause)) => cause.to_string(),
            };
            self.output.converse(&reply)?;
        }
    }
}

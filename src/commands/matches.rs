//! `plygrid match`

mod summary;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use plygrid_draughts::Variant;
use plygrid_jobs::MOST_SIMULATED_CORES;
use plygrid_lab::sim::Profile;
use plygrid_play::{Balance, Board, Openings, Sprt, Standing, Terms};
use plygrid_player::{Contest, MatchEvent, Opponent, Scoresheet, SelfPlay, Settings, read_openings};
use plygrid_proto::Simulation;
use plygrid_protocols::dxp::writable_time;
use plygrid_protocols::hub::EngineCommand;
use plygrid_protocols::{Clock, Limits};
use plygrid_run::{Files, Interrupt, Observer};

use crate::failure::{Failure, expected};
use crate::output::{Output, note};
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::target::TargetOptions;
use crate::{options, settings};
use summary::Summary;

const DEFAULT_MOVE_TIME: Duration = Duration::from_millis(100);
pub(super) const TABLE_BYTES: u64 = 32 << 20;
/// A time for each move is a target, where a clock is a limit.
pub(super) const MOVE_TIME_MARGIN: Duration = Duration::from_secs(1);
pub(super) const MOST_MOVES: u32 = 150;
/// DXP has no increment, so a long game is played on what is left of its clock.
const MOST_DXP_MOVES: u32 = 90;
/// A DXP game's clock is the time for this many moves, which is about as many as a game has.
const USUAL_MOVES: u32 = 75;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// On this machine's cores, by the wall clock
    Real,
    /// On the simulator's clock, with any workers, threads and latency, the same from run to run
    Sim,
}

#[derive(Args)]
pub(crate) struct Options {
    /// Whom to play: hub:COMMAND, dxp:HOST:PORT, or self:KEY=VALUE,.. for other settings of plygrid
    #[arg(long, value_name = "KIND:TEXT")]
    opponent: String,
    /// Our side's settings, such as eval=material,depth=8; the keys are eval, weights, book, book-ply, book-margin, exact, without, tables, depth, nodes, move-time, clock,
    /// workers, threads, table, overhead, latency, scheduler, store, grain and cluster
    #[arg(long, value_name = "KEY=VALUE,..", default_value = "", hide_default_value = true)]
    settings: String,
    /// How the two sides are run
    #[arg(long, value_enum, ignore_case = true, default_value = "real")]
    mode: Mode,
    /// The simulator's costs, from lab calibrate [default: the reference cluster's]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Set an option of a Hub opponent, such as book=false; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    opponent_param: Vec<(String, String)>,
    /// How many games, or with --sprt the most; each opening is played with both colours
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=1_000_000))]
    games: u32,
    /// Stop once a sequential test chooses between these two differences in Elo, such as 0,15
    #[arg(long, value_name = "LOW,HIGH", value_parser = sprt, allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// The rules: international, english, russian or brazilian
    #[arg(long, value_name = "NAME", value_parser = super::replay::variant, default_value = "international")]
    variant: Variant,
    /// Where games begin: balanced, unbalanced (for fewer draws), start (for a book), or a file with a position on each line
    #[arg(long, value_name = "SET", default_value = "balanced")]
    openings: PathBuf,
    /// Chooses the openings
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// End a game when both sides' scores agree on a win or a dead draw
    #[arg(long)]
    adjudicate: bool,
    /// Add the games to this file
    #[arg(long, value_name = "FILE")]
    pdn: Option<PathBuf>,
    /// Games at once, played in this process [default: 1, or as many as the workers can for one-thread self-play]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    concurrency: Option<u16>,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Limits, for a side that sets none of its own")]
struct LimitOptions {
    /// The time for each move; over DXP, both sides get 75 times this for the game [default: 100ms]
    #[arg(long, value_name = "DURATION", value_parser = options::duration)]
    move_time: Option<Duration>,
    /// The time for a game and its increment, such as 1s+50ms
    #[arg(long, value_name = "TIME[+MORE]", value_parser = settings::clock, conflicts_with = "move_time")]
    clock: Option<Clock>,
    /// The depth of each move
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(plygrid_game::MAX_DEPTH)))]
    depth: Option<u32>,
    /// The nodes for each move, such as 100k
    #[arg(long, value_name = "N", value_parser = options::count)]
    nodes: Option<u64>,
    /// How far a side may overstep its time before it loses [default: none with --clock, and otherwise 1s]
    #[arg(long, value_name = "DURATION", value_parser = options::duration)]
    time_margin: Option<Duration>,
    /// Draw a game when each side has made this many moves [default: 150, or 90 over DXP]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=999))]
    max_moves: Option<u32>,
}

fn parameter(text: &str) -> Result<(String, String), Failure> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or_else(|| expected("NAME=VALUE"))
}

fn sprt(text: &str) -> Result<Sprt, Failure> {
    let elo = |text: &str| text.trim().parse().ok().filter(|elo: &f64| elo.abs() <= 1000.0);
    let bounds = text.split_once(',').and_then(|(low, high)| Some(Sprt { low: elo(low)?, high: elo(high)? }));
    bounds.filter(|sprt| sprt.low < sprt.high).ok_or_else(|| expected("two rising differences in Elo, such as 0,15"))
}

/// With the costs in a file, or the reference cluster's.
pub(super) fn simulation(profile: Option<&Path>) -> Result<Simulation, Failure> {
    let text = |path| serde_json::to_string(&Profile::read(path)?).map_err(Failure::failed);
    Ok(Simulation { profile: profile.map(text).transpose()?.unwrap_or_default() })
}

impl LimitOptions {
    fn terms(&self, own: [Limits; 2], is_dxp: bool, adjudicates: bool) -> Result<Terms, Failure> {
        let most_moves = self.max_moves.unwrap_or(if is_dxp { MOST_DXP_MOVES } else { MOST_MOVES });
        let mut time = (self.move_time, self.clock);
        if is_dxp {
            if self.clock.is_some_and(|clock| !clock.increment.is_zero()) {
                return Err(Failure::BadInput(
                    "DXP has no increment; give --clock a time alone, or use --move-time".into(),
                ));
            }
            let derived = self.move_time.unwrap_or(DEFAULT_MOVE_TIME).saturating_mul(USUAL_MOVES.min(most_moves));
            let left = writable_time(self.clock.map_or(derived, |clock| clock.left).max(Duration::from_millis(1)));
            time = (None, Some(Clock { left, increment: Duration::ZERO, moves: Some(most_moves) }));
        }
        let limits = own.map(|own| {
            let (move_time, clock) = if own.longest().is_some() { (own.move_time, own.clock) } else { time };
            let limits = Limits { depth: own.depth.or(self.depth), nodes: own.nodes.or(self.nodes), move_time, clock };
            if limits == Limits::default() { Limits { move_time: Some(DEFAULT_MOVE_TIME), ..limits } } else { limits }
        });
        let has_target = self.clock.is_none() || limits.iter().any(|limits| limits.move_time.is_some());
        let margin = self.time_margin.unwrap_or(if has_target { MOVE_TIME_MARGIN } else { Duration::ZERO });
        Ok(Terms { limits, margin, most_moves, adjudicates })
    }
}

impl Options {
    fn side(&self, pairs: &str, place: &str, files: &Files) -> Result<Settings, Failure> {
        let mut side = Settings {
            table_bytes: TABLE_BYTES.min(plygrid_memory::room() as u64 / 4),
            credentials: self.target.access.credentials()?,
            ..settings::defaults(&[self.variant], files)
        };
        settings::apply(&mut side, &[self.variant], pairs, place)?;
        if self.mode == Mode::Sim && side.workers * side.threads > MOST_SIMULATED_CORES {
            return Err(Failure::BadInput(format!("a simulated player has at most {MOST_SIMULATED_CORES} cores")));
        }
        if let Some(other) = side.book.in_use().map(|book| book.start().variant()).filter(|&one| one != self.variant) {
            return Err(Failure::BadInput(format!("the book in {place} needs --variant {}", other.name())));
        }
        side.check(&Board::start(self.variant))?;
        Ok(side)
    }

    fn opponent(&self, files: &Files) -> Result<Opponent, Failure> {
        let bad = |cause: &str| Failure::BadInput(format!("bad --opponent: {cause}"));
        let (kind, text) = self.opponent.split_once(':').unwrap_or((&self.opponent, ""));
        match kind.trim().to_ascii_lowercase().as_str() {
            "hub" => {
                let mut command: EngineCommand = text.trim().parse().map_err(|cause: String| bad(&cause))?;
                command.parameters.clone_from(&self.opponent_param);
                Ok(Opponent::Hub(command))
            }
            _ if !self.opponent_param.is_empty() => Err(bad("--opponent-param is for a Hub engine")),
            "dxp" if self.variant != Variant::International => Err(bad("DXP is for international draughts only")),
            "dxp" => text
                .split(',')
                .map(super::dxp::address)
                .collect::<Result<_, _>>()
                .map(Opponent::Dxp)
                .map_err(|cause| bad(&cause.to_string())),
            "self" => self.side(text, "--opponent", files).map(Opponent::Ourselves),
            _ => Err(bad("expected hub:COMMAND, dxp:HOST:PORT or self:KEY=VALUE,..")),
        }
    }

    fn contest(&self, files: &Files) -> Result<Contest, Failure> {
        let (mut ours, opponent) = (self.side(&self.settings, "--settings", files)?, self.opponent(files)?);
        let mut limits = [ours.limits, Limits::default()];
        if let Opponent::Ourselves(theirs) = &opponent {
            limits[1] = theirs.limits;
        } else {
            ours.workers = self.target.workers.map_or(ours.workers, usize::from);
            ours.cluster = self.target.cluster.clone().or(ours.cluster);
        }
        let terms = self.limits.terms(limits, matches!(opponent, Opponent::Dxp(_)), self.adjudicate)?;
        Ok(Contest { ours, opponent, terms, games: self.games as usize })
    }

    /// The match as jobs, if workers can play it.
    fn jobs<'a>(&self, contest: &'a Contest) -> Result<Option<SelfPlay<'a>>, Failure> {
        let bad = |cause: &str| Failure::BadInput(cause.into());
        let is_played_here = self.target.sequential || self.concurrency.is_some();
        match self.mode {
            Mode::Real if self.profile.is_some() => Err(bad("--profile is for --mode sim")),
            Mode::Real => Ok(SelfPlay::of(contest).filter(|_| !is_played_here)),
            Mode::Sim if is_played_here => Err(bad("simulated games are jobs; give --workers N to play N at once")),
            Mode::Sim => {
                let refusal =
                    || bad("--mode sim is for --opponent self, with no cluster or book in either side's settings");
                SelfPlay::simulated(contest, simulation(self.profile.as_deref())?).map(Some).ok_or_else(refusal)
            }
        }
    }

    fn openings(&self, files: &Files) -> Result<Box<dyn Iterator<Item = Board> + Send>, Failure> {
        Ok(match self.openings.to_str() {
            Some("balanced") => Box::new(Openings::new(self.variant, Balance::Balanced, self.seed)),
            Some("start") => Box::new(std::iter::repeat(Board::start(self.variant))),
            Some("unbalanced") => Box::new(Openings::new(self.variant, Balance::Unbalanced, self.seed)),
            _ => Box::new(read_openings(&self.openings, self.variant, self.games as usize, files)?.into_iter()),
        })
    }
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    interruptibly(move |interrupt| play(&options, files, interrupt, output))?
}

fn play(options: &Options, files: &Files, interrupt: &Interrupt, output: Output) -> Result<(), Failure> {
    let contest = options.contest(files)?;
    let openings = options.openings(files)?;
    let target = &options.target;
    let self_play = options.jobs(&contest)?;
    if self_play.is_none() && matches!(contest.opponent, Opponent::Ourselves(_)) && target.names_a_cluster() {
        let cause = "--workers and --cluster spread one-thread self-play only, and not with --concurrency or a book";
        return Err(Failure::BadInput(cause.into()));
    }
    let mut sheet = options
        .pdn
        .as_ref()
        .map(|path| Scoresheet::open(path, "plygrid match", options.variant, &contest.terms))
        .transpose()?;
    let named = |pairs: &str| format!("{} {}", plygrid_player::NAME, pairs.trim()).trim_end().to_owned();
    let names = [named(&options.settings), named(options.opponent.split_once(':').map_or("", |(_, pairs)| pairs))];
    let (sprt, is_simulated) = (options.sprt, options.mode == Mode::Sim);
    let mut summary = Summary { standing: Standing::default(), names, sprt, terms: contest.terms, is_simulated };
    let (progress, mut written) = (Progress::of(contest.games), Ok(()));
    let report = |MatchEvent { pair, games, opponent }| {
        summary.standing.add(&games);
        opponent.into_iter().for_each(|name| summary.names[1] = name);
        for (number, game) in (2 * pair + 1..).zip(&games) {
            progress.count_job();
            if let Some(winner) = game.winner.filter(|_| !game.fault.is_empty()) {
                note(&format!("game {number}: {} lost: {}", summary.names[usize::from(winner == 0)], game.fault));
            }
            if let Some(sheet) = sheet.as_mut().filter(|_| written.is_ok()) {
                written = sheet.add(number, game, &summary.names);
            }
        }
        progress.say(|| summary.brief());
        if written.is_err() || summary.verdict().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let played = match self_play {
        Some(jobs) => {
            jobs.play(&target.open_for_calculations(files, interrupt)?, openings, &Progress::hidden(), report)
        }
        None => contest.play(openings, options.concurrency.unwrap_or(1).into(), interrupt, report),
    };
    drop(progress);
    if played.is_ok() || summary.standing.score().is_some() {
        output.print(&summary.json(interrupt.is_raised()), &summary.text())?;
    }
    played.and(written)
}

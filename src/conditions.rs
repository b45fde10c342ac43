//! The options that say how games are played, in a match and in tuning.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use plygrid_draughts::Variant;
use plygrid_jobs::MOST_SIMULATED_CORES;
use plygrid_lab::sim::Profile;
use plygrid_play::{Balance, Board, Openings, Terms};
use plygrid_player::{Contest, SelfPlay, Settings, read_openings};
use plygrid_proto::Simulation;
use plygrid_protocols::dxp::writable_time;
use plygrid_protocols::{Clock, Limits};
use plygrid_run::Files;

use crate::failure::Failure;
use crate::target::TargetOptions;
use crate::{options, settings};

const DEFAULT_MOVE_TIME: Duration = Duration::from_millis(100);
pub(crate) const TABLE_BYTES: u64 = 32 << 20;
/// A time for each move is a target, where a clock is a limit.
pub(crate) const MOVE_TIME_MARGIN: Duration = Duration::from_secs(1);
pub(crate) const MOST_MOVES: u32 = 150;
/// DXP has no increment, so a long game is played on what is left of its clock.
const MOST_DXP_MOVES: u32 = 90;
/// A DXP game's clock is the time for this many moves, which is about as many as a game has.
const USUAL_MOVES: u32 = 75;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Mode {
    /// On this machine's cores, by the wall clock
    Real,
    /// On the simulator's clock, with any workers, threads and latency, the same from run to run
    Sim,
}

#[derive(Args)]
pub(crate) struct Conditions {
    /// Our side's settings, such as eval=material,depth=8; the keys are eval, weights, book, book-ply, book-margin, exact, without, tables, depth, nodes, move-time, clock,
    /// workers, threads, table, overhead, latency, scheduler, store, grain, cluster and the search's margins
    #[arg(long, value_name = "KEY=VALUE,..", default_value = "", hide_default_value = true)]
    pub(crate) settings: String,
    /// How the two sides are run
    #[arg(long, value_enum, ignore_case = true, default_value = "real")]
    pub(crate) mode: Mode,
    /// The simulator's costs, from lab calibrate [default: the reference cluster's]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The rules: international, english, russian or brazilian
    #[arg(long, value_name = "NAME", value_parser = crate::commands::replay::variant, default_value = "international")]
    pub(crate) variant: Variant,
    /// Where games begin: balanced, unbalanced (for fewer draws), start (for a book), or a file with a position on each line
    #[arg(long, value_name = "SET", default_value = "balanced")]
    openings: PathBuf,
    /// Chooses the openings
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u64,
    /// End a game when both sides' scores agree on a win or a dead draw
    #[arg(long)]
    adjudicate: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    pub(crate) target: TargetOptions,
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

/// With the costs in a file, or the reference cluster's.
pub(crate) fn simulation(profile: Option<&Path>) -> Result<Simulation, Failure> {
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

impl Conditions {
    /// The terms for two sides with these limits of their own.
    pub(crate) fn terms(&self, own: [Limits; 2], is_dxp: bool) -> Result<Terms, Failure> {
        self.limits.terms(own, is_dxp, self.adjudicate)
    }

    pub(crate) fn side(&self, pairs: &str, place: &str, files: &Files) -> Result<Settings, Failure> {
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

    /// The match as jobs, if workers can play it.
    pub(crate) fn jobs<'a>(&self, contest: &'a Contest, is_played_here: bool) -> Result<Option<SelfPlay<'a>>, Failure> {
        let bad = |cause: &str| Failure::BadInput(cause.into());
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

    pub(crate) fn openings(
        &self,
        games: usize,
        files: &Files,
    ) -> Result<Box<dyn Iterator<Item = Board> + Send>, Failure> {
        Ok(match self.openings.to_str() {
            Some("balanced") => Box::new(Openings::new(self.variant, Balance::Balanced, self.seed)),
            Some("start") => Box::new(std::iter::repeat(Board::start(self.variant))),
            Some("unbalanced") => Box::new(Openings::new(self.variant, Balance::Unbalanced, self.seed)),
            _ => Box::new(read_openings(&self.openings, self.variant, games, files)?.into_iter()),
        })
    }
}

//! Options that several commands share, and their units.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use plygrid_proto::{Client, JobSpec, Latency, MoveNotation, Player, StoreMode, Traffic};
use plygrid_run::Files;
use plygrid_store::{Disk, MIN_DISK_BYTES};
use plygrid_time::{Clock, Tariff};

use crate::access::AccessOptions;
use crate::failure::{Failure, expected};
use crate::output::note;

pub(crate) const LOCAL_CLUSTER: &str = "http://127.0.0.1:7420";

pub(crate) fn duration(text: &str) -> Result<Duration, Failure> {
    humantime::parse_duration(text.trim()).map_err(|_| expected("a duration with its unit, such as 100us, 1.5ms or 5s"))
}

pub(crate) fn size(text: &str) -> Result<u64, Failure> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|_| text.ends_with(char::is_alphabetic));
    size.map(|size| size.as_u64()).ok_or_else(|| expected("a size with its unit, such as 256MiB or 2GiB"))
}

pub(crate) fn table_size(text: &str) -> Result<u64, Failure> {
    Some(size(text)?).filter(|&bytes| bytes >= 64 << 10).ok_or_else(|| Failure::bad("a table needs at least 64KiB"))
}

pub(crate) fn disk_size(text: &str) -> Result<u64, Failure> {
    let too_small = || Failure::BadInput(format!("the store needs at least {}MiB", MIN_DISK_BYTES >> 20));
    Some(size(text)?).filter(|&bytes| bytes >= MIN_DISK_BYTES).ok_or_else(too_small)
}

/// A whole number, written plainly or as `1_000_000`, `1e6` or `1M`.
pub(crate) fn count(text: &str) -> Result<u64, Failure> {
    let text = text.replace('_', "");
    let units = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9)];
    let (digits, unit) =
        units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit))).unwrap_or((&text, 1.0));
    let number = digits.parse::<f64>().ok().map(|number| number * unit).filter(|number| (1.0..1e19).contains(number));
    number.map(|number| number as u64).ok_or_else(|| expected("a count of at least 1, such as 500000 or 20M"))
}

/// Takes such a count, up to a limit.
pub(crate) fn count_up_to(most: usize, unit: &'static str) -> impl Fn(&str) -> Result<usize, Failure> + Clone {
    move |text| {
        let count = usize::try_from(count(text)?).ok().filter(|&count| count <= most);
        count.ok_or_else(|| Failure::BadInput(format!("the limit is {most} {unit}")))
    }
}

/// A share from 0 to 1, written as a percentage.
pub(crate) fn percentage(text: &str) -> Result<f64, Failure> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or_else(|| expected("a percentage from 0% to 100%"))
}

pub(crate) fn micros(duration: Duration) -> u64 {
    u64::try_from(duration.as_micros()).unwrap_or(u64::MAX)
}

#[derive(Args)]
pub(crate) struct PositionOptions {
    /// GAME:TEXT, such as draughts:start or domineering:6x6; a sum of those joined by " + "; or a draughts FEN
    position: String,
    #[command(flatten)]
    play: PlayOptions,
}

impl PositionOptions {
    pub(crate) fn spec(self, files: &Files) -> Result<JobSpec, Failure> {
        self.play.spec(self.position, files)
    }
}

#[derive(Args)]
pub(crate) struct PlayOptions {
    /// Moves to play first, such as "32-28 19-23"; they count for the draw rules
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
    /// How to write the moves of draughts; in chess, pdn gives SAN and hub gives UCI
    #[arg(long, value_parser = choice(NOTATIONS), ignore_case = true, default_value = "pdn", env = "PLYGRID_NOTATION")]
    notation: MoveNotation,
    #[command(flatten)]
    turn: TurnOptions,
}

impl PlayOptions {
    pub(crate) fn spec(&self, position: String, files: &Files) -> Result<JobSpec, Failure> {
        let spec = JobSpec { position, moves: self.moves.clone(), notation: self.notation.into(), ..self.turn.spec() };
        let spec = files.with_rules(spec)?;
        if let Some(file) = plygrid_catalog::rules_file(&spec.position) {
            plygrid_catalog::rules_warnings(&spec.rules)
                .iter()
                .for_each(|warning| note(&format!("warning: {file}:{warning}")));
        }
        Ok(spec)
    }
}

#[derive(Args)]
pub(crate) struct TurnOptions {
    /// Who starts a combinatorial game [default: both in turn for an outcome class, and otherwise left]
    #[arg(long, value_name = "PLAYER", value_parser = choice(PLAYERS), ignore_case = true)]
    first: Option<Player>,
    /// In a short game, the player who makes the last move loses
    #[arg(long)]
    misere: bool,
}

impl TurnOptions {
    pub(crate) fn spec(&self) -> JobSpec {
        JobSpec { first: self.first.map(Into::into), misere: self.misere, ..JobSpec::default() }
    }
}

/// Takes one of some words, each of which has a value and perhaps a line of help.
pub(crate) fn choice<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T, &'static str)>,
) -> impl TypedValueParser<Value = T> {
    let choices = Vec::from_iter(choices);
    let words = choices.iter().map(|&(word, _, help)| match help {
        "" => PossibleValue::new(word),
        _ => PossibleValue::new(word).help(help),
    });
    let words = PossibleValuesParser::new(words);
    let value = move |given: String| choices.iter().find(|one| one.0.eq_ignore_ascii_case(&given)).map(|one| one.1);
    words.try_map(move |given| value(given).ok_or("it is not among the choices"))
}

const PLAYERS: [(&str, Player, &str); 2] = [("left", Player::Left, ""), ("right", Player::Right, "")];
const NOTATIONS: [(&str, MoveNotation, &str); 2] = [
    ("pdn", MoveNotation::Standard, "28x19, with landing squares where that is ambiguous"),
    ("hub", MoveNotation::Hub, "28x19x23, with the captured squares"),
];
pub(crate) const STORES: [(&str, StoreMode, &str); 3] = [
    ("replicated", StoreMode::Replicated, "Costly results reach every replica in batches, and search never waits"),
    ("blocking", StoreMode::Blocking, "Every shared read and write waits for a round trip"),
    ("off", StoreMode::Off, "Nothing is shared between workers"),
];
pub(crate) const TRAFFIC: [(&str, Traffic, &str); 3] =
    [("both", Traffic::Both, ""), ("store", Traffic::Store, ""), ("tasks", Traffic::Tasks, "")];

/// Takes the name of a scheduler that is built in or registered.
pub(crate) fn scheduler() -> impl TypedValueParser<Value = &'static str> {
    choice(plygrid_run::scheduler_names().into_iter().map(|name| (name, name, "")))
}

/// A Compose file cannot leave a flag out, so an empty value names none.
#[derive(Clone, Copy)]
struct Delay(Option<Duration>);

fn delay(text: &str) -> Result<Delay, Failure> {
    Ok(Delay(if text.is_empty() { None } else { Some(duration(text)?) }))
}

#[derive(Args)]
#[command(next_help_heading = "Injected latency")]
pub(crate) struct LatencyOptions {
    /// One-way delay on each hop between a worker and the coordinator, such as 100us
    #[arg(long, value_name = "DURATION", value_parser = delay, env = "PLYGRID_LATENCY")]
    latency: Option<Delay>,
    /// Vary each delay evenly by up to this much either way
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "latency", env = "PLYGRID_JITTER")]
    jitter: Option<Duration>,
    /// Which traffic is delayed
    #[arg(long, value_name = "TRAFFIC", value_parser = choice(TRAFFIC), ignore_case = true, default_value = "both", env = "PLYGRID_LATENCY_ON")]
    latency_on: Traffic,
}

impl LatencyOptions {
    pub(crate) fn latency(&self) -> Result<Option<Latency>, Failure> {
        let (jitter_us, on) = (self.jitter.map_or(0, micros), self.latency_on.into());
        let latency =
            self.latency.and_then(|delay| delay.0).map(|delay| Latency { delay_us: micros(delay), jitter_us, on });
        latency.as_ref().map_or(Ok(()), Latency::check).map_err(Failure::from)?;
        Ok(latency)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub(crate) struct StoreOptions {
    /// Memory for the transposition table; the default shrinks to fit --memory
    #[arg(long, value_name = "SIZE", value_parser = table_size, default_value = "256MiB", env = "PLYGRID_TABLE")]
    pub(crate) table: u64,
    /// The most disk that a replica may use
    #[arg(long, value_name = "SIZE", value_parser = disk_size, default_value = "1GiB", env = "PLYGRID_DISK")]
    disk: u64,
}

impl StoreOptions {
    pub(crate) fn disk(&self, folder: PathBuf) -> Disk {
        Disk { folder, cap: self.disk }
    }
}

#[derive(Args)]
pub(crate) struct ClusterOptions {
    /// The coordinator
    #[arg(long, global = true, value_name = "URL", default_value = LOCAL_CLUSTER, env = "PLYGRID_CLUSTER")]
    cluster: String,
    #[command(flatten)]
    access: AccessOptions,
}

impl ClusterOptions {
    pub(crate) fn client(&self) -> Result<Client, Failure> {
        self.access.client(&self.cluster)
    }
}

#[derive(Args)]
pub(crate) struct PaceOptions {
    /// Run at this fraction of real time, and of the cores; for `lab speedup --mode paced`
    #[arg(long, hide = true, value_parser = pace)]
    pace: Option<f64>,
    /// With --pace, what each kind of work is charged, in place of the CPU time
    #[arg(long, hide = true, requires = "pace")]
    tariff: Option<Tariff>,
}

impl PaceOptions {
    pub(crate) fn clock(&self, cores: usize) -> Clock {
        match (self.pace, self.tariff) {
            (Some(fraction), Some(tariff)) => Clock::paced_by_work(fraction, cores, tariff),
            (Some(fraction), None) => Clock::paced(fraction, cores),
            (None, _) => Clock::default(),
        }
    }
}

fn pace(text: &str) -> Result<f64, Failure> {
    text.parse().ok().filter(|fraction| (0.001..=1.0).contains(fraction)).ok_or_else(|| expected("0.001 to 1"))
}

#[derive(Args)]
pub(crate) struct ResumeOption {
    /// Keep a batch's results in this journal as they come, and do not run again the jobs that it has
    #[arg(long, value_name = "FILE")]
    pub(crate) resume: Option<PathBuf>,
}

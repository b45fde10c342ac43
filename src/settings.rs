//! A player's settings, as `KEY=VALUE` pairs on the command line, in the environment and in a file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use plygrid_draughts::Variant;
use plygrid_player::{OwnBook, Settings};
use plygrid_proto::{JobSpec, Latency, StoreMode};
use plygrid_protocols::Clock;
use plygrid_run::Files;
use plygrid_search::Margin;
use plygrid_tables::{MAX_PIECES_IN_PARTS, QUICK_PIECES};

use crate::access::{self, AccessOptions};
use crate::failure::{Failure, expected};
use crate::options::{self, count, duration, micros, table_size};

/// Found beside the program, for clients that can pass no argument.
const CONFIG_NAME: &str = "plygrid.ini";
/// The variables of other commands that also mean something to a player.
const VARIABLES: [(&str, &str); 5] = [
    ("PLYGRID_CLUSTER", "cluster"),
    ("PLYGRID_THREADS", "threads"),
    ("PLYGRID_TABLE", "table"),
    ("PLYGRID_EVAL", "eval"),
    ("PLYGRID_WEIGHTS", "weights"),
];
const KEYS: &str = "eval, weights, book, book-file, book-ply, book-margin, exact, without, tables, depth, nodes, move-time, clock, workers, threads, table, overhead, latency, scheduler, store, grain, cluster, token-file, tls-ca";

fn set(settings: &mut Settings, variants: &[Variant], key: &str, value: &str) -> Result<(), Failure> {
    let Settings { search, limits, credentials, files, .. } = settings;
    match key.to_ascii_lowercase().as_str() {
        "eval" => search.eval = value.into(),
        "weights" => search.weights = files.read_weights(Path::new(value))?,
        "book" => settings.book.set(value, files)?,
        "book-file" => settings.book.load(value, files)?,
        "book-ply" => settings.book.variety.plies = from_zero(value, OwnBook::MOST_VARIETY)?,
        "book-margin" => settings.book.variety.margin = from_zero(value, OwnBook::MOST_VARIETY)?,
        "without" => search.without = value.into(),
        "exact" => search.exact = switch(value)?,
        "tables" => search.tables = Some(tables(value, variants, files)?),
        "depth" => limits.depth = Some(up_to(value, plygrid_game::MAX_DEPTH.into())? as u32),
        "nodes" => limits.nodes = Some(count(value)?),
        "move-time" => limits.move_time = Some(duration(value)?),
        "clock" => limits.clock = Some(clock(value)?),
        "workers" => settings.workers = up_to(value, 1024)?,
        "threads" => settings.threads = up_to(value, plygrid_proto::MAX_THREADS as usize)?,
        "table" => settings.table_bytes = table_size(value)?,
        "overhead" => settings.overhead = duration(value)?,
        "latency" => search.latency = Some(Latency { delay_us: micros(duration(value)?), ..Latency::default() }),
        "scheduler" => *search = search.clone().with_scheduler(scheduler(value)?),
        "store" => search.set_store(store(value)?),
        "grain" => search.grain = count(value)?,
        "cluster" => settings.cluster = Some(value.to_owned()).filter(|url| !url.is_empty()),
        "token-file" => credentials.token = access::token(Some(Path::new(value)), "")?,
        "tls-ca" => credentials.authority = Some(access::read_pem(Path::new(value))?),
        other => {
            let margins = Margin::ALL.map(Margin::name).join(", ");
            let unknown = || Failure::BadInput(format!("there is no such setting; choose from {KEYS}, {margins}"));
            let margin = Margin::named(other).ok_or_else(unknown)?;
            search.margins.insert(margin.name().into(), from_zero(value, margin.most().into())?);
        }
    }
    Ok(())
}

/// The most pieces, up to `most`, for which one of the variants has every endgame table here.
fn built_tables(variants: &[Variant], most: u32, files: &Files) -> u32 {
    variants.iter().map(|&variant| plygrid_player::built_tables(variant, most, files)).max().unwrap_or(0)
}

fn tables(text: &str, variants: &[Variant], files: &Files) -> Result<u32, Failure> {
    let pieces = if text == "0" { 0 } else { up_to(text, MAX_PIECES_IN_PARTS as usize)? as u32 };
    let rules = if let [variant] = variants { format!(" --variant {}", variant.name()) } else { String::new() };
    let missing = || Failure::BadInput(format!("some are missing; run plygrid tables build --pieces {pieces}{rules}"));
    if pieces < 2 || built_tables(variants, pieces, files) == pieces { Ok(pieces) } else { Err(missing()) }
}

/// For a player of these variants. Larger endgame tables are used only on request, since reading one can cost a fast
/// game its clock.
pub(crate) fn defaults(variants: &[Variant], files: &Files) -> Settings {
    let search = JobSpec { tables: Some(built_tables(variants, QUICK_PIECES, files)), ..JobSpec::default() };
    let usual = Settings::default();
    Settings {
        search,
        files: files.clone(),
        table_bytes: usual.table_bytes.min(plygrid_memory::room() as u64 / 2),
        ..usual
    }
}

fn scheduler(text: &str) -> Result<&'static str, Failure> {
    let names = plygrid_run::scheduler_names();
    let known = names.iter().find(|name| name.eq_ignore_ascii_case(text));
    known.copied().ok_or_else(|| expected(&format!("one of {}", names.join(", "))))
}

fn store(text: &str) -> Result<StoreMode, Failure> {
    let mode = options::STORES.into_iter().find(|mode| mode.0.eq_ignore_ascii_case(text));
    mode.map(|mode| mode.1).ok_or_else(|| expected("replicated, blocking or off"))
}

/// A key alone turns it on.
fn switch(text: &str) -> Result<bool, Failure> {
    match text.to_ascii_lowercase().as_str() {
        "" | "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(expected("true or false")),
    }
}

fn up_to(text: &str, most: usize) -> Result<usize, Failure> {
    text.parse().ok().filter(|number| (1..=most).contains(number)).ok_or_else(|| expected(&format!("1 to {most}")))
}

fn from_zero(text: &str, most: u32) -> Result<u32, Failure> {
    text.parse().ok().filter(|&number| number <= most).ok_or_else(|| expected(&format!("0 to {most}")))
}

/// The time for a game, and perhaps an increment: `5m` or `1s+50ms`.
pub(crate) fn clock(text: &str) -> Result<Clock, Failure> {
    let (left, increment) =
        text.split_once('+').map_or((text, Ok(Duration::ZERO)), |(left, more)| (left, duration(more)));
    let clock = duration(left).ok().zip(increment.ok()).map(|(left, increment)| Clock { left, increment, moves: None });
    clock.filter(|&clock| clock != Clock::default()).ok_or_else(|| expected("a clock such as 5m or 1s+50ms"))
}

fn set_pair(settings: &mut Settings, variants: &[Variant], pair: &str, place: &str) -> Result<(), Failure> {
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let bad = |cause| Failure::BadInput(format!("bad setting {:?} in {place}: {cause}", format!("{:.40}", key.trim())));
    set(settings, variants, key.trim(), value.trim().trim_matches('"')).map_err(bad)
}

/// Applies pairs that are joined by commas or spaces. `place` names their source in an error.
pub(crate) fn apply(settings: &mut Settings, variants: &[Variant], pairs: &str, place: &str) -> Result<(), Failure> {
    let mut pairs = pairs.split(|c: char| c == ',' || c.is_whitespace()).filter(|pair| !pair.is_empty());
    pairs.try_for_each(|pair| set_pair(settings, variants, pair, place))
}

fn apply_file(settings: &mut Settings, path: &Path) -> Result<(), Failure> {
    for (number, line) in (1..).zip(settings.files.read_text(path)?.lines()) {
        let line = line.split(" #").next().unwrap_or_default().trim();
        if !line.is_empty() && !line.starts_with(['#', ';']) {
            set_pair(settings, &Variant::ALL, line, &format!("{}, line {number}", path.display()))?;
        }
    }
    Ok(())
}

/// The options of the commands that play for a client.
#[derive(Args)]
pub(crate) struct PlayerOptions {
    /// How to search, such as threads=4,table=1GiB; the keys are eval, weights, book, book-ply, book-margin, exact, without, tables, depth, nodes,
    /// move-time, workers, threads, table, overhead, latency, scheduler, store, grain, cluster and the search's margins
    #[arg(long, value_name = "KEY=VALUE,..", default_value = "", hide_default_value = true, env = "PLYGRID_SETTINGS")]
    settings: String,
    /// A file with a setting on each line [default: plygrid.ini beside the program, if it is there]
    #[arg(long, value_name = "FILE", env = "PLYGRID_CONFIG")]
    config: Option<PathBuf>,
    /// Search on a running cluster, and here whenever that fails [env: PLYGRID_CLUSTER]
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    #[command(flatten)]
    access: AccessOptions,
}

impl PlayerOptions {
    /// The file, then the environment, then the flags.
    pub(crate) fn settings(&self, files: &Files) -> Result<Settings, Failure> {
        let mut settings = defaults(&Variant::ALL, files);
        let usual = || Some(std::env::current_exe().ok()?.with_file_name(CONFIG_NAME)).filter(|path| path.exists());
        self.config.clone().or_else(usual).map_or(Ok(()), |path| apply_file(&mut settings, &path))?;
        for (variable, key) in VARIABLES {
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
            value
                .map_or(Ok(()), |value| set_pair(&mut settings, &Variant::ALL, &format!("{key}={value}"), variable))?;
        }
        apply(&mut settings, &Variant::ALL, &self.settings, "--settings")?;
        let (given, own) = (self.access.credentials()?, &mut settings.credentials);
        (own.token, own.authority) = (given.token.or(own.token.take()), given.authority.or(own.authority.take()));
        settings.cluster = self.cluster.clone().or(settings.cluster);
        if settings.limits.clock.is_some() {
            return Err(Failure::BadInput("the setting clock is for a match; here the other program sets it".into()));
        }
        settings.check(&plygrid_play::Board::start(Default::default()))?;
        Ok(settings)
    }
}

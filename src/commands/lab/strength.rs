//! `plygrid lab strength`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use plygrid_draughts::Variant;
use plygrid_jobs::MOST_SIMULATED_CORES;
use plygrid_lab::strength::{Rating, against_cores, against_latency};
use plygrid_play::{Balance, Openings, Standing, Terms};
use plygrid_player::{Contest, MatchEvent, Opponent, SelfPlay, Settings};
use plygrid_proto::Latency;
use plygrid_protocols::Limits;
use plygrid_run::{Files, Observer, Session};
use serde_json::{Value, json};

use crate::conditions::{MOST_MOVES, MOVE_TIME_MARGIN, TABLE_BYTES, simulation};
use crate::failure::{Failure, expected};
use crate::options::{duration, micros};
use crate::output::Output;
use crate::progress::Progress;
use crate::settings;
use crate::target::TargetOptions;

/// Workers, and the threads of each.
type Side = (usize, usize);

#[derive(Args)]
pub(crate) struct Options {
    /// The clusters that play the sequential search, each as WORKERS or WORKERSxTHREADS
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = side, default_value = "2,4,8,2x8")]
    sides: Vec<Side>,
    /// One-way delays of a hop; every side plays at the first, and the one with most workers at the others too
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = duration, default_value = "100us,1ms,10ms")]
    latency: Vec<Duration>,
    /// The games of each match, from unbalanced openings, with adjudication
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(2..=1_000_000))]
    games: u32,
    /// The simulated time for each move
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "20ms")]
    move_time: Duration,
    /// Chooses the openings
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The simulator's costs, from lab calibrate [default: the reference cluster's]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The folder for strength.json, cores.svg and latency.svg, which are written again after each match
    #[arg(long, value_name = "DIR", default_value = "strength")]
    out: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
}

fn side(text: &str) -> Result<Side, Failure> {
    let (workers, threads) = text.split_once(['x', 'X']).unwrap_or((text, "1"));
    let count = |text: &str| text.trim().parse().ok().filter(|count| (1..=MOST_SIMULATED_CORES).contains(count));
    let side = count(workers)
        .zip(count(threads))
        .filter(|(workers, threads)| (2..=MOST_SIMULATED_CORES).contains(&(workers * threads)));
    side.ok_or_else(|| expected(&format!("2 to {MOST_SIMULATED_CORES} cores, such as 8 or 2x8")))
}

impl Options {
    fn contest(&self, (workers, threads): Side, delay_us: u64, files: &Files) -> Contest {
        let sequential = Settings { table_bytes: TABLE_BYTES, ..settings::defaults(&[Variant::International], files) };
        let mut ours = Settings { workers, threads, ..sequential.clone() };
        ours.search.latency = Some(Latency { delay_us, ..Latency::default() });
        let limits = [Limits { move_time: Some(self.move_time), ..Limits::default() }; 2];
        let terms = Terms { limits, margin: MOVE_TIME_MARGIN, most_moves: MOST_MOVES, adjudicates: true };
        Contest { ours, opponent: Opponent::Ourselves(sequential), terms, games: self.games as usize }
    }

    fn play(&self, contest: &Contest, progress: &Progress, session: &Session) -> Result<Standing, Failure> {
        let jobs = SelfPlay::simulated(contest, simulation(self.profile.as_deref())?);
        let jobs = jobs.ok_or_else(|| Failure::failed("the match cannot be simulated"))?;
        let mut standing = Standing::default();
        let count = |MatchEvent { games, .. }| {
            standing.add(&games);
            games.iter().for_each(|_| progress.count_job());
            progress.say(|| format!("{}x{} against one thread", contest.ours.workers, contest.ours.threads));
            ControlFlow::Continue(())
        };
        let openings = Openings::new(Variant::International, Balance::Unbalanced, self.seed);
        jobs.play(session, openings, &Progress::hidden(), count)?;
        Ok(standing)
    }

    fn json(&self, ratings: &[Rating]) -> Value {
        json!({ "mode": "sim", "move_time_us": micros(self.move_time), "seed": self.seed, "ratings": ratings })
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Failure> {
        let path = self.out.join(name);
        let written = std::fs::create_dir_all(&self.out).and_then(|()| std::fs::write(&path, text));
        written.map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))
    }
}

fn table(ratings: &[Rating]) -> String {
    let mut text = "Against the sequential search (simulated)\n\n".to_owned();
    text += "workers  threads  latency   won  drawn   lost   Elo (95%)\n";
    for Rating { workers, threads, latency_us, wins, draws, losses, elo, elo_low, elo_high, .. } in ratings {
        let latency = Duration::from_micros(*latency_us);
        text += &format!("{workers:>7} {threads:>8} {latency:>8?} {wins:>5} {draws:>6} {losses:>6}");
        text += &format!("   {elo:+.0} ({elo_low:+.0} to {elo_high:+.0})\n");
    }
    text
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    if options.target.sequential {
        return Err(Failure::BadInput("simulated games are jobs; give --workers N to play N at once".into()));
    }
    options.target.with_session(files, |session| sweep(&options, session, output))
}

fn sweep(options: &Options, session: &Session, output: Output) -> Result<(), Failure> {
    let latencies = Vec::from_iter(options.latency.iter().copied().map(micros));
    let (Some((&usual, others)), Some(&widest)) = (latencies.split_first(), options.sides.iter().max()) else {
        return Err(Failure::BadInput("--sides and --latency each need a value".into()));
    };
    let at_usual = options.sides.iter().map(|&side| (side, usual));
    let matches = Vec::from_iter(at_usual.chain(others.iter().map(|&latency| (widest, latency))));
    let (progress, mut ratings) = (Progress::of(matches.len() * options.games as usize), Vec::new());
    options.write("strength.json", &format!("{:#}\n", options.json(&ratings)))?;
    for (side, latency) in matches {
        let standing = options.play(&options.contest(side, latency, session.files()), &progress, session)?;
        if session.interrupt().is_raised() {
            break;
        }
        ratings.extend(Rating::new(side, latency, &standing));
        options.write("strength.json", &format!("{:#}\n", options.json(&ratings)))?;
        options.write("cores.svg", &against_cores(&ratings, usual))?;
        if ratings.iter().any(|rating| (rating.workers, rating.threads) == widest) {
            options.write("latency.svg", &against_latency(&ratings, widest))?;
        }
    }
    drop(progress);
    output.print(&options.json(&ratings), &table(&ratings))
}

//! `plygrid match`

mod summary;

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Args, value_parser};
use plygrid_draughts::Variant;
use plygrid_play::{Sprt, Standing};
use plygrid_player::{Contest, MatchEvent, Opponent, Scoresheet};
use plygrid_protocols::Limits;
use plygrid_protocols::hub::EngineCommand;
use plygrid_run::{Files, Interrupt, Observer};

use crate::conditions::{Conditions, Mode};
use crate::failure::{Failure, expected};
use crate::output::{Output, note};
use crate::process::interruptibly;
use crate::progress::Progress;
use summary::Summary;

#[derive(Args)]
pub(crate) struct Options {
    /// Whom to play: hub:COMMAND, dxp:HOST:PORT, or self:KEY=VALUE,.. for other settings of plygrid
    #[arg(long, value_name = "KIND:TEXT")]
    opponent: String,
    /// Set an option of a Hub opponent, such as book=false; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    opponent_param: Vec<(String, String)>,
    /// How many games, or with --sprt the most; each opening is played with both colours
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=1_000_000))]
    games: u32,
    /// Stop once a sequential test chooses between these two differences in Elo, such as 0,15
    #[arg(long, value_name = "LOW,HIGH", value_parser = sprt, allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Add the games to this file
    #[arg(long, value_name = "FILE")]
    pdn: Option<PathBuf>,
    /// Games at once, played in this process [default: 1, or as many as the workers can for one-thread self-play]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    concurrency: Option<u16>,
    #[command(flatten)]
    conditions: Conditions,
}

fn parameter(text: &str) -> Result<(String, String), Failure> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or_else(|| expected("NAME=VALUE"))
}

fn sprt(text: &str) -> Result<Sprt, Failure> {
    let elo = |text: &str| text.trim().parse().ok().filter(|elo: &f64| elo.abs() <= 1000.0);
    let bounds = text.split_once(',').and_then(|(low, high)| Some(Sprt { low: elo(low)?, high: elo(high)? }));
    bounds.filter(|sprt| sprt.low < sprt.high).ok_or_else(|| expected("two rising differences in Elo, such as 0,15"))
}

impl Options {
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
            "dxp" if self.conditions.variant != Variant::International => {
                Err(bad("DXP is for international draughts only"))
            }
            "dxp" => text
                .split(',')
                .map(super::dxp::address)
                .collect::<Result<_, _>>()
                .map(Opponent::Dxp)
                .map_err(|cause| bad(&cause.to_string())),
            "self" => self.conditions.side(text, "--opponent", files).map(Opponent::Ourselves),
            _ => Err(bad("expected hub:COMMAND, dxp:HOST:PORT or self:KEY=VALUE,..")),
        }
    }

    fn contest(&self, files: &Files) -> Result<Contest, Failure> {
        let (mut ours, opponent) =
            (self.conditions.side(&self.conditions.settings, "--settings", files)?, self.opponent(files)?);
        let mut limits = [ours.limits, Limits::default()];
        if let Opponent::Ourselves(theirs) = &opponent {
            limits[1] = theirs.limits;
        } else {
            ours.workers = self.conditions.target.workers.map_or(ours.workers, usize::from);
            ours.cluster = self.conditions.target.cluster.clone().or(ours.cluster);
        }
        let terms = self.conditions.terms(limits, matches!(opponent, Opponent::Dxp(_)))?;
        Ok(Contest { ours, opponent, terms, games: self.games as usize })
    }
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    interruptibly(move |interrupt| play(&options, files, interrupt, output))?
}

fn play(options: &Options, files: &Files, interrupt: &Interrupt, output: Output) -> Result<(), Failure> {
    let contest = options.contest(files)?;
    let conditions = &options.conditions;
    let openings = conditions.openings(contest.games, files)?;
    let target = &conditions.target;
    let self_play = conditions.jobs(&contest, target.sequential || options.concurrency.is_some())?;
    if self_play.is_none() && matches!(contest.opponent, Opponent::Ourselves(_)) && target.names_a_cluster() {
        let cause = "--workers and --cluster spread one-thread self-play only, and not with --concurrency or a book";
        return Err(Failure::BadInput(cause.into()));
    }
    let mut sheet = options
        .pdn
        .as_ref()
        .map(|path| Scoresheet::open(path, "plygrid match", conditions.variant, &contest.terms))
        .transpose()?;
    let named = |pairs: &str| format!("{} {}", plygrid_player::NAME, pairs.trim()).trim_end().to_owned();
    let names = [named(&conditions.settings), named(options.opponent.split_once(':').map_or("", |(_, pairs)| pairs))];
    let (sprt, is_simulated) = (options.sprt, conditions.mode == Mode::Sim);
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

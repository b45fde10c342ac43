//! `plygrid tune`

use std::ops::RangeInclusive;

use clap::{Args, value_parser};
use plygrid_play::{Board, Spsa, Trial};
use plygrid_player::{Contest, Opponent, Settings};
use plygrid_proto::JobSpec;
use plygrid_run::{Files, Observer};
use plygrid_search::Margin;
use serde_json::json;

use crate::conditions::Conditions;
use crate::failure::{Failure, expected};
use crate::output::Output;
use crate::progress::Progress;
use crate::settings;

#[derive(Args)]
pub(crate) struct Options {
    /// A setting to tune and its range, such as futility-gain=5..30 or overhead=1..40ms; repeat it for more. It starts
    /// in the middle [default: every margin of the search, around its usual value]
    #[arg(long, value_name = "KEY=LOW..HIGH", value_parser = varied)]
    vary: Vec<Varied>,
    /// How many games; each opening is played with both colours
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = value_parser!(u32).range(2..=10_000_000))]
    games: u32,
    #[command(flatten)]
    conditions: Conditions,
}

#[derive(Clone)]
struct Varied {
    key: String,
    range: RangeInclusive<u32>,
    unit: String,
}

fn varied(text: &str) -> Result<Varied, Failure> {
    let read = || {
        let (key, range) = text.split_once('=')?;
        let (low, high) = range.trim().split_once("..")?;
        let (high, unit) = high.split_at(high.find(char::is_alphabetic).unwrap_or(high.len()));
        let range = low.trim_end_matches(unit).parse().ok()?..=high.parse().ok()?;
        (range.start() < range.end()).then(|| Varied { key: key.trim().to_ascii_lowercase(), range, unit: unit.into() })
    };
    read()
        .ok_or_else(|| expected("a key and two rising whole numbers, such as futility-gain=5..30 or overhead=1..40ms"))
}

fn around_usual(margin: Margin) -> Varied {
    let usual = u32::from(margin.usual());
    let reach = (usual * 3 / 4).min(u32::from(margin.most()) - usual);
    Varied { key: margin.name().into(), range: usual - reach..=usual + reach, unit: String::new() }
}

/// The values as `--settings` takes them.
fn pairs(varied: &[Varied], values: &[u32]) -> String {
    let pair = |(Varied { key, unit, .. }, value): (&Varied, &u32)| format!("{key}={value}{unit}");
    Vec::from_iter(varied.iter().zip(values).map(pair)).join(",")
}

fn job(conditions: &Conditions, base: &Settings, sides: [String; 2], opening: &Board) -> Result<JobSpec, Failure> {
    let [ours, theirs] = sides.map(|pairs| {
        let mut side = base.clone();
        settings::apply(&mut side, &[conditions.variant], &pairs, "--vary").map(|()| side)
    });
    let (ours, theirs) = (ours?, theirs?);
    let terms = conditions.terms([ours.limits, theirs.limits], false)?;
    let contest = Contest { ours, opponent: Opponent::Ourselves(theirs), terms, games: 2 };
    let refusal = || Failure::BadInput("a tuned player has no book, and one thread unless --mode is sim".into());
    Ok(conditions.jobs(&contest, false)?.ok_or_else(refusal)?.spec(opening, contest.games))
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let Options { vary, games, conditions } = options;
    let varied = if vary.is_empty() { Margin::ALL.map(around_usual).into() } else { vary };
    if let Some((_, twice)) =
        varied.iter().enumerate().find(|(place, one)| varied[..*place].iter().any(|other| other.key == one.key))
    {
        return Err(Failure::BadInput(format!("--vary names {} twice", twice.key)));
    }
    let base = conditions.side(&conditions.settings, "--settings", files)?;
    let job = |Trial(sides): &Trial, opening: &Board| {
        job(&conditions, &base, sides.each_ref().map(|values| pairs(&varied, values)), opening)
    };
    let ends =
        [RangeInclusive::start, RangeInclusive::end].map(|end| varied.iter().map(|one| *end(&one.range)).collect());
    job(&Trial(ends), &Board::start(conditions.variant))?;

    let trials = games.div_ceil(2) as usize;
    let openings = conditions.openings(2 * trials, files)?.take(trials);
    let mut spsa = Spsa::new(varied.iter().map(|one| one.range.clone()), trials, conditions.seed);
    let tuned = conditions.target.with_session(files, |session| {
        let progress = Progress::of(trials);
        let report = |spsa: &Spsa| {
            progress.count_job();
            progress.say(|| pairs(&varied, &spsa.values()));
        };
        plygrid_player::tune(&mut spsa, session, openings, job, report)
    });
    if spsa.ended() > 0 {
        let (games, settings) = (2 * spsa.ended(), pairs(&varied, &spsa.values()));
        let values = varied.iter().zip(spsa.values()).map(|(one, value)| (one.key.clone(), json!(value)));
        let json = json!({ "games": games, "settings": settings, "values": serde_json::Map::from_iter(values) });
        output.print(&json, &format!("After {games} games: --settings {settings}"))?;
    }
    tuned
}

//! `plygrid table`

mod family;
mod sheet;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use clap::{Args, ValueEnum};
use plygrid_jobs::Load;
use plygrid_proto::{Job, JobSpec, Player, ValueRequest, job_spec::Calculation};
use plygrid_rulesets::Kind;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::TurnOptions;
use crate::output::Output;
use crate::report::result_name;
use crate::searching::SearchOptions;
use crate::target::rows::{Batch, ResumeOption, Row};
use family::Family;
use sheet::Format;

const MOST_ENTRIES: usize = 20_000;
const UNKNOWN: &str = "?";

type Range = RangeInclusive<u16>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Entry {
    /// The outcome class, or the score of a scoring game
    Outcome,
    /// The nim value of an impartial game
    #[value(alias = "nim-value")]
    Nim,
    /// The canonical value of a short game
    Value,
}

#[derive(Args)]
#[command(
    after_help = "In a position, {n} or {2n+1} is a number. After a cell, or cells in brackets, it repeats them."
)]
pub(crate) struct Options {
    /// A position with parameters, such as 'toads:X{a}.{b}O{a}'; or a game that takes RxC or one size
    game: String,
    /// A parameter's values, both ends included, such as n=5..20
    #[arg(long = "for", value_name = "NAME=A..B", value_parser = named_range, value_delimiter = ',')]
    ranges: Vec<(String, Range)>,
    /// The numbers of rows, such as 2..8; or the values of the first parameter that --for leaves out
    #[arg(long, value_name = "A..B", value_parser = range)]
    rows: Option<Range>,
    /// The numbers of columns; or the values of the next parameter
    #[arg(long, value_name = "A..B", value_parser = range, alias = "columns")]
    cols: Option<Range>,
    /// What the entries are [default: nim values where there are any, and otherwise outcomes]
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true)]
    show: Option<Entry>,
    /// How to write the table
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    #[command(flatten)]
    resume: ResumeOption,
    #[command(flatten)]
    turn: TurnOptions,
    #[command(flatten)]
    search: SearchOptions,
}

fn range(text: &str) -> Result<Range, String> {
    let (first, last) =
        text.split_once("..=").or(text.split_once("..")).or(text.split_once('-')).unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or_else(|| "expected a size, or a rising range such as 2..8".into())
}

fn named_range(text: &str) -> Result<(String, Range), String> {
    let (name, values) = text.split_once('=').ok_or("expected a name and its values, such as n=5..20")?;
    Ok((name.trim().into(), range(values)?))
}

impl Options {
    fn game(&self) -> &str {
        self.game.trim().trim_end_matches(':')
    }

    /// A game's bare name takes its sizes from the ranges.
    fn family(&self) -> Family {
        let unnamed = [("rows", &self.rows), ("cols", &self.cols)].into_iter().filter(|(_, range)| range.is_some());
        let names = self.ranges.iter().map(|(name, _)| name.as_str()).chain(unnamed.map(|(name, _)| name));
        let sizes = Vec::from_iter(names.map(|name| format!("{{{name}}}"))).join("x");
        Family::read(&if self.game().contains(':') { self.game().into() } else { format!("{}:{sizes}", self.game()) })
    }

    /// Each parameter's values.
    fn ranges(&self, Family { parameters, .. }: &Family) -> Result<Vec<Range>, String> {
        let mut unnamed = [&self.rows, &self.cols].into_iter().flatten();
        let range = |name: &String| {
            let named = self.ranges.iter().find(|named| named.0 == *name).map(|named| &named.1);
            named
                .or_else(|| unnamed.next())
                .cloned()
                .ok_or(format!("give the values of {name}, as in --for {name}=1..8"))
        };
        let ranges = parameters.iter().map(range).collect::<Result<Vec<_>, _>>()?;
        let given = self.ranges.len() + self.rows.iter().chain(&self.cols).count();
        if ranges.is_empty() || given != ranges.len() {
            let examples = "domineering --rows 2..4 --cols 2..6, or 'kayles:{n}' --for n=1..9";
            return Err(format!("there must be one range for each parameter, as in {examples}"));
        }
        match ranges.iter().try_fold(1usize, |count, range| count.checked_mul(range.len())) {
            Some(..=MOST_ENTRIES) => Ok(ranges),
            _ => Err(format!("a table has at most {MOST_ENTRIES} entries")),
        }
    }

    fn spec(&self, position: String) -> Result<JobSpec, Failure> {
        let mut spec = plygrid_run::positions::with_rules(JobSpec { position, ..self.turn.spec() })?;
        let advice = match self.game().contains(':') {
            true => "",
            false => "; if the game takes no such size, give a position with parameters, such as 'toads:X{a}.{b}O{a}'",
        };
        let refusal = |spec: &JobSpec, cause: &str| Failure::BadInput(format!("{}: {cause}", spec.position));
        spec.load().map_err(|cause| refusal(&spec, &(cause + advice)))?;
        let kind = plygrid_catalog::read_sum(&spec.position, spec.misere).map(|(contest, _)| contest.kind());
        let has_nim_value = kind == Ok(Kind::Impartial) && !spec.misere && spec.first.is_none();
        match self.show {
            Some(Entry::Nim) if !has_nim_value => {
                return Err(refusal(&spec, "nim values are for impartial games under normal play, without --first"));
            }
            // One player's result gives the outcome, and spares the search for the nim value.
            Some(Entry::Outcome) if has_nim_value => spec.first = Some(Player::Left.into()),
            Some(Entry::Value) => spec.calculation = Some(Calculation::Value(ValueRequest::default())),
            _ => {}
        }
        let spec = self.search.spec(spec)?;
        spec.load().map_err(|cause| refusal(&spec, &cause)).map(|_| spec)
    }

    /// A nim value, an outcome class, a score or the first player's result.
    fn entry(&self, job: &Job) -> Option<String> {
        let found = job.evaluation.as_ref()?;
        let solution = found.solution.as_ref().filter(|solution| solution.is_whole || !solution.outcome.is_empty())?;
        Some(match solution.nim_value {
            Some(nim_value) if self.show != Some(Entry::Outcome) => nim_value.to_string(),
            _ if self.show == Some(Entry::Nim) => return None,
            _ if solution.has_points => found.score.to_string(),
            _ if !solution.outcome.is_empty() => solution.outcome.clone(),
            _ if self.turn.spec().first.is_some() => result_name(found.result()).into(),
            _ => if found.score > 0 { "N" } else { "P" }.into(),
        })
    }
}

/// Every choice of a value from each range, with the last changing fastest.
fn combinations(ranges: &[Range]) -> Vec<Vec<u16>> {
    ranges.iter().fold(vec![Vec::new()], |begun, range| {
        begun.iter().flat_map(|values| range.clone().map(move |value| [&values[..], &[value]].concat())).collect()
    })
}

pub(crate) fn run(options: Options, output: Output) -> Result<(), Failure> {
    let family = options.family();
    let ranges = options.ranges(&family).map_err(Failure::BadInput)?;
    let mut members = combinations(&ranges);
    // Small positions first, so that an interrupt leaves the most.
    members.sort_by_key(|values| values.iter().fold(1u64, |size, &value| size.saturating_mul(value.max(1).into())));
    let spec = |values: &Vec<u16>| options.spec(family.member(values).map_err(Failure::BadInput)?);
    let batch = Batch::of("table", members.iter().map(spec).collect::<Result<_, _>>()?, &options.resume)?;

    let (mut found, are_values) = (BTreeMap::new(), options.show == Some(Entry::Value));
    let take = |row: Row| {
        found.insert(&members[row.place], row);
        Ok(())
    };
    let ran = match are_values {
        true => {
            batch.calculate(&options.search.target, |report| report["value"].as_str().unwrap_or_default().into(), take)
        }
        false => options.search.run_rows(batch, |job| options.entry(job).unwrap_or(UNKNOWN.into()), take),
    };
    if found.is_empty() {
        return ran;
    }

    let (mut cells, mut entries) = (Vec::new(), Vec::new());
    for values in combinations(&ranges) {
        let row = found.remove(&values).filter(|row| !are_values || row.result["error"].is_null());
        let (mut cell, entry) = row.map_or((json!({}), UNKNOWN.into()), |row| (row.result, row.text));
        let parameters = family.parameters.iter().cloned().zip(values.iter().map(|&value| json!(value)));
        (cell["parameters"], cell["entry"]) = (Value::from_iter(parameters), json!(entry));
        if let [rows, cols] = values[..] {
            (cell["rows"], cell["cols"]) = (json!(rows), json!(cols));
        }
        cells.push(cell);
        entries.push(entry);
    }
    let text = options.format.write(&lay_out(&family.parameters, &ranges, &entries), are_values);
    output.print(&json!({ "game": options.game(), "cells": cells }), &text)?;
    ran
}

/// The last parameter has the columns, and the others the rows.
fn lay_out(parameters: &[String], ranges: &[Range], entries: &[String]) -> Vec<Vec<String>> {
    let last = ranges.len() - 1;
    let corner = if last == 0 {
        parameters[0].clone()
    } else {
        format!("{}\\{}", parameters[..last].join(","), parameters[last])
    };
    let heading = [corner].into_iter().chain(ranges[last].clone().map(|value| value.to_string())).collect();
    let line = |(values, entries): (Vec<u16>, &[String])| {
        [&[Vec::from_iter(values.iter().map(u16::to_string)).join(",")], entries].concat()
    };
    let lines = combinations(&ranges[..last]).into_iter().zip(entries.chunks(ranges[last].len())).map(line);
    [heading].into_iter().chain(lines).collect()
}

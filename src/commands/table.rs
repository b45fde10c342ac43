//! `plygrid table`

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use clap::Args;
use plygrid_proto::{Job, JobSpec};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::TurnOptions;
use crate::output::Output;
use crate::report::result_name;
use crate::searching::SearchOptions;
use crate::target::rows::{Batch, ResumeOption};

#[derive(Args)]
pub(crate) struct Options {
    /// A game that takes RxC, such as domineering
    game: String,
    /// The numbers of rows, both ends included, such as 2..8
    #[arg(long, value_name = "A..B", value_parser = sizes)]
    rows: RangeInclusive<u8>,
    /// The numbers of columns
    #[arg(long, value_name = "A..B", value_parser = sizes, alias = "columns")]
    cols: RangeInclusive<u8>,
    #[command(flatten)]
    resume: ResumeOption,
    #[command(flatten)]
    turn: TurnOptions,
    #[command(flatten)]
    search: SearchOptions,
}

fn sizes(text: &str) -> Result<RangeInclusive<u8>, String> {
    let (first, last) =
        text.split_once("..=").or(text.split_once("..")).or(text.split_once('-')).unwrap_or((text, text));
    let size = |text: &str| text.trim().parse().ok().filter(|size| (1..=128).contains(size));
    let sizes = size(first).zip(size(last)).map(|(first, last)| first..=last).filter(|sizes| !sizes.is_empty());
    sizes.ok_or_else(|| "expected a size from 1 to 128, or a rising range such as 2..8".into())
}

pub(crate) fn run(options: Options, output: Output) -> Result<(), Failure> {
    let game = options.game.trim().trim_end_matches(':');
    let mut boards =
        Vec::from_iter(options.rows.clone().flat_map(|rows| options.cols.clone().map(move |cols| (rows, cols))));
    // Small boards first, so that an interrupt leaves the most.
    boards.sort_by_key(|&(rows, cols)| u32::from(rows) * u32::from(cols));
    let spec = |(rows, cols): &(u8, u8)| {
        let spec = options.search.spec(JobSpec { position: format!("{game}:{rows}x{cols}"), ..options.turn.spec() })?;
        spec.load().map_err(|cause| Failure::BadInput(format!("{}: {cause}", spec.position)))?;
        Ok::<_, Failure>(spec)
    };
    let batch = Batch::of("table", boards.iter().map(spec).collect::<Result<_, _>>()?, &options.resume)?;
    let mut found = BTreeMap::new();
    let ran = options.search.run_rows(
        batch,
        |job| entry(job).unwrap_or("?".into()),
        |row| {
            found.insert(boards[row.place], (row.result, row.text));
            Ok(())
        },
    );
    if found.is_empty() {
        return ran;
    }

    let (mut cells, mut lines) = (Vec::new(), vec![Vec::from_iter(options.cols.clone().map(|cols| cols.to_string()))]);
    lines[0].insert(0, "rows\\cols".into());
    for rows in options.rows.clone() {
        let mut line = vec![rows.to_string()];
        for cols in options.cols.clone() {
            let (mut cell, text) = found.remove(&(rows, cols)).unwrap_or((json!({}), "?".into()));
            (cell["rows"], cell["cols"]) = (json!(rows), json!(cols));
            cells.push(cell);
            line.push(text);
        }
        lines.push(line);
    }
    let width = lines.iter().flat_map(|line| &line[1..]).map(String::len).max().unwrap_or(0) + 2;
    let line = |line: &Vec<String>| {
        format!("{:>9}{}\n", line[0], String::from_iter(line[1..].iter().map(|cell| format!("{cell:>width$}"))))
    };
    output.print(&json!({ "game": game, "cells": Value::from(cells) }), &String::from_iter(lines.iter().map(line)))?;
    ran
}

/// A nim value, an outcome class, a score or the first player's result.
fn entry(job: &Job) -> Option<String> {
    let found = job.evaluation.as_ref()?;
    let solution = found.solution.as_ref().filter(|solution| solution.is_whole || !solution.outcome.is_empty())?;
    Some(match solution.nim_value {
        Some(nim_value) => nim_value.to_string(),
        None if solution.has_points => found.score.to_string(),
        None if solution.outcome.is_empty() => result_name(found.result()).into(),
        None => solution.outcome.clone(),
    })
}

//! A table with an entry for each member of a family of positions.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use plygrid_proto::{Job, JobSpec, Player, ValueRequest, job_spec::Calculation};
use plygrid_rulesets::Kind;
use plygrid_run::describe::result_name;
use plygrid_run::{Batch, Files, Observer, Row, RunError, Session};
use serde_json::{Value, json};

use crate::family::Family;

const MOST_ENTRIES: usize = 20_000;
const UNKNOWN: &str = "?";
/// For a game that has no atomic weight.
const NONE: &str = "-";

/// The values of a parameter.
pub type Range = RangeInclusive<u16>;

/// What a table's entries are.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    /// The outcome class, or the score of a scoring game.
    Outcome,
    /// The nim value of an impartial game.
    Nim,
    /// A field of a short game's value, such as `value` or `temperature`.
    Value(&'static str),
}

/// A family, the values of its parameters, and the results so far.
pub struct Tabulation {
    family: Family,
    /// Whether it is a game's bare name, which takes its sizes from the ranges.
    is_bare: bool,
    ranges: Vec<Range>,
    /// `None` is for nim values where there are any, and otherwise outcomes.
    show: Option<Entry>,
    template: JobSpec,
    found: BTreeMap<Vec<u16>, Row>,
}

impl Tabulation {
    /// `rows` and `cols` go to the first parameters that are not `named`. `template` has all but the position.
    pub fn new(
        game: &str,
        named: &[(String, Range)],
        [rows, cols]: [Option<Range>; 2],
        show: Option<Entry>,
        template: JobSpec,
    ) -> Result<Tabulation, RunError> {
        let unnamed = Vec::from_iter(
            [("rows", rows), ("cols", cols)].into_iter().filter_map(|(name, range)| Some((name, range?))),
        );
        let names = named.iter().map(|(name, _)| name.as_str()).chain(unnamed.iter().map(|(name, _)| *name));
        let sizes = Vec::from_iter(names.map(|name| format!("{{{name}}}")));
        let is_bare = !game.contains(':');
        let family = Family::read(&if is_bare { format!("{game}:{}", sizes.join("x")) } else { game.into() });

        let mut unnamed = unnamed.into_iter().map(|(_, range)| range);
        let range = |name: &String| {
            let range = named.iter().find(|named| named.0 == *name).map(|named| named.1.clone());
            let missing = || RunError::BadInput(format!("give the values of {name}, as in --for {name}=1..8"));
            range.or_else(|| unnamed.next()).ok_or_else(missing)
        };
        let ranges = family.parameters.iter().map(range).collect::<Result<Vec<_>, _>>()?;
        if ranges.is_empty() || sizes.len() != ranges.len() {
            let examples = "domineering --rows 2..4 --cols 2..6, or 'kayles:{n}' --for n=1..9";
            return Err(RunError::BadInput(format!("there must be one range for each parameter, as in {examples}")));
        }
        if ranges.iter().fold(1usize, |count, range| count.saturating_mul(range.len())) > MOST_ENTRIES {
            return Err(RunError::BadInput(format!("a table has at most {MOST_ENTRIES} entries")));
        }
        Ok(Tabulation { family, is_bare, ranges, show, template, found: BTreeMap::new() })
    }

    /// Small positions come first, so that an interrupt leaves the most.
    fn members(&self) -> Vec<Vec<u16>> {
        let mut members = combinations(&self.ranges);
        members.sort_by_key(|values| values.iter().fold(1u64, |size, &value| size.saturating_mul(value.max(1).into())));
        members
    }

    /// A job for each entry.
    pub fn batch(&self, files: &Files) -> Result<Batch, RunError> {
        self.members().iter().map(|values| self.spec(values, files)).collect::<Result<_, _>>().map(Batch::of_checked)
    }

    fn spec(&self, values: &[u16], files: &Files) -> Result<JobSpec, RunError> {
        let mut spec = files.with_rules(JobSpec { position: self.family.member(values)?, ..self.template.clone() })?;
        let position = spec.position.clone();
        let refusal = |cause: &str| RunError::BadInput(format!("{position}: {cause}"));
        let advice = match self.is_bare {
            true => "; if the game takes no such size, give a position with parameters, such as 'toads:X{a}.{b}O{a}'",
            false => "",
        };
        let check_alone = |rules: &str| {
            let alone = JobSpec { position: position.clone(), rules: rules.into(), ..JobSpec::default() };
            files.load(&alone).map(drop).map_err(|cause| refusal(&format!("{cause}{advice}")))
        };
        let kind = || plygrid_catalog::read_kind(&position);
        let has_nim_value =
            self.show.is_some() && !spec.misere && spec.first.is_none() && kind() == Ok(Kind::Impartial);
        match self.show {
            Some(Entry::Nim) if !has_nim_value => {
                check_alone(&spec.rules)?;
                return Err(refusal("nim values are for impartial games under normal play, without --first"));
            }
            // One player's result gives the outcome, and spares the search for the nim value.
            Some(Entry::Outcome) if has_nim_value => spec.first = Some(Player::Left.into()),
            Some(Entry::Value(_)) => spec.calculation = Some(Calculation::Value(ValueRequest::default())),
            _ => {}
        }
        match files.load(&spec) {
            Ok(_) => Ok(spec),
            Err(cause) => check_alone(&spec.rules).and(Err(refusal(&cause.to_string()))),
        }
    }

    /// Runs its [`Tabulation::batch`]. What was found is kept even if that fails.
    pub fn fill(&mut self, batch: Batch, session: &Session, observer: &dyn Observer) -> Result<(), RunError> {
        let members = self.members();
        let mut found = BTreeMap::new();
        let take = |row: Row| {
            found.insert(members[row.place].clone(), row);
            Ok(())
        };
        let ran = match self.show {
            Some(Entry::Value(_)) => batch.calculate(session, observer, |report| field_of(report, "value"), take),
            _ => batch.solve(session, observer, |job| self.entry(job).unwrap_or(UNKNOWN.into()), take),
        };
        self.found = found;
        ran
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
            _ if self.template.first.is_some() => result_name(found.result()).into(),
            _ => if found.score > 0 { "N" } else { "P" }.into(),
        })
    }

    /// Each cell as JSON, and the entries as lines under their headings. There are none if no job has ended.
    pub fn finish(mut self) -> Option<(Vec<Value>, Vec<Vec<String>>)> {
        self.found.first_key_value()?;
        let mut cells = Vec::new();
        let mut entries = Vec::new();
        for values in combinations(&self.ranges) {
            let (mut cell, entry) = match (self.found.remove(&values), self.show) {
                // One journal serves every field.
                (Some(Row { result, fault: None, .. }), Some(Entry::Value(field))) => {
                    (result.clone(), field_of(&result, field))
                }
                (None, _) | (_, Some(Entry::Value(_))) => (json!({}), UNKNOWN.into()),
                (Some(row), _) => (row.result, row.text),
            };
            cell["parameters"] = self.family.parameters.iter().cloned().zip(values.iter().copied()).collect();
            cell["entry"] = json!(entry);
            if let [rows, cols] = values[..] {
                (cell["rows"], cell["cols"]) = (json!(rows), json!(cols));
            }
            cells.push(cell);
            entries.push(entry);
        }
        Some((cells, lay_out(&self.family.parameters, &self.ranges, &entries)))
    }
}

fn field_of(report: &Value, field: &str) -> String {
    report[field].as_str().unwrap_or(NONE).into()
}

/// Every choice of a value from each range, with the last changing fastest.
fn combinations(ranges: &[Range]) -> Vec<Vec<u16>> {
    ranges.iter().fold(vec![Vec::new()], |begun, range| {
        begun.iter().flat_map(|values| range.clone().map(move |value| [&values[..], &[value]].concat())).collect()
    })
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

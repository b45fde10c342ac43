//! Jobs that are one calculation and no search, so that a batch of them can be spread over a cluster.

use std::cmp::Ordering;
use std::sync::Arc;

use plygrid_cgt::{Value, Values};
use plygrid_heaps::{Code, MAX_COUNTERS, MAX_HEAPS, NimSequence, Oracle, Quotient, VerifyError};
use plygrid_search::{Calculated, Host, Problem, SearchError, Tally};
use plygrid_solver::Valuation;
use serde_json::{Value as Json, json};

use crate::sums::{Sum, situation_in, sum_in};
use crate::width::{Width, has_any_width, in_narrowest};
use crate::{Loaded, Setup, SetupError};

const DEFAULT_VALUE_BYTES: u64 = 2 << 30;
/// The steps of an octal game between two calls to the host, and those that count as one node.
const OCTAL_STRIDE: u64 = 1 << 22;
const OCTAL_STEPS_PER_NODE: u64 = 32;

/// What to calculate from a setup's position. Each gives one JSON object.
#[derive(Clone, Copy, Debug)]
pub enum Calculation<'a> {
    /// A short game's canonical value.
    Value {
        /// A game to compare it with, or empty.
        compared_with: &'a str,
        /// Whether to draw the thermograph.
        thermograph: bool,
        /// The most memory to use; 0 means 2 GiB.
        memory_bytes: u64,
    },
    /// The nim values and period of the octal game whose code is the position.
    Octal {
        /// How many heaps to compute at most.
        heaps: u64,
    },
    /// Quick games of the draughts variant that the position names, with the setup's evaluation on both sides.
    SelfPlay {
        /// Chooses the openings.
        seed: u64,
        /// How many games.
        games: u32,
        /// A move's search begins no new depth after this many nodes.
        nodes: u64,
    },
    /// One share of the verification of the oracle or the misère quotient whose text is the position.
    Oracle {
        /// The most counters in a position, for an oracle.
        counters: u32,
        /// Which share, from 0, and of how many.
        share: (u32, u32),
    },
    /// The endgame table whose file's name is the position.
    Table,
    /// A chapter of a proof, from what a solve with the setup's salt has left in the host's table.
    Lemmas {
        /// The proof's file without its walk.
        head: &'a str,
        /// What earlier chapters left open.
        open: &'a [String],
        /// The most that it writes.
        most_lemmas: u32,
        /// Tells this proof's marks from any other's.
        proof_salt: u64,
    },
    /// One share of the check of a proof.
    Check {
        /// The shelf's names for the proof's parts.
        files: &'a [String],
        /// Which share, from 0, and of how many.
        share: (u32, u32),
    },
}

pub(crate) fn load(calculation: Calculation, setup: &Setup) -> Loaded {
    let bad = |cause: &dyn ToString| SetupError::new("position", cause.to_string());
    Ok(match calculation {
        Calculation::Table => crate::endings::building(setup.position, setup.shelf())?,
        Calculation::Lemmas { head, open, most_lemmas, proof_salt } => {
            crate::proofs::writing(setup, head, open, most_lemmas as usize, proof_salt)?
        }
        Calculation::Check { files, share } => crate::proofs::checking(setup, files, share)?,
        Calculation::Value { compared_with, thermograph, memory_bytes } => {
            let bytes = if memory_bytes == 0 { DEFAULT_VALUE_BYTES } else { memory_bytes };
            let has_choice =
                has_any_width(setup.position) && (compared_with.is_empty() || has_any_width(compared_with));
            in_narrowest!(has_choice, value(setup, compared_with, thermograph, bytes))?
        }
        Calculation::SelfPlay { seed, games, nodes } => {
            crate::learning::self_play(plygrid_training::SelfPlay { seed, games, nodes }, setup)?
        }
        Calculation::Octal { heaps } => {
            let code: Code = setup.position.trim().parse().map_err(|error| bad(&error))?;
            let heaps = usize::try_from(heaps).ok().filter(|&heaps| heaps <= MAX_HEAPS);
            let heaps = heaps.ok_or_else(|| bad(&format!("the limit is {MAX_HEAPS} heaps")))?;
            Calculated::of(format!("the nim values of {code}"), move |host| {
                let (mut sequence, mut poll) = (NimSequence::new(&code), polling(host));
                loop {
                    let step =
                        sequence.extend(heaps, OCTAL_STRIDE).map_err(|error| SearchError::Failed(error.to_string()))?;
                    if poll(step.work / OCTAL_STEPS_PER_NODE) {
                        return Err(SearchError::Stopped);
                    }
                    if step.finished {
                        return Ok(describe_sequence(&sequence, plygrid_heaps::FIRST_HEAPS).to_string());
                    }
                }
            })
        }
        Calculation::Oracle { share, .. } if setup.position.starts_with(Quotient::MARK) => {
            quotient_check(setup.position.parse().map_err(|error| bad(&error))?, share)
        }
        Calculation::Oracle { counters, share } => {
            let oracle: Oracle = setup.position.parse().map_err(|error| bad(&error))?;
            if counters as usize > MAX_COUNTERS {
                return Err(bad(&VerifyError::TooManyCounters(counters as usize)));
            }
            let name =
                format!("share {} of {} of verifying an oracle for {}", u64::from(share.0) + 1, share.1, oracle.code());
            Calculated::of(name, move |host| {
                let (mut reported, mut poll) = (0, polling(host));
                let stop = |checked| poll(checked - std::mem::replace(&mut reported, checked));
                match plygrid_heaps::verify(&oracle, counters as usize, share, stop) {
                    Ok(verification) => Ok(json!(verification).to_string()),
                    Err(VerifyError::Stopped) => Err(SearchError::Stopped),
                    Err(error) => Err(SearchError::Failed(error.to_string())),
                }
            })
        }
    })
}

fn quotient_check(quotient: Quotient, share: (u32, u32)) -> Arc<dyn Problem> {
    let name =
        format!("share {} of {} of verifying a quotient of {}", u64::from(share.0) + 1, share.1, quotient.code());
    Calculated::of(name, move |host| {
        let (mut reported, mut poll) = (0, polling(host));
        let stop = |work| poll((work - std::mem::replace(&mut reported, work)) / OCTAL_STEPS_PER_NODE);
        match quotient.verify(share, stop) {
            Ok(false) => Err(SearchError::Stopped),
            checked => Ok(json!({ "fault": checked.err().map(|fault| fault.to_string()) }).to_string()),
        }
    })
}

/// Tells the host of more nodes, and says whether to stop.
pub(crate) fn polling(host: &mut dyn Host) -> impl FnMut(u64) -> bool {
    move |nodes| host.poll(Tally { nodes, ..Tally::default() }).stop
}

fn value<C: Width>(setup: &Setup, compared_with: &str, thermograph: bool, bytes: u64) -> Loaded {
    let game = short(situation_in::<C>(setup)?)?;
    let other = (!compared_with.is_empty()).then(|| short(sum_in::<C>(compared_with, false)?)).transpose()?;
    let title = setup.position.to_owned();
    Ok(Calculated::of(format!("the value of {}", setup.position), move |host| {
        let mut valuation = Valuation::new(usize::try_from(bytes).unwrap_or(usize::MAX));
        let value = valuation.of(&game.0, &game.1, host)?;
        match &other {
            Some(other) => Ok(compare(value, valuation.of(&other.0, &other.1, host)?, valuation.values())),
            None => describe(value, valuation.values(), thermograph.then_some(&title)),
        }
        .map(|report| report.to_string())
    }))
}

fn short<C: Width>(game: Sum<C>) -> Result<Sum<C>, SetupError> {
    match Valuation::refusal(&game.0) {
        Some(reason) => {
            Err(SetupError::new("position", format!("{} has no value: {reason}", game.0.rulesets()[0].name())))
        }
        None => Ok(game),
    }
}

fn compare(first: Value, second: Value, values: &mut Values) -> Json {
    json!({ "relation": match values.compare(first, second) {
        Some(Ordering::Equal) => "equal",
        Some(Ordering::Less) => "less",
        Some(Ordering::Greater) => "greater",
        None => "confused",
    }})
}

fn describe(value: Value, values: &mut Values, thermograph: Option<&String>) -> Result<Json, SearchError> {
    let (left_stop, right_stop) = values.stops(value);
    let (left_wins, right_wins) = (values.left_wins_first(value), values.left_wins_first(values.negative(value)));
    let weight = values.atomic_weight(value);
    let mut write = |value| values.write(value).map_err(|error| SearchError::Failed(error.to_string()));
    let (text, weight) = (write(value)?, weight.map(write).transpose()?);
    Ok(json!({
        "value": text,
        "outcome": ([["P", "R"], ["L", "N"]][usize::from(left_wins)][usize::from(right_wins)]),
        "temperature": values.temperature(value).to_string(),
        "mean": values.mean(value).to_string(),
        "left_stop": left_stop.to_string(),
        "right_stop": right_stop.to_string(),
        "atomic_weight": weight,
        "thermograph": thermograph.map(|title| values.thermograph_svg(value, title)),
    }))
}

/// An octal game's period and its first `shown` values, as the octal calculation reports them.
pub fn describe_sequence(sequence: &NimSequence, shown: usize) -> Json {
    let period = sequence.period();
    json!({
        "code": sequence.code().to_string(),
        "heaps": sequence.values().len(),
        "values": Vec::from_iter((0..shown).map_while(|heap| sequence.value(heap))),
        "period": period.map(|period| period.period),
        "preperiod": period.map(|period| period.preperiod),
        "largest_value": sequence.largest_value(),
    })
}

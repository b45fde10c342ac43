//! What it means to solve each kind of game, worked out on the graph of its states.

use plygrid_game::{MoveIndex, Score, Side};
use plygrid_memory::Claim;
use plygrid_search::{Finding, Host, SearchError, Tally};
use serde_json::{Value, json};

use super::graph::Graph;
use super::referee::{Fault, Referee, Stage, choosers, digits};
use super::{Outset, matrix};

/// Linear programs are solved in floating point, and results are rounded to this many parts.
const PRECISION: f64 = 1e9;
/// A linear program holds several sparse copies of its matrix.
const BYTES_PER_PAYOFF: usize = 160;

/// A game solved under a named concept.
pub(super) struct Outcome {
    concept: &'static str,
    goals: Vec<f64>,
    /// For each role, the chance of each of its first moves.
    strategies: Vec<Vec<f64>>,
    /// The joint moves that follow, where nothing is left to chance.
    line: Vec<usize>,
}

impl Outcome {
    /// One in which every role follows `line`.
    pub(super) fn pure(concept: &'static str, goals: Vec<f64>, stage: &Stage, line: Vec<usize>) -> Outcome {
        let first = line.first().into_iter().flat_map(|&index| digits(&stage.counts, index).zip(&stage.counts));
        let strategies = first.map(|(digit, &count)| certainly(digit, count)).collect();
        Outcome { concept, goals, strategies, line }
    }

    /// `graph` has the figures of an enumeration.
    pub(super) fn finding(&self, referee: &Referee, stage: &Stage, graph: Option<Value>) -> Finding {
        let strategies = referee.names_by_role(stage).into_iter().zip(&self.strategies).map(|(names, chances)| {
            let played = names.into_iter().zip(chances).filter(|&(_, &chance)| chance * PRECISION >= 0.5);
            Value::from_iter(played.map(|(name, &chance)| (name, number(chance))))
        });
        let constant_sum = if graph.is_some() { "established" } else { "assumed" };
        let mut report = graph.unwrap_or(json!({ "states": null, "cycle": null }));
        report["concept"] = json!(self.concept);
        report["roles"] = json!(referee.roles());
        report["goals"] = self.goals.iter().copied().map(number).collect();
        report["strategies"] = strategies.collect();
        report["constant_sum"] = Value::Null;
        if let ("minimax" | "mixed", &[first, second]) = (self.concept, &self.goals[..]) {
            report["constant_sum"] = json!(constant_sum);
            let lead = if super::turns::mover(stage) == Side::First { first - second } else { second - first };
            report["result"] = json!(match (lead * PRECISION).round() {
                lead if lead > 0.0 => "win",
                lead if lead < 0.0 => "loss",
                _ => "draw",
            });
        }
        let line = self.line.iter().map_while(|&index| MoveIndex::try_from(index).ok()).collect();
        Finding { score: self.goals[0].round() as Score, line, report: report.to_string(), ..Finding::default() }
    }
}

fn certainly(chosen: usize, count: usize) -> Vec<f64> {
    (0..count).map(|place| f64::from(place == chosen)).collect()
}

fn number(value: f64) -> Value {
    let rounded = (value * PRECISION).round() / PRECISION;
    if rounded.fract() == 0.0 { json!(rounded as i64) } else { json!(rounded) }
}

fn as_floats(goals: &[Score]) -> Vec<f64> {
    goals.iter().copied().map(f64::from).collect()
}

pub(super) fn solve(outset: &Outset, host: &mut dyn Host) -> Result<Finding, SearchError> {
    let mut referee = Referee::new(&outset.machine);
    let graph = Graph::explore(outset, &mut referee, host)?;
    let stage = referee.stage(&outset.state).map_err(|fault| fault.after(&outset.played))?;
    let (order, roles) = (graph.backwards(), referee.roles().len());
    let terminals = || (0..graph.len()).filter_map(|state| Some((state, graph.goals(state)?)));
    let mut cycle = None;
    let outcome = match order {
        _ if roles == 1 => {
            cycle = order.err().map(|line| outset.spell(&mut referee, line));
            // States are numbered nearest first, so the first with the best goal has the shortest plan.
            let best = terminals().min_by_key(|(_, goals)| std::cmp::Reverse(goals[0]));
            let never_ends = || Fault::Rules("no line of play ends".into()).after(&outset.played);
            let (state, goals) = best.ok_or_else(never_ends)?;
            Outcome::pure("best-goal", as_floats(goals), &stage, graph.line_to(state))
        }
        Err(line) => {
            let fault =
                Fault::Rules("play can go on for ever, and no goal says what that is worth: a state repeats".into());
            return Err(outset.explain(&mut referee, fault, line));
        }
        Ok(order) => {
            let mut sums = terminals().map(|(_, goals)| goals.iter().copied().map(f64::from).sum::<f64>());
            let sum = sums.next().filter(|&first| roles == 2 && sums.all(|sum| sum == first));
            let takes_turns = (0..graph.len())
                .all(|state| graph.goals(state).is_some() || choosers(&graph.counts(state)).count() <= 1);
            match (takes_turns, sum) {
                (true, Some(_)) => induce("minimax", &graph, &order, &stage),
                (true, None) => induce("backward-induction", &graph, &order, &stage),
                (false, Some(sum)) => mix(&graph, &order, sum, host)?,
                (false, None) => secure(&graph, &order, roles),
            }
        }
    };
    let figures = json!({ "states": graph.is_whole.then_some(graph.len()), "cycle": cycle });
    Ok(outcome.finding(&referee, &stage, Some(figures)))
}

/// The role that has a choice takes what is best for itself, and among equals the move that is listed first.
fn induce(concept: &'static str, graph: &Graph, order: &[u32], stage: &Stage) -> Outcome {
    // For each state, its chosen move and the terminal state that follows.
    let mut choices = vec![(0, 0); graph.len()];
    for state in order.iter().map(|&state| state as usize) {
        let role = if graph.goals(state).is_some() { None } else { choosers(&graph.counts(state)).next() };
        let endings = graph.children(state).iter().map(|&child| choices[child as usize].1).enumerate();
        let worth = |end| std::cmp::Reverse(graph.goals(end).map(|goals| goals[role.unwrap_or(0)]));
        choices[state] = endings.min_by_key(|&(_, end)| worth(end)).unwrap_or((0, state));
    }
    let next = |&state: &usize| graph.children(state).get(choices[state].0).map(|&child| child as usize);
    let way = std::iter::successors(Some(0), next);
    let line = way.filter(|&state| graph.goals(state).is_none()).map(|state| choices[state].0).collect();
    Outcome::pure(concept, as_floats(graph.goals(choices[0].1).unwrap_or_default()), stage, line)
}

/// Each state is a matrix game whose entries are the values of the states that follow.
fn mix(graph: &Graph, order: &[u32], sum: f64, host: &mut dyn Host) -> Result<Outcome, SearchError> {
    let mut values = vec![0.0; graph.len()];
    let mut strategies = Vec::new();
    let mut claim = Claim::default();
    let failed = |cause| SearchError::Failed(format!("a linear program failed: {cause}"));
    for state in order.iter().map(|&state| state as usize) {
        if let Some(goals) = graph.goals(state) {
            values[state] = f64::from(goals[0]);
            continue;
        }
        claim.cover(BYTES_PER_PAYOFF * graph.children(state).len()).map_err(crate::out_of_memory)?;
        let rows = graph.children(state).chunks(graph.counts(state)[1]);
        let payoffs = Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(|&child| values[child as usize]))));
        let (value, chances) = matrix::solve(&payoffs).map_err(failed)?;
        values[state] = value;
        if state == 0 {
            strategies = vec![chances, matrix::solve(&matrix::opposite(&payoffs)).map_err(failed)?.1];
        }
        if host.poll(Tally { nodes: 1, ..Tally::default() }).stop {
            return Err(SearchError::Stopped);
        }
    }
    Ok(Outcome { concept: "mixed", goals: vec![values[0], sum - values[0]], strategies, line: Vec::new() })
}

/// What each role can force with pure moves, if all the others see its move and play against it.
fn secure(graph: &Graph, order: &[u32], roles: usize) -> Outcome {
    let level = |role: usize| {
        let (mut levels, mut strategy) = (vec![0; graph.len()], Vec::new());
        for state in order.iter().map(|&state| state as usize) {
            if let Some(goals) = graph.goals(state) {
                levels[state] = goals[role];
                continue;
            }
            let counts = graph.counts(state);
            let mut worst = vec![Score::MAX; counts[role]];
            for (index, &child) in graph.children(state).iter().enumerate() {
                let own = digits(&counts, index).nth(role).unwrap_or(0);
                worst[own] = worst[own].min(levels[child as usize]);
            }
            let safest = (0..worst.len()).min_by_key(|&own| std::cmp::Reverse(worst[own])).unwrap_or(0);
            levels[state] = worst[safest];
            strategy = if state == 0 { certainly(safest, worst.len()) } else { strategy };
        }
        (f64::from(levels[0]), strategy)
    };
    let (goals, strategies) = (0..roles).map(level).unzip();
    Outcome { concept: "security", goals, strategies, line: Vec::new() }
}

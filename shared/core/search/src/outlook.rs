//! How far a solve is, from the line that it has in hand.
//!
//! A node that is lost needs all its moves refuted, and one that is won needs only the move in hand. Which it is shows
//! in how many of its moves have failed, and how many of its children's.

use std::collections::BTreeMap;

use plygrid_game::{Bounds, Key, MoveIndex};

use crate::{Child, Frame, Query, Questions, Settled};

/// The line is followed down to a node with this part of the work, or for so many plies.
const LEAST_PART: u64 = 1000;
const MOST_PLIES: usize = 14;
const MOST_ROOT_MOVES: usize = 1000;
/// The cost of refuting a node's moves grows as this power of their number. The first are the best, and meet fewest
/// transpositions.
const GROWTH_EXPONENT: f64 = 0.55;
/// With so many failed moves, a node is as likely lost as won.
const DOUBTFUL_FAILURES: f64 = 1.5;
/// How much it counts against a node's being lost that the child in hand seems lost.
const CHILD_WEIGHT: f64 = 0.7;
const CONFIDENCE: f64 = 2.0;
/// A forecast averages the estimates of about this latest part of the work.
const REMEMBERED_PART: f64 = 0.2;
/// While a solve runs, at least this part of its work so far is said to be left.
const LEAST_PART_LEFT: f64 = 0.02;

/// What has become of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Standing {
    Open,
    Running,
    Refuted,
}

/// The state of a solve's current question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook {
    /// In words.
    pub question: String,
    /// An estimate that includes the later questions.
    pub nodes_left: Option<f64>,
    /// The line in hand, as far as its moves have names.
    pub line: Vec<String>,
    /// In the order of the search.
    pub root_moves: Vec<(String, Standing)>,
}

impl Outlook {
    /// `stack` is the line in hand of the question that follows `answers`. A move in it is refuted if it has a bound.
    pub fn of(questions: &dyn Questions, answers: &[Settled], stack: &[Frame]) -> Option<Outlook> {
        let Query { depth, horizon, .. } = questions.next(answers)?;
        let (question, later_questions) = questions.describe_next(answers);
        let cost = |frame: &Frame| frame.nodes.iter().sum::<u64>();
        let spent = cost(stack.first()?);
        let stack = &stack[..stack.iter().take(MOST_PLIES).take_while(|one| cost(one) >= spent / LEAST_PART).count()];
        let path = Vec::from_iter(stack.iter().map(|frame| frame.kept));
        let describe = |(ply, frame)| Some(Moves::of(frame, &questions.children(&path[..ply], depth, horizon).ok()?));
        let levels = stack.iter().enumerate().map(describe).collect::<Option<Vec<_>>>()?;
        let names = questions.name_moves(&path[..path.len() - 1], horizon);
        let name = |ply: usize, index: MoveIndex| names.get(ply)?.get(usize::from(index))?.clone();

        let standing = |&(index, _): &(MoveIndex, _)| Some((name(0, index)?, levels[0].standing_of(index)));
        let whole = whole_cost(&levels) * f64::from(1 + later_questions);
        Some(Outlook {
            question,
            nodes_left: (spent > 0).then(|| (whole - spent as f64).max(0.0)),
            line: path.iter().enumerate().map_while(|(ply, &index)| name(ply, index)).collect(),
            root_moves: stack[0].moves.iter().filter_map(standing).take(MOST_ROOT_MOVES).collect(),
        })
    }
}

/// Steadies the estimates, which jump whenever the line in hand changes.
#[derive(Default)]
pub struct Forecast {
    /// The mean logarithm of the whole solve's nodes, and the count of nodes when that was last revised.
    log_whole: f64,
    revised_at: f64,
}

impl Forecast {
    /// The part of the work that is done after so many nodes.
    pub fn revise(&mut self, nodes: u64, nodes_left: f64) -> f64 {
        let nodes = nodes.max(1) as f64;
        let weight = ((nodes - self.revised_at) / nodes / REMEMBERED_PART).clamp(0.0, 1.0);
        self.log_whole += weight * ((nodes + nodes_left).ln() - self.log_whole);
        self.revised_at = nodes;
        nodes / self.log_whole.exp().max(nodes * (1.0 + LEAST_PART_LEFT))
    }
}

/// One node's moves. Those that lead to the same position are one.
struct Moves {
    /// By index.
    keys: Vec<Key>,
    /// Each with its cost so far.
    distinct: BTreeMap<Key, (Standing, u64)>,
    kept: Option<Key>,
}

impl Moves {
    fn of(frame: &Frame, children: &[Child]) -> Moves {
        let keys = Vec::from_iter(children.iter().map(|child| child.key));
        let key_of = |index: MoveIndex| keys.get(usize::from(index)).copied();
        let mut distinct = BTreeMap::new();
        for (&(index, bounds), &nodes) in frame.moves.iter().zip(&frame.nodes) {
            let standing = match () {
                () if bounds != Bounds::OPEN => Standing::Refuted,
                () if nodes > 0 || index == frame.kept => Standing::Running,
                () => Standing::Open,
            };
            let known = distinct.entry(key_of(index).unwrap_or_default()).or_insert((standing, nodes));
            *known = (standing.max(known.0), nodes.max(known.1));
        }
        Moves { kept: key_of(frame.kept), keys, distinct }
    }

    fn standing_of(&self, index: MoveIndex) -> Standing {
        self.keys.get(usize::from(index)).and_then(|key| self.distinct.get(key)).map_or(Standing::Open, |one| one.0)
    }

    fn count(&self, is_meant: impl Fn(Standing, u64) -> bool) -> f64 {
        self.distinct.values().filter(|(standing, nodes)| is_meant(*standing, *nodes)).count() as f64
    }
}

/// The nodes that the first level will have cost when it is finished.
fn whole_cost(levels: &[Moves]) -> f64 {
    let (mut below, mut seems_lost) = (None, 0.0);
    for level in levels.iter().rev() {
        let spent = level.distinct.values().map(|(_, nodes)| *nodes as f64).sum::<f64>();
        let in_hand = level.kept.and_then(|key| level.distinct.get(&key)).map_or(0.0, |(_, nodes)| *nodes as f64);
        // A move that the table refuted says nothing of the others.
        let failed = level.count(|standing, nodes| standing == Standing::Refuted && nodes > 0);
        let running = level.count(|standing, _| standing == Standing::Running).max(1.0);
        let all = failed + running + level.count(|standing, _| standing == Standing::Open);
        seems_lost = ((1.0 + failed) / (1.0 + DOUBTFUL_FAILURES)).ln() - CHILD_WEIGHT * seems_lost;
        let chance = 1.0 / (1.0 + (-CONFIDENCE * seems_lost).exp());
        // With nothing known of a move, it is taken to be half done.
        let paid_for = spent - in_hand + below.unwrap_or(2.0 * in_hand);
        below = Some(paid_for * (all / (failed + (1.0 + running) / 2.0)).powf(GROWTH_EXPONENT * chance));
    }
    below.unwrap_or(0.0)
}

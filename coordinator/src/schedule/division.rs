//! Game-position parallelisation (Yokoyama, Kaneko and Tanaka, 2015): the top of the tree is divided into portions,
//! each of which one worker deepens at its own pace. The answer is the minimax of their latest scores.
//!
//! No portion waits for another, so latency costs little. The likelier a line is to be the best, the finer it is divided.

use std::collections::BTreeSet;

use plygrid_game::{Depth, MAX_DEPTH, MoveIndex, Score};
use plygrid_proto::{self as proto, path_to_wire};
use plygrid_search::{Finding, Horizon, Problem, SearchError};

use crate::TaskId;

/// A move that scores this much less than another is e times less likely to prove the best.
const TEMPERATURE: f64 = 6.0;
/// How far a move is taken to be behind the best of its portion.
const USUAL_GAP: Score = 8;
/// A forced line is followed this far for a choice to divide.
const LONGEST_PATH: usize = 16;
/// When threads are short, a portion makes way for a waiting one once it is this much deeper.
const LEAD: usize = 2;

/// Some moves of one node.
#[derive(Clone, Default)]
struct Portion {
    path: Vec<MoveIndex>,
    /// For each move of the path.
    turn_changes: Vec<bool>,
    /// Each with its odds of being on the best line, the likeliest first.
    moves: Vec<(MoveIndex, f64)>,
    /// Whether it is one move that leads to no choice.
    is_indivisible: bool,
    finding: Option<Finding>,
    is_finished: bool,
    task: Option<TaskId>,
}

impl Portion {
    fn odds(&self) -> f64 {
        self.moves.iter().map(|&(_, odds)| odds).sum()
    }

    /// From the root.
    fn depth(&self) -> usize {
        self.finding.as_ref().map_or(0, |finding| self.path.len() + usize::from(finding.depth))
    }

    fn is_waiting(&self) -> bool {
        self.task.is_none() && !self.is_finished
    }

    /// Keeps about half of its odds, and returns a portion with the other moves.
    fn halve(&mut self) -> Portion {
        let moves = std::mem::take(&mut self.moves);
        let mut other = self.clone();
        for entry in moves {
            let is_lighter = (self.odds(), self.moves.len()) <= (other.odds(), other.moves.len());
            if is_lighter { &mut self.moves } else { &mut other.moves }.push(entry);
        }
        other
    }
}

/// A line from some node, and its score for the mover there.
type Choice = (Score, Vec<MoveIndex>);

#[derive(Default)]
pub(super) struct Division {
    portions: Vec<Portion>,
    /// The number that was asked for. A small tree gives fewer.
    pub(super) seats: usize,
}

impl Division {
    /// Divides the tree for this many tasks, by what this division has found.
    pub(super) fn anew(&self, problem: &dyn Problem, seats: usize) -> Result<Division, SearchError> {
        let mut portions = vec![Portion { moves: self.odds_at(problem, &[], 1.0)?, ..Portion::default() }];
        while portions.len() < seats {
            let divisible = portions.iter_mut().filter(|portion| !portion.is_indivisible);
            let Some(likeliest) = divisible.max_by(|one, other| one.odds().total_cmp(&other.odds())) else { break };
            if let [(only, odds)] = likeliest.moves[..] {
                let child = problem.children(&likeliest.path, 1, Horizon::Selective)?[usize::from(only)];
                likeliest.is_indivisible = child.ended.is_some() || likeliest.path.len() == LONGEST_PATH;
                if !likeliest.is_indivisible {
                    likeliest.path.push(only);
                    likeliest.turn_changes.push(child.turn_changes);
                    likeliest.moves = self.odds_at(problem, &likeliest.path, odds)?;
                }
            } else {
                let other = likeliest.halve();
                portions.push(other);
            }
        }
        Ok(Division { portions, seats })
    }

    /// Shares a node's odds among its moves, by a softmax of their scores.
    fn odds_at(
        &self,
        problem: &dyn Problem,
        path: &[MoveIndex],
        odds: f64,
    ) -> Result<Vec<(MoveIndex, f64)>, SearchError> {
        let count = problem.children(path, 1, Horizon::Selective)?.len();
        let mut scores = vec![0; count];
        for portion in self.portions.iter().filter(|portion| portion.path == path) {
            let score = portion.finding.as_ref().map_or(0, |finding| finding.score - USUAL_GAP);
            portion.moves.iter().for_each(|&(index, _)| scores[usize::from(index)] = score);
        }
        // Below the portions, only their lines are known.
        let above = self.portions.iter().filter(|portion| portion.path.len() < path.len());
        let lines = above.filter_map(|portion| Some([&portion.path[..], &portion.finding.as_ref()?.line].concat()));
        let below = lines.filter_map(|line| Some((USUAL_GAP, line.strip_prefix(path)?.to_vec())));
        for (score, line) in self.choices(path).unwrap_or_default().into_iter().chain(below) {
            if let Some(known) = line.first().and_then(|&index| scores.get_mut(usize::from(index))) {
                *known = score;
            }
        }
        let best = scores.iter().copied().max().unwrap_or(0);
        let weights = Vec::from_iter(scores.iter().map(|&score| (f64::from(score - best) / TEMPERATURE).exp()));
        let total: f64 = weights.iter().sum();
        let mut moves = Vec::from_iter((0..).zip(weights.iter().map(|weight| odds * weight / total)));
        moves.sort_by(|one, other| other.1.total_cmp(&one.1));
        Ok(moves)
    }

    /// The best of each portion at a node, and of each move that is divided further. `None` until all have reported.
    fn choices(&self, path: &[MoveIndex]) -> Option<Vec<Choice>> {
        let (mut choices, mut divided) = (Vec::new(), BTreeSet::new());
        for portion in self.portions.iter().filter(|portion| portion.path.starts_with(path)) {
            match portion.path.get(path.len()) {
                Some(&next) => _ = divided.insert((next, portion.turn_changes[path.len()])),
                None => choices.push(portion.finding.as_ref().map(|finding| (finding.score, finding.line.clone()))?),
            }
        }
        for (next, turn_changes) in divided {
            let (score, line) = self.best_at(&[path, &[next]].concat())?;
            choices.push((if turn_changes { -score } else { score }, [vec![next], line].concat()));
        }
        Some(choices)
    }

    fn best_at(&self, path: &[MoveIndex]) -> Option<Choice> {
        self.choices(path)?.into_iter().max_by_key(|choice| choice.0)
    }

    /// The root's, at the depth that every portion has reached. A finished one holds no depth back.
    pub(super) fn finding(&self) -> Option<Finding> {
        let (score, line) = self.best_at(&[])?;
        let shallowest = self.portions.iter().filter(|portion| !portion.is_finished).map(Portion::depth).min();
        let depth = shallowest.or(self.portions.iter().map(Portion::depth).max())?.min(MAX_DEPTH.into()) as Depth;
        Some(Finding { depth, is_selective: true, score, line, ..Finding::default() })
    }

    pub(super) fn is_finished(&self) -> bool {
        self.portions.iter().all(|portion| portion.is_finished)
    }

    pub(super) fn has_waiting(&self) -> bool {
        self.portions.iter().any(Portion::is_waiting)
    }

    /// Gives a task the shallowest portion that waits.
    pub(super) fn start(&mut self, task: TaskId) {
        let waiting = self.portions.iter_mut().filter(|portion| portion.is_waiting());
        waiting.min_by_key(|portion| portion.depth()).into_iter().for_each(|portion| portion.task = Some(task));
    }

    pub(super) fn portion_of(&self, task: TaskId) -> Option<proto::Portion> {
        let Portion { path, moves, .. } = self.portions.iter().find(|portion| portion.task == Some(task))?;
        let moves = Vec::from_iter(BTreeSet::from_iter(moves.iter().map(|&(index, _)| u32::from(index))));
        Some(proto::Portion { path: path_to_wire(path), moves })
    }

    /// Takes a task's latest finding. Returns whether it should make way for a portion that waits.
    pub(super) fn hear(&mut self, task: TaskId, finding: Finding, is_last: bool) -> bool {
        let Some(portion) = self.portions.iter_mut().find(|portion| portion.task == Some(task)) else { return false };
        // A task that is issued again begins from the first depth.
        let is_deeper = portion.finding.as_ref().is_none_or(|held| finding.depth > held.depth);
        if is_last || portion.finding.as_ref().is_none_or(|held| finding.depth >= held.depth) {
            (portion.finding, portion.is_finished) = (Some(finding), is_last);
        }
        let depth = portion.depth();
        is_deeper && self.portions.iter().any(|other| other.is_waiting() && other.depth() + LEAD <= depth)
    }

    pub(super) fn release(&mut self, task: TaskId) {
        self.portions.iter_mut().for_each(|portion| _ = portion.task.take_if(|held| *held == task));
    }
}

#[cfg(test)]
mod tests;

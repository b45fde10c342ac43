//! A solve's questions and moves in its user's words.

use std::collections::HashMap;

use plygrid_game::{Game, MoveIndex, MoveStyle, Notation};
use plygrid_rulesets::{Bits, Kind, LEFT, side_name};
use plygrid_search::{Horizon, Tree};

use crate::agenda::Question;
use crate::arena::Start;
use crate::puzzle::Puzzle;
use crate::search::{DEPTH, children};

impl<C: Bits> Puzzle<C> {
    /// As [`plygrid_search::Questions::describe_next`].
    pub(crate) fn describe(&self, question: Question) -> (String, u32) {
        let text = match question {
            Question::First(side) => format!("{} moving first", side_name(side)),
            Question::After(side, index) => {
                let played = plygrid_game::spell(&self.contest, &self.situation(side), &[index], MoveStyle::Standard);
                format!("the position after {}'s move {}", side_name(side), played.concat())
            }
            Question::Beside { summand, heap } => format!("summand {} beside a heap of {heap}", u32::from(summand) + 1),
        };
        let asks_both = self.request.first.is_none() && self.contest.kind() != Kind::Impartial;
        let has_second = asks_both && !self.contest.has_payoff() && question == Question::First(LEFT);
        (text, u32::from(has_second && !self.is_own_negative()))
    }

    /// As [`plygrid_search::Questions::name_moves`]. A move of a simpler form is named after a legal move that leads
    /// to the same one.
    pub(crate) fn names_along(
        &self,
        mut real: Start<C>,
        path: &[MoveIndex],
        horizon: Horizon,
    ) -> Vec<Vec<Option<String>>> {
        let mut names = Vec::new();
        for ply in 0..=path.len() {
            let legal = self.contest.moves(&real.situation);
            let Some(places) = self.legal_places(&real, &path[..ply], horizon) else { break };
            let played = |place: Option<usize>| legal.get(place?).copied();
            let name = |&place| Some(self.contest.write_move(&real.situation, played(place)?, MoveStyle::Standard));
            names.push(places.iter().map(name).collect());
            let next = path.get(ply).and_then(|&index| played(*places.get(usize::from(index))?));
            let Some(next) = next else { break };
            real.situation = self.contest.play(&real.situation, next);
        }
        names
    }

    /// For each move at the end of a path, the place of its like among the legal moves of `real`, which is that node.
    fn legal_places(&self, real: &Start<C>, path: &[MoveIndex], horizon: Horizon) -> Option<Vec<Option<usize>>> {
        if path.is_empty() || self.contest.has_payoff() {
            return Some((0..self.contest.count_moves(&real.situation)).map(Some).collect());
        }
        let legal = self.with_sums(|sums| children(sums, real, &[])).ok()?;
        let places: HashMap<_, _> = legal.iter().enumerate().rev().map(|(place, child)| (child.key, place)).collect();
        let simplified = self.children(path, DEPTH, horizon).ok()?;
        Some(simplified.iter().map(|child| places.get(&child.key).copied()).collect())
    }
}

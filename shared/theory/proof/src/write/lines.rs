//! Growing a strategy that plays every line out, from a source of good moves.

use foldhash::HashMap;
use plygrid_game::{Game, Score};
use plygrid_memory::Claim;
use plygrid_rulesets::{Contest, Situation};

use super::ProverError;
use crate::file::push_number;
use crate::{Guarantee, Proof, bytes_of};

/// Gives the place of a move that gets a situation's mover at least some payoff, if there is one. It is also told how
/// many positions there are so far.
type Choose<'a> = &'a mut dyn FnMut(&Situation, Score, usize) -> Result<Option<usize>, ProverError>;

enum Work {
    Visit(Situation),
    Finish(Situation),
}

/// Makes one proof in the first format.
pub struct Prover<'a> {
    contest: &'a Contest,
    limit: usize,
    choose: Choose<'a>,
    /// Whether each position met so far in this strategy has had all its moves answered.
    is_finished: HashMap<Situation, bool>,
    walk: Vec<u8>,
    positions: usize,
    claim: Claim,
}

impl<'a> Prover<'a> {
    /// For at most `limit` positions.
    pub fn new(contest: &'a Contest, limit: usize, choose: Choose<'a>) -> Prover<'a> {
        let (is_finished, walk, claim) = Default::default();
        Prover { contest, limit, choose, is_finished, walk, positions: 0, claim }
    }

    /// Gives a proof about `start` its walk, and returns its number of positions.
    pub fn prove(mut self, proof: &mut Proof, start: &Situation) -> Result<usize, ProverError> {
        for guarantee in &proof.guarantees {
            self.is_finished.clear();
            let mut work = vec![Work::Visit(self.contest.with_turn(start, guarantee.first))];
            while let Some(next) = work.pop() {
                match next {
                    Work::Finish(situation) => drop(self.is_finished.insert(situation, true)),
                    Work::Visit(situation) => self.visit(situation, guarantee, &mut work)?,
                }
            }
        }
        proof.walk = self.walk;
        Ok(self.positions)
    }

    fn visit(&mut self, situation: Situation, guarantee: &Guarantee, work: &mut Vec<Work>) -> Result<(), ProverError> {
        let contest = self.contest;
        if self.is_finished.contains_key(&situation) || !contest.can_move(&situation) {
            return Ok(());
        }
        let moves = contest.moves(&situation);
        // The file is made from a copy of the walk.
        self.claim
            .cover(bytes_of(self.is_finished.len() + work.len() + moves.len(), &situation) + 2 * self.walk.len())?;
        let mut children = Vec::from_iter(moves.into_iter().map(|legal| contest.play(&situation, legal)));
        if situation.mover == guarantee.player {
            // A move that joins a finished part of the strategy adds nothing to it.
            let chosen = match children.iter().position(|child| self.is_finished.get(child) == Some(&true)) {
                Some(place) => place,
                None => (self.choose)(&situation, guarantee.payoff, self.positions)?.ok_or(ProverError::NoMove)?,
            };
            push_number(&mut self.walk, chosen);
            work.push(Work::Visit(children.swap_remove(chosen)));
        } else if self.positions >= self.limit {
            return Err(ProverError::TooLarge(self.limit));
        } else {
            push_number(&mut self.walk, children.len());
            self.positions += 1;
            self.is_finished.insert(situation.clone(), false);
            work.push(Work::Finish(situation));
            work.extend(children.into_iter().rev().map(Work::Visit));
        }
        Ok(())
    }
}

//! Growing a strategy from a source of good moves.

use foldhash::HashMap;
use plygrid_game::{Game, Score};
use plygrid_memory::Claim;
use plygrid_rulesets::{Contest, Situation};

use crate::file::push_number;
use crate::{Guarantee, Proof, bytes_of};

/// Why no proof was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProverError {
    /// It would pass the limit.
    #[error("the proof has more than {0} positions")]
    TooLarge(usize),
    /// The source of moves gave none, or there is no memory to go on.
    #[error("{0}")]
    NoMove(String),
}

/// Makes proofs of one position.
pub struct Prover<'a, F> {
    /// The rules.
    pub contest: &'a Contest,
    /// The position.
    pub situation: &'a Situation,
    /// The most positions that a proof may have.
    pub limit: usize,
    /// Gives the place of a move that gets a situation's mover at least some payoff. It is also told how many
    /// positions there are so far.
    pub choose: F,
}

impl<F: FnMut(&Situation, Score, usize) -> Result<usize, String>> Prover<'_, F> {
    /// A proof of the guarantees, and its number of positions. `position` is the situation as text.
    pub fn prove(&mut self, position: String, guarantees: Vec<Guarantee>) -> Result<(Proof, usize), ProverError> {
        let (mut walk, mut positions) = (Vec::new(), 0);
        for guarantee in &guarantees {
            positions += self.strategy(guarantee, positions, &mut walk)?;
        }
        Ok((Proof { position, is_misere: self.contest.is_misere(), guarantees, walk }, positions))
    }

    fn strategy(&mut self, guarantee: &Guarantee, earlier: usize, walk: &mut Vec<u8>) -> Result<usize, ProverError> {
        enum Work {
            Visit(Situation),
            Finish(Situation),
        }
        let mut claim = Claim::default();
        let (contest, mut is_finished) = (self.contest, HashMap::<Situation, bool>::default());
        let mut work = vec![Work::Visit(contest.with_turn(self.situation, guarantee.first))];
        while let Some(next) = work.pop() {
            let situation = match next {
                Work::Finish(situation) => {
                    is_finished.insert(situation, true);
                    continue;
                }
                Work::Visit(situation) if is_finished.contains_key(&situation) => continue,
                Work::Visit(situation) => situation,
            };
            let moves = contest.moves(&situation);
            // The file is made from a copy of the walk.
            let bytes = bytes_of(is_finished.len() + work.len() + moves.len(), &situation) + 2 * walk.len();
            claim.cover(bytes).map_err(|shortage| ProverError::NoMove(shortage.to_string()))?;
            let mut children = Vec::from_iter(moves.into_iter().map(|legal| contest.play(&situation, legal)));
            if children.is_empty() {
                continue;
            }
            let positions = earlier + is_finished.len();
            if situation.mover == guarantee.player {
                // A move that joins a finished part of the strategy adds nothing to it.
                let joins = children.iter().position(|child| is_finished.get(child) == Some(&true));
                let chosen = joins.map_or_else(|| (self.choose)(&situation, guarantee.payoff, positions), Ok);
                let chosen = chosen.map_err(ProverError::NoMove)?;
                push_number(walk, chosen);
                work.push(Work::Visit(children.swap_remove(chosen)));
            } else if positions >= self.limit {
                return Err(ProverError::TooLarge(self.limit));
            } else {
                push_number(walk, children.len());
                is_finished.insert(situation.clone(), false);
                work.push(Work::Finish(situation));
                work.extend(children.into_iter().rev().map(Work::Visit));
            }
        }
        Ok(is_finished.len())
    }
}

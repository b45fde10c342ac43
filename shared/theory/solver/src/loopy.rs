//! Games whose positions repeat, solved backwards from their ends. They have a few hundred situations at most.

use indexmap::IndexSet;
use plygrid_game::{Game, MoveIndex, Score};
use plygrid_rulesets::{Bits, Contest, Kind, Situation};

use crate::points::for_side;

/// The payoff of every situation that can be reached, and a move that makes progress towards it.
pub(crate) struct Retrograde<C: Bits> {
    situations: IndexSet<Situation<C>>,
    /// Left's payoff.
    payoffs: Vec<Score>,
    best: Vec<Option<MoveIndex>>,
}

impl<C: Bits> Retrograde<C> {
    pub(crate) fn solve(contest: &Contest<C>, start: &Situation<C>) -> Retrograde<C> {
        let mut situations = IndexSet::from([start.clone()]);
        let mut children = Vec::<Vec<usize>>::new();
        while let Some(situation) = situations.get_index(children.len()).cloned() {
            let number = |legal| situations.insert_full(contest.play(&situation, legal)).0;
            children.push(contest.moves(&situation).into_iter().map(number).collect());
        }
        let endless = if let Kind::Loopy { endless } = contest.kind() { endless } else { 0 };
        let start_with = |(situation, children): (&Situation<C>, &Vec<_>)| {
            if children.is_empty() { contest.payoff(situation) } else { endless }
        };
        let mut payoffs = Vec::from_iter(situations.iter().zip(&children).map(start_with));
        let mut best = vec![None; situations.len()];
        // Round n knows the games that can be forced to end within n moves. A move is kept from the round in which its
        // situation's payoff last changed, so it leads to an end sooner.
        loop {
            let before = payoffs.clone();
            for (number, situation) in situations.iter().enumerate() {
                let (options, worth) = (&children[number], |child: usize| for_side(before[child], situation.mover));
                let chosen = options.iter().enumerate().max_by_key(|&(_, &child)| worth(child));
                let Some((index, &child)) = chosen else { continue };
                if best[number].is_none_or(|kept: MoveIndex| worth(options[usize::from(kept)]) < worth(child)) {
                    best[number] = Some(index as MoveIndex);
                }
                payoffs[number] = before[child];
            }
            if payoffs == before {
                return Retrograde { situations, payoffs, best };
            }
        }
    }

    /// Left's payoff, and the mover's best move.
    pub(crate) fn get(&self, situation: &Situation<C>) -> Option<(Score, Option<MoveIndex>)> {
        self.situations.get_index_of(situation).map(|number| (self.payoffs[number], self.best[number]))
    }
}

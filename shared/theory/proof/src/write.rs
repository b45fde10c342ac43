//! Growing a strategy from a source of good moves.

mod threats;

use foldhash::HashMap;
use plygrid_game::{Game, Score};
use plygrid_memory::{Claim, Shortage};
use plygrid_rulesets::{Contest, Situation};

use crate::chains::Connections;
use crate::file::push_number;
use crate::steps::{self, Lemmas};
use crate::{Guarantee, Proof, bytes_of};
use threats::ThreatWriter;

/// Why no proof was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProverError {
    /// It would pass the limit.
    #[error("the proof has more than {0} positions")]
    TooLarge(usize),
    /// There is no memory to go on.
    #[error(transparent)]
    Shortage(#[from] Shortage),
    /// The source of moves failed.
    #[error("{0}")]
    Solver(String),
    /// It gave none.
    #[error("the solver has no move where its own result needs one")]
    NoMove,
}

/// Gives the place of a move that gets a situation's mover at least some payoff, if there is one. It is also told how
/// many positions there are so far.
type Choose<'a> = &'a mut dyn FnMut(&Situation, Score, usize) -> Result<Option<usize>, ProverError>;

enum Work {
    Visit(Situation),
    Finish(Situation),
}

/// Makes one proof.
pub struct Prover<'a> {
    contest: &'a Contest,
    limit: usize,
    choose: Choose<'a>,
    /// For the second format.
    lemmas: Option<Lemmas<'a>>,
    /// In the first: whether each position met so far in this strategy has had all its moves answered.
    is_finished: HashMap<Situation, bool>,
    walk: Vec<u8>,
    positions: usize,
    claim: Claim,
}

impl<'a> Prover<'a> {
    /// For at most `limit` positions. Unless `is_plain`, it uses the second format if a ruleset has a law that helps.
    pub fn new(contest: &'a Contest, limit: usize, is_plain: bool, choose: Choose<'a>) -> Prover<'a> {
        let has_law = contest.rulesets().iter().any(|rules| rules.law().is_some());
        let lemmas = (!is_plain && has_law && steps::apply_to(contest)).then(|| Lemmas::new(contest));
        let (is_finished, walk, claim) = Default::default();
        Prover { contest, limit, choose, lemmas, is_finished, walk, positions: 0, claim }
    }

    /// A proof of the claims about `start`, which `text` reads as, and its number of positions.
    pub fn prove(
        mut self,
        start: &Situation,
        text: String,
        claims: Vec<Guarantee>,
    ) -> Result<(Proof, usize), ProverError> {
        for guarantee in &claims {
            let start = self.contest.with_turn(start, guarantee.first);
            if !self.write_chain(&start, guarantee)? {
                self.write_strategy(start, guarantee)?;
            }
        }
        let (is_misere, has_steps) = (self.contest.is_misere(), self.lemmas.is_some());
        Ok((Proof { position: text, is_misere, guarantees: claims, walk: self.walk, has_steps }, self.positions))
    }

    /// Returns whether the game is one that a chain decides.
    fn write_chain(&mut self, start: &Situation, &Guarantee { player, .. }: &Guarantee) -> Result<bool, ProverError> {
        let Prover { contest, limit, choose, walk, positions, claim, .. } = self;
        // With a blocked cell, the board may fill up with no chain.
        let is_whole = |one: &Connections| start.summands[0].1.cells().count_ones() as usize == one.neighbours.len();
        let connections = Connections::new(contest, start, player).filter(is_whole);
        let Some(connections) = connections.filter(|_| self.lemmas.is_some() && contest.can_move(start)) else {
            return Ok(false);
        };
        let wins = &mut |situation: &Situation, connections: &Connections| {
            if *positions + connections.count >= *limit {
                return Err(ProverError::TooLarge(*limit));
            }
            claim.cover(connections.bytes())?;
            choose(situation, 1, *positions + connections.count).map(|best| best.is_some())
        };
        push_number(walk, steps::CHAIN);
        let (stones, free) = (connections.stones, connections.free);
        let mut writer = ThreatWriter { connections, start, player, wins, walk };
        if start.mover == player { writer.threat(stones, free) } else { writer.connection(stones, free) }?;
        self.positions += writer.connections.count;
        Ok(true)
    }

    fn write_strategy(&mut self, start: Situation, guarantee: &Guarantee) -> Result<(), ProverError> {
        self.is_finished.clear();
        let mut work = vec![Work::Visit(start)];
        while let Some(next) = work.pop() {
            match (next, &mut self.lemmas) {
                (Work::Finish(situation), Some(lemmas)) => lemmas.add(&situation, guarantee.player),
                (Work::Finish(situation), None) => drop(self.is_finished.insert(situation, true)),
                (Work::Visit(situation), _) => self.visit(situation, guarantee, &mut work)?,
            }
        }
        Ok(())
    }

    fn visit(&mut self, situation: Situation, guarantee: &Guarantee, work: &mut Vec<Work>) -> Result<(), ProverError> {
        let contest = self.contest;
        if self.is_finished.contains_key(&situation) || !contest.can_move(&situation) {
            return Ok(());
        }
        if let Some(lemmas) = &mut self.lemmas {
            let step = lemmas.find_step(&situation, guarantee.player);
            step.as_deref().unwrap_or(&[steps::PLAY]).iter().for_each(|&number| push_number(&mut self.walk, number));
            if step.is_some() {
                return Ok(());
            }
        }
        let moves = contest.moves(&situation);
        // The file is made from a copy of the walk.
        let bytes = bytes_of(self.is_finished.len() + work.len() + moves.len(), &situation)
            + self.lemmas.as_ref().map_or(0, Lemmas::bytes)
            + 2 * self.walk.len();
        self.claim.cover(bytes)?;
        let mut children = Vec::from_iter(moves.into_iter().map(|legal| contest.play(&situation, legal)));
        if situation.mover == guarantee.player {
            let chosen = self.choose_among(&children, &situation, guarantee)?;
            push_number(&mut self.walk, chosen);
            work.push(Work::Visit(children.swap_remove(chosen)));
        } else if self.positions >= self.limit {
            return Err(ProverError::TooLarge(self.limit));
        } else {
            push_number(&mut self.walk, children.len());
            self.positions += 1;
            if self.lemmas.is_none() {
                self.is_finished.insert(situation.clone(), false);
            }
            work.push(Work::Finish(situation));
            work.extend(children.into_iter().rev().map(Work::Visit));
        }
        Ok(())
    }

    /// A move that joins a finished part of the strategy, or that a step settles, adds nothing to it.
    fn choose_among(
        &mut self,
        children: &[Situation],
        from: &Situation,
        goal: &Guarantee,
    ) -> Result<usize, ProverError> {
        let joins = children.iter().position(|child| match &mut self.lemmas {
            Some(lemmas) => lemmas.find_step(child, goal.player).is_some(),
            None => self.is_finished.get(child) == Some(&true),
        });
        match joins {
            Some(place) => Ok(place),
            None => (self.choose)(from, goal.payoff, self.positions)?.ok_or(ProverError::NoMove),
        }
    }
}

//! Following a strategy through every line of play, by the rules and the steps that they justify.

use foldhash::HashMap;
use plygrid_game::{Game, MoveStyle, Notation};
use plygrid_memory::{Claim, Shortage};
use plygrid_rulesets::{Contest, Position, Situation, side_name};

use crate::chains::Connections;
use crate::file::take_number;
use crate::steps::{self, Lemmas};
use crate::{Guarantee, MAX_POSITIONS, Proof, bytes_of};

/// Why a proof did not pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refutation {
    /// Where it fails.
    #[error("{0}")]
    False(String),
    /// The check ran out of memory, which says nothing against the proof.
    #[error(transparent)]
    Shortage(#[from] Shortage),
}

pub(crate) type Checked<T> = Result<T, Refutation>;

pub(crate) fn refute<T>(cause: impl Into<String>) -> Checked<T> {
    Err(Refutation::False(cause.into()))
}

type Move = (usize, Position);

/// A position in which the opponent moves, with the moves that have yet to be answered.
struct Branching {
    situation: Situation,
    untried: std::vec::IntoIter<Move>,
    /// The length of the line that leads here.
    depth: usize,
    /// The moves of the open positions before it.
    earlier_moves: usize,
}

struct Check<'a, 'b> {
    contest: &'a Contest,
    guarantee: Guarantee,
    walk: &'a [u8],
    /// For the second format.
    lemmas: Option<&'b mut Lemmas<'a>>,
    positions: usize,
    /// In the first: whether each position met so far has had all its moves answered.
    is_proved: HashMap<Situation, bool>,
    open: Vec<Branching>,
    line: Vec<Move>,
    /// The moves of all the open positions.
    moves: usize,
    claim: Claim,
}

impl Proof {
    /// Checks every strategy on the position that [`Proof::position`] reads as. Returns the number of positions in which
    /// the opponent moves.
    pub fn check(&self, contest: &Contest, situation: &Situation) -> Result<usize, Refutation> {
        let (mut walk, mut positions) = (&self.walk[..], 0);
        let mut lemmas = self.has_steps.then(|| Lemmas::new(contest));
        for &guarantee in &self.guarantees {
            if self.has_steps && !(steps::apply_to(contest) && guarantee.payoff == 1) {
                return refute("the second format proves only a win by the last move");
            }
            let lemmas = lemmas.as_mut();
            let (is_proved, open, line, moves, claim) = Default::default();
            let mut check = Check { contest, guarantee, walk, lemmas, positions, is_proved, open, line, moves, claim };
            let start = contest.with_turn(situation, guarantee.first);
            check.run(start.clone()).map_err(|refutation| check.locate(start, refutation))?;
            (walk, positions) = (check.walk, check.positions);
        }
        if walk.trim_ascii().is_empty() { Ok(positions) } else { refute("the file goes on after its last strategy") }
    }
}

impl Check<'_, '_> {
    fn run(&mut self, start: Situation) -> Result<(), Refutation> {
        self.follow(start)?;
        while let Some(branching) = self.open.last_mut() {
            self.line.truncate(branching.depth);
            if let Some(reply) = branching.untried.next() {
                let next = self.contest.play(&branching.situation, reply);
                self.line.push(reply);
                self.follow(next)?;
            } else {
                self.moves = branching.earlier_moves;
                let Some(Branching { situation, .. }) = self.open.pop() else { break };
                match &mut self.lemmas {
                    Some(lemmas) => lemmas.add(&situation, self.guarantee.player),
                    None => drop(self.is_proved.insert(situation, true)),
                }
            }
        }
        Ok(())
    }

    /// Plays the strategy's moves until the game ends or the opponent is to move.
    fn follow(&mut self, mut situation: Situation) -> Result<(), Refutation> {
        loop {
            let moves = self.contest.moves(&situation);
            if moves.is_empty() {
                let is_met = self.guarantee.is_met_by(self.contest.payoff(&situation));
                return if is_met { Ok(()) } else { refute("the game ends, and not as claimed") };
            }
            if self.is_settled_by_step(&situation)? {
                return Ok(());
            }
            if situation.mover != self.guarantee.player {
                return self.branch(situation, moves);
            }
            let chosen = take_number(&mut self.walk)?;
            let Some(&chosen) = moves.get(chosen) else {
                return refute(format!("it plays move {} of {}", chosen.saturating_add(1), moves.len()));
            };
            self.line.push(chosen);
            situation = self.contest.play(&situation, chosen);
        }
    }

    fn is_settled_by_step(&mut self, situation: &Situation) -> Result<bool, Refutation> {
        let (Some(lemmas), player) = (&mut self.lemmas, self.guarantee.player) else { return Ok(false) };
        match take_number(&mut self.walk)? {
            steps::PLAY => return Ok(false),
            steps::EQUAL => lemmas.check_equal(situation, player)?,
            steps::VALUES => lemmas.check_values(situation, player, &mut self.walk)?,
            steps::CHAIN => self.check_chain(situation)?,
            other => return refute(format!("there is no step {other}")),
        }
        Ok(true)
    }

    fn check_chain(&mut self, situation: &Situation) -> Result<(), Refutation> {
        let player = self.guarantee.player;
        let Some(mut connections) = Connections::new(self.contest, situation, player) else {
            return refute("it is not one game of Hex or Y");
        };
        let check = if situation.mover == player { Connections::check_threat } else { Connections::check_connection };
        let stones = connections.stones;
        check(&mut connections, stones, &mut self.walk, &mut self.claim)?;
        self.positions += connections.count;
        Ok(())
    }

    fn branch(&mut self, situation: Situation, moves: Vec<Move>) -> Result<(), Refutation> {
        match self.is_proved.get(&situation) {
            Some(true) => return Ok(()),
            Some(false) if self.guarantee.allows_endless_play(self.contest) => return Ok(()),
            Some(false) => return refute("play can go on for ever"),
            None if self.positions >= MAX_POSITIONS => {
                return refute(format!("it has more than {MAX_POSITIONS} positions"));
            }
            None => {}
        }
        let answered = take_number(&mut self.walk)?;
        if answered != moves.len() {
            return refute(format!("it answers {answered} moves where there are {}", moves.len()));
        }
        let earlier_moves = self.moves;
        self.moves += moves.capacity();
        let bytes = bytes_of(self.is_proved.len() + self.open.len(), &situation)
            + (self.moves + self.line.len()) * size_of::<Move>()
            + self.lemmas.as_ref().map_or(0, |lemmas| lemmas.bytes())
            + 2 * self.walk.len();
        self.claim.cover(bytes)?;
        self.positions += 1;
        if self.lemmas.is_none() {
            self.is_proved.insert(situation.clone(), false);
        }
        self.open.push(Branching { situation, untried: moves.into_iter(), depth: self.line.len(), earlier_moves });
        Ok(())
    }

    fn locate(&self, mut situation: Situation, refutation: Refutation) -> Refutation {
        let Refutation::False(cause) = refutation else { return refutation };
        let mut place = String::from(if self.line.is_empty() { "at the start" } else { "after" });
        for &played in self.line.iter().take(1000) {
            place += &format!(" {}", self.contest.write_move(&situation, played, MoveStyle::Standard));
            situation = self.contest.play(&situation, played);
        }
        let (player, first) = (side_name(self.guarantee.player), side_name(self.guarantee.first));
        Refutation::False(format!("{player}'s strategy for when {first} starts fails {place}: {cause}"))
    }
}

//! Following a strategy through every line of play, by the rules and the steps that they justify.

use foldhash::HashMap;
use plygrid_game::{Game, MoveStyle, Notation};
use plygrid_memory::{Claim, Shortage};
use plygrid_rulesets::{Contest, Position, Situation, side_name};

use crate::chains::Connections;
use crate::file::take_number;
use crate::steps::{self, Lemmas};
use crate::{Guarantee, MAX_POSITIONS, Proof, bytes_of};

/// Where a proof fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Refutation {
    cause: String,
    shortage: Option<Shortage>,
}

impl Refutation {
    /// Set if the check ran out of memory, which says nothing against the proof.
    pub fn shortage(&self) -> Option<Shortage> {
        self.shortage
    }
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
    shortage: Option<Shortage>,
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
                let cause = "the second format proves only a win by the last move".into();
                return Err(Refutation { cause, shortage: None });
            }
            let ((is_proved, open, line, moves, shortage, claim), lemmas) = (Default::default(), lemmas.as_mut());
            let mut check =
                Check { contest, guarantee, walk, lemmas, positions, is_proved, open, line, moves, shortage, claim };
            let start = contest.with_turn(situation, guarantee.first);
            check.run(start.clone()).map_err(|cause| check.refutation(start, cause))?;
            (walk, positions) = (check.walk, check.positions);
        }
        if !walk.trim_ascii().is_empty() {
            return Err(Refutation { cause: "the file goes on after its last strategy".into(), shortage: None });
        }
        Ok(positions)
    }
}

impl Check<'_, '_> {
    fn run(&mut self, start: Situation) -> Result<(), String> {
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
    fn follow(&mut self, mut situation: Situation) -> Result<(), String> {
        loop {
            let moves = self.contest.moves(&situation);
            if moves.is_empty() {
                let is_met = self.guarantee.is_met_by(self.contest.payoff(&situation));
                return if is_met { Ok(()) } else { Err("the game ends, and not as claimed".into()) };
            }
            if self.is_settled_by_step(&situation)? {
                return Ok(());
            }
            if situation.mover != self.guarantee.player {
                return self.branch(situation, moves);
            }
            let chosen = take_number(&mut self.walk)?;
            let no_such_move = || format!("it plays move {} of {}", chosen.saturating_add(1), moves.len());
            let chosen = *moves.get(chosen).ok_or_else(no_such_move)?;
            self.line.push(chosen);
            situation = self.contest.play(&situation, chosen);
        }
    }

    fn is_settled_by_step(&mut self, situation: &Situation) -> Result<bool, String> {
        let (Some(lemmas), player) = (&mut self.lemmas, self.guarantee.player) else { return Ok(false) };
        match take_number(&mut self.walk)? {
            steps::PLAY => return Ok(false),
            steps::EQUAL => lemmas.check_equal(situation, player)?,
            steps::VALUES => lemmas.check_values(situation, player, &mut self.walk)?,
            steps::CHAIN => self.check_chain(situation)?,
            other => return Err(format!("there is no step {other}")),
        }
        Ok(true)
    }

    fn check_chain(&mut self, situation: &Situation) -> Result<(), String> {
        let Check { contest, guarantee: Guarantee { player, .. }, walk, claim, shortage, .. } = self;
        let mut connections = Connections::new(contest, situation, *player).ok_or("it is not one game of Hex or Y")?;
        let fits = &mut |connections: &Connections| {
            claim.cover(connections.bytes()).map_err(|refused| shortage.insert(refused).to_string())
        };
        if situation.mover == *player {
            connections.check_threat(connections.stones, walk, fits)?;
        } else {
            connections.check_connection(connections.stones, walk, fits)?;
        }
        self.positions += connections.count;
        Ok(())
    }

    fn branch(&mut self, situation: Situation, moves: Vec<Move>) -> Result<(), String> {
        match self.is_proved.get(&situation) {
            Some(true) => return Ok(()),
            Some(false) if self.guarantee.allows_endless_play(self.contest) => return Ok(()),
            Some(false) => return Err("play can go on for ever".into()),
            None if self.positions >= MAX_POSITIONS => {
                return Err(format!("it has more than {MAX_POSITIONS} positions"));
            }
            None => {}
        }
        let answered = take_number(&mut self.walk)?;
        if answered != moves.len() {
            return Err(format!("it answers {answered} moves where there are {}", moves.len()));
        }
        let earlier_moves = self.moves;
        self.moves += moves.capacity();
        let bytes = bytes_of(self.is_proved.len() + self.open.len(), &situation)
            + (self.moves + self.line.len()) * size_of::<Move>()
            + self.lemmas.as_ref().map_or(0, |lemmas| lemmas.bytes())
            + 2 * self.walk.len();
        self.claim.cover(bytes).map_err(|shortage| self.shortage.insert(shortage).to_string())?;
        self.positions += 1;
        if self.lemmas.is_none() {
            self.is_proved.insert(situation.clone(), false);
        }
        self.open.push(Branching { situation, untried: moves.into_iter(), depth: self.line.len(), earlier_moves });
        Ok(())
    }

    fn refutation(&self, mut situation: Situation, cause: String) -> Refutation {
        let mut place = String::from(if self.line.is_empty() { "at the start" } else { "after" });
        for &played in self.line.iter().take(1000) {
            place += &format!(" {}", self.contest.write_move(&situation, played, MoveStyle::Standard));
            situation = self.contest.play(&situation, played);
        }
        let (player, first) = (side_name(self.guarantee.player), side_name(self.guarantee.first));
        let cause = format!("{player}'s strategy for when {first} starts fails {place}: {cause}");
        Refutation { cause, shortage: self.shortage }
    }
}

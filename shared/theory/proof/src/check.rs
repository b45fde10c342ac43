//! Following a strategy that is no list of lemmas through every line of play, by the rules and the steps that they justify.

use foldhash::HashMap;
use plygrid_game::{Game, MoveStyle, Notation};
use plygrid_memory::{Claim, Shortage};
use plygrid_rulesets::{Contest, Position, Situation, side_name};

use crate::chains::Connections;
use crate::file::take_number;
use crate::grounds::{Ground, Support};
use crate::proved::Proved;
use crate::{Format, Guarantee, MAX_POSITIONS, Playbook, Proof, bytes_of, steps};

/// Why a proof did not pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refutation {
    /// Where it fails.
    #[error("{0}")]
    False(String),
    /// The check ran out of memory, which says nothing against the proof.
    #[error(transparent)]
    Shortage(#[from] Shortage),
    /// Nor does its being told to stop.
    #[error("the check was stopped")]
    Stopped,
}

pub(crate) type Checked<T> = Result<T, Refutation>;

pub(crate) fn refute<T>(cause: impl Into<String>) -> Checked<T> {
    Err(Refutation::False(cause.into()))
}

pub(crate) fn require(holds: bool, cause: &str) -> Checked<()> {
    if holds { Ok(()) } else { refute(cause) }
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
    format: Format,
    walk: &'b [u8],
    /// For a format with steps.
    proved: Option<&'a mut Proved>,
    support: &'a mut Support,
    /// Set if the strategy is to be played afterwards.
    playbook: Option<&'a mut Playbook>,
    /// In the first: whether each position met so far has had all its moves answered.
    is_proved: HashMap<Situation, bool>,
    open: Vec<Branching>,
    line: Vec<Move>,
    /// The moves of all the open positions.
    moves: usize,
    claim: Claim,
}

impl Proof {
    /// The playbook takes down its own strategy's moves.
    pub(crate) fn follow_lines(
        &self,
        contest: &Contest,
        situation: &Situation,
        mut playbook: Option<&mut Playbook>,
    ) -> Checked<Support> {
        let (mut walk, mut support) = (&self.walk[..], Support::default());
        let mut proved = (self.format != Format::Plain).then(|| Proved::new(contest, self.format));
        for &guarantee in &self.guarantees {
            let playbook = playbook.as_deref_mut().filter(|playbook| playbook.guarantee == guarantee);
            let (proved, support) = (proved.as_mut(), &mut support);
            let (is_proved, open, line, moves, claim) = Default::default();
            let mut check = Check {
                contest,
                guarantee,
                format: self.format,
                walk,
                proved,
                support,
                playbook,
                is_proved,
                open,
                line,
                moves,
                claim,
            };
            let start = contest.with_turn(situation, guarantee.first);
            check.run(start.clone()).map_err(|refutation| check.locate(start, refutation))?;
            walk = check.walk;
        }
        support += proved.map(|proved| proved.sums.support).unwrap_or_default();
        if walk.trim_ascii().is_empty() { Ok(support) } else { refute("the file goes on after its last strategy") }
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
                match &mut self.proved {
                    Some(proved) => {
                        let form = proved.sums.form(&situation, self.guarantee.player);
                        proved.insert(&form);
                    }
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
            if let Some(playbook) = &mut self.playbook {
                playbook.note_move(&situation, chosen)?;
            }
            situation = self.contest.play(&situation, chosen);
        }
    }

    fn is_settled_by_step(&mut self, situation: &Situation) -> Result<bool, Refutation> {
        let (Some(proved), player) = (&mut self.proved, self.guarantee.player) else { return Ok(false) };
        match take_number(&mut self.walk)? {
            steps::PLAY => return Ok(false),
            steps::EQUAL => {
                let form = proved.sums.form(situation, player);
                require(proved.contains(&form), "no equal position has been proved")?;
            }
            steps::VALUES => {
                let form = proved.sums.form(situation, player);
                let cuts = form.large.iter().map(|_| take_number(&mut self.walk)).collect::<Checked<Vec<_>>>()?;
                require(proved.sums.is_won(&form, &cuts), "the values of its parts do not show a win")?;
            }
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
        connections.has_pairs = self.format == Format::Chains;
        let check = if situation.mover == player { Connections::check_threat } else { Connections::check_connection };
        let stones = connections.stones;
        check(&mut connections, stones, &mut self.walk, &mut self.claim)?;
        self.support.positions += connections.count;
        self.support.rest_on(Ground::Connections);
        if let Some(playbook) = &mut self.playbook {
            playbook.connections = Some(connections);
        }
        Ok(())
    }

    fn branch(&mut self, situation: Situation, moves: Vec<Move>) -> Result<(), Refutation> {
        match self.is_proved.get(&situation) {
            Some(true) => return Ok(()),
            Some(false) if self.guarantee.allows_endless_play(self.contest) => return Ok(()),
            Some(false) => return refute("play can go on for ever"),
            None if self.support.positions >= MAX_POSITIONS => {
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
            + self.proved.as_ref().map_or(0, |proved| proved.bytes())
            + 2 * self.walk.len();
        self.claim.cover(bytes)?;
        self.support.positions += 1;
        if self.proved.is_none() {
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

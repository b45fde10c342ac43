//! Strategies that prove who wins a combinatorial game.
//!
//! This crate knows the rules and nothing of the solver or the store, so a proof that passes [`Proof::check`] does not
//! depend on either. The first format plays every line out. The second may also argue from theory, and is no longer
//! written. The third is a list of lemmas about sums, and the fourth is for virtual connections.

mod boards;
mod chains;
mod check;
mod file;
mod grounds;
mod lemmas;
mod playbook;
mod proved;
mod shapes;
mod steps;
mod sums;
mod write;

use plygrid_game::{Game, Score, Side};
use plygrid_rulesets::{Contest, Kind, LEFT, RIGHT, Situation, side_name};

use chains::Connections;
pub use check::Refutation;
pub use file::{MAX_PROOF_BYTES, Unreadable};
pub use grounds::Support;
pub use playbook::Playbook;
pub use sums::{Form, Split};
pub use write::{Adviser, Author, Chapter, Prover, ProverError, prove_by_chains};

/// The most positions in one proof. Writing or checking takes about 150 bytes for each.
pub const MAX_POSITIONS: usize = 50_000_000;

/// The memory of a table of situations while it doubles, if they are all as large as this one.
fn bytes_of(count: usize, situation: &Situation) -> usize {
    count * (plygrid_memory::DOUBLING * size_of::<(Situation, bool)>() + size_of_val(&situation.summands[..]) + 16)
}

/// What one strategy shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guarantee {
    /// Who starts.
    #[serde(with = "file::Player")]
    pub first: Side,
    /// Whose strategy it is.
    #[serde(with = "file::Player")]
    pub player: Side,
    /// That player gets at least this. Without points, 1 is a win.
    pub payoff: Score,
}

impl Guarantee {
    /// What proves that the player who starts gets exactly `score`.
    pub fn of_score(first: Side, score: Score, has_points: bool) -> Vec<Guarantee> {
        let both =
            [(first, score), (first.opponent(), -score)].map(|(player, payoff)| Guarantee { first, player, payoff });
        both.into_iter().filter(|guarantee| has_points || guarantee.payoff > 0).collect()
    }

    fn is_met_by(&self, left_payoff: Score) -> bool {
        (if self.player == LEFT { left_payoff } else { -left_payoff }) >= self.payoff
    }

    fn allows_endless_play(&self, contest: &Contest) -> bool {
        matches!(contest.kind(), Kind::Loopy { endless } if self.is_met_by(endless))
    }
}

/// How a proof argues. Each is a version of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// It plays every line out.
    Plain = 1,
    /// A line may end in a step from theory.
    Steps = 2,
    /// It lists lemmas.
    Lemmas = 3,
    /// As the second, but a virtual connection may use pairs of cells.
    Chains = 4,
}

impl Format {
    /// The one that gives the shortest proof.
    pub fn best_for(contest: &Contest, situation: &Situation) -> Format {
        let turn_of = |mover| Situation { mover, ..situation.clone() };
        // With a blocked cell, the board may fill up with no chain.
        let is_whole = |one: Connections| situation.summands[0].1.cells().count_ones() as usize == one.neighbours.len();
        let has_chains = Connections::new(contest, situation, LEFT).is_some_and(is_whole);
        match has_theory(contest) {
            true if has_chains && [LEFT, RIGHT].iter().all(|&side| contest.can_move(&turn_of(side))) => Format::Chains,
            true => Format::Lemmas,
            false => Format::Plain,
        }
    }
}

/// Whether the theory of sums holds.
fn has_theory(contest: &Contest) -> bool {
    matches!(contest.kind(), Kind::Impartial | Kind::Partisan) && !contest.is_misere()
}

/// A position, and strategies for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// As `GAME:TEXT`, or a sum.
    pub position: String,
    /// Whether the last player to move loses.
    pub is_misere: bool,
    /// One for each strategy.
    pub guarantees: Vec<Guarantee>,
    /// How they argue.
    pub format: Format,
    /// The strategies, as numbers in the order that a walk through them needs.
    pub walk: Vec<u8>,
}

impl Proof {
    /// Checks every strategy on the position that [`Proof::position`] reads as.
    pub fn check(&self, contest: &Contest, situation: &Situation) -> Result<Support, Refutation> {
        self.check_share(contest, situation, (0, 1), &mut |_| false)
    }

    /// Checks one of so many shares of a list of lemmas, which holds if they all pass. `stop` hears of the lemmas checked.
    /// Any other format is checked whole.
    pub fn check_share(
        &self,
        contest: &Contest,
        situation: &Situation,
        share: (usize, usize),
        stop: &mut dyn FnMut(u64) -> bool,
    ) -> Result<Support, Refutation> {
        self.check_format(contest)?;
        match self.format {
            Format::Lemmas => lemmas::Lemmas::new(self, contest, situation).check(self, share, stop),
            Format::Plain | Format::Steps | Format::Chains => self.follow_lines(contest, situation, None),
        }
    }

    /// Fails unless its format can prove such a claim about this game.
    pub fn check_format(&self, contest: &Contest) -> Result<(), Refutation> {
        let is_for_wins = has_theory(contest) && self.guarantees.iter().all(|guarantee| guarantee.payoff == 1);
        check::require(self.format == Format::Plain || is_for_wins, "its format proves only a win by the last move")
    }

    /// What the strategies show together: an outcome class, or else a sentence.
    pub fn claim(&self, contest: &Contest) -> String {
        let winner =
            |first| self.guarantees.iter().find(|one| one.first == first && one.payoff > 0).map(|one| one.player);
        let sentence = |one: &Guarantee| {
            let (player, first) = (side_name(one.player), side_name(one.first));
            match one.payoff {
                1.. if !contest.has_payoff() => format!("{player} wins if {first} starts"),
                payoff => format!("{player} gets at least {payoff} if {first} starts"),
            }
        };
        match (winner(LEFT).filter(|_| !contest.has_payoff()), winner(RIGHT)) {
            (Some(LEFT), Some(LEFT)) => "L".into(),
            (Some(LEFT), Some(RIGHT)) => "N".into(),
            (Some(RIGHT), Some(LEFT)) => "P".into(),
            (Some(RIGHT), Some(RIGHT)) => "R".into(),
            _ => Vec::from_iter(self.guarantees.iter().map(sentence)).join(", and "),
        }
    }
}

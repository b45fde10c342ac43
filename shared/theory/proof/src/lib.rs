//! Strategies that prove who wins a combinatorial game.
//!
//! This crate knows the rules and nothing of the solver or the store, so a proof that passes [`Proof::check`] does not
//! depend on either. The first format plays every line out. The second may also argue from sums, symmetry, values and
//! virtual connections.

mod chains;
mod check;
mod file;
mod shapes;
mod steps;
mod sums;
mod write;

use plygrid_game::{Score, Side};
use plygrid_rulesets::{Contest, Kind, LEFT, RIGHT, Situation, side_name};

pub use check::Refutation;
pub use file::{MAX_PROOF_BYTES, Unreadable};
pub use write::{Prover, ProverError};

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

/// A position, and strategies for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// As `GAME:TEXT`, or a sum.
    pub position: String,
    /// Whether the last player to move loses.
    pub is_misere: bool,
    /// One for each strategy.
    pub guarantees: Vec<Guarantee>,
    /// The strategies, one after another, as numbers in the order that a walk through them needs.
    walk: Vec<u8>,
    /// Whether it is in the second format, whose steps argue from the rulesets' laws.
    has_steps: bool,
}

impl Proof {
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

//! Allemang oracles: the genus of every sum of a game's heaps from a finite table.

mod build;
mod parse;
mod proof;
mod query;
mod table;
mod tabulate;
mod text;
mod verify;

use std::fmt;

use serde::Serialize;

pub use build::{BuildLimits, Built, Shortfall};
pub use parse::MAX_ORACLE_BYTES;
pub use query::{Answer, BeyondOracle, Move};
pub use verify::{Counterexample, MAX_COUNTERS, Verification, VerifyError, verify};

use crate::{Code, Period};
use table::{Class, Table};

/// The largest heap that an oracle can list.
pub const MAX_ORACLE_HEAP: usize = 10_000;

/// The most entries that an addition table can have.
pub const MAX_TABLE_ENTRIES: usize = 100_000;

/// Symbols are named by the letters A to Z.
const MAX_SYMBOLS: usize = 26;

/// An analysis of an octal game under misère play. It prints as its file and parses from it.
#[derive(Clone, Debug)]
pub struct Oracle {
    code: Code,
    /// What each heap from 0 behaves as: all that are covered, or all up to the first repeat.
    classes: Vec<Class>,
    period: Option<Period>,
    table: Table,
    standing: Standing,
}

/// How far an oracle can be trusted. It prints as `proved`, `verified up to 40 counters`,
/// `partial up to heap 12` or, with none of these, `unverified`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Standing {
    /// Whether it is proved right for all sums of all heaps.
    pub proved: bool,
    /// The largest heap covered, if no period is known.
    pub partial_up_to_heap: Option<usize>,
    /// It agrees with the rules on all positions of up to this many counters.
    pub verified_counters: Option<usize>,
    /// Whether `proved` or `verified_counters` is only what a file says.
    pub claimed_by_file: bool,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.proved.then(|| "proved".to_string()),
            self.partial_up_to_heap.map(|heap| format!("partial up to heap {heap}")),
            self.verified_counters.map(|counters| format!("verified up to {counters} counters")),
        ];
        let text = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let caveat = if self.claimed_by_file { " (as its file claims)" } else { "" };
        write!(f, "{}{caveat}", if text.is_empty() { "unverified" } else { &text })
    }
}

impl Oracle {
    /// The game.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// How far the oracle can be trusted.
    pub fn standing(&self) -> Standing {
        self.standing
    }

    /// The global period (P, S), unless the oracle is partial.
    pub fn period(&self) -> Option<Period> {
        self.period
    }

    /// Each symbol's (p, s), from A on: s + p heaps of that symbol behave like s.
    pub fn symbols(&self) -> &[Period] {
        &self.table.shape.cycles
    }

    /// The number of entries in the addition table.
    pub fn table_entries(&self) -> usize {
        self.table.shape.len
    }

    /// What each listed heap from 1 on behaves as, such as `:2`, `A` or `B+:1`.
    pub fn heap_labels(&self) -> Vec<String> {
        self.classes[1..].iter().map(Class::to_string).collect()
    }

    /// Derives a file's oracle again if it claims to be proved, and withdraws the claim unless that gives the same one.
    pub fn repeat_proof(&mut self) {
        let (Some(period), true) = (self.period, self.standing.proved) else { return };
        let heaps = 2 * period.len() + self.code.max_take() + 2;
        let limits = BuildLimits { heaps, table_entries: MAX_TABLE_ENTRIES, ..BuildLimits::default() };
        let built = Oracle::build(&self.code, limits, |_| false).oracle;
        self.standing.proved = built.period == self.period
            && built.classes == self.classes
            && built.symbols() == self.symbols()
            && built.table.genera == self.table.genera;
        self.standing.claimed_by_file = !self.standing.proved && self.standing.verified_counters.is_some();
    }

    /// Takes the result of verifying this oracle, all shares merged, into its standing. A counterexample withdraws
    /// the claims that it refutes.
    pub fn record(&mut self, verification: &Verification) {
        let standing = &mut self.standing;
        if let Some(counterexample) = &verification.counterexample {
            let counters = counterexample.heaps.iter().sum::<u64>() as usize;
            standing.proved = false;
            standing.verified_counters = counters.checked_sub(1);
        } else {
            standing.verified_counters = standing.verified_counters.max(Some(verification.counters));
        }
        standing.claimed_by_file &= standing.proved || standing.verified_counters > Some(verification.counters);
    }
}

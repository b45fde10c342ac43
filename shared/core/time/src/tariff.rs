//! What a paced process is charged for its work, in place of its CPU time.
//!
//! A process that mostly sleeps wakes with cold caches, so its own CPU time is several times too much.

use std::str::FromStr;
use std::time::Duration;

const DEAREST_NS: f64 = 1e11;

/// Counts of what a process has done.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Work {
    /// Of a search, or of the scheduler's tree.
    pub nodes: usize,
    /// Sent or received, each with one or more messages.
    pub writes: usize,
    /// Sent or received.
    pub messages: usize,
    /// Sent or received.
    pub bytes: usize,
    /// Taken into a replica.
    pub entries: usize,
    /// Sent or received over links between workers.
    pub packets: usize,
}

/// The nanoseconds for one of each kind of [`Work`], in that order. As text they are joined by commas.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq)]
#[display("{}", _0.map(|cost| cost.to_string()).join(","))]
pub struct Tariff([f64; 6]);

impl Tariff {
    /// From the costs in nanoseconds.
    pub fn new(node: f64, write: f64, message: f64, byte: f64, entry: f64, packet: f64) -> Tariff {
        Tariff([node, write, message, byte, entry, packet])
    }

    pub(crate) fn price(&self, Work { nodes, writes, messages, bytes, entries, packets }: Work) -> Duration {
        let parts = self.0.iter().zip([nodes, writes, messages, bytes, entries, packets]);
        Duration::from_nanos(parts.map(|(cost, count)| cost * count as f64).sum::<f64>() as u64)
    }
}

impl FromStr for Tariff {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Tariff, &'static str> {
        let cost = |text: &str| text.parse().ok().filter(|cost| (0.0..=DEAREST_NS).contains(cost));
        let costs: Option<Vec<f64>> = text.split(',').map(cost).collect();
        costs.and_then(|costs| costs.try_into().ok()).map(Tariff).ok_or("expected six costs in nanoseconds")
    }
}

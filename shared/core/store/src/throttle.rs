//! Decides how costly a result must be to be shared.

/// Nodes between adjustments.
const WINDOW: u64 = 1 << 15;
/// An adjustment waits until this many entries were shared or allowed, so that it does not follow noise.
const FEWEST_ENTRIES: f64 = 32.0;
/// The most that one window's excess or shortfall counts for.
const MOST_EXCESS: f64 = 4.0;
const LEAST_SCALE: f64 = 0.05;
const MOST_SCALE: f64 = 100.0;
const LEAST_ALLOWANCE: f64 = 1e-9;

/// Keeps the entries shared per node searched near an allowance, by sharing only the costliest.
#[derive(Clone, Debug)]
pub struct Throttle {
    /// Entries per node.
    allowance: f64,
    /// The threshold times the allowance. About one node in `n` costs `n` nodes or more, so this stays near 1.
    scale: f64,
    nodes: u64,
    entries: u64,
}

impl Default for Throttle {
    fn default() -> Throttle {
        Throttle { allowance: 1.0, scale: 1.0, nodes: 0, entries: 0 }
    }
}

impl Throttle {
    /// Sets how many entries may be shared per node.
    pub fn allow(&mut self, entries_per_node: f64) {
        self.allowance = entries_per_node.max(LEAST_ALLOWANCE);
    }

    /// The nodes that a result must have cost.
    pub fn threshold(&self) -> u64 {
        (self.scale / self.allowance) as u64
    }

    /// Counts work done and entries shared.
    pub fn observe(&mut self, nodes: u64, entries: u64) {
        self.nodes += nodes;
        self.entries += entries;
        let allowed = self.nodes as f64 * self.allowance;
        if self.nodes >= WINDOW && allowed.max(self.entries as f64) >= FEWEST_ENTRIES {
            let excess = (self.entries as f64 / allowed).clamp(1.0 / MOST_EXCESS, MOST_EXCESS);
            self.scale = (self.scale * excess.sqrt()).clamp(LEAST_SCALE, MOST_SCALE);
            (self.nodes, self.entries) = (0, 0);
        }
    }
}

//! Decides how costly a result must be to be shared.

/// Nodes between adjustments.
const WINDOW: u64 = 1 << 15;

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
        self.allowance = entries_per_node.max(1e-9);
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
        if self.nodes >= WINDOW && allowed.max(self.entries as f64) >= 32.0 {
            let excess = (self.entries as f64 / allowed).clamp(0.25, 4.0);
            self.scale = (self.scale * excess.sqrt()).clamp(0.05, 100.0);
            (self.nodes, self.entries) = (0, 0);
        }
    }
}

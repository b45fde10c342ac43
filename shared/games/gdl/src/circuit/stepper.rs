//! Evaluates the circuit for one state at a time, touching only the gates whose inputs changed.
//!
//! Going to a sibling or back to the parent therefore costs about as much as the difference between the states.

use std::ops::Range;
use std::sync::Arc;

use bit_iter::BitIter;

use super::Circuit;
use super::network::{Network, Stage};
use crate::error::Overrun;
use crate::state::{Action, Move, State};

pub(crate) struct Stepper {
    pub(crate) circuit: Arc<Circuit>,
    signals: Signals,
    /// By role: the node of its last move.
    chosen: Vec<Option<usize>>,
    /// This many stages are up to date.
    settled: usize,
}

struct Signals {
    /// A bit for each node.
    values: Vec<u64>,
    /// A bit for each gate whose value may no longer follow from its inputs.
    stale: Vec<u64>,
    /// A bit for each gate in a loop.
    looped: Vec<u64>,
    /// By gate: its true inputs, less the number that it needs.
    surplus: Vec<i32>,
}

impl Stepper {
    pub(crate) fn new(circuit: Arc<Circuit>) -> Stepper {
        let network = &circuit.network;
        let words = network.len() / 64;
        let surplus = (0..network.len()).map(|node| {
            let inputs = network.inputs.of(node);
            let needed = if network.needs_all[node] { inputs.len() } else { 1 };
            inputs.iter().filter(|&wire| wire % 2 == 1).count() as i32 - needed as i32
        });
        let mut looped = vec![0; words];
        network.loops.iter().cloned().flatten().for_each(|node| looped[node / 64] |= 1 << (node % 64));
        let signals = Signals { values: vec![0; words], stale: vec![!0; words], looped, surplus: surplus.collect() };
        Stepper { signals, chosen: vec![None; circuit.moves_of.len()], settled: 0, circuit }
    }

    pub(crate) fn is_terminal(&mut self, state: &State) -> Result<bool, Overrun> {
        self.load(state)?;
        Ok(self.outputs(Stage::Terminal)[0] != 0)
    }

    pub(crate) fn legal(&mut self, state: &State, role: usize, moves: &mut Vec<Move>) -> Result<(), Overrun> {
        self.load(state)?;
        let own = self.circuit.moves_of[role].clone();
        moves.extend(ones_in(self.outputs(Stage::Legal), own).map(|number| Move(Action::Numbered(number as u32))));
        Ok(())
    }

    pub(crate) fn goals(&mut self, state: &State, role: usize) -> Result<Vec<Option<i32>>, Overrun> {
        self.load(state)?;
        let own = self.circuit.goals_of[role].clone();
        let holding: Vec<usize> = ones_in(self.outputs(Stage::Goal), own).collect();
        Ok(holding.into_iter().map(|goal| self.circuit.goal_values[goal]).collect())
    }

    pub(crate) fn next(&mut self, state: &State, joint: &[Move]) -> Result<State, Overrun> {
        self.load(state)?;
        self.settled = self.settled.min(Stage::Next as usize);
        let network = &self.circuit.network;
        for ((chosen, last), own) in joint.iter().zip(&mut self.chosen).zip(&self.circuit.moves_of) {
            let node = match chosen.0 {
                Action::Numbered(number) if own.contains(&(number as usize)) => network.first_move + number as usize,
                _ => return Err(Overrun::Foreign),
            };
            if *last != Some(node) {
                last.replace(node).into_iter().chain([node]).for_each(|node| self.signals.flip(network, node));
            }
        }
        Ok(State::of_bits(self.outputs(Stage::Next)))
    }

    fn load(&mut self, state: &State) -> Result<(), Overrun> {
        let (network, words) = (&self.circuit.network, &state.0[..]);
        if words.len() > network.first_move / 64 {
            return Err(Overrun::Foreign);
        }
        for at in 0..network.first_move / 64 {
            for bit in BitIter::from(self.signals.values[at] ^ words.get(at).copied().unwrap_or(0)) {
                self.signals.flip(network, 64 * at + bit);
                self.settled = 0;
            }
        }
        Ok(())
    }

    fn outputs(&mut self, stage: Stage) -> &[u64] {
        let (network, stage) = (&self.circuit.network, stage as usize);
        if self.settled <= stage {
            self.signals.settle(network, network.stages[self.settled].start / 64..network.stages[stage].end / 64);
            self.settled = stage + 1;
        }
        &self.signals.values[network.outputs[stage].start / 64..network.stages[stage].end / 64]
    }
}

impl Signals {
    #[inline]
    fn is_on(&self, node: usize) -> bool {
        self.values[node / 64] >> (node % 64) & 1 == 1
    }

    #[inline]
    fn flip(&mut self, network: &Network, node: usize) {
        self.values[node / 64] ^= 1 << (node % 64);
        let value = u32::from(self.is_on(node));
        let (surplus, stale, looped) = (&mut self.surplus[..], &mut self.stale[..], &self.looped[..]);
        for &wire in network.readers.of(node) {
            let reader = wire as usize / 2;
            let before = surplus[reader];
            let after = before + 2 * ((wire ^ value) & 1) as i32 - 1;
            surplus[reader] = after;
            // A gate in a loop that loses any input may be left with only the loop's own support.
            let crossed = if (before ^ after) < 0 { !0 } else { looped[reader / 64] };
            stale[reader / 64] |= crossed & 1 << (reader % 64);
        }
    }

    fn settle(&mut self, network: &Network, words: Range<usize>) {
        for at in words {
            while self.stale[at] != 0 {
                let bit = self.stale[at].trailing_zeros();
                let node = 64 * at + bit as usize;
                self.stale[at] &= self.stale[at] - 1;
                if self.looped[at] >> bit & 1 == 1 {
                    self.settle_loop(network, &network.loops[network.loops.partition_point(|span| span.end <= node)]);
                } else if self.is_on(node) != (self.surplus[node] >= 0) {
                    self.flip(network, node);
                }
            }
        }
    }

    /// Starts from all off, since gates in a loop would otherwise keep each other on.
    #[inline(never)]
    fn settle_loop(&mut self, network: &Network, span: &Range<usize>) {
        for node in span.clone() {
            if self.is_on(node) {
                self.flip(network, node);
            }
        }
        let mut rising: Vec<usize> = span.clone().filter(|&node| self.surplus[node] >= 0).collect();
        while let Some(node) = rising.pop() {
            if !self.is_on(node) {
                self.flip(network, node);
                let readers = network.readers.of(node).iter().map(|&wire| wire as usize / 2);
                rising.extend(readers.filter(|reader| span.contains(reader) && self.surplus[*reader] >= 0));
            }
        }
        span.clone().for_each(|node| self.stale[node / 64] &= !(1 << (node % 64)));
    }
}

fn ones_in(words: &[u64], range: Range<usize>) -> impl Iterator<Item = usize> {
    let in_word = |at: usize| BitIter::from(words[at]).map(move |bit| 64 * at + bit);
    (range.start / 64..range.end.div_ceil(64)).flat_map(in_word).filter(move |number| range.contains(number))
}

//! The gates that matter, laid out flat in the order of evaluation.

use std::ops::Range;

use super::gates::{Gate, Wire};
use crate::graph;

/// A group of outputs. Each stage may read the gates of those before it.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Terminal,
    Legal,
    Next,
    Goal,
}

/// Nodes are the facts, the moves, and then each stage's gates and outputs. Each part starts at a multiple of 64.
#[derive(Debug, Default)]
pub(super) struct Network {
    pub(super) first_move: usize,
    /// By stage: all its nodes, and its outputs among them.
    pub(super) stages: [Range<usize>; 4],
    pub(super) outputs: [Range<usize>; 4],
    /// Gates that feed each other, never inverted, and take their least fixpoint. Sorted.
    pub(super) loops: Vec<Range<usize>>,
    pub(super) needs_all: Vec<bool>,
    pub(super) inputs: Lists,
    /// Twice the node that reads this one, plus one if it reads it inverted.
    pub(super) readers: Lists,
}

/// A list for each node, end to end.
#[derive(Debug, Default)]
pub(super) struct Lists {
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    #[inline]
    pub(super) fn of(&self, node: usize) -> &[u32] {
        &self.items[self.bounds[node] as usize..self.bounds[node + 1] as usize]
    }

    fn transposed(&self) -> Lists {
        let mut bounds = vec![0; self.bounds.len()];
        self.items.iter().for_each(|&wire| bounds[wire as usize / 2] += 1);
        (1..bounds.len()).for_each(|node| bounds[node] += bounds[node - 1]);
        let mut items = vec![0; self.items.len()];
        for node in (0..bounds.len() - 1).rev() {
            for &wire in self.of(node) {
                bounds[wire as usize / 2] -= 1;
                items[bounds[wire as usize / 2] as usize] = 2 * node as u32 + wire % 2;
            }
        }
        Lists { bounds, items }
    }
}

impl Network {
    /// `None` if a stage other than `Next` reads a move, since the gates assume that every role has made one.
    pub(super) fn new(gates: &[Gate], facts: usize, moves: usize, outputs: &[Vec<Wire>; 4]) -> Option<Network> {
        const UNPLACED: u32 = u32::MAX;
        let mut network = Network { first_move: facts.next_multiple_of(64), ..Network::default() };
        let mut nodes = vec![UNPLACED; gates.len()];
        for (node, slot) in (0..facts).chain(network.first_move..).zip(&mut nodes[1..=facts + moves]) {
            *slot = node as u32;
        }
        network.inputs.bounds.push(0);
        network.pad(network.first_move + moves);
        for (stage, wires) in outputs.iter().enumerate() {
            let start = network.len();
            let reads = |gate: u32| gates[gate as usize].inputs.iter().map(|wire| wire / 2);
            for component in graph::components(gates.len(), wires.iter().map(|wire| wire / 2), reads) {
                let first = component[0] as usize;
                if stage != Stage::Next as usize && (facts + 1..=facts + moves).contains(&first) {
                    return None;
                }
                if nodes[first] != UNPLACED {
                    continue;
                }
                let span = network.len()..network.len() + component.len();
                component.iter().rev().zip(span.clone()).for_each(|(&gate, node)| nodes[gate as usize] = node as u32);
                for gate in component.iter().rev().map(|&gate| &gates[gate as usize]) {
                    network.push(gate.needs_all, &gate.inputs, &nodes);
                }
                network.loops.extend((span.len() > 1).then_some(span));
            }
            network.pad(network.len());
            network.outputs[stage] = network.len()..network.len() + wires.len();
            wires.iter().for_each(|&wire| network.push(true, &[wire], &nodes));
            network.pad(network.len());
            network.stages[stage] = start..network.len();
        }
        network.readers = network.inputs.transposed();
        Some(network)
    }

    fn push(&mut self, needs_all: bool, wires: &[Wire], nodes: &[u32]) {
        self.needs_all.push(needs_all);
        self.inputs.items.extend(wires.iter().map(|&wire| 2 * nodes[wire as usize / 2] + wire % 2));
        self.inputs.bounds.push(self.inputs.items.len() as u32);
    }

    /// Adds gates that are always off.
    fn pad(&mut self, at_least: usize) {
        (self.len()..at_least.next_multiple_of(64)).for_each(|_| self.push(false, &[], &[]));
    }

    pub(super) fn len(&self) -> usize {
        self.needs_all.len()
    }
}

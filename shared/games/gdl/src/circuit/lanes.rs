//! Plays 64 random games at once, one in each bit of a word. A lane starts a new game as soon as its own ends.

use std::ops::Range;

use bit_iter::BitIter;

use super::Circuit;
use super::network::{Network, Stage};
use crate::reasoner::MAX_PLAYOUT_PLIES;

/// Returns the number of state changes.
pub(crate) fn playouts(circuit: &Circuit, mut games: u64, random: &mut fastrand::Rng) -> u64 {
    let network = &circuit.network;
    let mut lanes = Lanes { network, values: vec![0; network.len()], options: std::array::from_fn(|_| Vec::new()) };
    let starts_true = |fact: usize| circuit.initial.0.get(fact / 64).is_some_and(|word| word >> (fact % 64) & 1 == 1);
    let (mut playing, mut changes, mut plies) = (0u64, 0, [0; 64]);
    while playing != 0 || games > 0 {
        let carried = playing;
        for lane in BitIter::from(!playing).take(games.min(64) as usize) {
            playing |= 1 << lane;
            plies[lane] = 0;
            games -= 1;
        }
        for (fact, next) in network.outputs[Stage::Next as usize].clone().enumerate() {
            lanes.values[fact] = lanes.values[next] & carried | if starts_true(fact) { !carried } else { 0 };
        }
        lanes.evaluate(Stage::Terminal);
        playing &= !lanes.values[network.outputs[Stage::Terminal as usize].start];
        lanes.evaluate(Stage::Legal);
        for own in &circuit.moves_of {
            playing = lanes.choose(own.clone(), playing, random);
        }
        lanes.evaluate(Stage::Next);
        changes += u64::from(playing.count_ones());
        for lane in BitIter::from(playing) {
            plies[lane] += 1;
            playing &= !(u64::from(plies[lane] == MAX_PLAYOUT_PLIES) << lane);
        }
    }
    changes
}

struct Lanes<'a> {
    network: &'a Network,
    /// By node.
    values: Vec<u64>,
    /// By lane: the nodes of one role's legal moves.
    options: [Vec<u32>; 64],
}

impl Lanes<'_> {
    /// Picks one of a role's moves in each playing lane, and returns the lanes that had one.
    fn choose(&mut self, own: Range<usize>, playing: u64, random: &mut fastrand::Rng) -> u64 {
        let first_legal = self.network.outputs[Stage::Legal as usize].start;
        let mut able = 0;
        for number in own {
            let (node, legal) = (self.network.first_move + number, self.values[first_legal + number] & playing);
            self.values[node] = 0;
            able |= legal;
            BitIter::from(legal).for_each(|lane| self.options[lane].push(node as u32));
        }
        for lane in BitIter::from(able) {
            let options = &mut self.options[lane];
            self.values[options[random.usize(..options.len())] as usize] |= 1 << lane;
            options.clear();
        }
        able
    }

    fn evaluate(&mut self, stage: Stage) {
        let (network, nodes) = (self.network, &self.network.stages[stage as usize]);
        let mut done = nodes.start;
        for span in network.loops.iter().filter(|span| nodes.contains(&span.start)) {
            self.sweep(done..span.start);
            self.values[span.clone()].fill(0);
            while self.sweep(span.clone()) {}
            done = span.end;
        }
        self.sweep(done..network.outputs[stage as usize].end);
    }

    /// Returns whether any value changed.
    #[inline]
    fn sweep(&mut self, nodes: Range<usize>) -> bool {
        let mut changed = 0;
        for node in nodes {
            let read = |&wire: &u32| self.values[wire as usize / 2] ^ u64::from(wire % 2).wrapping_neg();
            let inputs = self.network.inputs.of(node).iter().map(read);
            let value = if self.network.needs_all[node] {
                inputs.fold(!0, |all, input| all & input)
            } else {
                inputs.fold(0, |any, input| any | input)
            };
            changed |= std::mem::replace(&mut self.values[node], value) ^ value;
        }
        changed != 0
    }
}

//! A ground game as a Boolean circuit from facts and moves to everything else.

mod gates;
mod lanes;
mod network;
mod stepper;

use std::ops::Range;

use bit_iter::BitIter;

use crate::ground::Ground;
use crate::state::State;
use crate::symbols::{Symbol, Symbols};
use crate::terms::Term;
use gates::{Gate, Gates, OFF, ON, Wire};
pub(crate) use lanes::playouts;
use network::Network;
pub(crate) use stepper::Stepper;

/// With more possible facts than this, a list of the true ones makes a smaller state than a bitset.
const MAX_FACTS: usize = 1 << 16;
/// Bounds the spellings of all facts and moves.
const MAX_SYMBOLS: usize = 1 << 22;

#[derive(Debug)]
pub(crate) struct Circuit {
    pub(crate) initial: State,
    /// Spellings, sorted.
    facts: Vec<Vec<Symbol>>,
    /// Spellings, role after role.
    moves: Vec<Vec<Symbol>>,
    moves_of: Vec<Range<usize>>,
    goal_values: Vec<Option<i32>>,
    goals_of: Vec<Range<usize>>,
    network: Network,
}

impl Circuit {
    /// `initial` comes from the interpreter. `None` if the game is better left to that.
    pub(crate) fn new(ground: &Ground, symbols: &Symbols, initial: &State) -> Option<Circuit> {
        let Ground { terms, atoms, .. } = ground;
        let (moves, goals) = (atoms.moves.concat(), atoms.goals.concat());
        let inputs: Vec<Term> = atoms.facts.iter().map(|fact| fact.0).chain(moves.iter().map(|own| own.0)).collect();
        if atoms.facts.len() > MAX_FACTS || inputs.iter().map(|&atom| terms.size(atom)).sum::<usize>() > MAX_SYMBOLS {
            return None;
        }
        let moves_of = ranges(&atoms.moves);
        let mut gates = Gates::new(atoms.facts.len(), &moves_of);
        let wires = wire_up(ground, &inputs, &mut gates);
        let wire = |atom: Option<Term>| atom.map_or(OFF, |atom| wires[atom as usize]);
        let outputs = [
            vec![wire(atoms.terminal)],
            moves.iter().map(|own| wire(Some(own.1))).collect(),
            atoms.facts.iter().map(|fact| wire(fact.1)).collect(),
            goals.iter().map(|&goal| wire(Some(goal))).collect(),
        ];
        let facts: Vec<_> = atoms.facts.iter().map(|fact| terms.spelling(terms.args(fact.0)[0])).collect();
        Some(Circuit {
            network: Network::new(&gates.list, facts.len(), moves.len(), &outputs)?,
            initial: to_bits(initial, &facts)?,
            facts,
            moves: moves.iter().map(|own| terms.spelling(terms.args(own.0)[1])).collect(),
            moves_of,
            goal_values: goals.iter().map(|&goal| symbols.integer(terms.symbol(terms.args(goal)[1]))).collect(),
            goals_of: ranges(&atoms.goals),
        })
    }

    pub(crate) fn spell_move(&self, number: u32) -> &[Symbol] {
        self.moves.get(number as usize).map_or(&[], |spelling| spelling)
    }

    pub(crate) fn spell_state(&self, state: &State) -> Vec<Symbol> {
        let numbers = (0..).zip(&state.0).flat_map(|(at, &word)| BitIter::from(word).map(move |bit| 64 * at + bit));
        numbers.filter_map(|number| self.facts.get(number)).flatten().copied().collect()
    }
}

/// The wire of each atom.
fn wire_up(ground: &Ground, inputs: &[Term], gates: &mut Gates) -> Vec<Wire> {
    let mut wires = vec![OFF; ground.terms.len()];
    inputs.iter().zip(1..).for_each(|(&atom, gate)| wires[atom as usize] = 2 * gate);
    let bodies = |atom: Term, wires: &[Wire]| {
        let wire = |literal: &u32| wires[*literal as usize / 2] ^ (literal % 2);
        let useful = ground.bodies(atom).filter(|body| !body.contains(&(2 * atom)));
        let fact = ground.always_holds(atom).then(|| vec![ON]);
        useful.map(|body| body.iter().map(wire).collect()).chain(fact).collect::<Vec<Vec<Wire>>>()
    };
    for component in &ground.components {
        if let [atom] = component[..] {
            let is_input = wires[atom as usize] != OFF;
            if !is_input {
                wires[atom as usize] = gates.any_of_all(bodies(atom, &wires));
            }
            continue;
        }
        component.iter().for_each(|&atom| wires[atom as usize] = gates.push(Gate::default()));
        for &atom in component {
            let mut branches: Vec<Wire> = bodies(atom, &wires).into_iter().map(|body| gates.all(body)).collect();
            branches.sort_unstable();
            branches.dedup();
            gates.list[wires[atom as usize] as usize / 2].inputs = branches.into();
        }
    }
    wires
}

/// Where each list lies in their concatenation.
fn ranges<T>(lists: &[Vec<T>]) -> Vec<Range<usize>> {
    lists.iter().scan(0, |start, list| Some(std::mem::replace(start, *start + list.len())..*start)).collect()
}

/// Both sides list facts in the same order, and no spelling is a prefix of another.
fn to_bits(spelled: &State, facts: &[Vec<Symbol>]) -> Option<State> {
    let symbols: Vec<Symbol> = spelled.symbols().collect();
    let mut rest = &symbols[..];
    let mut words = vec![0; facts.len().div_ceil(64)];
    for (number, fact) in facts.iter().enumerate() {
        if let Some(after) = rest.strip_prefix(&fact[..]) {
            rest = after;
            words[number / 64] |= 1 << (number % 64);
        }
    }
    rest.is_empty().then(|| State::of_bits(&words))
}

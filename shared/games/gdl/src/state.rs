//! States and moves. Each means something only to the kind of machine that made it, for the same rules.

use std::sync::Arc;

use plygrid_game::Key;
use smallvec::SmallVec;

use crate::symbols::Symbol;

/// The facts that are true: a bit for each under a circuit, and their sorted spellings under the interpreter.
///
/// It takes 32 bytes, and one allocation if the game has more than 192 possible facts. The default has no facts.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct State(pub(crate) SmallVec<[u64; 3]>);

impl Clone for State {
    fn clone(&self) -> State {
        State(SmallVec::from_slice(&self.0))
    }
}

impl State {
    /// A hash that is the same in every process.
    pub fn key(&self) -> Key {
        self.0.iter().fold(Key::of_pair(0, self.0.len() as u64), |key, &word| key.with(word))
    }

    /// The size of its allocation, if it has one.
    pub fn heap_bytes(&self) -> usize {
        if self.0.spilled() { (self.0.capacity() + 2) * size_of::<u64>() } else { 0 }
    }

    /// Drops empty words at the end, so that the state with no facts has one form.
    pub(crate) fn of_bits(words: &[u64]) -> State {
        State(SmallVec::from_slice(&words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]))
    }

    pub(crate) fn of_symbols(symbols: &[Symbol]) -> State {
        let pack = |pair: &[Symbol]| pair.iter().rev().fold(0, |word, &symbol| word << 32 | u64::from(symbol));
        let mut words = SmallVec::with_capacity(symbols.len().div_ceil(2));
        words.extend(symbols.chunks(2).map(pack));
        State(words)
    }

    /// No term is spelled with symbol 0, so it can pad the last word.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.iter().flat_map(|&word| [word as Symbol, (word >> 32) as Symbol]).filter(|&symbol| symbol != 0)
    }
}

/// What one role does in one step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move(pub(crate) Action);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    /// A position in the circuit's list of all roles' moves.
    Numbered(u32),
    Spelled(Arc<[Symbol]>),
}

//! Addition tables, and the classes of heaps that index them.

use std::fmt;

use crate::misere::Adder;
use crate::{Code, Genus, Period};

/// What a heap behaves as: an adder, a formal symbol, or their sum. Simpler classes sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    pub(super) symbol: Option<usize>,
    pub(super) adder: Adder,
}

impl Class {
    pub(super) fn of_symbol(symbol: usize) -> Self {
        Class { symbol: Some(symbol), adder: Adder(0) }
    }
}

pub(super) fn letter(symbol: usize) -> char {
    char::from(b'A' + symbol as u8)
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.symbol.map(letter), self.adder.0) {
            (None, adder) => write!(f, ":{adder}"),
            (Some(letter), 0) => write!(f, "{letter}"),
            (Some(letter), adder) => write!(f, "{letter}+:{adder}"),
        }
    }
}

/// The sum of two classes, which is what a move leaves of a heap.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Remains {
    symbols: [Option<usize>; 2],
    pub(super) adder: Adder,
}

impl Remains {
    pub(super) fn new(left: Class, right: Class) -> Self {
        let symbols = [left.symbol.min(right.symbol), left.symbol.max(right.symbol)];
        Remains { symbols, adder: left.adder + right.adder }
    }

    /// The options of `heap`, sorted and distinct, given the classes of all smaller heaps.
    pub(super) fn of_heap(code: &Code, classes: &[Class], heap: usize) -> Vec<Self> {
        let mut options: Vec<_> = code.options(heap).map(|(a, b)| Remains::new(classes[a], classes[b])).collect();
        options.sort_unstable();
        options.dedup();
        options
    }
}

impl From<Class> for Remains {
    fn from(class: Class) -> Self {
        Remains::new(class, Class::default())
    }
}

/// Numbers the sums of symbols. An entry is a mixed-radix number whose digits count the symbols, A's the lowest.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub(super) cycles: Vec<Period>,
    pub(super) len: usize,
    /// For each entry and symbol, the entry with one more of that symbol.
    successors: Vec<u32>,
}

impl Shape {
    /// `None` if there would be more than `max_entries` entries.
    pub(super) fn new(cycles: Vec<Period>, max_entries: usize) -> Option<Self> {
        let grow = |len: usize, cycle: &Period| len.checked_mul(cycle.len()).filter(|&len| len <= max_entries);
        let len = cycles.iter().try_fold(1, grow)?;
        let mut successors = Vec::with_capacity(len * cycles.len());
        for entry in 0..len {
            let mut stride = 1;
            for cycle in &cycles {
                let count = entry / stride % cycle.len();
                successors.push((entry - count * stride + cycle.reduce(count as u64 + 1) * stride) as u32);
                stride *= cycle.len();
            }
        }
        Some(Shape { cycles, len, successors })
    }

    /// The entry for any numbers of each symbol.
    pub(super) fn entry(&self, counts: &[usize]) -> usize {
        let digits = self.cycles.iter().zip(counts).rev();
        digits.fold(0, |entry, (cycle, &count)| entry * cycle.len() + cycle.reduce(count as u64))
    }

    /// The entry for `counts` with one `symbol` taken out, if there is one to take.
    pub(super) fn entry_without(&self, counts: &[usize], symbol: Option<usize>) -> Option<usize> {
        self.cycles.iter().zip(counts).enumerate().rev().try_fold(0, |entry, (index, (cycle, &count))| {
            let left = count.checked_sub(usize::from(symbol == Some(index)))?;
            Some(entry * cycle.len() + cycle.reduce(left as u64))
        })
    }

    pub(super) fn counts(&self, mut entry: usize) -> Vec<usize> {
        let digit = |cycle: &Period| {
            let count = entry % cycle.len();
            entry /= cycle.len();
            count
        };
        self.cycles.iter().map(digit).collect()
    }

    /// The entry with the symbols of `remains` added.
    pub(super) fn plus(&self, entry: usize, remains: Remains) -> usize {
        let add = |entry, symbol| self.successors[entry * self.cycles.len() + symbol] as usize;
        remains.symbols.into_iter().flatten().fold(entry, add)
    }

    /// All counts up to and including each symbol's s + p, in order. Any larger sum has the same entry as one of
    /// these, and still has after one symbol is taken from both.
    pub(super) fn counts_with_rim(&self) -> impl Iterator<Item = Vec<usize>> + '_ {
        std::iter::successors(Some(vec![0; self.cycles.len()]), |counts: &Vec<usize>| {
            let place = counts.iter().zip(&self.cycles).position(|(&count, cycle)| count < cycle.len())?;
            let mut next = counts.clone();
            next[..place].fill(0);
            next[place] += 1;
            Some(next)
        })
    }
}

/// The genus of each sum of symbols.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) shape: Shape,
    pub(super) genera: Vec<Genus>,
    /// The index from which the gammas of every entry alternate.
    pub(super) settled: usize,
}

impl Table {
    pub(super) fn new(shape: Shape, genera: Vec<Genus>) -> Self {
        Table { shape, settled: genera.iter().map(Genus::settled).max().unwrap_or(0), genera }
    }

    /// The table of a game without symbols.
    pub(super) fn of_adders() -> Self {
        Table::new(Shape { cycles: Vec::new(), len: 1, successors: Vec::new() }, vec![Genus::from_options(&[])])
    }

    /// The genus of an entry plus `remains`, as a genus still to be shifted by an adder.
    pub(super) fn sum(&self, entry: usize, remains: Remains) -> (&Genus, Adder) {
        (&self.genera[self.shape.plus(entry, remains)], remains.adder)
    }

    pub(super) fn genus(&self, entry: usize, class: Class) -> Genus {
        let (genus, adder) = self.sum(entry, class.into());
        genus.plus(adder)
    }

    /// The misère nim value of an entry plus an adder plus `remains`.
    pub(super) fn value(&self, entry: usize, adder: Adder, remains: Remains) -> u64 {
        let (genus, adder) = (self.sum(entry, remains).0, adder + remains.adder);
        genus.gamma(adder.twos()) ^ adder.ones()
    }
}

//! The proof that a table gives the misère nim value of every sum of the heaps classified so far, together with
//! any Nim heaps of sizes 1 and 2, and hence its gammas.
//!
//! By induction on the position it suffices that the table's values obey the mex rule: no move keeps the value, and
//! every smaller value is reached. The values of a position and its options depend only on its counts of symbols,
//! its adder and which heaps occur in it. The counts repeat by each (p, s) and the adder by the alternation of the
//! gammas, so finitely many cases cover all positions.

use std::collections::BTreeMap;

use super::build::Shortfall;
use super::table::{Class, Remains, Table};
use crate::meter::Meter;
use crate::misere::Adder;

/// A heap, as far as the proof needs to know it.
#[derive(Clone)]
struct Mover {
    /// `None` for the heaps from which the table was filled: Nim heaps, and the first heap of each symbol.
    suspect: Option<usize>,
    class: Class,
    options: Vec<Remains>,
}

/// The moves of all heaps, without repetitions that add nothing to prove.
#[derive(Clone)]
pub(super) struct Moves {
    /// Each move between classes and the first heap that has it.
    steps: BTreeMap<(Class, Remains), usize>,
    /// In order of size. A heap that has all the options of an earlier one of its class reaches all it reaches.
    movers: Vec<Mover>,
}

/// A case that breaks the mex rule.
pub(super) struct Fault {
    /// The heap whose class is most likely wrong.
    pub(super) heap: usize,
    /// The symbols in the position, which rank faults: a small one is less likely to be an echo of another.
    pub(super) counts: Vec<usize>,
}

impl Moves {
    pub(super) fn new() -> Self {
        let class = |adder| Class { symbol: None, adder: Adder(adder) };
        let mut moves = Moves { steps: BTreeMap::new(), movers: Vec::new() };
        for size in [1, 2] {
            moves.add(0, true, class(size), &(0..size).map(|left| class(left).into()).collect::<Vec<_>>());
        }
        moves
    }

    /// Adds a heap with sorted `options`, and says whether there is anything new to prove.
    pub(super) fn add(&mut self, heap: usize, defines_class: bool, class: Class, options: &[Remains]) -> bool {
        let steps_before = self.steps.len();
        for &option in options {
            self.steps.entry((class, option)).or_insert(heap);
        }
        let has_all_of = |other: &Mover| other.options.iter().all(|option| options.binary_search(option).is_ok());
        let adds_nothing = options.is_empty() || self.movers.iter().any(|m| m.class == class && has_all_of(m));
        if !adds_nothing {
            self.movers.push(Mover { suspect: (!defines_class).then_some(heap), class, options: options.to_vec() });
        }
        !adds_nothing || self.steps.len() > steps_before
    }

    pub(super) fn size(&self) -> usize {
        self.steps.len() + self.movers.iter().map(|mover| mover.options.len()).sum::<usize>()
    }

    /// Whether the mex rule holds in every case. Faults go to `report`, which says whether to look for more.
    pub(super) fn prove(
        &self,
        table: &Table,
        meter: &mut Meter,
        report: &mut dyn FnMut(Fault) -> bool,
    ) -> Result<bool, Shortfall> {
        let most_twos = self.movers.iter().map(|mover| mover.class.adder.twos()).max().unwrap_or(0);
        let adders = Adders { len: 2 * (table.settled + most_twos + 2) };
        let largest = table.genera.iter().flat_map(|genus| genus.gammas(genus.settled() + 2)).max().unwrap_or(0);
        if adders.len > 64 || largest >= 64 {
            return Err(Shortfall::GenusLimit);
        }
        let mut holds = true;
        for entry in 0..table.shape.len {
            meter.charge(self.steps.len() * 2 * (table.settled + 2))?;
            for heap in self.heaps_that_keep_a_value(table, entry) {
                holds = false;
                if !report(Fault { heap, counts: table.shape.counts(entry) }) {
                    return Ok(false);
                }
            }
        }
        let work = self.size() - self.steps.len();
        for counts in table.shape.counts_with_rim() {
            meter.charge(work * adders.len)?;
            if let Some(heap) = self.heap_that_misses_a_value(table, &counts, adders) {
                holds = false;
                if !report(Fault { heap, counts }) {
                    return Ok(false);
                }
            }
        }
        Ok(holds)
    }

    /// Heaps with a move that, beside `entry` and some adder, leaves the value unchanged.
    fn heaps_that_keep_a_value(&self, table: &Table, entry: usize) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(move |(&(class, option), &heap)| {
            let ((before, from), (after, to)) = (table.sum(entry, class.into()), table.sum(entry, option));
            let keeps = |k| before.gamma(k + from.twos()) ^ from.ones() == after.gamma(k + to.twos()) ^ to.ones();
            (0..table.settled + 2).any(keeps).then_some(heap)
        })
    }

    /// Looks for a position with these symbols made only of heaps that all fail to reach one smaller value.
    fn heap_that_misses_a_value(&self, table: &Table, counts: &[usize], adders: Adders) -> Option<usize> {
        let shape = &table.shape;
        let entry = shape.entry(counts);
        let rest = |mover: &Mover| shape.entry_without(counts, mover.class.symbol);
        let present: Vec<(&Mover, usize)> = self.movers.iter().filter_map(|m| Some((m, rest(m)?))).collect();
        let mut missed: Vec<(&Mover, u64)> = Vec::new();
        let mut missed_by_symbol = vec![0; counts.len()];
        for adder in (0..adders.len).map(Adder) {
            let smaller = (1u64 << table.value(entry, adder, Remains::default())) - 1;
            missed.clear();
            missed_by_symbol.fill(0);
            for &(mover, rest) in present.iter().filter(|(mover, _)| mover.class.adder.twos() <= adder.twos()) {
                let value = |&option| table.value(rest, adder - mover.class.adder, option);
                let values = mover.options.iter().map(value).fold(smaller, |left, value| left & !(1 << value));
                missed.push((mover, values));
                mover.class.symbol.into_iter().for_each(|symbol| missed_by_symbol[symbol] |= values);
            }
            let in_position = missed_by_symbol.iter().zip(counts).filter(|&(_, &count)| count > 0);
            let doubtful = in_position.fold(smaller, |values, (missed, _)| values & missed);
            for value in (0..64 - doubtful.leading_zeros()).filter(|value| doubtful >> value & 1 == 1) {
                let failing = || missed.iter().filter(|(_, values)| values >> value & 1 == 1).map(|&(mover, _)| mover);
                let suffice = |last_suspect: usize| {
                    let classes = failing().filter(|mover| mover.suspect <= Some(last_suspect)).map(|m| m.class);
                    adders.can_form(&classes.collect::<Vec<_>>(), table, counts, adder)
                };
                if suffice(usize::MAX) {
                    return Some(failing().filter_map(|mover| mover.suspect).find(|&heap| suffice(heap)).unwrap_or(0));
                }
            }
        }
        None
    }
}

/// The adders below `len`, in sets of one bit each. The last four stand for all larger ones too: they are so large
/// that the gammas alternate even after any one heap is taken out.
#[derive(Clone, Copy)]
struct Adders {
    len: usize,
}

impl Adders {
    /// Whether a position of at least one heap, all of these classes, has these symbols and this adder.
    fn can_form(self, classes: &[Class], table: &Table, counts: &[usize], adder: Adder) -> bool {
        let one_more = |sums: u64, symbol: Option<usize>| {
            let of_symbol = classes.iter().filter(|class| class.symbol == symbol);
            of_symbol.fold(0, |all, class| all | self.shift(sums, class.adder))
        };
        let mut sums = if counts.iter().all(|&count| count == 0) { one_more(1, None) } else { 1 };
        for (symbol, (&count, cycle)) in counts.iter().zip(&table.shape.cycles).enumerate() {
            let more = |sums, heaps| (0..heaps).fold(sums, |sums, _| one_more(sums, Some(symbol)));
            sums = more(sums, count);
            if count > cycle.preperiod {
                sums = closure(sums, |sums| more(sums, cycle.period));
            }
        }
        closure(sums, |sums| one_more(sums, None)) >> adder.0 & 1 == 1
    }

    fn shift(self, sums: u64, by: Adder) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let sums = if by.ones() == 1 { (sums & EVEN) << 1 | (sums >> 1 & EVEN) } else { sums };
        let top = 0b11 << (self.len - 2);
        (0..by.twos()).fold(sums, |sums, _| (sums & !top) << 2 | (sums & top) >> 2)
    }
}

fn closure(mut set: u64, step: impl Fn(u64) -> u64) -> u64 {
    loop {
        let grown = set | step(set);
        if grown == set {
            return set;
        }
        set = grown;
    }
}

//! Extending an analysis heap by heap: guess a class for the heap, prove it, and repair what it upsets.

use std::collections::{BTreeMap, BTreeSet};

use super::proof::{Fault, Moves};
use super::table::{Class, Remains, Shape, Table};
use super::tabulate::{Overflow, tabulate, widen};
use super::{MAX_ORACLE_HEAP, MAX_SYMBOLS, MAX_TABLE_ENTRIES, Oracle, Standing};
use crate::meter::{Meter, Stopped};
use crate::misere::Adder;
use crate::period::guy_smith;
use crate::{Code, Genus, Period};

/// Where building gives up and settles for a partial oracle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuildLimits {
    /// The largest heap to analyse, at most [`MAX_ORACLE_HEAP`]. Proving a period takes about 2 (P + S) heaps.
    pub heaps: usize,
    /// The most entries in the addition table, at most [`MAX_TABLE_ENTRIES`].
    pub table_entries: usize,
    /// The most work, roughly in table look-ups.
    pub work: u64,
}

impl Default for BuildLimits {
    fn default() -> Self {
        BuildLimits { heaps: 1000, table_entries: 20_000, work: 4_000_000_000 }
    }
}

/// Why an oracle is partial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    /// All heaps up to this one were analysed.
    #[error("heaps up to {0} do not prove a period")]
    HeapLimit(usize),
    /// The next heap needs more table entries than this.
    #[error("the next heap needs an addition table of more than {0} entries")]
    TableLimit(usize),
    /// The next heap needs more than this much work.
    #[error("the next heap needs more than the limit of {0} steps of work")]
    WorkLimit(u64),
    /// The next heap leads to a genus beyond what the proof handles.
    #[error("the next heap leads to a genus too large or too long to prove")]
    GenusLimit,
    /// The caller asked to stop.
    #[error("building was stopped")]
    Stopped,
}

impl From<Stopped> for Shortfall {
    fn from(_: Stopped) -> Self {
        Shortfall::Stopped
    }
}

/// The result of [`Oracle::build`].
#[derive(Clone, Debug)]
pub struct Built {
    /// The oracle, as far as it got.
    pub oracle: Oracle,
    /// Why it is partial, if it is.
    pub shortfall: Option<Shortfall>,
    /// The work done.
    pub work: u64,
}

impl Oracle {
    /// Analyses heaps 1, 2, ... until a global period is proved or a limit is reached. `stop` is polled with the work
    /// done so far; stopping gives a partial oracle too.
    pub fn build(code: &Code, limits: BuildLimits, mut stop: impl FnMut(u64) -> bool) -> Built {
        let mut stop = |work| work > limits.work || stop(work);
        let mut meter = Meter::new(&mut stop);
        let mut analysis = Analysis::new(code, limits.table_entries.clamp(1, MAX_TABLE_ENTRIES));
        let ending = analysis.run(limits.heaps.min(MAX_ORACLE_HEAP), &mut meter);
        let Analysis { mut classes, table, .. } = analysis;
        let (period, work) = (ending.ok(), meter.work);
        classes.truncate(period.map_or(usize::MAX, Period::len));
        let partial_up_to_heap = period.is_none().then_some(classes.len() - 1);
        let standing = Standing { proved: period.is_some(), partial_up_to_heap, ..Standing::default() };
        let shortfall = match ending {
            Err(Shortfall::Stopped) if work > limits.work => Some(Shortfall::WorkLimit(limits.work)),
            other => other.err(),
        };
        Built { oracle: Oracle { code: *code, classes, period, table, standing }, shortfall, work }
    }
}

/// Proved for all sums of the heaps in `classes`, except in the middle of a repair, which works on a copy.
#[derive(Clone)]
struct Analysis {
    code: Code,
    max_entries: usize,
    classes: Vec<Class>,
    /// The genus of each heap alone, which no repair changes.
    genera: Vec<Genus>,
    /// The first heap of each symbol, in increasing order, and the symbol's (p, s).
    symbols: Vec<(usize, Period)>,
    table: Table,
    moves: Moves,
}

impl Analysis {
    fn new(code: &Code, max_entries: usize) -> Self {
        let (classes, table) = (vec![Class::default()], Table::of_adders());
        let genera = table.genera.clone();
        Analysis { code: *code, max_entries, classes, genera, symbols: Vec::new(), table, moves: Moves::new() }
    }

    fn run(&mut self, last_heap: usize, meter: &mut Meter) -> Result<Period, Shortfall> {
        for _ in 0..last_heap {
            self.extend(meter)?;
            // Classes that pass this test give all later heaps the class and options of an earlier one,
            // which leaves nothing more to prove.
            let number = |class: &Class| (class.symbol.map_or(0, |s| s as u64 + 1) << 32) + class.adder.0 as u64;
            let numbers: Vec<u64> = self.classes.iter().map(number).collect();
            if let Some(found) = guy_smith(&numbers, self.code.max_take()) {
                return Ok(Period { preperiod: found.preperiod.max(1), ..found });
            }
        }
        Err(Shortfall::HeapLimit(last_heap))
    }

    fn extend(&mut self, meter: &mut Meter) -> Result<(), Shortfall> {
        let heap = self.classes.len();
        let options = self.options(heap, meter)?;
        let genus = Genus::from_options(&options.iter().map(|&option| self.table.sum(0, option)).collect::<Vec<_>>());
        self.genera.push(genus);
        for class in self.candidates(heap) {
            meter.charge(8 * self.moves.size())?;
            let mut moves = self.moves.clone();
            if !moves.add(heap, false, class, &options) || moves.prove(&self.table, meter, &mut |_| false)? {
                self.classes.push(class);
                self.moves = moves;
                return Ok(());
            }
        }
        let mut next = self.clone();
        next.classes.push(Class::default());
        next.give_symbol(heap)?;
        next.repair(meter)?;
        *self = next;
        self.collapse(meter)
    }

    fn options(&self, heap: usize, meter: &mut Meter) -> Result<Vec<Remains>, Stopped> {
        meter.charge(heap + 16 * self.code.options(heap).count())?;
        Ok(Remains::of_heap(&self.code, &self.classes, heap))
    }

    /// The classes with the genus of `heap` that smaller heaps define, simplest first.
    fn candidates(&self, heap: usize) -> Vec<Class> {
        let earlier = self.symbols.partition_point(|&(first, _)| first < heap);
        let symbols = [None].into_iter().chain((0..earlier).map(Some));
        let adders = 0..2 * (self.table.settled + 2);
        let all = adders.flat_map(|adder| symbols.clone().map(move |symbol| Class { symbol, adder: Adder(adder) }));
        let mut classes: Vec<_> = all.filter(|&class| self.table.genus(0, class) == self.genera[heap]).collect();
        classes.sort_by_key(|class| class.symbol.is_some());
        classes
    }

    fn symbol_defined_by(&self, heap: usize) -> Option<usize> {
        self.symbols.iter().position(|&(first, _)| first == heap)
    }

    fn give_symbol(&mut self, heap: usize) -> Result<(), Shortfall> {
        if self.symbols.len() == MAX_SYMBOLS {
            return Err(Shortfall::TableLimit(self.max_entries));
        }
        let new = self.symbols.partition_point(|&(first, _)| first < heap);
        self.symbols.insert(new, (heap, Period { period: 2, preperiod: 0 }));
        self.classes.iter_mut().filter_map(|class| class.symbol.as_mut()).for_each(|s| *s += usize::from(*s >= new));
        self.classes[heap] = Class::of_symbol(new);
        Ok(())
    }

    /// Brings the table and the moves into line with the classes.
    fn refresh(&mut self, meter: &mut Meter) -> Result<Option<Overflow>, Shortfall> {
        let mut defining = Vec::new();
        self.moves = Moves::new();
        for heap in 1..self.classes.len() {
            let (options, defines_class) = (self.options(heap, meter)?, self.symbol_defined_by(heap).is_some());
            self.moves.add(heap, defines_class, self.classes[heap], &options);
            defining.extend(defines_class.then_some(options));
        }
        let guesses = self.symbols.iter().map(|&(_, cycle)| cycle).collect();
        let shape = Shape::new(guesses, self.max_entries).ok_or(Shortfall::TableLimit(self.max_entries))?;
        let overflow;
        (self.table, overflow) = tabulate(shape, &defining, meter)?;
        self.symbols.iter_mut().zip(&self.table.shape.cycles).for_each(|((_, guess), &cycle)| *guess = cycle);
        Ok(overflow)
    }

    /// A new symbol can tell apart heaps that were alike without it. Reclassifies them until the proof holds.
    fn repair(&mut self, meter: &mut Meter) -> Result<(), Shortfall> {
        // Symbols are renumbered as they are inserted, so these go by their first heaps.
        let mut refuted = BTreeSet::new();
        loop {
            let overflow = self.refresh(meter)?;
            let heap = match (self.culprit(overflow.as_ref(), meter)?, overflow) {
                (Some(heap), _) => heap,
                (None, Some(Overflow { symbol, .. })) => {
                    self.symbols[symbol].1 = widen(self.symbols[symbol].1);
                    continue;
                }
                (None, None) => return Ok(()),
            };
            let key = |class: Class| (heap, class.symbol.map(|symbol| self.symbols[symbol].0), class.adder);
            refuted.insert(key(self.classes[heap]));
            match self.candidates(heap).into_iter().find(|&class| !refuted.contains(&key(class))) {
                Some(class) => self.classes[heap] = class,
                None => self.give_symbol(heap)?,
            }
        }
    }

    /// The heap blamed by the first fault, unless the overflow comes before it. Later faults may be mere echoes.
    fn culprit(&self, overflow: Option<&Overflow>, meter: &mut Meter) -> Result<Option<usize>, Shortfall> {
        let mut first = overflow.map(|overflow| self.position(&overflow.counts, None));
        let mut culprit = None;
        let holds = self.moves.prove(&self.table, meter, &mut |Fault { heap, counts }| {
            if heap != 0 && self.symbol_defined_by(heap).is_none() {
                let position = self.position(&counts, Some(heap));
                if first.as_ref().is_none_or(|first| position < *first) {
                    (first, culprit) = (Some(position), Some(heap));
                }
            }
            true
        })?;
        // The table follows the mex rule for its defining heaps, so a fault always has a heap or an overflow to blame.
        if holds || first.is_some() { Ok(culprit) } else { Err(Shortfall::GenusLimit) }
    }

    /// Heaps for a sum of symbols and perhaps one more, largest first, so that every move makes the list smaller.
    fn position(&self, counts: &[usize], extra: Option<usize>) -> Vec<usize> {
        let heaps = self.symbols.iter().zip(counts).flat_map(|(&(first, _), &n)| std::iter::repeat_n(first, n));
        let mut position: Vec<usize> = heaps.chain(extra).collect();
        position.sort_unstable_by(|a, b| b.cmp(a));
        position
    }

    /// Merges classes that the table cannot tell apart.
    fn collapse(&mut self, meter: &mut Meter) -> Result<(), Shortfall> {
        while let Some((heap, simpler)) = self.redundant_class(meter)? {
            let (mut next, old) = (self.clone(), self.classes[heap]);
            next.classes.iter_mut().filter(|class| **class == old).for_each(|class| *class = simpler);
            if let Some(gone) = self.symbol_defined_by(heap) {
                next.symbols.remove(gone);
                for class in &mut next.classes {
                    match class.symbol {
                        Some(symbol) if symbol == gone => {
                            *class = Class { adder: simpler.adder + class.adder, ..simpler }
                        }
                        Some(symbol) if symbol > gone => class.symbol = Some(symbol - 1),
                        _ => {}
                    }
                }
            }
            if next.refresh(meter)?.is_some() || !next.moves.prove(&next.table, meter, &mut |_| false)? {
                break;
            }
            *self = next;
        }
        Ok(())
    }

    /// The first heap of some class, and a simpler class that behaves the same in every sum.
    fn redundant_class(&self, meter: &mut Meter) -> Result<Option<(usize, Class)>, Stopped> {
        let first_heaps: BTreeMap<Class, usize> = self.classes.iter().enumerate().rev().map(|(h, &c)| (c, h)).collect();
        let entries = self.table.shape.len;
        for (class, heap) in first_heaps {
            for simpler in self.candidates(heap).into_iter().take_while(|&other| other != class) {
                meter.charge(16 * entries)?;
                if (0..entries).all(|entry| self.table.genus(entry, simpler) == self.table.genus(entry, class)) {
                    return Ok(Some((heap, simpler)));
                }
            }
        }
        Ok(None)
    }
}

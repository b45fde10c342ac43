//! Answers from an oracle.

use foldhash::HashSet;
use serde::Serialize;

use super::Oracle;
use super::table::{Class, Remains};
use crate::misere::Adder;
use crate::{Genus, Outcome};

/// A move in a sum of heaps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    /// The place of the heap in the query, from 0.
    pub index: usize,
    /// The size of that heap.
    pub heap: u64,
    /// The heaps that it becomes: none, one or two.
    pub leaves: Vec<u64>,
}

/// What an oracle says of a position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Answer {
    /// Its genus.
    pub genus: Genus,
    /// Who wins under misère play.
    pub outcome: Outcome,
    /// A move to a P-position. `None` if the position is lost, or is won because no move is left.
    pub winning_move: Option<Move>,
}

/// A heap that a partial oracle does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("heap {heap} is beyond this oracle, which is partial up to heap {largest}")]
pub struct BeyondOracle {
    /// The heap asked about.
    pub heap: u64,
    /// The largest heap covered.
    pub largest: usize,
}

/// The classes of a position's heaps, summed but not reduced, so that one can be taken out again.
pub(super) struct Tally {
    counts: Vec<usize>,
    adder: Adder,
}

impl Oracle {
    /// The genus, the outcome and a winning move of a sum of heaps, in time linear in their number.
    pub fn query(&self, heaps: &[u64]) -> Result<Answer, BeyondOracle> {
        if let Some(largest) = self.standing.partial_up_to_heap
            && let Some(&heap) = heaps.iter().find(|&&heap| heap > largest as u64)
        {
            return Err(BeyondOracle { heap, largest });
        }
        let tally = self.tally(heaps);
        let genus = self.genus(&tally);
        let winning_move = if genus.outcome() == Outcome::N { self.winning_move(heaps, &tally) } else { None };
        Ok(Answer { outcome: genus.outcome(), genus, winning_move })
    }

    /// The class of a heap that the oracle covers.
    pub(super) fn class(&self, heap: u64) -> Class {
        self.classes[self.period.map_or(heap as usize, |period| period.reduce(heap))]
    }

    pub(super) fn tally(&self, heaps: &[u64]) -> Tally {
        let mut tally = Tally { counts: vec![0; self.symbols().len()], adder: Adder(0) };
        for class in heaps.iter().map(|&heap| self.class(heap)) {
            class.symbol.into_iter().for_each(|symbol| tally.counts[symbol] += 1);
            tally.adder = tally.adder + class.adder;
        }
        tally
    }

    pub(super) fn genus(&self, tally: &Tally) -> Genus {
        self.table.genera[self.table.shape.entry(&tally.counts)].plus(tally.adder)
    }

    /// The table entry and the adder of a position without `heap`, which is one of its heaps.
    pub(super) fn without(&self, tally: &Tally, heap: u64) -> (usize, Adder) {
        let class = self.class(heap);
        let entry = self.table.shape.entry_without(&tally.counts, class.symbol);
        (entry.expect("the heap is in the tally"), tally.adder - class.adder)
    }

    fn winning_move(&self, heaps: &[u64], tally: &Tally) -> Option<Move> {
        let mut tried = HashSet::default();
        heaps.iter().enumerate().filter(|&(_, heap)| tried.insert(heap)).find_map(|(index, &heap)| {
            let (entry, adder) = self.without(tally, heap);
            let mut options = self.code.distinct_options(heap, self.period);
            let parts = options.find(|&[left, right]| {
                self.table.value(entry, adder, Remains::new(self.class(left), self.class(right))) == 0
            })?;
            Some(Move { index, heap, leaves: parts.into_iter().filter(|&part| part > 0).collect() })
        })
    }
}

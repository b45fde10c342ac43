//! Infinite sets of positions, as decision diagrams.
//!
//! A node branches on how many heaps of one size there are. Its branches are ultimately periodic, and lead to nodes for
//! smaller heaps. Each set has just one node, so a sequence of sets is known to repeat as soon as a node does.

use foldhash::HashMap;
use plygrid_memory::{Claim, DOUBLING};

use super::Halt;
use crate::meter::Meter;
use crate::{Code, Numbering, Period};

/// A node's number.
pub(super) type Set = u32;

const NONE: Set = 0;
const ALL: Set = 1;
/// Branches that have not repeated after so many heaps of one size are taken never to do so.
const MOST_BRANCHES: usize = 256;
/// About what making a node costs, in the steps of a [`Meter`].
const STEPS_PER_NODE: usize = 100;

#[derive(PartialEq, Eq, Hash)]
struct Node {
    heap: u16,
    /// Where the branches that repeat begin.
    preperiod: u16,
    branches: Box<[Set]>,
}

pub(super) struct Diagrams {
    code: Code,
    nodes: Numbering<Node>,
    unions: HashMap<(Set, Set), Set>,
    shifts: HashMap<(Set, u16), Set>,
    parents: HashMap<(Set, u16), Set>,
    solutions: HashMap<(Set, u16), Set>,
    claim: Claim,
}

impl Diagrams {
    pub(super) fn new(code: Code) -> Diagrams {
        let nodes = Numbering::from_iter([NONE, ALL].map(|set| Node { heap: 0, preperiod: 0, branches: [set].into() }));
        let (unions, shifts, parents, solutions, claim) = Default::default();
        Diagrams { code, nodes, unions, shifts, parents, solutions, claim }
    }

    /// The lost positions among those with heaps of at most this size.
    pub(super) fn lost(&mut self, largest: usize, meter: &mut Meter) -> Result<Set, Halt> {
        let mut finished = ALL;
        for heap in (1..=largest).filter(|&heap| self.code.options(heap).next().is_some()).collect::<Vec<_>>() {
            finished = self.node(heap as u16, vec![finished, NONE], 1, meter)?;
        }
        self.solve(finished, largest as u16, meter)
    }

    pub(super) fn holds_empty_position(&self, mut set: Set) -> bool {
        while set > ALL {
            set = self.nodes[set as usize].branches[0];
        }
        set == ALL
    }

    fn heap(&self, set: Set) -> u16 {
        self.nodes[set as usize].heap
    }

    /// How a set's branches on `heap` repeat. It may have no larger heap.
    fn cycle(&self, set: Set, heap: u16) -> Period {
        let node = &self.nodes[set as usize];
        let preperiod = usize::from(node.preperiod);
        if node.heap == heap {
            Period { preperiod, period: node.branches.len() - preperiod }
        } else {
            Period { preperiod: 0, period: 1 }
        }
    }

    fn branch(&self, set: Set, heap: u16, count: usize) -> Set {
        let node = &self.nodes[set as usize];
        if node.heap == heap { node.branches[self.cycle(set, heap).reduce(count as u64)] } else { set }
    }

    /// The node whose branches repeat from `start`, in its shortest form.
    fn node(&mut self, heap: u16, mut branches: Vec<Set>, mut start: usize, meter: &mut Meter) -> Result<Set, Halt> {
        meter.charge(STEPS_PER_NODE)?;
        let cycle = &branches[start..];
        let repeats =
            |&period: &usize| cycle.len().is_multiple_of(period) && cycle[period..] == cycle[..cycle.len() - period];
        let period = (1..cycle.len()).find(repeats).unwrap_or(cycle.len());
        while start > 0 && branches[start - 1] == branches[start - 1 + period] {
            start -= 1;
        }
        branches.truncate(start + period);
        if let [only] = branches[..] {
            return Ok(only);
        }
        let node = Node { heap, preperiod: start as u16, branches: branches.into() };
        if let Some(known) = self.nodes.get_index_of(&node) {
            return Ok(known as Set);
        }
        let remembered = self.unions.len() + self.shifts.len() + self.parents.len() + self.solutions.len();
        let bytes = self.nodes.len() * (2 * size_of::<Node>() + 32) + remembered * size_of::<[Set; 4]>();
        self.claim.cover(DOUBLING * bytes).map_err(|shortage| Halt::Memory(shortage.to_string()))?;
        Ok(self.nodes.insert_full(node).0 as Set)
    }

    fn union(&mut self, one: Set, other: Set, meter: &mut Meter) -> Result<Set, Halt> {
        let (one, other) = (one.min(other), one.max(other));
        match one {
            NONE => return Ok(other),
            _ if one == ALL || one == other => return Ok(one),
            _ => {}
        }
        if let Some(&known) = self.unions.get(&(one, other)) {
            return Ok(known);
        }
        let heap = self.heap(one).max(self.heap(other));
        let (first, second) = (self.cycle(one, heap), self.cycle(other, heap));
        let start = first.preperiod.max(second.preperiod);
        let mut multiples = (first.period..MOST_BRANCHES).step_by(first.period);
        let period = multiples.find(|length| length.is_multiple_of(second.period)).ok_or(Halt::Endless)?;
        let mut branches = Vec::with_capacity(start + period);
        for count in 0..start + period {
            branches.push(self.union(self.branch(one, heap, count), self.branch(other, heap, count), meter)?);
        }
        let union = self.node(heap, branches, start, meter)?;
        self.unions.insert((one, other), union);
        Ok(union)
    }

    /// The positions that one more heap of this size puts in the set.
    pub(super) fn shift(&mut self, set: Set, heap: u16, meter: &mut Meter) -> Result<Set, Halt> {
        let top = self.heap(set);
        if heap == 0 || top < heap {
            return Ok(set);
        }
        if let Some(&known) = self.shifts.get(&(set, heap)) {
            return Ok(known);
        }
        let (cycle, mut branches) = (self.cycle(set, top), Vec::new());
        for count in 0..cycle.len() {
            branches.push(match top == heap {
                true => self.branch(set, top, count + 1),
                false => self.shift(self.branch(set, top, count), heap, meter)?,
            });
        }
        let shifted = self.node(top, branches, cycle.preperiod, meter)?;
        self.shifts.insert((set, heap), shifted);
        Ok(shifted)
    }

    /// The positions from which, beside one more heap of this size, a move in that heap leads into the set.
    fn parents(&mut self, set: Set, heap: u16, meter: &mut Meter) -> Result<Set, Halt> {
        if let Some(&known) = self.parents.get(&(set, heap)) {
            return Ok(known);
        }
        let (code, mut parents) = (self.code, NONE);
        for (smaller, larger) in code.options(heap.into()) {
            let beside_one = self.shift(set, larger as u16, meter)?;
            let beside_both = self.shift(beside_one, smaller as u16, meter)?;
            parents = self.union(parents, beside_both, meter)?;
        }
        self.parents.insert((set, heap), parents);
        Ok(parents)
    }

    /// The lost positions of heaps up to `heap`, if those in `won` are won by some other means.
    fn solve(&mut self, won: Set, heap: u16, meter: &mut Meter) -> Result<Set, Halt> {
        if heap == 0 || won == ALL {
            return Ok(if won == ALL { NONE } else { ALL });
        }
        if let Some(&known) = self.solutions.get(&(won, heap)) {
            return Ok(known);
        }
        // Each branch follows from the one before and from the branch of `won`.
        let (cycle, mut causes, mut branches, mut parents) = (self.cycle(won, heap), Vec::new(), Vec::new(), NONE);
        let start = loop {
            let cause = (cycle.reduce(branches.len() as u64), parents);
            match causes.iter().position(|&earlier| earlier == cause) {
                Some(start) => break start,
                None if causes.len() == MOST_BRANCHES => return Err(Halt::Endless),
                None => causes.push(cause),
            }
            let all_won = self.union(self.branch(won, heap, branches.len()), parents, meter)?;
            let lost = self.solve(all_won, heap - 1, meter)?;
            branches.push(lost);
            parents = self.parents(lost, heap, meter)?;
        };
        let lost = self.node(heap, branches, start, meter)?;
        self.solutions.insert((won, heap), lost);
        Ok(lost)
    }
}

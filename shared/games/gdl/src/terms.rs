//! Terms without variables, each stored once, so that equal terms have equal numbers.

use hashbrown::HashTable;

use crate::error::Overrun;
use crate::symbols::Symbol;

/// Numbers depend on the order of arrival, so they never leave a reasoner.
pub(crate) type Term = u32;
pub(crate) type Args = smallvec::SmallVec<[Term; 8]>;

/// Stands for any term in a question, and for the value of an unbound variable.
pub(crate) const HOLE: Term = 0;
pub(crate) const MAX_DEPTH: u8 = 128;
/// Sharing lets a shallow term be exponentially long when spelled out.
pub(crate) const MAX_SIZE: u16 = 4096;

#[derive(Clone, Copy, Debug)]
struct Node {
    symbol: Symbol,
    first_arg: u32,
    arity: u16,
    size: u16,
    depth: u8,
    is_ground: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    nodes: Vec<Node>,
    args: Vec<Term>,
    index: HashTable<Term>,
}

fn hash(symbol: Symbol, args: &[Term]) -> u64 {
    let mix = |sum: u64, word: u32| (sum ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let sum = args.iter().fold(mix(0, symbol), |sum, &arg| mix(sum.rotate_left(26), arg));
    sum ^ sum >> 32
}

impl Node {
    fn args<'a>(&self, all: &'a [Term]) -> &'a [Term] {
        &all[self.first_arg as usize..][..usize::from(self.arity)]
    }
}

impl Default for Terms {
    fn default() -> Terms {
        let hole = Node { symbol: 0, first_arg: 0, arity: 0, size: 1, depth: 1, is_ground: false };
        Terms { nodes: vec![hole], args: Vec::new(), index: HashTable::new() }
    }
}

impl Terms {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Roughly the memory in use.
    pub(crate) fn bytes(&self) -> usize {
        32 * self.nodes.len() + 4 * self.args.len()
    }

    pub(crate) fn make(&mut self, symbol: Symbol, args: &[Term]) -> Result<Term, Overrun> {
        let code = hash(symbol, args);
        let same = |&term: &Term| self.symbol(term) == symbol && self.args(term).iter().eq(args);
        if let Some(&term) = self.index.find(code, same) {
            return Ok(term);
        }
        let first_arg = self.args.len() as u32;
        let mut node = Node { symbol, first_arg, arity: args.len() as u16, size: 1, depth: 1, is_ground: true };
        for arg in args.iter().map(|&arg| &self.nodes[arg as usize]) {
            node.size = node.size.saturating_add(arg.size);
            node.depth = node.depth.max(arg.depth + 1);
            node.is_ground &= arg.is_ground;
        }
        if node.depth > MAX_DEPTH || node.size > MAX_SIZE {
            return Err(Overrun::TermDepth);
        }
        let term = self.nodes.len() as Term;
        self.nodes.push(node);
        self.args.extend_from_slice(args);
        self.index.insert_unique(code, term, |&term| {
            let node = &self.nodes[term as usize];
            hash(node.symbol, node.args(&self.args))
        });
        Ok(term)
    }

    /// The same arguments under another symbol.
    pub(crate) fn rename(&mut self, term: Term, symbol: Symbol) -> Result<Term, Overrun> {
        self.make(symbol, &Args::from_slice(self.args(term)))
    }

    pub(crate) fn symbol(&self, term: Term) -> Symbol {
        self.nodes[term as usize].symbol
    }

    pub(crate) fn args(&self, term: Term) -> &[Term] {
        self.nodes[term as usize].args(&self.args)
    }

    /// The length of the term's spelling.
    pub(crate) fn size(&self, term: Term) -> usize {
        self.nodes[term as usize].size.into()
    }

    /// Whether the term has no hole.
    pub(crate) fn is_ground(&self, term: Term) -> bool {
        self.nodes[term as usize].is_ground
    }

    /// Whether filling the holes of `question` can give `term`.
    pub(crate) fn covers(&self, question: Term, term: Term) -> bool {
        question == term
            || question == HOLE
            || !self.is_ground(question)
                && self.symbol(question) == self.symbol(term)
                && self.args(question).iter().zip(self.args(term)).all(|(&part, &arg)| self.covers(part, arg))
    }

    /// Appends the term's symbols in prefix order. Unlike its number, they are the same everywhere.
    pub(crate) fn spell(&self, term: Term, spelling: &mut Vec<Symbol>) {
        spelling.push(self.symbol(term));
        self.args(term).iter().for_each(|&arg| self.spell(arg, spelling));
    }

    pub(crate) fn spelling(&self, term: Term) -> Vec<Symbol> {
        let mut spelling = Vec::with_capacity(self.size(term));
        self.spell(term, &mut spelling);
        spelling
    }

    /// Orders terms by their spellings.
    pub(crate) fn compare(&self, left: Term, right: Term) -> std::cmp::Ordering {
        self.symbol(left).cmp(&self.symbol(right)).then_with(|| {
            let differing = self.args(left).iter().zip(self.args(right)).find(|(left, right)| left != right);
            differing.map_or(std::cmp::Ordering::Equal, |(&left, &right)| self.compare(left, right))
        })
    }
}

//! Rules as the reasoner uses them: a head, and a conjunction of literals.

use bit_iter::BitIter;

use crate::error::{Overrun, Place};
use crate::symbols::Symbol;
use crate::terms::{Args, HOLE, Term, Terms};

/// A set of one rule's variables, a bit for each.
pub(crate) type Variables = u128;

/// A term that may hold variables.
#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Variable(usize),
    Ground(Term),
    Apply(Symbol, Box<[Pattern]>),
}

impl Pattern {
    pub(crate) fn variables(&self) -> Variables {
        match self {
            Pattern::Variable(variable) => 1 << variable,
            Pattern::Ground(_) => 0,
            Pattern::Apply(_, args) => args.iter().fold(0, |set, arg| set | arg.variables()),
        }
    }

    /// The number of nodes, which bounds the cost of matching or filling.
    pub(crate) fn size(&self) -> usize {
        match self {
            Pattern::Apply(_, args) => 1 + args.iter().map(Pattern::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// Substitutes the bindings. Unbound variables become holes.
    #[inline]
    pub(crate) fn fill(&self, bindings: &[Term], terms: &mut Terms) -> Result<Term, Overrun> {
        match self {
            Pattern::Variable(variable) => Ok(bindings[*variable]),
            Pattern::Ground(term) => Ok(*term),
            Pattern::Apply(symbol, args) => fill_args(*symbol, args, bindings, terms),
        }
    }

    /// Matches a term, binding variables to those of its parts that have no hole.
    #[inline]
    pub(crate) fn bind(&self, term: Term, bindings: &mut [Term], terms: &Terms) -> bool {
        match self {
            Pattern::Variable(variable) if bindings[*variable] != HOLE => {
                bindings[*variable] == term || !terms.is_ground(term)
            }
            Pattern::Variable(variable) => {
                bindings[*variable] = if terms.is_ground(term) { term } else { HOLE };
                true
            }
            Pattern::Ground(ground) => terms.covers(term, *ground),
            Pattern::Apply(symbol, args) => {
                term == HOLE || terms.symbol(term) == *symbol && bind_args(args, term, bindings, terms)
            }
        }
    }
}

fn fill_args(symbol: Symbol, args: &[Pattern], bindings: &[Term], terms: &mut Terms) -> Result<Term, Overrun> {
    let mut filled = Args::new();
    for arg in args {
        filled.push(arg.fill(bindings, terms)?);
    }
    terms.make(symbol, &filled)
}

fn bind_args(args: &[Pattern], term: Term, bindings: &mut [Term], terms: &Terms) -> bool {
    args.iter().zip(terms.args(term)).all(|(arg, &part)| arg.bind(part, bindings, terms))
}

/// A relation with its arguments.
#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub(crate) relation: Symbol,
    pub(crate) pattern: Pattern,
}

impl Atom {
    /// An atom of an invented relation, with these variables as arguments.
    pub(crate) fn over(relation: Symbol, variables: Variables) -> Atom {
        Atom { relation, pattern: Pattern::Apply(relation, BitIter::from(variables).map(Pattern::Variable).collect()) }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Holds(Atom),
    Fails(Atom),
    /// At least one pair differs: `distinct`, or an `or` of them.
    Differ(Vec<[Pattern; 2]>),
    Same([Pattern; 2]),
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub(crate) condition: Condition,
    pub(crate) variables: Variables,
    /// Must be bound before the literal is tried. It binds its other variables.
    pub(crate) needs: Variables,
    pub(crate) size: usize,
    pub(crate) place: Place,
}

impl Literal {
    pub(crate) fn new(condition: Condition, place: Place) -> Literal {
        let patterns = match &condition {
            Condition::Holds(atom) | Condition::Fails(atom) => std::slice::from_ref(&atom.pattern),
            Condition::Differ(pairs) => pairs.as_flattened(),
            Condition::Same(pair) => pair,
        };
        let variables = patterns.iter().fold(0, |set, pattern| set | pattern.variables());
        let size = patterns.iter().map(Pattern::size).sum();
        let needs = if matches!(condition, Condition::Holds(_)) { 0 } else { variables };
        Literal { condition, variables, needs, size, place }
    }

    pub(crate) fn atom(&self) -> Option<&Atom> {
        match &self.condition {
            Condition::Holds(atom) | Condition::Fails(atom) => Some(atom),
            _ => None,
        }
    }

    pub(crate) fn is_negative(&self) -> bool {
        matches!(self.condition, Condition::Fails(_))
    }

    pub(crate) fn binds(&self) -> Variables {
        self.variables & !self.needs
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) head: Atom,
    pub(crate) body: Vec<Literal>,
    /// Variables are numbered below this.
    pub(crate) width: usize,
    pub(crate) head_size: usize,
    pub(crate) place: Place,
}

impl Rule {
    pub(crate) fn new(head: Atom, body: Vec<Literal>, place: Place) -> Rule {
        let all = body.iter().fold(head.pattern.variables(), |set, literal| set | literal.variables);
        let width = (Variables::BITS - all.leading_zeros()) as usize;
        Rule { head_size: head.pattern.size(), head, body, width, place }
    }
}

//! Rules sorted into relations, with what each relation depends on.

use crate::graph;
use crate::rule::{Literal, Pattern, Rule};
use crate::symbols::{DOES, Symbol, TRUE};
use crate::terms::{Term, Terms};

/// What a relation's answers change with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    #[default]
    Static,
    State,
    Move,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Relation {
    /// Sorted by number.
    pub(crate) facts: Vec<Term>,
    /// Positions in [`Program::rules`].
    pub(crate) rules: Vec<usize>,
    pub(crate) level: Level,
    /// Is shared by relations that depend on each other.
    pub(crate) component: usize,
}

#[derive(Debug)]
pub(crate) struct Program {
    /// Includes the facts, in the order of the text.
    pub(crate) rules: Vec<Rule>,
    /// The ground terms of the rules. Every engine starts with a copy.
    pub(crate) terms: Terms,
    pub(crate) relations: Vec<Relation>,
}

impl Program {
    pub(crate) fn new(rules: Vec<Rule>, terms: Terms, relation_count: usize) -> Program {
        let mut relations = vec![Relation::default(); relation_count];
        let mut uses = vec![Vec::new(); relation_count];
        for (at, rule) in rules.iter().enumerate() {
            let head = rule.head.relation as usize;
            match rule.head.pattern {
                Pattern::Ground(fact) if rule.body.is_empty() => relations[head].facts.push(fact),
                _ => relations[head].rules.push(at),
            }
            uses[head].extend(rule.body.iter().filter_map(Literal::atom).map(|atom| atom.relation));
        }
        relations[TRUE as usize].level = Level::State;
        relations[DOES as usize].level = Level::Move;
        let uses = |relation: Symbol| uses[relation as usize].iter().copied();
        for (component, members) in graph::components(relation_count, 0..relation_count as u32, uses).iter().enumerate()
        {
            let reached = members.iter().flat_map(|&member| uses(member).chain([member]));
            let level = reached.map(|used| relations[used as usize].level).max().unwrap_or_default();
            for &member in members {
                let relation = &mut relations[member as usize];
                (relation.level, relation.component) = (level, component);
                relation.facts.sort_unstable();
                relation.facts.dedup();
            }
        }
        Program { rules, terms, relations }
    }

    pub(crate) fn relation(&self, symbol: Symbol) -> &Relation {
        &self.relations[symbol as usize]
    }

    /// Whether a literal of the rule leads back to the rule's own relation.
    pub(crate) fn is_recursive(&self, rule: &Rule, literal: &Literal) -> bool {
        let component = self.relation(rule.head.relation).component;
        literal.atom().is_some_and(|atom| self.relation(atom.relation).component == component)
    }
}

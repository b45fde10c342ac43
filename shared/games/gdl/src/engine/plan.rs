//! Chooses the order in which a rule's literals are tried.

use crate::program::{Level, Program};
use crate::rule::{Literal, Rule, Variables};
use crate::symbols::DOES;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) literal: usize,
    /// The variables that this step is the first to bind.
    pub(super) fresh: Variables,
}

/// Earlier kinds go first. Within a kind the author's order stands, which is usually a good one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    CheapTest,
    MoveMade,
    DerivedTest,
    Narrowed,
    Open,
    /// Asked early, it could meet a cycle that the rest of the body rules out.
    RecursiveNegation,
}

/// Orders the body, given the variables that the question binds. `one_move` says that `does` has few answers.
pub(super) fn plan(program: &Program, rule: &Rule, mut bound: Variables, one_move: bool) -> Vec<Step> {
    let mut waiting: Vec<usize> = (0..rule.body.len()).collect();
    let mut steps = Vec::with_capacity(waiting.len());
    loop {
        let first_open = waiting.iter().copied().find(|&at| rule.body[at].binds() & !bound != 0);
        let kind = |at: usize, literal: &Literal| {
            let Some(atom) = literal.atom() else { return Kind::CheapTest };
            let relation = program.relation(atom.relation);
            let is_listed = relation.rules.is_empty();
            match literal.variables & !bound {
                0 if literal.is_negative() && program.is_recursive(rule, literal) => Kind::RecursiveNegation,
                0 if is_listed || relation.level == Level::Static && !one_move => Kind::CheapTest,
                0 => Kind::DerivedTest,
                _ if one_move && atom.relation == DOES => Kind::MoveMade,
                _ if literal.variables & bound != 0 && (is_listed || first_open == Some(at)) => Kind::Narrowed,
                _ => Kind::Open,
            }
        };
        let ready = waiting.iter().copied().filter(|&at| rule.body[at].needs & !bound == 0);
        let Some(literal) = ready.min_by_key(|&at| kind(at, &rule.body[at])) else { return steps };
        waiting.retain(|&at| at != literal);
        steps.push(Step { literal, fresh: rule.body[literal].variables & !bound });
        bound |= rule.body[literal].variables;
    }
}

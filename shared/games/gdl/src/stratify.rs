//! Refuses rules under which a fact depends on its own negation.
//!
//! Three ever finer tests are tried, each only if the one before finds a cycle through `not`: between relations,
//! between rules whose constants agree, and between ground atoms.

use crate::description::Rules;
use crate::error::{Overrun, ParseError};
use crate::graph;
use crate::ground::Ground;
use crate::program::Program;
use crate::rule::{Literal, Pattern, Rule};
use crate::terms::Terms;

/// Beyond this, comparing every literal with every head costs more than grounding.
const MAX_COMPARISONS: usize = 4_000_000;

pub(crate) fn check(rules: &Rules) -> Result<(), ParseError> {
    let suspects = suspects(&rules.program);
    let Some(&(rule, literal)) = suspects.first() else { return Ok(()) };
    let mut relations: Vec<_> = suspects.iter().map(|(rule, _)| rule.head.relation).collect();
    relations.sort_unstable();
    relations.dedup();
    let ground = Ground::new(rules, &relations).map_err(|shortage| literal.place.error(shortage.to_string()))?;
    let remark = match ground.map(|ground| ground.has_paradox()) {
        Ok(false) => return Ok(()),
        Ok(true) | Err(Overrun::Paradox) => "",
        Err(_) => ", and the rules are too large to check fact by fact",
    };
    let name = rules.symbols.name(rule.head.relation);
    let cause = format!("negation is not stratified: '{name}' depends on itself through this 'not'{remark}");
    Err(literal.place.error(cause))
}

/// The negations that may lead back to their own rule.
fn suspects(program: &Program) -> Vec<(&Rule, &Literal)> {
    let mut suspects = Vec::new();
    for (at, rule) in program.rules.iter().enumerate() {
        let recursive = rule.body.iter().filter(|test| test.is_negative() && program.is_recursive(rule, test));
        suspects.extend(recursive.map(|literal| (at, literal)));
    }
    let candidates = |literal: &Literal| literal.atom().map_or(&[][..], |atom| &program.relation(atom.relation).rules);
    let providers = |literal| {
        let fits = move |at: &&usize| {
            let head = &program.rules[**at].head.pattern;
            Literal::atom(literal).is_some_and(|atom| may_unify(&atom.pattern, head, &program.terms))
        };
        candidates(literal).iter().filter(fits).map(|&at| at as u32)
    };
    let recursive = |at: u32| {
        let rule = &program.rules[at as usize];
        rule.body.iter().filter(move |literal| program.is_recursive(rule, literal))
    };
    let count = program.rules.len();
    let comparisons: usize = (0..count as u32).flat_map(recursive).map(|test| test.size * candidates(test).len()).sum();
    if comparisons <= MAX_COMPARISONS {
        let roots = suspects.iter().map(|suspect| suspect.0 as u32);
        let component =
            graph::membership(count, &graph::components(count, roots, |at| recursive(at).flat_map(providers)));
        suspects.retain(|&(at, literal)| providers(literal).any(|other| component[other as usize] == component[at]));
    }
    suspects.into_iter().map(|(at, literal)| (&program.rules[at], literal)).collect()
}

/// Takes every variable to match anything.
fn may_unify(left: &Pattern, right: &Pattern, terms: &Terms) -> bool {
    match (left, right) {
        (Pattern::Variable(_), _) | (_, Pattern::Variable(_)) => true,
        (Pattern::Ground(left), Pattern::Ground(right)) => left == right,
        (Pattern::Apply(symbol, args), Pattern::Apply(other, parts)) => {
            symbol == other && args.iter().zip(parts).all(|(arg, part)| may_unify(arg, part, terms))
        }
        (Pattern::Apply(symbol, args), Pattern::Ground(term))
        | (Pattern::Ground(term), Pattern::Apply(symbol, args)) => {
            let fits = |(arg, &part)| may_unify(arg, &Pattern::Ground(part), terms);
            *symbol == terms.symbol(*term) && args.iter().zip(terms.args(*term)).all(fits)
        }
    }
}

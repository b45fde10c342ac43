//! Splits rules so that variables which the head does not use stop multiplying the ground instances.
//!
//! A frame rule pairs every cell with every move. Moving the literals about the move into a relation of their own,
//! "the move spares this cell", leaves one instance for each fact, and shares the rest between them.

use crate::program::{Level, Program};
use crate::rule::{Atom, Condition, Literal, Rule, Variables};
use crate::symbols::Symbol;

/// A program with the same answers for every relation of the original.
pub(crate) fn project(program: &Program) -> Program {
    let mut out = Projection { rules: Vec::new(), relation_count: program.relations.len() };
    for rule in &program.rules {
        let is_static = program.relation(rule.head.relation).level == Level::Static;
        // Such a negation must wait for the whole body.
        let negates_itself = rule.body.iter().any(|test| test.is_negative() && program.is_recursive(rule, test));
        let rule = if is_static || negates_itself { rule.clone() } else { out.split(program, rule) };
        out.rules.push(rule);
    }
    Program::new(out.rules, program.terms.clone(), out.relation_count)
}

struct Projection {
    rules: Vec<Rule>,
    relation_count: usize,
}

/// Literals linked by variables outside the head.
#[derive(Default)]
struct Group {
    literals: Vec<usize>,
    variables: Variables,
    binds: Variables,
}

impl Projection {
    fn split(&mut self, program: &Program, rule: &Rule) -> Rule {
        let head = rule.head.pattern.variables();
        let groups = groups(&rule.body, head);
        let self_sufficient = groups.iter().filter(|group| group.variables == group.binds);
        let available = self_sufficient.fold(0, |set, group| set | group.binds);
        let mut body = Vec::new();
        for group in &groups {
            let needs = group.variables & !group.binds;
            let literals = self.hide_lone_variables(program, rule, group);
            let has_locals = literals.iter().any(|literal| literal.variables & !head != 0);
            if groups.len() > 1 && has_locals && needs & !available == 0 {
                body.push(self.name(literals, group.variables & head, needs, rule));
            } else {
                body.extend(literals);
            }
        }
        Rule::new(rule.head.clone(), body, rule.place)
    }

    /// Gives a relation of its own to each literal with a variable that occurs nowhere else.
    fn hide_lone_variables(&mut self, program: &Program, rule: &Rule, group: &Group) -> Vec<Literal> {
        let (mut seen, mut shared) = (rule.head.pattern.variables(), 0);
        for literal in group.literals.iter().map(|&at| &rule.body[at]) {
            shared |= seen & literal.variables;
            seen |= literal.variables;
        }
        let hide = |&at: &usize| {
            let literal = &rule.body[at];
            let changes = literal.atom().is_some_and(|atom| program.relation(atom.relation).level != Level::Static);
            if changes && group.literals.len() > 1 && literal.variables & !shared != 0 {
                self.name(vec![literal.clone()], literal.variables & shared, 0, rule)
            } else {
                literal.clone()
            }
        };
        group.literals.iter().map(hide).collect()
    }

    /// Invents a relation for a conjunction, and returns the literal that asks it.
    fn name(&mut self, body: Vec<Literal>, arguments: Variables, needs: Variables, origin: &Rule) -> Literal {
        let head = Atom::over(self.relation_count as Symbol, arguments);
        self.relation_count += 1;
        self.rules.push(Rule::new(head.clone(), body, origin.place));
        Literal { needs, ..Literal::new(Condition::Holds(head), origin.place) }
    }
}

/// In the order of their first literals.
fn groups(body: &[Literal], head: Variables) -> Vec<Group> {
    let (mut linked, mut groups) = (Vec::<Group>::new(), Vec::new());
    for (at, literal) in body.iter().enumerate() {
        let locals = literal.variables & !head;
        let mut group = Group { literals: vec![at], variables: literal.variables, binds: literal.binds() };
        for other in linked.extract_if(.., |other| other.variables & locals != 0) {
            group.literals.extend(other.literals);
            group.variables |= other.variables;
            group.binds |= other.binds;
        }
        if locals == 0 { &mut groups } else { &mut linked }.push(group);
    }
    groups.append(&mut linked);
    groups.iter_mut().for_each(|group| group.literals.sort_unstable());
    groups.sort_by_key(|group| group.literals[0]);
    groups
}

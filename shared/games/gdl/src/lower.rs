//! Turns syntax trees into safe rules.

use bit_iter::BitIter;

use crate::error::{ParseError, Place, fail_if};
use crate::formula::Formula;
use crate::rule::{Atom, Condition, Literal, Pattern, Rule, Variables};
use crate::symbols::{DOES, Symbol, Symbols, TERMINAL, TRUE, keyword_arity};
use crate::syntax::Expr;
use crate::terms::{MAX_DEPTH, MAX_SIZE, Terms};

/// A rule that would expand to more conjunctions than this gets a relation for each `or` instead.
const MAX_PLAIN_EXPANSION: usize = 16;
const MAX_TOTAL_SIZE: usize = 1_000_000;
const MAX_LITERALS: usize = 1000;
const MAX_WARNINGS: usize = 100;

pub(crate) struct Lowered {
    pub(crate) rules: Vec<Rule>,
    pub(crate) terms: Terms,
    /// The symbols of the text, and the invented ones after them.
    pub(crate) relation_count: usize,
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn lower(clauses: &[Expr], symbols: &Symbols) -> Result<Lowered, ParseError> {
    let out =
        Lowered { rules: Vec::new(), terms: Terms::default(), relation_count: symbols.len(), warnings: Vec::new() };
    let and_is_relation = clauses.iter().any(|clause| split(clause).0.name == "and");
    let mut unused = vec!["base", "input"];
    for literal in clauses.iter().flat_map(|clause| split(clause).1) {
        strike_used(literal, &mut unused);
    }
    let mut lowering = Lowering { out, symbols, and_is_relation, unused, variables: Vec::new(), total_size: 0 };
    clauses.iter().try_for_each(|clause| lowering.clause(clause))?;
    Ok(lowering.out)
}

/// The head and the body.
fn split(clause: &Expr) -> (&Expr, &[Expr]) {
    clause.args.split_first().filter(|_| clause.name == "<=").unwrap_or((clause, &[]))
}

fn strike_used(literal: &Expr, relations: &mut Vec<&str>) {
    relations.retain(|&name| name != literal.name);
    if matches!(literal.name.as_str(), "not" | "or" | "and" | ",") {
        literal.args.iter().for_each(|inner| strike_used(inner, relations));
    }
}

struct Lowering<'a> {
    out: Lowered,
    symbols: &'a Symbols,
    /// `and` is no keyword of the language, so a game may define it.
    and_is_relation: bool,
    /// `base` and `input`, unless a rule reads them. They only declare, so they need not be safe.
    unused: Vec<&'static str>,
    /// The first occurrence of each variable of the current clause.
    variables: Vec<&'a Expr>,
    total_size: usize,
}

impl<'a> Lowering<'a> {
    fn clause(&mut self, clause: &'a Expr) -> Result<(), ParseError> {
        self.variables.clear();
        let (written_head, body) = split(clause);
        let head = self.atom(written_head)?;
        let is_given = matches!(head.relation, TRUE | DOES);
        fail_if!(is_given, written_head.place, "'{}' cannot be a fact or a head", written_head.name);
        let mut parts = Vec::new();
        for expr in body {
            self.formula(expr, false)?.flatten(&mut parts);
        }
        self.warn_of_early_tests(&head, &parts);
        if Formula::All(parts.clone()).expansion().0 > MAX_PLAIN_EXPANSION {
            self.name_disjunctions(&mut parts, clause.place)?;
        }
        self.add_rules(&head, &Formula::All(parts), clause.place)
    }

    /// Replaces each `or` by a new relation, whose rules borrow the literals that make them safe.
    fn name_disjunctions(&mut self, parts: &mut [Formula], place: Place) -> Result<(), ParseError> {
        check_length(parts.len(), place)?;
        for at in 0..parts.len() {
            if !matches!(parts[at], Formula::Any(_)) {
                continue;
            }
            let mut unbound = parts[at].variables() & !parts[at].binds();
            let mut body = Vec::new();
            for part in parts.iter().filter(|part| matches!(part, Formula::Literal(_))) {
                if part.binds() & unbound != 0 {
                    unbound &= !part.binds();
                    body.push(part.clone());
                }
            }
            if unbound == 0 {
                let head = Atom::over(self.out.relation_count as Symbol, parts[at].variables());
                self.out.relation_count += 1;
                let call = Formula::Literal(Literal::new(Condition::Holds(head.clone()), place));
                body.push(std::mem::replace(&mut parts[at], call));
                self.add_rules(&head, &Formula::All(body), place)?;
            }
        }
        Ok(())
    }

    fn add_rules(&mut self, head: &Atom, body: &Formula, place: Place) -> Result<(), ParseError> {
        let (count, size) = body.expansion();
        self.total_size =
            size.saturating_add(count.saturating_mul(head.pattern.size())).saturating_add(self.total_size);
        let is_too_large = self.total_size > MAX_TOTAL_SIZE;
        fail_if!(is_too_large, place, "with 'or' expanded, the rules pass the limit of {MAX_TOTAL_SIZE} symbols");
        for body in body.expand() {
            check_length(body.len(), place)?;
            let bound = body.iter().fold(0, |set, literal| set | literal.binds());
            let needed = body.iter().fold(head.pattern.variables(), |set, literal| set | literal.needs);
            if let Some(Expr { name, place, .. }) = BitIter::from(needed & !bound).next().map(|at| self.variables[at]) {
                let relation = self.symbols.name(head.relation);
                if self.unused.contains(&relation) {
                    continue;
                }
                let cause = format!("unsafe rule for '{relation}': no positive literal binds the variable {name}");
                return Err(place.error(cause));
            }
            self.out.rules.push(Rule::new(head.clone(), body, place));
        }
        Ok(())
    }

    /// An author who reads from left to right may have meant "there is none" by such a test.
    fn warn_of_early_tests(&mut self, head: &Atom, parts: &[Formula]) {
        // The caller of a relation that is no keyword usually binds its arguments.
        let mut bound = if head.relation > TERMINAL { head.pattern.variables() } else { 0 };
        for part in parts {
            if let Formula::Literal(literal) = part
                && let Some(variable) = BitIter::from(literal.needs & !bound).next()
                && self.out.warnings.len() < MAX_WARNINGS
            {
                let (place, name) = (literal.place, &self.variables[variable].name);
                self.out.warnings.push(format!(
                    "{place}: this test is held back until {name} is bound; \
                     read from left to right, the rule could mean something else"
                ));
            }
            bound |= part.binds();
        }
    }

    fn formula(&mut self, expr: &'a Expr, negated: bool) -> Result<Formula, ParseError> {
        let is_and = expr.name == "," || expr.name == "and" && !self.and_is_relation;
        let condition = match (expr.name.as_str(), &expr.args[..]) {
            ("not", [inner]) => return self.formula(inner, !negated),
            ("not", _) => return Err(expr.place.error("'not' takes 1 argument")),
            ("distinct", [left, right]) => {
                let pair = [self.pattern(left)?, self.pattern(right)?];
                if negated { Condition::Same(pair) } else { Condition::Differ(vec![pair]) }
            }
            ("distinct", _) => return Err(expr.place.error("'distinct' takes 2 arguments")),
            (name, args) if is_and || name == "or" => {
                let parts = args.iter().map(|arg| self.formula(arg, negated)).collect::<Result<_, _>>()?;
                return Ok(if is_and == negated { Formula::any(parts) } else { Formula::All(parts) });
            }
            _ if negated => Condition::Fails(self.atom(expr)?),
            _ => Condition::Holds(self.atom(expr)?),
        };
        Ok(Formula::Literal(Literal::new(condition, expr.place)))
    }

    fn atom(&mut self, expr: &'a Expr) -> Result<Atom, ParseError> {
        let name = expr.name.as_str();
        let is_connective = matches!(name, "<=" | "not" | "or" | "distinct");
        fail_if!(expr.is_variable || is_connective, expr.place, "expected a relation, not '{name}'");
        if let Some(arity) = keyword_arity(name).filter(|&arity| arity != expr.args.len()) {
            let (plural, given) = (if arity == 1 { "" } else { "s" }, expr.args.len());
            return Err(expr.place.error(format!("'{name}' takes {arity} argument{plural}, not {given}")));
        }
        Ok(Atom { relation: self.symbols.find(expr), pattern: self.pattern(expr)? })
    }

    fn pattern(&mut self, expr: &'a Expr) -> Result<Pattern, ParseError> {
        if expr.is_variable {
            return self.variable(expr).map(Pattern::Variable);
        }
        let args = expr.args.iter().map(|arg| self.pattern(arg)).collect::<Result<_, _>>()?;
        let pattern = Pattern::Apply(self.symbols.find(expr), args);
        if pattern.variables() != 0 {
            return Ok(pattern);
        }
        pattern.fill(&[], &mut self.out.terms).map(Pattern::Ground).map_err(|_| {
            expr.place.error(format!("this term passes the limit of {MAX_DEPTH} levels or {MAX_SIZE} symbols"))
        })
    }

    fn variable(&mut self, expr: &'a Expr) -> Result<usize, ParseError> {
        if let Some(known) = self.variables.iter().position(|known| known.name == expr.name && known.name != "_") {
            return Ok(known);
        }
        let most = Variables::BITS as usize;
        fail_if!(self.variables.len() == most, expr.place, "this rule passes the limit of {most} variables");
        self.variables.push(expr);
        Ok(self.variables.len() - 1)
    }
}

fn check_length(literals: usize, place: Place) -> Result<(), ParseError> {
    fail_if!(literals > MAX_LITERALS, place, "this rule passes the limit of {MAX_LITERALS} literals");
    Ok(())
}

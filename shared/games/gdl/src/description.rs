//! A rules file that has been read and checked.

use std::sync::Arc;

use plygrid_game::Key;
use plygrid_memory::{Claim, Shortage};

use crate::error::{ParseError, Place, fail_if};
use crate::lower::lower;
use crate::program::{Level, Program};
use crate::rule::Pattern;
use crate::stratify;
use crate::symbols::{GOAL, INIT, LEGAL, ROLE, Symbols, TERMINAL};
use crate::syntax::{self, Expr};
use crate::terms::Term;

const MAX_ROLES: usize = 256;
/// The memory for each word of the text: in its syntax tree, and in the rules that are kept.
const SYNTAX_BYTES: usize = 160;
const RULE_BYTES: usize = 200;

/// The rules of a game: well formed, safe, stratified, and with at least one role.
#[derive(Clone, Debug)]
pub struct Description {
    pub(crate) rules: Arc<Rules>,
    warnings: Vec<String>,
    key: Key,
}

#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) program: Program,
    pub(crate) symbols: Symbols,
    pub(crate) roles: Vec<Term>,
    _claim: Claim,
}

impl Description {
    /// Reads KIF, Prolog or infix syntax, whichever the text starts with. Any fault refuses the whole text.
    pub fn parse(text: &str) -> Result<Description, ParseError> {
        let words = syntax::count_words(text)?;
        let refuse = |shortage: Shortage| Place::START.error(shortage.to_string());
        let _syntax_claim = Claim::for_request(words * SYNTAX_BYTES).map_err(refuse)?;
        let _claim = Claim::holding(words * RULE_BYTES).map_err(refuse)?;
        let clauses = syntax::read(text)?;
        clauses.iter().try_for_each(refuse_gdl_ii)?;
        let symbols = Symbols::of(&clauses);
        let lowered = lower(&clauses, &symbols)?;
        let program = Program::new(lowered.rules, lowered.terms, lowered.relation_count);
        let rules = Arc::new(Rules { roles: roles(&program)?, program, symbols, _claim });
        stratify::check(&rules)?;
        let mut warnings = lowered.warnings;
        warnings.extend(early_moves(&rules));
        Ok(Description { rules, warnings, key: key(&clauses) })
    }

    /// Things that are allowed but may not be meant, each as `line:column: text`.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A hash of the clauses in order. Comments, white space, the names of variables and KIF's case do not count.
    pub fn key(&self) -> Key {
        self.key
    }
}

/// Read as plain GDL, such rules would show every player all that is hidden, and let chance play to win.
fn refuse_gdl_ii(clause: &Expr) -> Result<(), ParseError> {
    let head = clause.args.first().filter(|_| clause.name == "<=").unwrap_or(clause);
    let feature = match (head.name.as_str(), &head.args[..]) {
        ("sees", [_, _]) => "'sees' hides information",
        ("role", [role]) if role.name == "random" => "the role 'random' moves by chance",
        _ => return Ok(()),
    };
    Err(head.place.error(format!("these rules are GDL-II, which is not supported: {feature}")))
}

fn roles(program: &Program) -> Result<Vec<Term>, ParseError> {
    let mut roles = Vec::new();
    for rule in program.rules.iter().filter(|rule| rule.head.relation == ROLE) {
        let (Pattern::Ground(fact), []) = (&rule.head.pattern, &rule.body[..]) else {
            return Err(rule.place.error("a role must be declared by a fact, not by a rule"));
        };
        let role = program.terms.args(*fact)[0];
        if !roles.contains(&role) {
            roles.push(role);
        }
        fail_if!(roles.len() > MAX_ROLES, rule.place, "the game passes the limit of {MAX_ROLES} roles");
    }
    if roles.is_empty() { Err(Place::START.error("the rules declare no role")) } else { Ok(roles) }
}

/// Warns of keywords that are asked before any move is made, yet depend on one.
fn early_moves(rules: &Rules) -> impl Iterator<Item = String> {
    let program = &rules.program;
    [INIT, LEGAL, GOAL, TERMINAL].into_iter().filter_map(move |keyword| {
        let mut literals = program.relation(keyword).rules.iter().flat_map(|&at| &program.rules[at].body);
        let early = literals
            .find(|test| test.atom().is_some_and(|atom| program.relation(atom.relation).level == Level::Move))?;
        Some(format!("{}: '{}' depends on 'does', which is false there", early.place, rules.symbols.name(keyword)))
    })
}

fn key(clauses: &[Expr]) -> Key {
    let mut key = Key::of_pair(0, clauses.len() as u64);
    for clause in clauses {
        let mut variables = Vec::new();
        clause.walk(&mut |expr| {
            let (kind, identity) = if expr.is_variable {
                let known = variables.iter().position(|&name| name == &expr.name && name != "_");
                let number = known.unwrap_or(variables.len());
                variables.extend(known.is_none().then_some(&expr.name));
                (u64::MAX, Key::of_pair(0, number as u64))
            } else {
                (expr.args.len() as u64, Key::of_bytes(expr.name.as_bytes()))
            };
            key = key.with(kind).with(identity.high).with(identity.low);
        });
    }
    key
}

//! Rules made ready to play.

use std::sync::Arc;

use plygrid_memory::{Claim, Shortage};

use crate::circuit::Circuit;
use crate::description::{Description, Rules};
use crate::error::{Overrun, ParseError, Place};
use crate::ground::Ground;
use crate::interpreter::Interpreter;

/// A compiled game, shared by all threads.
#[derive(Debug)]
pub struct Machine {
    pub(crate) rules: Arc<Rules>,
    pub(crate) circuit: Option<Arc<Circuit>>,
    roles: Vec<String>,
    _claim: Claim,
}

impl Machine {
    /// Grounds the rules to a circuit, or falls back on the interpreter if that would pass a fixed budget.
    ///
    /// # Errors
    /// If this process has no memory to find that out. The two differ in their keys, so a cluster must choose as one.
    pub fn compile(description: &Description) -> Result<Machine, ParseError> {
        let rules = &description.rules;
        let refuse = |shortage: Shortage| Place::START.error(shortage.to_string());
        let ground = Ground::new(rules, &[]).map_err(refuse)?;
        let Some(ground) = ground.ok().filter(|ground| !ground.has_paradox()) else {
            return Ok(Machine::interpreted(description));
        };
        let circuit = match Interpreter::new(rules).initial() {
            Err(overrun @ Overrun::Facts) => return Err(Place::START.error(overrun.to_string())),
            initial => initial.ok().and_then(|initial| Circuit::new(&ground, &rules.symbols, &initial)),
        };
        // A circuit is smaller than the tables that it was made from.
        let (bytes, mut claim) = (circuit.as_ref().map_or(0, |_| ground.bytes), Claim::lasting());
        drop(ground);
        claim.cover(bytes).map_err(refuse)?;
        Ok(Machine { circuit: circuit.map(Arc::new), _claim: claim, ..Machine::interpreted(description) })
    }

    /// Follows the rules without grounding them. It gives the same answers as a circuit, in the same order.
    pub fn interpreted(description: &Description) -> Machine {
        let rules = description.rules.clone();
        let name = |&role| rules.symbols.write(&mut rules.program.terms.spelling(role).into_iter());
        Machine { roles: rules.roles.iter().filter_map(name).collect(), rules, circuit: None, _claim: Claim::lasting() }
    }

    /// Whether the rules were grounded.
    pub fn is_circuit(&self) -> bool {
        self.circuit.is_some()
    }

    /// The names of the roles, in the order of their declarations.
    pub fn roles(&self) -> &[String] {
        &self.roles
    }
}

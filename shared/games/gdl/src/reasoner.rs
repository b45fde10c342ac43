//! The questions that a search asks of a game.

use std::sync::Arc;

use plygrid_memory::Idle;

use crate::circuit::{self, Stepper};
use crate::description::Rules;
use crate::error::Overrun;
use crate::interpreter::Interpreter;
use crate::machine::Machine;
use crate::state::{Action, Move, State};

/// Ends a random game whose rules never do.
pub(crate) const MAX_PLAYOUT_PLIES: u32 = 4096;

/// Answers questions about one game. It remembers the last state, so questions about a state are best asked together.
///
/// Roles are positions in [`Machine::roles`]. A reasoner stays usable after an error.
pub struct Reasoner {
    machine: Arc<Machine>,
    method: Method,
    ration: usize,
}

enum Method {
    Interpreter(Kept),
    Circuit(Stepper),
}

/// An interpreter, which is made again if it has been dropped for its memory.
struct Kept(Idle<Interpreter>, Arc<Rules>);

impl Kept {
    fn ask<T>(&self, ration: &mut usize, ask: impl FnOnce(&mut Interpreter) -> T) -> T {
        self.0.with(|| Interpreter::new(&self.1), |interpreter| interpreter.rationed(ration, ask))
    }
}

impl Machine {
    /// Scratch memory for one thread.
    pub fn reasoner(self: &Arc<Machine>) -> Reasoner {
        let method = match &self.circuit {
            Some(circuit) => Method::Circuit(Stepper::new(circuit.clone())),
            None => Method::Interpreter(Kept(Idle::default(), self.rules.clone())),
        };
        Reasoner { machine: self.clone(), method, ration: usize::MAX }
    }
}

impl Reasoner {
    /// Allows all later questions this much work together, after which they give [`Overrun::Work`]. The interpreter
    /// counts its steps, and a circuit the moves that it lists.
    pub fn ration(&mut self, work: usize) {
        self.ration = work;
    }

    /// Whether the ration has been used up.
    pub fn is_spent(&self) -> bool {
        self.ration == 0
    }

    /// The state in which the game starts.
    pub fn initial(&mut self) -> Result<State, Overrun> {
        match &mut self.method {
            Method::Interpreter(kept) => kept.ask(&mut self.ration, Interpreter::initial),
            Method::Circuit(stepper) => Ok(stepper.circuit.initial.clone()),
        }
    }

    /// Whether the game is over. Moves may still be legal then.
    pub fn is_terminal(&mut self, state: &State) -> Result<bool, Overrun> {
        match &mut self.method {
            Method::Interpreter(kept) => kept.ask(&mut self.ration, |inner| inner.is_terminal(state)),
            Method::Circuit(stepper) => stepper.is_terminal(state),
        }
    }

    /// Appends each of the role's moves once, in an order that depends only on the rules.
    pub fn legal(&mut self, state: &State, role: usize, moves: &mut Vec<Move>) -> Result<(), Overrun> {
        self.require(role < self.machine.roles().len())?;
        match &mut self.method {
            Method::Interpreter(kept) => kept.ask(&mut self.ration, |inner| inner.legal(state, role, moves)),
            Method::Circuit(_) if self.ration == 0 => Err(Overrun::Work),
            Method::Circuit(stepper) => {
                stepper.legal(state, role, moves).map(|()| self.ration = self.ration.saturating_sub(moves.len()))
            }
        }
    }

    /// The state after a joint move, which holds one legal move for each role, in order.
    pub fn next(&mut self, state: &State, joint: &[Move]) -> Result<State, Overrun> {
        self.require(joint.len() == self.machine.roles().len())?;
        match &mut self.method {
            Method::Interpreter(kept) => kept.ask(&mut self.ration, |inner| inner.next(state, joint)),
            Method::Circuit(stepper) => stepper.next(state, joint),
        }
    }

    /// Every goal value that holds for the role, in ascending order.
    pub fn goals(&mut self, state: &State, role: usize) -> Result<Vec<i32>, Overrun> {
        self.require(role < self.machine.roles().len())?;
        let values = match &mut self.method {
            Method::Interpreter(kept) => kept.ask(&mut self.ration, |inner| inner.goals(state, role))?,
            Method::Circuit(stepper) => stepper.goals(state, role)?,
        };
        let mut values: Vec<i32> = values.into_iter().collect::<Option<_>>().ok_or(Overrun::GoalValue)?;
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }

    /// The move in KIF, such as `(mark 1 1)` or `noop`.
    pub fn write_move(&self, chosen: &Move) -> String {
        let circuit = self.machine.circuit.as_ref();
        let spelling: &[_] = match &chosen.0 {
            Action::Spelled(spelling) => spelling,
            Action::Numbered(number) => circuit.map_or(&[], |circuit| circuit.spell_move(*number)),
        };
        self.machine.rules.symbols.write(&mut spelling.iter().copied()).unwrap_or_default()
    }

    /// The true facts in KIF, sorted.
    pub fn write_state(&self, state: &State) -> Vec<String> {
        let circuit = self.machine.circuit.as_ref();
        let spellings = circuit.map_or_else(|| state.symbols().collect(), |circuit| circuit.spell_state(state));
        let mut spellings = spellings.into_iter();
        let mut facts: Vec<_> = std::iter::from_fn(|| self.machine.rules.symbols.write(&mut spellings)).collect();
        facts.sort_unstable();
        facts
    }

    /// Plays uniformly random games from the start, and counts the changes of state.
    ///
    /// A game also ends when a role has no move, or after 4,096 plies.
    pub fn playouts(&mut self, games: u64, seed: u64) -> Result<u64, Overrun> {
        let mut random = fastrand::Rng::with_seed(seed);
        if let Some(circuit) = &self.machine.circuit {
            return Ok(circuit::playouts(circuit, games, &mut random));
        }
        let start = self.initial()?;
        (0..games).map(|_| self.playout(start.clone(), &mut random).map(u64::from)).sum()
    }

    fn playout(&mut self, mut state: State, random: &mut fastrand::Rng) -> Result<u32, Overrun> {
        let (mut moves, mut joint) = (Vec::new(), Vec::new());
        for ply in 0..MAX_PLAYOUT_PLIES {
            if self.is_terminal(&state)? {
                return Ok(ply);
            }
            joint.clear();
            for role in 0..self.machine.roles().len() {
                self.legal(&state, role, &mut moves)?;
                let Some(chosen) = random.choice(moves.drain(..)) else { return Ok(ply) };
                joint.push(chosen);
            }
            state = self.next(&state, &joint)?;
        }
        Ok(MAX_PLAYOUT_PLIES)
    }

    fn require(&self, fits: bool) -> Result<(), Overrun> {
        if fits { Ok(()) } else { Err(Overrun::Foreign) }
    }
}

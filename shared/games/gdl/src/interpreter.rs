//! Plays a game straight from its rules.

use std::sync::Arc;

use crate::description::Rules;
use crate::engine::{Budget, Engine};
use crate::error::Overrun;
use crate::program::Level;
use crate::state::{Action, Move, State};
use crate::symbols::{DOES, GOAL, INIT, LEGAL, NEXT, Symbol, TERMINAL, TRUE};
use crate::terms::{Args, HOLE, MAX_DEPTH, Term};

const STEP: Budget = Budget { work: 1_000_000_000, bytes: 256 << 20 };
/// Terms and static answers pile up from state to state, until they take this much, or a sixteenth of the room.
const MAX_KEPT_BYTES: usize = 64 << 20;
/// Bounds a state or a list of moves.
const MAX_ANSWER_SYMBOLS: usize = 1 << 22;

pub(crate) struct Interpreter {
    rules: Arc<Rules>,
    engine: Engine,
    /// The state that the engine's tables are about.
    loaded: Option<State>,
}

impl Interpreter {
    pub(crate) fn new(rules: &Arc<Rules>) -> Interpreter {
        Interpreter { rules: rules.clone(), engine: Engine::new(&rules.program, STEP), loaded: None }
    }

    /// Takes the work of `ask` out of `ration`.
    pub(crate) fn rationed<T>(&mut self, ration: &mut usize, ask: impl FnOnce(&mut Interpreter) -> T) -> T {
        self.engine.ration = *ration;
        let answer = ask(self);
        *ration = self.engine.ration;
        answer
    }

    pub(crate) fn initial(&mut self) -> Result<State, Overrun> {
        self.load(&State::default())?;
        self.state_of(INIT)
    }

    pub(crate) fn is_terminal(&mut self, state: &State) -> Result<bool, Overrun> {
        self.load(state)?;
        Ok(!self.ask(TERMINAL, &[])?.is_empty())
    }

    pub(crate) fn legal(&mut self, state: &State, role: usize, moves: &mut Vec<Move>) -> Result<(), Overrun> {
        self.load(state)?;
        let actions = self.last_arguments(LEGAL, &[self.rules.roles[role], HOLE])?;
        moves
            .extend(actions.into_iter().map(|action| Move(Action::Spelled(self.engine.terms.spelling(action).into()))));
        Ok(())
    }

    pub(crate) fn goals(&mut self, state: &State, role: usize) -> Result<Vec<Option<i32>>, Overrun> {
        self.load(state)?;
        let values = self.last_arguments(GOAL, &[self.rules.roles[role], HOLE])?;
        Ok(values.into_iter().map(|value| self.rules.symbols.integer(self.engine.terms.symbol(value))).collect())
    }

    pub(crate) fn next(&mut self, state: &State, joint: &[Move]) -> Result<State, Overrun> {
        self.load(state)?;
        let mut atoms = Args::new();
        for (role, chosen) in joint.iter().enumerate() {
            let Action::Spelled(spelling) = &chosen.0 else { return Err(Overrun::Foreign) };
            let action = self.read_term(&mut spelling.iter().copied(), 1)?;
            atoms.push(self.engine.terms.make(DOES, &[self.rules.roles[role], action])?);
        }
        self.engine.assume(Level::Move, &atoms);
        let next = self.state_of(NEXT);
        self.engine.assume(Level::Move, &[]);
        next
    }

    fn restart(&mut self) {
        let ration = self.engine.ration;
        *self = Interpreter::new(&self.rules);
        self.engine.ration = ration;
    }

    fn load(&mut self, state: &State) -> Result<(), Overrun> {
        if self.loaded.as_ref() == Some(state) {
            return Ok(());
        }
        if self.engine.bytes() > MAX_KEPT_BYTES.min(plygrid_memory::room() / 16) {
            self.restart();
        }
        let mut symbols = state.symbols().peekable();
        let mut atoms = Vec::new();
        while symbols.peek().is_some() {
            let fact = self.read_term(&mut symbols, 1)?;
            atoms.push(self.engine.terms.make(TRUE, &[fact])?);
        }
        self.engine.assume(Level::State, &atoms);
        self.engine.assume(Level::Move, &[]);
        self.loaded = Some(state.clone());
        Ok(())
    }

    fn read_term(&mut self, spelling: &mut impl Iterator<Item = Symbol>, depth: u8) -> Result<Term, Overrun> {
        let symbol = spelling.next().filter(|_| depth <= MAX_DEPTH).ok_or(Overrun::Foreign)?;
        let mut args = Args::new();
        for _ in 0..self.rules.symbols.arity(symbol).ok_or(Overrun::Foreign)? {
            args.push(self.read_term(spelling, depth + 1)?);
        }
        self.engine.terms.make(symbol, &args)
    }

    fn ask(&mut self, relation: Symbol, args: &[Term]) -> Result<Vec<Term>, Overrun> {
        let question = self.engine.terms.make(relation, args)?;
        self.engine.ask(&self.rules.program, question).inspect_err(|_| self.restart())
    }

    /// The last argument of each answer, in an order that does not depend on earlier questions.
    fn last_arguments(&mut self, relation: Symbol, args: &[Term]) -> Result<Vec<Term>, Overrun> {
        let mut found = self.ask(relation, args)?;
        let terms = &self.engine.terms;
        found.iter_mut().for_each(|term| *term = terms.args(*term)[args.len() - 1]);
        if found.iter().map(|&term| terms.size(term)).sum::<usize>() > MAX_ANSWER_SYMBOLS {
            return Err(Overrun::Facts);
        }
        found.sort_by(|&left, &right| terms.compare(left, right));
        Ok(found)
    }

    fn state_of(&mut self, relation: Symbol) -> Result<State, Overrun> {
        let mut symbols = Vec::new();
        for fact in self.last_arguments(relation, &[HOLE])? {
            self.engine.terms.spell(fact, &mut symbols);
        }
        Ok(State::of_symbols(&symbols))
    }
}

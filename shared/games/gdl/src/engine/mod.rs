//! Answers questions from the top down, remembering every answer.
//!
//! A question is an atom with holes. One *run* fills the tables of a group of mutually recursive relations: a join
//! that needs an unfinished table is suspended, and resumed for each answer, so recursion uses no stack. Other
//! relations, and everything under `not`, are finished first by a nested run.
//!
//! The grounder uses the same engine *relaxed*: every negation that depends on the state is taken to succeed, all
//! that depends on the state shares one run, and each rule instance that fires is recorded.

mod join;
mod plan;
mod tables;

use plygrid_memory::{Claim, Shortage};

use crate::error::Overrun;
use crate::program::{Level, Program};
use crate::rule::Variables;
use crate::symbols::{DOES, TRUE};
use crate::terms::{Term, Terms};
use join::Reader;
use plan::Step;
pub(crate) use tables::TableId;
use tables::{COMPLETE, Tables};

/// Bounds the stack well within the 2 MiB of a spawned thread.
const MAX_FRAMES: usize = 1500;
const FRAMES_PER_RUN: usize = 3;

/// Limits counted in steps and estimated bytes, so that they are met at the same point on every machine.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub(crate) work: usize,
    pub(crate) bytes: usize,
}

/// The rule instances that a relaxed engine has fired.
#[derive(Default)]
pub(crate) struct Instances {
    /// Each instance's head, and the end of its body in `literals`.
    pub(crate) heads: Vec<(Term, u32)>,
    /// Twice the atom, plus one if negated. Static literals are left out.
    pub(crate) literals: Vec<u32>,
}

enum Task {
    Expand(TableId),
    Resume(u32),
}

/// After an error the tables are unfinished, and the engine must be replaced.
#[derive(Default)]
pub(crate) struct Engine {
    pub(crate) terms: Terms,
    /// Present if the engine is relaxed.
    pub(crate) instances: Option<Instances>,
    budget: Budget,
    /// The work that is left for all questions together.
    pub(crate) ration: usize,
    work: usize,
    next_audit: usize,
    tables: Tables,
    /// By level: the atoms of `true` and `does`.
    given: [Vec<Term>; 3],
    /// By level: the tables of `true` and `does` with holes, to which a relaxed engine adds later atoms.
    watchers: [Vec<TableId>; 3],
    /// By rule: for each set of variables that a question has bound, where its plan starts in `steps`.
    plans: Vec<Vec<(Variables, usize)>>,
    steps: Vec<Step>,
    tasks: Vec<Task>,
    unfinished: Vec<TableId>,
    readers: Vec<Reader>,
    saved_bindings: Vec<Term>,
    bindings: Vec<Term>,
    /// The negated atoms being decided.
    negations: Vec<Term>,
    run: u32,
    frames: usize,
    /// Set if it was the process that had no room for more facts, and not the budget.
    pub(crate) shortage: Option<Shortage>,
    claim: Claim,
}

impl Engine {
    pub(crate) fn new(program: &Program, budget: Budget) -> Engine {
        let plans = vec![Vec::new(); program.rules.len()];
        Engine { terms: program.terms.clone(), budget, ration: usize::MAX, plans, run: 1, ..Engine::default() }
    }

    /// Replaces the atoms of `true` or `does`, and forgets what was derived at that level.
    pub(crate) fn assume(&mut self, level: Level, atoms: &[Term]) {
        self.tables.clear(level);
        atoms.clone_into(&mut self.given[level as usize]);
        for &atom in atoms {
            let table = self.tables.open(level, atom, COMPLETE);
            self.tables.insert(table, atom);
        }
    }

    /// Answers a question with a full allowance of work.
    pub(crate) fn ask(&mut self, program: &Program, question: Term) -> Result<Vec<Term>, Overrun> {
        (self.work, self.next_audit) = (0, 0);
        let table = self.solve(program, question);
        self.ration = self.ration.saturating_sub(self.work);
        Ok(self.answers(table?).to_vec())
    }

    pub(crate) fn answers(&self, table: TableId) -> &[Term] {
        &self.tables[table].answers
    }

    /// Frees the tables, and keeps what a relaxed engine recorded.
    pub(crate) fn into_record(self) -> (Terms, Instances) {
        (self.terms, self.instances.unwrap_or_default())
    }

    /// Roughly the memory in use.
    pub(crate) fn bytes(&self) -> usize {
        let recorded = self.instances.as_ref().map_or(0, |all| 8 * all.heads.len() + 4 * all.literals.len());
        let suspended = (size_of::<Reader>() + 16) * self.readers.len() + 4 * self.saved_bindings.len();
        self.terms.bytes() + self.tables.bytes() + size_of_val(&self.steps[..]) + recorded + suspended
    }

    #[inline]
    fn charge(&mut self, work: usize) -> Result<(), Overrun> {
        self.work += work;
        if self.work < self.next_audit { Ok(()) } else { self.audit() }
    }

    #[cold]
    fn audit(&mut self) -> Result<(), Overrun> {
        self.next_audit = self.work + 4096;
        if self.work > self.budget.work.min(self.ration) {
            Err(Overrun::Work)
        } else if self.bytes() > self.budget.bytes {
            Err(Overrun::Facts)
        } else {
            // The estimate leaves out the spare room of vectors and hash tables.
            self.shortage = self.claim.cover(2 * self.bytes()).err();
            if self.shortage.is_some() { Err(Overrun::Facts) } else { Ok(()) }
        }
    }

    fn descend(&mut self, frames: usize) -> Result<(), Overrun> {
        self.frames += frames;
        if self.frames > MAX_FRAMES { Err(Overrun::Nesting) } else { Ok(()) }
    }

    fn level(&self, program: &Program, atom: Term) -> Level {
        program.relation(self.terms.symbol(atom)).level
    }

    fn is_relaxed(&self, level: Level) -> bool {
        level != Level::Static && self.instances.is_some()
    }

    /// A complete table for the question.
    #[inline]
    fn solve(&mut self, program: &Program, question: Term) -> Result<TableId, Overrun> {
        match self.tables.find(self.level(program, question), question) {
            Some(table) if self.tables[table].run == COMPLETE => Ok(table),
            _ => self.nested_run(program, question),
        }
    }

    fn nested_run(&mut self, program: &Program, question: Term) -> Result<TableId, Overrun> {
        self.descend(FRAMES_PER_RUN)?;
        let (tasks, unfinished) = (self.tasks.len(), self.unfinished.len());
        let (readers, saved) = (self.readers.len(), self.saved_bindings.len());
        self.run += 1;
        let table = self.demand(program, question);
        self.drain(program, tasks)?;
        for finished in self.unfinished.drain(unfinished..) {
            self.tables[finished].run = COMPLETE;
        }
        self.readers.truncate(readers);
        self.saved_bindings.truncate(saved);
        self.run -= 1;
        self.frames -= FRAMES_PER_RUN;
        Ok(table)
    }

    /// A table that will be complete when this run ends. One that an outer run is still filling will not do.
    pub(crate) fn demand(&mut self, program: &Program, question: Term) -> TableId {
        let level = self.level(program, question);
        let usable = |&table: &TableId| [COMPLETE, self.run].contains(&self.tables[table].run);
        self.tables.find(level, question).filter(usable).unwrap_or_else(|| {
            let table = self.tables.open(level, question, self.run);
            self.unfinished.push(table);
            self.tasks.push(Task::Expand(table));
            table
        })
    }

    /// Works until only the oldest `keep` tasks are left.
    pub(crate) fn drain(&mut self, program: &Program, keep: usize) -> Result<(), Overrun> {
        while self.tasks.len() > keep {
            match self.tasks.pop() {
                Some(Task::Expand(table)) => self.expand(program, table)?,
                Some(Task::Resume(reader)) => self.resume(program, reader as usize)?,
                None => break,
            }
        }
        Ok(())
    }

    /// Tells a relaxed engine of one more atom of `true` or `does`.
    pub(crate) fn admit(&mut self, program: &Program, atom: Term) -> Result<(), Overrun> {
        let own = self.demand(program, atom);
        let level = own.level as usize;
        if self.answers(own).is_empty() {
            self.answer(own, atom)?;
            self.given[level].push(atom);
            self.charge(self.watchers[level].len() * self.scan_cost(atom))?;
            for at in 0..self.watchers[level].len() {
                self.offer(self.watchers[level][at], atom)?;
            }
        }
        Ok(())
    }

    /// Most comparisons fail within the first few symbols.
    fn scan_cost(&self, term: Term) -> usize {
        2 + self.terms.size(term) / 8
    }

    /// Fills a new table from the facts, and starts each rule that could add to it.
    fn expand(&mut self, program: &Program, table: TableId) -> Result<(), Overrun> {
        let question = self.tables[table].question;
        let symbol = self.terms.symbol(question);
        let relation = program.relation(symbol);
        self.charge(16)?;
        if self.terms.is_ground(question) {
            if relation.facts.binary_search(&question).is_ok() {
                self.answer(table, question)?;
            }
        } else if matches!(symbol, TRUE | DOES) {
            let level = table.level as usize;
            self.charge(self.given[level].len() * self.scan_cost(question))?;
            for at in 0..self.given[level].len() {
                self.offer(table, self.given[level][at])?;
            }
            if self.instances.is_some() {
                self.watchers[level].push(table);
            }
        } else {
            self.charge(relation.facts.len() * self.scan_cost(question))?;
            relation.facts.iter().try_for_each(|&fact| self.offer(table, fact))?;
        }
        for &rule in &relation.rules {
            if self.is_settled(table) {
                break;
            }
            self.start(program, rule, table)?;
        }
        Ok(())
    }

    /// One proof settles a question without holes, unless all proofs are being recorded.
    fn is_settled(&self, id: TableId) -> bool {
        let table = &self.tables[id];
        table.answers.first() == Some(&table.question) && !self.is_relaxed(id.level)
    }

    #[inline]
    fn offer(&mut self, table: TableId, atom: Term) -> Result<(), Overrun> {
        if self.terms.covers(self.tables[table].question, atom) { self.answer(table, atom) } else { Ok(()) }
    }

    fn answer(&mut self, table: TableId, atom: Term) -> Result<(), Overrun> {
        if !self.tables.insert(table, atom) {
            return Ok(());
        }
        for &reader in &self.tables[table].readers {
            if !std::mem::replace(&mut self.readers[reader as usize].is_queued, true) {
                self.tasks.push(Task::Resume(reader));
            }
        }
        self.charge(4 + self.tables[table].readers.len())
    }
}

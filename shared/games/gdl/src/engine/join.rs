//! Finds the bindings that satisfy a rule's body.

use bit_iter::BitIter;

use super::plan::plan;
use super::tables::{COMPLETE, TableId};
use super::{Engine, Task};
use crate::error::Overrun;
use crate::program::{Level, Program};
use crate::rule::{Atom, Condition, Pattern, Rule};
use crate::terms::{HOLE, Term};

/// A rule part of the way through its plan.
#[derive(Clone, Copy)]
struct Join {
    rule: u32,
    /// The steps left, as positions in the engine's list.
    step: u32,
    end: u32,
    /// Where its bindings start.
    base: u32,
    target: TableId,
}

/// A join that waits for the answers of an unfinished table.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// Its `base` points into the saved bindings.
    join: Join,
    source: TableId,
    answers_read: u32,
    pub(super) is_queued: bool,
}

impl Engine {
    /// Tries a rule on the question of a table.
    pub(super) fn start(&mut self, program: &Program, index: usize, target: TableId) -> Result<(), Overrun> {
        let rule = &program.rules[index];
        self.charge(rule.head_size + rule.width / 4 + self.plans[index].len())?;
        let base = self.bindings.len();
        self.bindings.resize(base + rule.width, HOLE);
        let bindings = &mut self.bindings[base..];
        if rule.head.pattern.bind(self.tables[target].question, bindings, &self.terms) {
            let bound = bindings.iter().rev().fold(0, |set, &term| set << 1 | u128::from(term != HOLE));
            let step = match self.plans[index].iter().find(|known| known.0 == bound) {
                Some(known) => known.1,
                None => {
                    self.charge(rule.body.len().pow(2))?;
                    let first = self.steps.len();
                    self.steps.extend(plan(program, rule, bound, self.instances.is_none()));
                    self.plans[index].push((bound, first));
                    first
                }
            };
            let end = (step + rule.body.len()) as u32;
            self.advance(program, Join { rule: index as u32, step: step as u32, end, base: base as u32, target })?;
        }
        self.bindings.truncate(base);
        Ok(())
    }

    pub(super) fn resume(&mut self, program: &Program, reader: usize) -> Result<(), Overrun> {
        let Reader { join, source, answers_read, .. } = self.readers[reader];
        let (base, width) = (self.bindings.len(), program.rules[join.rule as usize].width);
        self.charge(8 + width / 4)?;
        self.bindings.extend_from_slice(&self.saved_bindings[join.base as usize..][..width]);
        let read = self.read(program, Join { base: base as u32, ..join }, source, answers_read as usize)?;
        (self.readers[reader].answers_read, self.readers[reader].is_queued) = (read as u32, false);
        self.bindings.truncate(base);
        Ok(())
    }

    fn suspend(&mut self, rule: &Rule, join: Join, source: TableId) -> Result<(), Overrun> {
        let (reader, base) = (self.readers.len() as u32, self.saved_bindings.len() as u32);
        self.saved_bindings.extend_from_slice(&self.bindings[join.base as usize..][..rule.width]);
        let is_queued = !self.answers(source).is_empty();
        self.readers.push(Reader { join: Join { base, ..join }, source, answers_read: 0, is_queued });
        self.tables[source].readers.push(reader);
        if is_queued {
            self.tasks.push(Task::Resume(reader));
        }
        self.charge(8 + rule.width / 4)
    }

    /// Continues the join with each answer from `next` on, and returns how far it read.
    fn read(&mut self, program: &Program, join: Join, source: TableId, mut next: usize) -> Result<usize, Overrun> {
        self.descend(1)?;
        let step = self.steps[join.step as usize];
        let literal = &program.rules[join.rule as usize].body[step.literal];
        while let (Some(&answer), Some(atom)) = (self.answers(source).get(next), literal.atom()) {
            next += 1;
            self.charge(literal.size)?;
            if self.is_settled(join.target) {
                break;
            }
            if atom.pattern.bind(answer, &mut self.bindings[join.base as usize..], &self.terms) {
                self.advance(program, Join { step: join.step + 1, ..join })?;
            }
            BitIter::from(step.fresh).for_each(|variable| self.bindings[join.base as usize + variable] = HOLE);
        }
        self.frames -= 1;
        Ok(next)
    }

    fn advance(&mut self, program: &Program, mut join: Join) -> Result<(), Overrun> {
        let rule = &program.rules[join.rule as usize];
        while join.step < join.end {
            let step = self.steps[join.step as usize];
            let literal = &rule.body[step.literal];
            self.charge(2 + literal.size)?;
            let passes = match &literal.condition {
                Condition::Same(pair) => !self.any_differ(std::slice::from_ref(pair), join)?,
                Condition::Differ(pairs) => self.any_differ(pairs, join)?,
                Condition::Fails(atom) => self.fails(program, atom, join)?,
                Condition::Holds(atom) => {
                    let question = self.fill(&atom.pattern, join)?;
                    let shares_run =
                        self.is_relaxed(program.relation(atom.relation).level) || program.is_recursive(rule, literal);
                    let source =
                        if shares_run { self.demand(program, question) } else { self.solve(program, question)? };
                    let proven = step.fresh == 0 && !self.answers(source).is_empty();
                    if !proven && self.tables[source].run != COMPLETE {
                        return self.suspend(rule, join, source);
                    }
                    if step.fresh != 0 {
                        return self.read(program, join, source, 0).map(drop);
                    }
                    proven
                }
            };
            if !passes {
                return Ok(());
            }
            join.step += 1;
        }
        self.conclude(program, rule, join)
    }

    fn fill(&mut self, pattern: &Pattern, join: Join) -> Result<Term, Overrun> {
        pattern.fill(&self.bindings[join.base as usize..], &mut self.terms)
    }

    fn any_differ(&mut self, pairs: &[[Pattern; 2]], join: Join) -> Result<bool, Overrun> {
        for [left, right] in pairs {
            if self.fill(left, join)? != self.fill(right, join)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn fails(&mut self, program: &Program, atom: &Atom, join: Join) -> Result<bool, Overrun> {
        let question = self.fill(&atom.pattern, join)?;
        if self.is_relaxed(program.relation(atom.relation).level) {
            self.demand(program, question);
            return Ok(true);
        }
        if self.negations.contains(&question) {
            return Err(Overrun::Paradox);
        }
        self.negations.push(question);
        let table = self.solve(program, question)?;
        self.negations.pop();
        Ok(self.answers(table).is_empty())
    }

    fn conclude(&mut self, program: &Program, rule: &Rule, join: Join) -> Result<(), Overrun> {
        let question = self.tables[join.target].question;
        self.charge(2 + rule.head_size + self.scan_cost(question))?;
        let head = if self.terms.is_ground(question) { question } else { self.fill(&rule.head.pattern, join)? };
        // Matching the head ignored those parts of the question that are only partly known.
        if !self.terms.covers(question, head) {
            return Ok(());
        }
        if let Some(instances) = self.instances.as_mut().filter(|_| join.target.level != Level::Static) {
            for literal in &rule.body {
                if let Some(atom) = literal.atom().filter(|atom| program.relation(atom.relation).level != Level::Static)
                {
                    let atom = atom.pattern.fill(&self.bindings[join.base as usize..], &mut self.terms)?;
                    instances.literals.push(2 * atom + u32::from(literal.is_negative()));
                    self.work += 4 + literal.size;
                }
            }
            instances.heads.push((head, instances.literals.len() as u32));
        }
        self.answer(join.target, head)
    }
}

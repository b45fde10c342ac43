//! Advice for the author of a proof, from what a solve has left in the table, and from searches where that falls short.

use std::sync::Arc;

use plygrid_cgt::{Simple, Values};
use plygrid_game::{Bounds, Depth, Key};
use plygrid_proof::{Adviser, Form, ProverError, Split};
use plygrid_rulesets::{Cells, Contest, Situation};
use plygrid_search::{Entry, Host, Orders, Origin, SearchError, Table, Tally};

use crate::arena::{Start, Step};
use crate::search::Solver;
use crate::sums::{Inquiry, Sums};

/// Keeps the marks apart from the entries of searches and of values.
const MARK_DEPTH: Depth = 3;
/// A mark that is forgotten costs a lemma and all below it, so it is kept as a costly result would be.
const MARK_WORK: u8 = 12;
/// Where the table names no winning reply, each is searched for so many nodes, and then for so many times more.
const FIRST_RATION: u64 = 256;
const RATION_GROWTH: u64 = 4;
const POLL_EVERY: u64 = 1 << 14;

/// Tells who wins sums of one contest, under normal play.
pub struct Judge {
    solver: Solver<Sums<Cells>>,
    table: Arc<Table>,
}

impl Judge {
    /// It finds the results of the solves that had this salt.
    pub fn new(contest: &Contest, salt: u64, table: Arc<Table>) -> Judge {
        Judge { solver: Solver::new(Sums::new(contest, crate::puzzle::salt(salt)), table.clone()), table }
    }

    /// Whether a situation's mover wins.
    pub fn wins(&mut self, situation: &Situation, host: &mut dyn Host) -> Result<bool, SearchError> {
        let start = Start { situation: situation.clone(), heap: 0 };
        let step = self.solver.prepare(|sums, sum| sums.adopt_start(&start, sum));
        self.solver.wins(step, host)
    }

    /// For one of the authors of the proof that `salt` names. `stop` hears of the lemmas that it undertakes.
    pub fn advise<'a>(&'a mut self, salt: u64, stop: &'a mut dyn FnMut(u64) -> bool) -> impl Adviser + 'a {
        Advice { judge: self, salt, stop }
    }
}

struct Advice<'a> {
    judge: &'a mut Judge,
    salt: u64,
    stop: &'a mut dyn FnMut(u64) -> bool,
}

/// Stops a search after so many nodes.
struct Ration<'a> {
    nodes: u64,
    stop: &'a mut dyn FnMut(u64) -> bool,
}

impl Host for Ration<'_> {
    fn poll(&mut self, work: Tally) -> Orders {
        self.nodes = self.nodes.saturating_sub(work.nodes);
        Orders { stop: self.nodes == 0 || (self.stop)(0), poll_every: self.nodes.min(POLL_EVERY), ..Orders::CARRY_ON }
    }
}

fn failure(error: SearchError) -> ProverError {
    if error == SearchError::Stopped { ProverError::Stopped } else { ProverError::Solver(error.to_string()) }
}

impl Advice<'_> {
    /// Whether the player wins, if a search of so many nodes tells.
    fn wins(&mut self, form: &Form, values: &mut Values, nodes: u64) -> Result<Option<bool>, ProverError> {
        let step = self.judge.solver.adopt(form, values);
        let mut ration = Ration { nodes, stop: self.stop };
        match self.judge.solver.wins(step, &mut ration) {
            Err(SearchError::Stopped) if ration.nodes == 0 => Ok(None),
            found => Ok(Some(found.map_err(failure)? == form.is_to_move)),
        }
    }

    /// Of the replies that are known to win, the one that was quickest to prove.
    fn cheapest(&self, replies: &[Step]) -> Option<usize> {
        let cost =
            |(place, step)| self.judge.solver.look_up(step).filter(|(wins, _)| !wins).map(|(_, work)| (work, place));
        replies.iter().enumerate().filter_map(cost).min().map(|(_, place)| place)
    }
}

impl Adviser for Advice<'_> {
    fn choose(&mut self, from: &Form, replies: &[Form], values: &mut Values) -> Result<usize, ProverError> {
        let steps = Vec::from_iter(replies.iter().map(|reply| self.judge.solver.adopt(reply, values)));
        steps.iter().for_each(|step| self.judge.table.prefetch(step.key));
        if let Some(place) = self.cheapest(&steps) {
            return Ok(place);
        }
        self.wins(from, values, u64::MAX)?;
        if let Some(place) = self.cheapest(&steps) {
            return Ok(place);
        }
        // The solver needed no move to know the result, or has forgotten which.
        let (mut undecided, mut nodes) = (Vec::from_iter(0..replies.len()), FIRST_RATION);
        while !undecided.is_empty() {
            for place in std::mem::take(&mut undecided) {
                match self.wins(&replies[place], values, nodes)? {
                    Some(true) => return Ok(place),
                    Some(false) => {}
                    None => undecided.push(place),
                }
            }
            nodes = nodes.saturating_mul(RATION_GROWTH);
        }
        Err(ProverError::NoMove)
    }

    fn split(&mut self, form: &Form, values: &mut Values) -> Result<Option<Split>, ProverError> {
        let sizes = form.large.iter().map(|(rules, position)| (*rules, position.cells().count_ones()));
        let is_sum = form.large.len() + form.small.len() > 1;
        let Some((place, inquiry)) = self.judge.solver.arena.choose_component(sizes).filter(|_| is_sum) else {
            return Ok(None);
        };
        let mut rest = form.clone();
        let large = [rest.large.remove(place)].into_iter().collect();
        let alone = Form { large, small: Default::default(), simple: Simple::default(), ..form.clone() };
        let beside = match inquiry {
            // The opponent is the mover, so this is the component's negative.
            Inquiry::Value => {
                self.judge.solver.adopt(&alone, values);
                self.judge.solver.simple_value(&mut Ration { nodes: u64::MAX, stop: self.stop }).map_err(failure)?
            }
            Inquiry::Outcome => {
                let mut wins = |half| Ok::<_, ProverError>(self.wins(half, values, u64::MAX)? == Some(true));
                (wins(&alone)? && wins(&rest)?).then(Simple::default)
            }
        };
        Ok(beside.map(|beside| Split { place, beside }))
    }

    fn is_marked(&self, label: Key) -> bool {
        self.judge.table.get(label.with(self.salt), MARK_DEPTH).is_some()
    }

    fn mark(&mut self, label: Key) -> Result<(), ProverError> {
        let (key, bounds) = (label.with(self.salt), Bounds::exactly(0));
        let mark = Entry { key, depth: MARK_DEPTH, bounds, best: None, work: MARK_WORK, is_selective: false };
        self.judge.table.merge(&mark, Origin::Local).map_err(|crossed| failure(crossed.into()))?;
        self.judge.table.count_writes(1);
        if (self.stop)(1) { Err(ProverError::Stopped) } else { Ok(()) }
    }
}

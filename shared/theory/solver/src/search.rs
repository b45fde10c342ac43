//! Null-window search to the end of the game. It keeps its own stack, because a game may last a million moves.

mod consult;
mod order;
mod paths;
mod room;
mod sharing;
mod team;

use std::sync::Arc;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, MoveIndex, Score};
use plygrid_search::{Answer, Host, HostLink, SearchError, Table, Task};

use crate::arena::{Answers, Arena, Aside, Step};
use order::{Order, Slots};
pub(crate) use paths::children;
use paths::follow;
use room::Room;

/// A result holds whatever the depth, so all are stored under this one.
pub(crate) const DEPTH: Depth = 1;

/// The rank of a move that has been put off because another searcher is busy with it.
const POSTPONED: i32 = i32::MIN;

#[derive(Clone, Copy)]
struct Attempt {
    /// Its place among its node's choices.
    index: u32,
    rank: i32,
    /// The most that it can be worth to its player.
    upper: Score,
    /// Known once it has been played.
    turn_changes: bool,
    slots: Slots,
    /// What its search cost, once that has ended.
    nodes: f32,
}

/// A node whose moves are being tried.
#[derive(Clone, Copy)]
struct Open {
    /// How it was reached. The start of a search has no key.
    step: Option<Step>,
    /// The mover succeeds with this value or more.
    threshold: Score,
    /// Its choices and attempts run from `first` to `end`. Those before `current` have failed.
    first: usize,
    current: usize,
    end: usize,
    nodes_at_entry: u64,
    covered_at_entry: u64,
    /// Whether it is a move below the node beneath it on the stack, and not a side question.
    is_child: bool,
    /// The first attempt that was still open when they were put in order, and whether they then got their slots.
    ranked_from: usize,
    has_slots: bool,
    /// Its moves that a search has refuted, here or elsewhere.
    failures: u32,
    /// Whether its parent expects every move to fail, so that it should have one that wins.
    is_refuting: bool,
    /// Whether the thread has counted itself in, for its team.
    is_counted: bool,
}

/// One thread's memory, reused from task to task.
pub(crate) struct Solver<A: Arena> {
    pub(crate) arena: A,
    table: Arc<Table>,
    /// The state of each open node, and room for more.
    states: Vec<A::State>,
    stack: Vec<Open>,
    choices: Vec<(A::Choice, i32)>,
    attempts: Vec<Attempt>,
    ahead: Vec<Step>,
    room: Room,
    order: Order,
}

/// One task being searched.
struct Search<'a, A: Arena> {
    solver: &'a mut Solver<A>,
    link: HostLink<'a>,
    may_split: bool,
    /// The length of the task's path.
    plies: usize,
    /// The move that last succeeded at the bottom of the stack.
    best: Option<MoveIndex>,
}

impl<A: Arena> Solver<A> {
    pub(crate) fn new(arena: A, table: Arc<Table>) -> Solver<A> {
        let (stack, choices, attempts, ahead, room, order) = Default::default();
        Solver { arena, table, states: vec![A::State::default()], stack, choices, attempts, ahead, room, order }
    }

    pub(crate) fn search(&mut self, start: &A::Start, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError> {
        if task.has_window() {
            self.run(start, task.path, (task.alpha, task.beta), host)
        } else {
            Err(SearchError::BadTask)
        }
    }

    /// Searches the end of `path` within a window. The line is a move that attains the lower bound, if `path` is empty.
    pub(crate) fn run(
        &mut self,
        start: &A::Start,
        path: &[MoveIndex],
        (alpha, beta): (Score, Score),
        host: &mut dyn Host,
    ) -> Result<Answer, SearchError> {
        let step = follow(&mut self.arena, start, path, &mut self.states[0])?;
        let (link, may_split) = (HostLink::new(host), beta == alpha + 1);
        let mut search = Search { solver: self, link, may_split, plies: path.len(), best: None };
        let bounds = search.poll().and_then(|()| search.narrow(step, alpha, beta));
        search.report()?;
        Ok(Answer { bounds: bounds?, line: Vec::from_iter(search.best.filter(|_| path.is_empty())) })
    }
}

impl<A: Arena> Search<'_, A> {
    /// Tests thresholds until the window has its answer.
    fn narrow(&mut self, step: Option<Step>, alpha: Score, beta: Score) -> Result<Bounds, SearchError> {
        let mut bounds = Bounds::OPEN;
        while bounds.answer(alpha, beta).is_none() {
            let threshold = (bounds.lower.max(alpha) + 1).midpoint(bounds.upper.min(beta));
            let found = self.test(step, threshold)?;
            if self.may_split {
                return Ok(found);
            }
            bounds = Bounds { lower: bounds.lower.max(found.lower), upper: bounds.upper.min(found.upper) };
        }
        Ok(bounds)
    }

    /// Finds whether the state just above the stack reaches a threshold. If nodes are given away meanwhile, the answer
    /// is about the one that was kept.
    fn test(&mut self, step: Option<Step>, threshold: Score) -> Result<Bounds, SearchError> {
        let base = self.solver.stack.len();
        if let Some(bounds) = step.and_then(|step| self.recall(&step, threshold).0) {
            return Ok(bounds);
        }
        let mut finished = self.open(step, threshold, false)?;
        loop {
            if self.link.work.nodes >= self.link.next_poll && finished.is_none() {
                self.poll()?;
                if self.link.retrieve(&self.solver.stack, Open::place) || self.link.hears_others() {
                    finished = self.yield_to_finished(base);
                }
            }
            finished = match finished {
                None => self.advance()?,
                Some(bounds) => {
                    let bounds = self.close(bounds)?;
                    if self.solver.stack.len() == base.max(self.link.given_away) {
                        return Ok(bounds);
                    }
                    self.absorb(bounds, true)
                }
            };
        }
    }

    /// What is known of a state, if that answers the threshold, and whether another searcher is busy with it.
    #[inline(always)]
    fn recall(&mut self, step: &Step, threshold: Score) -> (Option<Bounds>, bool) {
        if let Some(value) = step.ended {
            return (Some(Bounds::exactly(value)), false);
        }
        let probe = self.solver.table.probe(step.key, DEPTH);
        let bounds = within(shift(probe.bounds, step.banked), A::RANGE);
        let answers = bounds.lower >= threshold || bounds.upper < threshold;
        self.link.work.hits += u64::from(answers);
        self.link.work.remote_hits += u64::from(answers && probe.is_remote);
        (answers.then_some(bounds), probe.is_busy)
    }

    /// Puts the state just above the stack on it. Returns its bounds if they need no more moves to be searched.
    #[inline(always)]
    fn open(&mut self, step: Option<Step>, threshold: Score, is_child: bool) -> Result<Option<Bounds>, SearchError> {
        let (height, first) = (self.solver.stack.len(), self.solver.choices.len());
        if self.solver.states.len() < height + 2 {
            self.solver.states.push(A::State::default());
        }
        let (nodes_at_entry, covered_at_entry) = (self.link.work.nodes, self.link.covered);
        let is_refuting = self.solver.stack.last().is_none_or(Open::expects_to_fail);
        let open = Open {
            step,
            threshold,
            first,
            current: first,
            end: first,
            nodes_at_entry,
            covered_at_entry,
            is_child,
            ranked_from: usize::MAX,
            has_slots: false,
            failures: 0,
            is_refuting,
            is_counted: false,
        };
        let is_watched = self.solver.stack.last().is_some_and(|parent| self.has_company(parent));
        self.solver.stack.push(open);
        if is_watched {
            self.count_in();
        }
        if let Some(bounds) = self.reduce(height, threshold)? {
            return Ok(Some(bounds));
        }
        let Solver { arena, states, stack, choices, attempts, .. } = &mut *self.solver;
        arena.list(&states[height], choices);
        if choices.len() == first {
            return Ok(Some(Bounds::exactly(arena.stuck(&states[height]))));
        }
        let untried = |(index, &(_, rank)): (u32, &(_, i32))| Attempt {
            index,
            rank,
            upper: INFINITY,
            turn_changes: true,
            slots: Slots::default(),
            nodes: 0.0,
        };
        attempts.extend((0..).zip(&choices[first..]).map(untried));
        stack[height].end = choices.len();
        let looks_ahead = arena.looks_ahead(&states[height]);
        if self.solver.has_grown() {
            self.solver.make_room()?;
        }
        if looks_ahead && let Some(bounds) = self.look_ahead(height)? {
            return Ok(Some(bounds));
        }
        self.solver.reorder();
        Ok(None)
    }

    /// Answers the arena's side questions about a state, which may settle it.
    #[inline(always)]
    fn reduce(&mut self, height: usize, threshold: Score) -> Result<Option<Bounds>, SearchError> {
        let mut answers = Answers::default();
        loop {
            let (state, above) = pair(&mut self.solver.states, height);
            let question = match self.solver.arena.aside(state, answers, above) {
                Aside::Nothing => return Ok(None),
                Aside::Settled(value) => return Ok(Some(Bounds::exactly(value))),
                Aside::Equal(step) => return self.test(Some(step), threshold).map(Some),
                Aside::Ask(step) => step,
            };
            self.link.work.nodes += 1;
            let wins = self.test(Some(question), A::RANGE.upper)?.lower >= A::RANGE.upper;
            answers = answers.and(wins);
        }
    }

    /// Plays every move once, to rank it and to see whether its result is already known.
    #[inline(always)]
    fn look_ahead(&mut self, height: usize) -> Result<Option<Bounds>, SearchError> {
        let Open { first, end, threshold, .. } = self.solver.stack[height];
        let Solver { arena, table, states, choices, ahead, .. } = &mut *self.solver;
        let (state, above) = pair(states, height);
        ahead.clear();
        for (choice, _) in &choices[first..end] {
            let step = arena.play(state, choice, above)?;
            ahead.push(step);
            match step.ended {
                Some(value) if Bounds::exactly(value).across(step.turn_changes).lower >= threshold => break,
                Some(_) => {}
                None => table.prefetch(step.key),
            }
        }
        self.link.work.nodes += ahead.len() as u64 + arena.take_work()?;
        for place in first..first + self.solver.ahead.len() {
            let step = self.solver.ahead[place - first];
            let Solver { stack, attempts, .. } = &mut *self.solver;
            attempts[place].rank = attempts[place].rank.saturating_add(step.promise);
            attempts[place].turn_changes = step.turn_changes;
            let current = stack[height].current;
            if let (Some(bounds), _) = self.recall(&step, threshold_after(&step, threshold)) {
                self.solver.attempts.swap(current, place);
                if let Some(finished) = self.absorb(bounds, step.ended.is_none()) {
                    return Ok(Some(finished));
                }
            }
        }
        Ok(None)
    }

    /// Tries the top node's best remaining move. Returns the bounds of the node then on top, if that is finished.
    #[inline(always)]
    fn advance(&mut self) -> Result<Option<Bounds>, SearchError> {
        let height = self.solver.stack.len() - 1;
        let open = &self.solver.stack[height];
        let Open { first, current, end, threshold, .. } = *open;
        let (has_company, may_part) = (self.has_company(open), open.expects_to_fail());
        let joined = if has_company && !may_part { self.teammates_move()? } else { None };
        let Solver { arena, states, choices, attempts, .. } = &mut *self.solver;
        let best = || (current..end).min_by_key(|&place| std::cmp::Reverse(attempts[place].rank));
        let best = joined.or_else(best).unwrap_or(current);
        attempts.swap(current, best);
        let (state, above) = pair(states, height);
        let step = arena.play(state, &choices[first + attempts[current].index as usize].0, above)?;
        attempts[current].turn_changes = step.turn_changes;
        let may_wait = may_part && attempts[current].rank != POSTPONED;
        self.link.work.nodes += 1;
        if step.ended.is_none() && self.is_fetched(height) {
            self.link.host.fetch(step.key);
        }
        match self.recall(&step, threshold_after(&step, threshold)) {
            (Some(bounds), _) => Ok(self.absorb(bounds, step.ended.is_none())),
            (None, is_busy) if may_wait && (is_busy || has_company && self.is_taken(step)) => {
                self.solver.attempts[current].rank = POSTPONED;
                Ok(None)
            }
            (None, _) => self.open(Some(step), threshold_after(&step, threshold), true),
        }
    }

    /// Takes the result of the top node's current move. Returns the node's bounds if that finishes it.
    #[inline(always)]
    fn absorb(&mut self, child: Bounds, was_searched: bool) -> Option<Bounds> {
        let Solver { stack, attempts, .. } = &mut *self.solver;
        let is_bottom = stack.len() == 1;
        let open = stack.last_mut()?;
        let attempt = &mut attempts[open.current];
        let Bounds { lower, upper } = child.across(attempt.turn_changes);
        if lower >= open.threshold {
            self.best = if is_bottom { MoveIndex::try_from(attempt.index).ok() } else { self.best };
            self.solver.learn();
            return Some(Bounds { lower, upper: A::RANGE.upper });
        }
        attempt.upper = upper;
        open.current += 1;
        open.failures += u32::from(was_searched);
        let upper = || attempts[open.first..open.end].iter().map(|attempt| attempt.upper).max().unwrap_or(upper);
        (open.current == open.end).then(|| Bounds { lower: A::RANGE.lower, upper: upper() })
    }

    /// Takes the top node off the stack.
    #[inline(always)]
    fn pop(&mut self) -> Option<Open> {
        let open = self.solver.stack.pop()?;
        self.solver.choices.truncate(open.first);
        self.solver.attempts.truncate(open.first);
        self.link.closed(self.solver.stack.len());
        self.count_out(&open);
        Some(open)
    }

    /// Takes the top node off the stack and stores its result.
    #[inline(always)]
    fn close(&mut self, bounds: Bounds) -> Result<Bounds, SearchError> {
        if let Some(open) = self.pop() {
            if let Some(parent) = self.solver.stack.last().filter(|_| open.is_child) {
                self.solver.attempts[parent.current].nodes = (self.link.work.nodes - open.nodes_at_entry) as f32;
            }
            self.record(&open, bounds)?;
        }
        Ok(bounds)
    }
}

/// The state at `height`, and the one above it.
#[inline(always)]
fn pair<S>(states: &mut [S], height: usize) -> (&S, &mut S) {
    let (below, above) = states.split_at_mut(height + 1);
    (&below[height], &mut above[0])
}

#[inline(always)]
fn threshold_after(step: &Step, threshold: Score) -> Score {
    if step.turn_changes { 1 - threshold } else { threshold }
}

#[inline(always)]
fn shift(bounds: Bounds, points: Score) -> Bounds {
    let shift = |bound: Score| if bound.abs() == INFINITY { bound } else { bound + points };
    Bounds { lower: shift(bounds.lower), upper: shift(bounds.upper) }
}

#[inline(always)]
fn within(bounds: Bounds, range: Bounds) -> Bounds {
    let clamp = |bound: Score| bound.clamp(range.lower, range.upper);
    Bounds { lower: clamp(bounds.lower), upper: clamp(bounds.upper) }
}

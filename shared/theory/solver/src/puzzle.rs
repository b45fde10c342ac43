//! A combinatorial game as a [`Problem`].

use std::sync::{Arc, OnceLock};

use plygrid_game::score::INFINITY;
use plygrid_game::{Depth, Game, Key, MoveIndex, MoveStyle, Notation, Score, Side, perft};
use plygrid_memory::Idle;
use plygrid_rulesets::{Bits, Contest, Situation};
use plygrid_search::{
    Answer, Child, Describe, Horizon, Host, Problem, Query, Questions, SearchError, Searcher, Settled, Solution, Table,
    Task, Tree, Work,
};

use crate::agenda::{Agenda, Outset, Question};
use crate::arena::{Arena, Start, WON};
use crate::points::Points;
use crate::search::{DEPTH, Solver, children};
use crate::sums::Sums;

/// What a user wants to know.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Who starts. `None` asks for the outcome class, or means Left in a game with a payoff.
    pub first: Option<Side>,
    /// Whether to find every winning move, and not just one.
    pub lists_all_moves: bool,
    /// Puzzles with different salt share no stored results.
    pub salt: u64,
}

/// A position, and what is asked of it.
pub struct Puzzle<C: Bits> {
    pub(crate) contest: Contest<C>,
    pub(crate) situation: Situation<C>,
    pub(crate) request: Request,
    salt: Key,
    pub(crate) outsets: [OnceLock<Outset>; 2],
    /// For the few nodes that are looked at outside a search.
    sums: Idle<Sums<C>>,
}

pub(crate) fn salt(salt: u64) -> Key {
    Key::of_bytes(crate::VERSION.as_bytes()).with(salt)
}

impl<C: Bits> Puzzle<C> {
    /// The most moves that the position may have: each needs a [`MoveIndex`], and so do those of a heap beside it.
    pub const MAX_MOVES: usize = 32_000;

    /// The mover of `situation` is taken from `request`.
    pub fn new(contest: Contest<C>, situation: &Situation<C>, request: Request) -> Puzzle<C> {
        let (situation, salt) =
            (contest.with_turn(situation, request.first.unwrap_or(Side::First)), salt(request.salt));
        Puzzle { sums: Idle::default(), contest, situation, request, salt, outsets: Default::default() }
    }

    pub(crate) fn with_sums<T>(&self, work: impl FnOnce(&mut Sums<C>) -> T) -> T {
        self.sums.with(|| Sums::new(&self.contest, self.salt), work)
    }

    fn start(&self, horizon: Horizon) -> Result<Start<C>, SearchError> {
        let Horizon::End { question } = horizon else { return Err(SearchError::BadTask) };
        Question::of_number(question).and_then(|question| self.start_of(question)).ok_or(SearchError::BadTask)
    }
}

impl<C: Bits> Describe for Puzzle<C> {
    fn diagram(&self) -> String {
        self.contest.diagram(&self.situation)
    }

    fn mover(&self) -> Side {
        self.situation.mover
    }

    fn moves(&self, style: MoveStyle) -> Vec<String> {
        let legal = self.contest.moves(&self.situation).into_iter();
        legal.map(|legal| self.contest.write_move(&self.situation, legal, style)).collect()
    }

    fn spell(&self, line: &[MoveIndex], style: MoveStyle) -> Vec<String> {
        plygrid_game::spell(&self.contest, &self.situation, line, style)
    }

    fn ended(&self) -> Option<Score> {
        let payoff = || crate::points::for_side(self.contest.payoff(&self.situation), self.situation.mover);
        (!self.contest.can_move(&self.situation)).then(payoff)
    }

    fn perft(&self, depth: Depth) -> Result<u64, SearchError> {
        Ok(perft(&self.contest, &self.situation, depth))
    }
}

impl<C: Bits> Problem for Puzzle<C> {
    fn identity(&self) -> String {
        let editions = self.contest.rulesets().iter().filter(|rules| rules.edition() > 1);
        let editions = String::from_iter(editions.map(|rules| format!(" {}-{}", rules.name(), rules.edition())));
        format!("{} {}{editions}", self.contest.identity(), crate::VERSION)
    }

    fn position(&self) -> String {
        self.contest.write_position(&self.situation)
    }

    fn description(&self) -> Option<&dyn Describe> {
        Some(self)
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Solve(self)
    }
}

impl<C: Bits> Tree for Puzzle<C> {
    fn children(&self, path: &[MoveIndex], _: Depth, horizon: Horizon) -> Result<Vec<Child>, SearchError> {
        let start = self.start(horizon)?;
        if self.contest.has_payoff() {
            children(&mut Points::new(&self.contest, self.salt), &start, path)
        } else {
            self.with_sums(|sums| children(sums, &start, path))
        }
    }

    fn searcher(self: Arc<Self>, table: Arc<Table>) -> Box<dyn Searcher> {
        if self.contest.has_payoff() {
            Box::new(PuzzleSearcher { puzzle: self, arena: Points::new, table, solver: Idle::default() })
        } else {
            Box::new(PuzzleSearcher { puzzle: self, arena: Sums::new, table, solver: Idle::default() })
        }
    }
}

impl<C: Bits> Questions for Puzzle<C> {
    fn next(&self, answers: &[Settled]) -> Option<Query> {
        let horizon = Horizon::End { question: Agenda::follow(self, answers).1?.number() };
        let (alpha, beta, guess) = if self.contest.has_payoff() { (-INFINITY, INFINITY, 0) } else { (0, WON, WON) };
        Some(Query { depth: DEPTH, horizon, alpha, beta, guess })
    }

    fn solution(&self, answers: &[Settled]) -> Solution {
        Agenda::follow(self, answers).0
    }

    fn describe_next(&self, answers: &[Settled]) -> (String, u32) {
        Agenda::follow(self, answers).1.map(|question| self.describe(question)).unwrap_or_default()
    }

    fn name_moves(&self, path: &[MoveIndex], horizon: Horizon) -> Vec<Vec<Option<String>>> {
        self.start(horizon).map(|start| self.names_along(start, path, horizon)).unwrap_or_default()
    }
}

struct PuzzleSearcher<C: Bits, A: Arena> {
    puzzle: Arc<Puzzle<C>>,
    arena: fn(&Contest<C>, Key) -> A,
    table: Arc<Table>,
    solver: Idle<Solver<A>>,
}

impl<C: Bits, A: Arena<Start = Start<C>>> Searcher for PuzzleSearcher<C, A> {
    fn run(&mut self, task: &Task, host: &mut dyn Host) -> Result<Answer, SearchError> {
        let start = self.puzzle.start(task.horizon)?;
        let fresh = || Solver::new((self.arena)(&self.puzzle.contest, self.puzzle.salt), self.table.clone());
        self.solver.with(fresh, |solver| solver.search(&start, task, host))
    }
}

//! Iterative deepening: which searches a job consists of, whoever runs them.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::score::{INFINITY, plies_to_end};
use plygrid_game::{Bounds, Depth, MAX_DEPTH, MoveIndex, Score};

use crate::{Answer, Aspiration, Horizon, Host, Problem, SearchError, Searcher, Settled, Task, Work};

/// With no depth limit, a proved win is searched at most this much deeper in the hope of a shorter one.
const SHORTENING_PLIES: u32 = 4;

/// A selective search's win of at most this many plies is put to an exact search at once.
const PROVABLE_PLIES: u32 = 13;
/// One of at most this many is left to an exact search too, which finds the shortest, once the depth has reached it.
const EXACT_PLIES: u32 = 17;

/// The result of a finished depth.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finding {
    /// The depth at which `score` is the value.
    pub depth: Depth,
    /// Whether a selective search gave the score, which then proves nothing.
    pub is_selective: bool,
    /// For the side to move.
    pub score: Score,
    /// Whether both sides' wins were refuted without a heuristic leaf.
    pub drawn: bool,
    /// The best line.
    pub line: Vec<MoveIndex>,
    /// For [`Work::Solve`], the answers so far, and then the other fields are unused.
    pub answers: Vec<Settled>,
    /// For [`Work::Calculate`], its result as one JSON object.
    pub report: String,
}

/// What has been proved, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Verdict {
    Win,
    Loss,
    Draw,
    Unknown,
}

impl Finding {
    /// Takes the best line so far of the next depth, if it has a better move, or more of the line of one. Returns
    /// whether it did. The depth stays, since that is the last at which every move was tried.
    pub fn revise(&mut self, score: Score, line: &[MoveIndex]) -> bool {
        let is_news =
            self.is_selective && (self.line.first() != line.first() || self.line.len() == 1 && line.len() > 1);
        if is_news {
            (self.score, self.line) = (score, line.to_vec());
        }
        is_news
    }

    /// Whether the game's end is within the depth.
    pub fn is_settled(&self) -> bool {
        plies_to_end(self.score).is_some_and(|plies| plies <= u32::from(self.depth))
    }

    /// Whether it is a win or a loss that an exact search is likely to confirm soon.
    pub fn ends_soon(&self) -> bool {
        plies_to_end(self.score).is_some_and(|plies| plies <= EXACT_PLIES)
    }

    /// What the finding proves.
    pub fn verdict(&self) -> Verdict {
        match plies_to_end(self.score) {
            _ if self.is_selective => Verdict::Unknown,
            Some(_) if self.score > 0 => Verdict::Win,
            Some(_) => Verdict::Loss,
            None if self.drawn => Verdict::Draw,
            None => Verdict::Unknown,
        }
    }
}

/// A search of the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query {
    /// How deep.
    pub depth: Depth,
    /// What leaves are worth.
    pub horizon: Horizon,
    /// The value matters only above this.
    pub alpha: Score,
    /// The value matters only below this.
    pub beta: Score,
    /// Where the value is expected.
    pub guess: Score,
}

/// Decides each query from the answers to those before it.
#[derive(Clone)]
pub struct Deepening {
    work: Work,
    /// A voter of a panel leaves the exact proof of a short win to the coordinator.
    is_voter: bool,
    limit: Option<Depth>,
    /// Of the queries that deepen.
    horizon: Horizon,
    query: Option<Query>,
    best: Option<Finding>,
}

impl Deepening {
    /// Deepens up to `limit`, or until the result is proved.
    pub fn new(problem: &Arc<dyn Problem>, limit: Option<Depth>) -> Deepening {
        let horizon = if problem.is_selective() { Horizon::Selective } else { Horizon::Evaluate };
        let work = problem.clone().work();
        let mut deepening = Deepening { work, is_voter: false, limit, horizon, query: None, best: None };
        match problem.ended() {
            _ if matches!(deepening.work, Work::Solve(_) | Work::Known(_)) => deepening.adopt(Finding::default()),
            Some(score) => deepening.adopt(Finding { score, drawn: score == 0, ..Finding::default() }),
            None => deepening.query = Some(deepening.value_query(limit.map_or(1, |limit| limit.min(2 - limit % 2)), 0)),
        }
        deepening
    }

    /// The same for one voter of a panel.
    pub fn for_voter(self) -> Deepening {
        Deepening { is_voter: true, ..self }
    }

    /// The depth at which it ends, if there is one.
    pub fn limit(&self) -> Option<Depth> {
        self.limit
    }

    /// The search to do now, or `None` when the job is done.
    pub fn query(&self) -> Option<Query> {
        self.query
    }

    /// The deepest finished result.
    pub fn best(&self) -> Option<&Finding> {
        self.best.as_ref()
    }

    /// Takes the answer to the current query. Returns whether that gave a new finding.
    pub fn answer(&mut self, score: Score, line: Vec<MoveIndex>) -> bool {
        let Some(query) = self.query else { return false };
        if let Horizon::End { .. } = query.horizon {
            let mut finding = self.best.take().unwrap_or_default();
            finding.answers.push(Settled { score, best: line.first().copied() });
            self.adopt(finding);
            return true;
        }
        let (drawn, is_selective) = (query.horizon == Horizon::Pessimistic, query.horizon == Horizon::Selective);
        let is_inside = query.alpha < score && score < query.beta;
        let found = is_selective || (query.horizon == Horizon::Evaluate && is_inside) || (drawn && score == 0);
        if found {
            self.adopt(Finding { depth: query.depth, is_selective, score, drawn, line, ..Finding::default() });
        } else if let Some(unproved) = self.best.as_ref().filter(|best| best.is_selective) {
            self.query = self.deeper_than(unproved.depth, unproved.score);
        } else if query.horizon == Horizon::Optimistic && score <= 0 {
            self.query = Some(Query { horizon: Horizon::Pessimistic, alpha: -1, ..query });
        } else {
            self.query = self.deeper_than(query.depth, 0);
        }
        found
    }

    /// Goes on from a finding, wherever it was made.
    pub fn adopt(&mut self, mut finding: Finding) {
        let Finding { depth, score, .. } = finding;
        let plies_beyond = plies_to_end(score).map(|plies| plies.saturating_sub(u32::from(depth)));
        self.query = if let Work::Solve(questions) = &self.work {
            questions.next(&finding.answers)
        } else if let Work::Calculate(_) | Work::Known(_) = self.work {
            None
        } else if finding.is_selective {
            self.after_selective(depth, score)
        } else if finding.drawn || plies_beyond == Some(0) {
            // No leaf mattered, so the value is the same at every greater depth.
            finding.depth = self.limit.unwrap_or(depth);
            None
        } else if self.horizon == Horizon::Selective && plies_beyond.is_some() {
            // More selective depths would only replace a proof by an opinion.
            None
        } else if self.limit.is_none() && plies_beyond.is_some_and(|plies| plies > SHORTENING_PLIES) {
            None
        } else if score == 0 && depth > 0 && matches!(&self.work, Work::Deepen(tree) if tree.may_be_drawn(depth)) {
            Some(Query { depth, horizon: Horizon::Optimistic, alpha: 0, beta: 1, guess: 0 })
        } else {
            self.deeper_than(depth, score)
        };
        self.best = Some(finding);
    }

    /// Asks no further query, because someone else has run them all.
    pub fn stop(&mut self) {
        self.query = None;
    }

    /// Gives the current finding, if it is selective, a score and a line from a search that has gone further.
    pub fn revise(&mut self, score: Score, line: Vec<MoveIndex>) {
        if let Some(best) = self.best.as_mut().filter(|best| best.is_selective) {
            (best.score, best.line) = (score, line);
        }
    }

    /// Supplies the whole line of the current finding, when that arrives after its score.
    pub fn complete_line(&mut self, line: Vec<MoveIndex>) {
        if let Some(best) = &mut self.best {
            best.line = line;
        }
    }

    /// A win or loss is put to an exact search if it is short, or if time is the only limit and deepening has no
    /// more to add.
    fn after_selective(&self, depth: Depth, score: Score) -> Option<Query> {
        let Some(plies) = plies_to_end(score) else { return self.deeper_than(depth, score) };
        let is_final = plies <= u32::from(depth) && self.limit.is_none();
        if self.is_voter && is_final {
            return None;
        }
        if !self.is_voter && (is_final || plies <= PROVABLE_PLIES) {
            let (alpha, beta) = if score > 0 { (score - 1, INFINITY) } else { (-INFINITY, score + 1) };
            return Some(Query { depth: plies as Depth, horizon: Horizon::Evaluate, alpha, beta, guess: score });
        }
        self.deeper_than(depth, score)
    }

    fn deeper_than(&self, depth: Depth, guess: Score) -> Option<Query> {
        // Exact scores swing between odd and even depths, so a known target is reached sooner in steps of two.
        let step = if self.horizon == Horizon::Selective { 1 } else { 2 };
        let next = self.limit.map_or(depth + 1, |limit| limit.min(depth + step));
        (depth < next && next <= MAX_DEPTH).then(|| self.value_query(next, guess))
    }

    fn value_query(&self, depth: Depth, guess: Score) -> Query {
        Query { depth, horizon: self.horizon, alpha: -INFINITY, beta: INFINITY, guess }
    }

    /// Runs the rest of the job on one thread. `found` sees each finding, and may end the search early.
    ///
    /// # Errors
    /// [`SearchError::Stopped`] if the host stops it. The last finished depth is kept.
    pub fn run<H: Host>(
        &mut self,
        searcher: &mut dyn Searcher,
        host: &mut H,
        mut found: impl FnMut(&mut H, &Finding) -> ControlFlow<()>,
    ) -> Result<(), SearchError> {
        if let Work::Calculate(calculate) = &self.work {
            self.adopt(calculate(host)?);
        }
        while let Some(query) = self.query {
            let (score, line) = aspire(searcher, query, host)?;
            if !self.answer(score, line) {
                continue;
            }
            let Some(best) = &self.best else { continue };
            if found(host, best).is_break() {
                break;
            }
            let may_hide_a_long_win = self.limit.is_none() && best.is_selective && !best.ends_soon();
            if may_hide_a_long_win && let Some(proved) = searcher.prove(best, host)? {
                let _ = found(host, &proved);
                self.adopt(proved);
            }
        }
        Ok(())
    }
}

fn aspire(
    searcher: &mut dyn Searcher,
    query: Query,
    host: &mut dyn Host,
) -> Result<(Score, Vec<MoveIndex>), SearchError> {
    let mut aspiration = Aspiration::new(query);
    loop {
        let Bounds { lower: alpha, upper: beta } = aspiration.window();
        let task = Task { path: &[], depth: query.depth, horizon: query.horizon, alpha, beta };
        let Answer { bounds, line } = searcher.run(&task, host)?;
        if let Some(score) = aspiration.answer_or_widen(bounds) {
            return Ok((score, line));
        }
    }
}

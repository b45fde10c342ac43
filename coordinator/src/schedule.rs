//! One job's search as a supply of tasks.
//!
//! The first depths are too small to split, so one worker deepens alone, or in a selective search several side by side.
//! Each later query is a [`Hunt`] over a tree whose leaves are the tasks. A last small task follows the best line below
//! the tree. An audited job is split from its first depth, and takes no answer until its audits have agreed.

mod audit;
mod blame;
mod hunt;
mod results;
mod tasks;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use plygrid_game::score::DECIDED;
use plygrid_game::{Bounds, Depth, MoveIndex, Score};
use plygrid_proto::{self as proto, Checkpoint, Found, JobSpec, Scheduler, StoreMode};
use plygrid_search::{Deepening, Finding, Horizon, Problem, Query, Table};

use crate::error::JobError;
use crate::loading::Loaded;
use crate::tree::{Need, News, NodeId, ROOT, Source, Tree};
use crate::{TaskId, WorkerId};
use audit::Auditor;
use blame::{Blame, Place};
use hunt::Hunt;

/// A tree of this many nodes, about 60 MiB, is pruned.
const MOST_NODES: usize = 250_000;
/// The part of its depth to which a selective line is searched.
const SELECTIVE_LINE_TENTHS: u32 = 6;

/// The sizes that suit the cluster as it is now.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// Search threads that the job may use.
    pub(crate) threads: usize,
    /// The fewest nodes worth a round trip.
    pub(crate) grain: u64,
    /// Nodes that one worker searches alone before the tree is split.
    pub(crate) opening: u64,
    /// The most nodes that a task keeps to itself.
    pub(crate) longest: u64,
}

/// The most useful task that could start now.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub(crate) need: Need,
    /// The worker whose table would serve it best.
    pub(crate) worker: Option<WorkerId>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Opening,
    /// A further searcher of a selective opening, with its lane.
    Escort(u32),
    Line,
    Audit,
    Test {
        node: NodeId,
        threshold: Score,
        descended: u32,
        is_hurried: bool,
    },
}

/// The part of the best line that lies below the tree.
struct Line {
    above: Vec<MoveIndex>,
    depth: Depth,
    horizon: Horizon,
    /// For the mover at the end of `above`.
    value: Score,
    worker: Option<WorkerId>,
}

impl Line {
    /// The depth and the window of its search. A selective pass leaves only bounds in the tables, so to search its line
    /// in full would cost as much again, on one thread. A shallower search follows what those bounds say.
    fn search(&self) -> (Depth, Bounds) {
        match self.horizon {
            Horizon::Selective if self.value.abs() < DECIDED => {
                ((u32::from(self.depth) * SELECTIVE_LINE_TENTHS).div_ceil(10) as Depth, Bounds::OPEN)
            }
            Horizon::Selective => (self.depth, Bounds::OPEN),
            _ => (self.depth, Bounds { lower: self.value - 1, upper: self.value + 1 }),
        }
    }
}

pub(crate) struct Schedule {
    problem: Arc<dyn Problem>,
    source: Source,
    kind: Scheduler,
    deepening: Deepening,
    is_opening: bool,
    hunt: Option<Hunt>,
    /// A hunt with its answer, while that waits for audits.
    answered: Option<(Hunt, Score)>,
    /// The last finished tree that used the evaluation.
    finished: Option<Box<Tree>>,
    line: Option<Line>,
    tasks: BTreeMap<TaskId, Purpose>,
    /// The opening or line task that is out, of which there is at most one.
    side_task: Option<TaskId>,
    hurried: usize,
    /// A tree to grow again when its query comes up.
    saved: Option<Checkpoint>,
    prune_at: usize,
    auditor: Auditor,
    /// Whether its one task would give the same result again.
    is_repeatable: bool,
    blame: BTreeMap<Place, Blame>,
    news: News,
    /// The leaves of the last tree that gave a value.
    pub(crate) frontier: usize,
}

impl Schedule {
    pub(crate) fn new(loaded: &Loaded, table: &Arc<Table>) -> Schedule {
        let (Loaded { spec, problem, deepening, stopwatch, is_slow_to_split }, auditor) =
            (loaded, Auditor::new(loaded.spec.audit));
        let kind = match spec.scheduler() {
            _ if *is_slow_to_split => Scheduler::Sequential,
            Scheduler::Sequential if auditor.is_on() => Scheduler::Static,
            asked => asked,
        };
        let is_one_task = kind == Scheduler::Sequential || problem.calculation().is_some();
        // At depth 0 there is no tree to split.
        let opens = |query: Query| is_one_task || !auditor.is_on() || query.depth == 0;
        let table = (spec.store() != StoreMode::Off && !auditor.is_on()).then(|| table.clone());
        let JobSpec { calculation, games, analysis, engine, .. } = spec;
        Schedule {
            is_opening: deepening.query().is_some_and(opens),
            is_repeatable: calculation.is_none() && games.is_none() && analysis.is_none() && engine.is_empty(),
            problem: problem.clone(),
            source: Source { problem: problem.clone(), table, stopwatch: *stopwatch },
            kind,
            deepening: deepening.clone(),
            hunt: None,
            answered: None,
            finished: None,
            line: None,
            tasks: BTreeMap::new(),
            side_task: None,
            hurried: 0,
            saved: None,
            prune_at: MOST_NODES,
            auditor,
            blame: BTreeMap::new(),
            news: News::default(),
            frontier: 0,
        }
    }

    /// The deepest finished result.
    pub(crate) fn best(&self) -> Option<&Finding> {
        self.deepening.best()
    }

    pub(crate) fn is_done(&self) -> bool {
        !self.is_opening && self.deepening.query().is_none() && self.line.is_none() && self.auditor.is_done()
    }

    /// The audits that have agreed.
    pub(crate) fn audits(&self) -> u64 {
        self.auditor.agreed
    }

    /// The worker whose result the next task checks.
    pub(crate) fn next_audited(&self) -> Option<WorkerId> {
        self.auditor.next_audited()
    }

    /// Whether the whole job is one task.
    pub(crate) fn is_sequential(&self) -> bool {
        self.kind == Scheduler::Sequential
    }

    /// Whether a task can be taken from its worker and begun again with little loss.
    pub(crate) fn can_recall(&self, task: TaskId) -> bool {
        self.tasks.get(&task).is_some_and(|&purpose| purpose != Purpose::Opening)
    }

    /// Moves on as far as the results so far allow, and says what has changed since the last call.
    pub(crate) fn advance(&mut self, scale: Scale) -> Result<News, JobError> {
        self.collect_news();
        self.prune_if_large();
        while !self.is_opening && !self.news.is_slow_to_split {
            if let Some((hunt, score)) = self.answered.take_if(|_| self.auditor.is_done()) {
                self.end_hunt(hunt, score);
            }
            if self.hunt.is_none() && self.answered.is_none() && self.auditor.is_done() {
                self.hunt = self.begin_hunt(scale)?;
            }
            let answer = self.hunt.as_mut().and_then(Hunt::answer);
            self.collect_news();
            let Some(score) = answer else { break };
            self.answered = self.hunt.take().map(|hunt| (hunt, score));
        }
        if self.news.is_slow_to_split {
            self.stop_splitting();
        }
        Ok(std::mem::take(&mut self.news))
    }

    /// Gives the rest of the job to one thread, whose table has what was found so far.
    fn stop_splitting(&mut self) {
        Vec::from_iter(self.tasks.keys().copied()).into_iter().for_each(|task| self.abandon(task));
        self.auditor.drop_pending();
        (self.hunt, self.answered, self.kind, self.is_opening) = (None, None, Scheduler::Sequential, true);
    }

    fn collect_news(&mut self) {
        let Some(hunt) = &mut self.hunt else { return };
        let news = std::mem::take(&mut hunt.tree.news);
        self.news.steps += news.steps;
        self.news.is_slow_to_split |= news.is_slow_to_split;
        self.news.learned.extend(news.learned);
        news.pointless.into_iter().for_each(|task| self.abandon(task));
    }

    fn abandon(&mut self, task: TaskId) {
        if self.forget(task).is_some() {
            self.news.pointless.push(task);
        }
    }

    fn forget(&mut self, task: TaskId) -> Option<Purpose> {
        self.side_task.take_if(|side| *side == task);
        let purpose = self.tasks.remove(&task)?;
        self.hurried -= usize::from(matches!(purpose, Purpose::Test { is_hurried: true, .. }));
        Some(purpose)
    }

    fn begin_hunt(&mut self, scale: Scale) -> Result<Option<Hunt>, JobError> {
        let Some(query) = self.deepening.query() else { return Ok(None) };
        let previous = self.finished.take_if(|_| matches!(query.horizon, Horizon::Evaluate | Horizon::Selective));
        let first = self.best().and_then(|best| best.line.first().copied());
        let mut tree = Tree::new(self.source.clone(), (query.depth, query.horizon), previous, first)?;
        let is_for_query = |saved: &mut Checkpoint| {
            (saved.depth, saved.horizon().with_question(saved.question)) == (query.depth.into(), query.horizon)
        };
        let mut guess = query.guess;
        if let Some(saved) = self.saved.take_if(is_for_query) {
            guess = saved.guess;
            tree.restore(saved.branches)?;
        } else if self.kind == Scheduler::Static {
            cut_statically(&mut tree, scale.threads)?;
        }
        self.prune_at = MOST_NODES.max(2 * tree.len());
        Ok(Some(Hunt::new(tree, Query { guess, ..query })))
    }

    fn end_hunt(&mut self, Hunt { tree, query, .. }: Hunt, score: Score) {
        self.blame.clear();
        let (above, end) = tree.line(score);
        if self.deepening.answer(&*self.problem, score, above.clone()) && tree.has_depth_limit() {
            if let Some(outdated) = self.side_task {
                self.abandon(outdated);
            }
            let end = tree.node(end);
            let value = end.orient(Bounds::exactly(score)).lower;
            self.line = Some(Line { above, depth: end.depth, horizon: query.horizon, value, worker: end.worker });
        }
        if let Horizon::Evaluate | Horizon::Selective | Horizon::End { .. } = query.horizon {
            self.frontier = tree.leaves();
            self.finished = tree.has_depth_limit().then(|| Box::new(tree));
        }
    }

    /// The state from which [`Schedule::resume`] can go on. There is none while it rests on claims that await an audit.
    pub(crate) fn checkpoint(&self) -> Option<Checkpoint> {
        self.auditor.is_done().then(|| self.snapshot())?
    }

    fn snapshot(&self) -> Option<Checkpoint> {
        let Hunt { tree, query, threshold, .. } = self.hunt.as_ref()?;
        let (horizon, question) = proto::Horizon::to_wire(query.horizon);
        Some(Checkpoint {
            found: self.best().map(|best| Found::of(0, best)),
            depth: query.depth.into(),
            horizon,
            question,
            guess: *threshold,
            branches: tree.snapshot(*threshold),
            ..Checkpoint::default()
        })
    }

    pub(crate) fn resume(&mut self, mut checkpoint: Checkpoint) {
        if let Some(found) = checkpoint.found.take().filter(|_| !self.is_sequential()) {
            self.deepening.adopt(&*self.problem, found.into());
            (self.is_opening, self.saved) = (false, Some(checkpoint));
        }
    }

    /// Keeps a long search's tree bounded, by starting it again from its own checkpoint.
    fn prune_if_large(&mut self) {
        if self.hunt.as_ref().is_some_and(|hunt| hunt.tree.len() > self.prune_at) {
            self.saved = self.snapshot();
            self.hunt = None;
            let tests: Vec<_> = self
                .tasks
                .iter()
                .filter(|(_, purpose)| matches!(purpose, Purpose::Test { .. }))
                .map(|(&task, _)| task)
                .collect();
            tests.into_iter().for_each(|task| self.abandon(task));
        }
    }
}

/// The paper's cut: expands level by level until there are about branching factor × threads leaves.
fn cut_statically(tree: &mut Tree, threads: usize) -> Result<(), JobError> {
    let (mut expanded, mut moves) = (1, tree.width(ROOT));
    let mut next = ROOT + 1;
    // One more expansion adds a branching factor's worth, so stop within half of that.
    while next < tree.len() && 2 * (tree.len() - expanded) * expanded < moves * (2 * threads - 1) {
        let node = tree.node(next);
        if node.is_leaf() && (node.depth > 1 || !tree.has_depth_limit()) && node.bounds.lower < node.bounds.upper {
            tree.expand_from_memory(next)?;
            (expanded, moves) = (expanded + 1, moves + tree.width(next));
        }
        next += 1;
    }
    Ok(())
}

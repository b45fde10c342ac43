//! One job's search as a supply of tasks.
//!
//! Its [`Plan`] says how it is shared. In a split search the shallow iterations are too small to split, so one worker
//! runs them. The job's [`Policy`] splits each later one, and a last small task may follow the principal variation to
//! its end. An audited job is split from its first iteration, and takes no answer until its audits have agreed.

mod audit;
mod blame;
mod panel;
mod results;
mod tasks;
mod voting;

use std::collections::BTreeMap;
use std::sync::Arc;

use plygrid_game::{Depth, MoveIndex};
use plygrid_proto::{self as proto, Checkpoint, Found, JobSpec, Scheduler, StoreMode};
use plygrid_search::{Deepening, Finding, Horizon, Outlook, Problem, Query, Table, Work};

use crate::loading::Loaded;
use crate::policy::{Answer, Context, Iteration, Policy, Progress, RestOfLine, Scale};
use crate::{JobError, TaskId, TreeView};
use audit::Auditor;
use blame::{Blame, Place};
use panel::Panel;
pub(crate) use tasks::Bid;

/// How a job is shared among workers. Nothing else chooses that.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Plan {
    /// One task: a calculation, a sequential search, or a game that is too slow to split.
    Single,
    /// An exact search or a solve: the policy splits its tree.
    Split,
    /// A selective search: voters deepen it side by side. Only the exact proof of a win is split.
    Panel,
}

impl Plan {
    fn of(Loaded { spec, problem, is_slow_to_split, .. }: &Loaded) -> Plan {
        let is_sequential = spec.scheduler() == Scheduler::Sequential && spec.audit == 0.0;
        if is_sequential || *is_slow_to_split || problem.calculation().is_some() {
            Plan::Single
        } else if problem.is_selective() {
            Plan::Panel
        } else {
            Plan::Split
        }
    }
}

/// What a task is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Shallow,
    Voter,
    Line,
    Audit,
    Policy,
}

/// A task that is out.
struct Issued {
    purpose: Purpose,
    /// The node that it searches now, and the frames that it has given away to get there.
    path: Vec<MoveIndex>,
    depth: Depth,
    descended: u32,
}

/// A principal variation that is yet to be followed to its end.
struct Line {
    above: Vec<MoveIndex>,
    horizon: Horizon,
    rest: RestOfLine,
}

enum Stage {
    Shallow,
    /// The next iteration, if there is one, has not begun.
    Between,
    Splitting(Query),
    Voting,
    /// An answer waits for its audits.
    Answered(Query, Answer),
}

pub(crate) struct Schedule {
    problem: Arc<dyn Problem>,
    policy: Box<dyn Policy>,
    plan: Plan,
    /// How many voters a panel could have now.
    room_for_voters: usize,
    panel: Panel,
    deepening: Deepening,
    stage: Stage,
    line: Option<Line>,
    tasks: BTreeMap<TaskId, Issued>,
    /// The shallow or line task that is out, of which there is at most one.
    side_task: Option<TaskId>,
    /// A tree to grow again when its iteration comes up.
    saved: Option<Checkpoint>,
    auditor: Auditor,
    /// Whether the job, as one task, would give the same result again.
    is_repeatable: bool,
    blame: BTreeMap<Place, Blame>,
    /// How often each node has lost its thread to another job.
    preemptions: BTreeMap<Place, u32>,
    news: Progress,
    /// The leaves of the last tree that gave a value.
    pub(crate) frontier: usize,
}

impl Schedule {
    pub(crate) fn new(loaded: &Loaded, table: &Arc<Table>) -> Schedule {
        let Loaded { spec, problem, deepening, stopwatch, .. } = loaded;
        let auditor = Auditor::new(spec.audit);
        let plan = Plan::of(loaded);
        let stage = match (plan, deepening.query()) {
            (Plan::Single, Some(_)) => Stage::Shallow,
            // At depth 0 there is no tree to share.
            (_, Some(query)) if query.depth == 0 => Stage::Shallow,
            (Plan::Split, Some(_)) if !auditor.is_on() => Stage::Shallow,
            _ => Stage::Between,
        };
        let table = (spec.store() != StoreMode::Off && !auditor.is_on()).then(|| table.clone());
        let JobSpec { calculation, games, analysis, engine, .. } = spec;
        let policy = (loaded.new_policy)(Context { problem: problem.clone(), table, stopwatch: *stopwatch });
        Schedule {
            problem: problem.clone(),
            policy,
            plan,
            room_for_voters: 1,
            panel: Panel::default(),
            deepening: deepening.clone(),
            stage,
            line: None,
            tasks: BTreeMap::new(),
            side_task: None,
            saved: None,
            auditor,
            is_repeatable: calculation.is_none() && games.is_none() && analysis.is_none() && engine.is_empty(),
            blame: BTreeMap::new(),
            preemptions: BTreeMap::new(),
            news: Progress::default(),
            frontier: 0,
        }
    }

    /// The deepest finished result.
    pub(crate) fn best(&self) -> Option<&Finding> {
        self.deepening.best()
    }

    pub(crate) fn is_done(&self) -> bool {
        !self.is_shallow() && self.deepening.query().is_none() && self.line.is_none() && self.auditor.is_done()
    }

    /// The audits that have agreed.
    pub(crate) fn audits(&self) -> u64 {
        self.auditor.agreed
    }

    pub(crate) fn plan(&self) -> Plan {
        self.plan
    }

    /// Whether its tasks can be searched by teams.
    pub(crate) fn uses_teams(&self) -> bool {
        match self.plan {
            Plan::Single => false,
            Plan::Split => self.policy.uses_teams() && !self.auditor.is_on(),
            Plan::Panel => true,
        }
    }

    /// The most workers that would pay, in a job of this many nodes.
    pub(crate) fn useful_workers(&self, nodes: u64, scale: Scale) -> usize {
        self.policy.useful_workers(nodes, scale)
    }

    fn is_shallow(&self) -> bool {
        matches!(self.stage, Stage::Shallow)
    }

    /// The query that the policy is at work on.
    fn splitting(&self) -> Option<Query> {
        if let Stage::Splitting(query) = self.stage { Some(query) } else { None }
    }

    /// Moves on as far as the results so far allow, and says what has changed since the last call.
    pub(crate) fn advance(&mut self, scale: Scale) -> Result<Progress, JobError> {
        loop {
            self.stage = match std::mem::replace(&mut self.stage, Stage::Between) {
                Stage::Between if self.is_selective_next() => self.start_panel(),
                Stage::Between if let Some(query) = self.deepening.query() => self.begin(query, scale)?,
                Stage::Splitting(query) => match self.consult_policy()? {
                    _ if self.news.is_slow_to_split => break self.stop_splitting(),
                    Some(answer) => Stage::Answered(query, answer),
                    None => break self.stage = Stage::Splitting(query),
                },
                Stage::Answered(query, answer) if self.auditor.is_done() => self.conclude(query, answer),
                waiting => break self.stage = waiting,
            };
        }
        Ok(std::mem::take(&mut self.news))
    }

    fn begin(&mut self, query: Query, scale: Scale) -> Result<Stage, JobError> {
        let is_for_query = |saved: &mut Checkpoint| {
            (saved.depth, saved.horizon().with_question(saved.question)) == (query.depth.into(), query.horizon)
        };
        let (guess, saved) =
            self.saved.take_if(is_for_query).map_or((query.guess, Vec::new()), |saved| (saved.guess, saved.branches));
        let first_move = self.best().and_then(|best| best.line.first().copied());
        self.policy.begin(Iteration { query: Query { guess, ..query }, first_move, saved }, scale)?;
        self.news.began_iteration = true;
        Ok(Stage::Splitting(query))
    }

    fn consult_policy(&mut self) -> Result<Option<Answer>, JobError> {
        let Progress { cancelled, learned, answer, steps, is_slow_to_split, .. } = self.policy.advance()?;
        self.news.steps += steps;
        self.news.is_slow_to_split |= is_slow_to_split;
        self.news.learned.extend(learned);
        cancelled.into_iter().for_each(|task| self.cancel(task));
        if answer.is_some() {
            self.cancel_all(|purpose| purpose == Purpose::Policy);
        }
        Ok(answer)
    }

    fn conclude(&mut self, query: Query, Answer { score, line, rest, frontier }: Answer) -> Stage {
        self.blame.clear();
        self.frontier = frontier.unwrap_or(self.frontier);
        if self.deepening.answer(score, line.clone()) {
            self.cancel_all(|purpose| purpose == Purpose::Line);
            self.line = rest.map(|rest| Line { above: line, horizon: query.horizon, rest });
        }
        Stage::Between
    }

    /// Gives the rest of the job to one thread, whose table has what was found so far.
    pub(crate) fn stop_splitting(&mut self) {
        self.cancel_all(|_| true);
        self.auditor.drop_pending();
        self.plan = Plan::Single;
        self.stage = Stage::Shallow;
    }

    fn cancel(&mut self, task: TaskId) {
        if self.forget(task).is_some() {
            self.news.cancelled.push(task);
        }
    }

    fn cancel_all(&mut self, is_meant: impl Fn(Purpose) -> bool) {
        let meant = self.tasks.iter().filter(|(_, issued)| is_meant(issued.purpose));
        Vec::from_iter(meant.map(|(&task, _)| task)).into_iter().for_each(|task| self.cancel(task));
    }

    fn forget(&mut self, task: TaskId) -> Option<Issued> {
        self.side_task.take_if(|side| *side == task);
        self.panel.release(task);
        self.tasks.remove(&task)
    }

    /// The state from which [`Schedule::resume`] can go on. There is none while it rests on claims that await an audit.
    pub(crate) fn checkpoint(&self) -> Option<Checkpoint> {
        let query = if self.is_voting() { self.deepening.query() } else { self.splitting() };
        let query = query.filter(|_| self.auditor.is_done())?;
        let (horizon, question) = proto::Horizon::to_wire(query.horizon);
        let (guess, branches) =
            self.policy.passes().and_then(|passes| passes.save()).unwrap_or((query.guess, Vec::new()));
        let found = self.best().map(|best| Found::of(0, best));
        Some(Checkpoint {
            found,
            depth: query.depth.into(),
            horizon,
            question,
            guess,
            branches,
            ..Checkpoint::default()
        })
    }

    pub(crate) fn resume(&mut self, mut checkpoint: Checkpoint) {
        if self.plan != Plan::Single
            && let Some(found) = checkpoint.found.take()
        {
            self.deepening.adopt(found.into());
            self.stage = Stage::Between;
            self.saved = Some(checkpoint);
        }
    }

    /// The tree, if the search has been split. `holder` names a task's worker.
    pub(crate) fn view(&self, holder: impl Fn(TaskId) -> Option<String>) -> Option<TreeView> {
        self.splitting().and_then(|_| self.policy.passes()?.view(&holder))
    }

    /// Splits a solve from now on. Its nodes may be so slow that the first task's budget would last for minutes.
    pub(crate) fn end_shallow_solve(&mut self) {
        if self.plan == Plan::Split && self.is_shallow() && matches!(self.problem.clone().work(), Work::Solve(_)) {
            self.cancel_all(|_| true);
            self.stage = Stage::Between;
        }
    }

    /// How far a solve is, if its policy keeps a split tree.
    pub(crate) fn outlook(&self) -> Option<Outlook> {
        let Work::Solve(questions) = self.problem.clone().work() else { return None };
        let line = self.splitting().and_then(|_| self.policy.passes()?.line_in_hand())?;
        Outlook::of(&*questions, self.best().map_or(&[], |best| &best.answers), &line)
    }

    /// Why it has no task for a free worker.
    pub(crate) fn why_idle(&self) -> &'static str {
        match self.stage {
            _ if self.problem.calculation().is_some() => "the job is a single task",
            _ if self.plan == Plan::Single => "the job is a sequential search",
            Stage::Shallow => "the first depths are too short to split",
            Stage::Splitting(_) => self.policy.why_idle(),
            Stage::Voting => "every place on the job's panel is taken",
            Stage::Between | Stage::Answered(..) => "the job's last tasks are running",
        }
    }
}

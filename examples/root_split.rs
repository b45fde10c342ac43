//! A scheduler from outside: the whole command line, with root splitting.
//!
//! The eldest move is searched first, and then the others side by side, each with the best window known as it starts.
//!
//! `cargo run --release --example root_split -- lab speedup --scheduler root,adaptive`

use std::collections::{BTreeMap, VecDeque};
use std::process::ExitCode;

use plygrid::game::score::INFINITY;
use plygrid::game::{Bounds, MoveIndex, Score};
use plygrid::policy::{
    Answer, Child, Context, Iteration, JobError, Offer, Policy, Progress, Report, Scale, Subtree, TaskId, WorkerId,
};

struct RootSplit {
    context: Context,
    /// The iteration's, for the root's mover.
    window: Bounds,
    open: VecDeque<(MoveIndex, Child)>,
    /// Each move with the alpha that it was given.
    running: BTreeMap<TaskId, (MoveIndex, Child, Score)>,
    best: Option<(Score, Vec<MoveIndex>)>,
}

impl RootSplit {
    fn new(context: Context) -> RootSplit {
        RootSplit { context, window: Bounds::OPEN, open: VecDeque::new(), running: BTreeMap::new(), best: None }
    }

    fn best_score(&self) -> Score {
        self.best.as_ref().map_or(-INFINITY, |best| best.0)
    }

    fn take(&mut self, score: Score, line: Vec<MoveIndex>) {
        if score > self.best_score() {
            self.best = Some((score, line));
        }
    }
}

impl Policy for RootSplit {
    fn begin(&mut self, Iteration { query, first_move, .. }: Iteration, _: Scale) -> Result<(), JobError> {
        *self = RootSplit {
            window: Bounds { lower: query.alpha, upper: query.beta },
            ..RootSplit::new(self.context.clone())
        };
        for (index, child) in (0..).zip(self.context.problem.children(&[], query.depth, query.horizon)?) {
            match child.ended {
                Some(score) => self.take(Bounds::exactly(score).across(child.turn_changes).lower, vec![index]),
                None if Some(index) == first_move => self.open.push_front((index, child)),
                None => self.open.push_back((index, child)),
            }
        }
        Ok(())
    }

    fn offer(&mut self, _: Scale, _: WorkerId) -> Result<Option<Offer>, JobError> {
        let waits_for_eldest = self.best.is_none() && !self.running.is_empty();
        Ok((!self.open.is_empty() && !waits_for_eldest).then(|| Offer::new(1.0)))
    }

    fn start(&mut self, task: TaskId, _: Scale) -> Result<Subtree, JobError> {
        let (index, child) = self.open.pop_front().ok_or_else(|| JobError::Failed("no move is open".into()))?;
        let alpha = self.window.lower.max(self.best_score());
        self.running.insert(task, (index, child, alpha));
        Ok(Subtree::new(vec![index], child.depth, Bounds { lower: alpha, ..self.window }.across(child.turn_changes)))
    }

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        let Some((index, child, alpha)) = self.running.remove(&task) else { return Ok(()) };
        if let Report::Finished { bounds, line, .. } = report
            && let Some(score) = bounds.across(child.turn_changes).answer(alpha, self.window.upper)
        {
            self.take(score, [vec![index], line].concat());
        } else {
            self.open.push_front((index, child));
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress, JobError> {
        let is_over = self.best_score() >= self.window.upper || (self.open.is_empty() && self.running.is_empty());
        let mut progress = Progress::default();
        progress.answer = self.best.take_if(|_| is_over).map(|(score, line)| Answer::new(score, line));
        Ok(progress)
    }
}

fn main() -> ExitCode {
    plygrid::register_scheduler("root", RootSplit::new);
    plygrid::main()
}

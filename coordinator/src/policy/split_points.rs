//! What `pvsplit` and `ybwc` share: principal-variation search, in which younger brothers are searched side by side.
//!
//! At a split point the eldest move gets the whole window, and the others wait for it. They are then tested with a null
//! window, and one that beats alpha is searched again. A large node with the whole window is a split point in its turn.

use std::collections::BTreeMap;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, MoveIndex, Score};
use plygrid_search::{Aspiration, Frame};

use super::memory::{Branch, Memory};
use super::{Answer, Context, Iteration, Offer, Priority, Progress, Report, Scale, Subtree};
use crate::{JobError, TaskId, WorkerId};

/// A node is split if it is expected to take this many grains.
const GRAINS_TO_SPLIT: u64 = 2;
/// A younger brother is seldom cut off once the eldest has failed to do it.
const BROTHER_PRIORITY: Priority = 0.8;

/// The methods of a [`Policy`](super::Policy) that its field `points` answers alone.
macro_rules! forward_to_points {
    () => {
        fn begin(&mut self, iteration: super::Iteration, scale: Scale) -> Result<(), JobError> {
            self.points.begin(&iteration, scale)
        }

        fn offer(&mut self, _: Scale, worker: crate::WorkerId) -> Result<Option<super::Offer>, JobError> {
            Ok(self.points.offer(worker))
        }

        fn start(&mut self, task: TaskId, _: Scale) -> Result<super::Subtree, JobError> {
            self.points.start(task)
        }

        fn advance(&mut self) -> Result<super::Progress, JobError> {
            Ok(self.points.take_news())
        }

        fn shallow_budget(&self, scale: Scale) -> u64 {
            scale.shallow
        }
    };
}
pub(super) use forward_to_points;

type PointId = u64;
/// A split point, and a place among its moves.
type Place = (PointId, usize);

#[derive(Clone, Copy)]
enum Searcher {
    Task(TaskId),
    Point(PointId),
}

struct Move {
    branch: Branch,
    /// Its latest result, for the split point's mover.
    bounds: Bounds,
    /// Who searches it now, and with what window for that mover.
    search: Option<(Searcher, Bounds)>,
}

struct Point {
    /// `None` for the point above the root, whose one move is the root.
    parent: Option<Place>,
    window: Bounds,
    alpha: Score,
    /// From the root, through the move that gave alpha.
    line: Vec<MoveIndex>,
    moves: Vec<Move>,
}

impl Point {
    fn has_failed_low(&self, one: &Move) -> bool {
        one.bounds.upper <= self.alpha
    }

    /// The moves that may be searched now, each with its window.
    fn ready(&self) -> impl Iterator<Item = (usize, Bounds)> {
        let whole = Bounds { lower: self.alpha, ..self.window };
        let has_eldest_ended = self.has_failed_low(&self.moves[0]);
        // One move at a time has the whole window, since each may narrow it for the next.
        let leader = self.moves.iter().position(|one| one.bounds.lower > self.alpha).filter(|_| has_eldest_ended);
        let open = self.moves.iter().enumerate().filter(|(_, one)| one.search.is_none() && !self.has_failed_low(one));
        open.filter_map(move |(slot, one)| match slot == 0 || Some(slot) == leader {
            true => Some((slot, whole)),
            false => (has_eldest_ended && one.bounds.lower <= self.alpha)
                .then_some((slot, Bounds { lower: self.alpha, upper: self.alpha + 1 })),
        })
    }

    fn leads(&self, slot: usize) -> bool {
        slot == 0 || self.moves[slot].bounds.lower > self.alpha
    }

    /// Takes a move's result, for the point's mover, and the line below the move.
    fn take(&mut self, slot: usize, bounds: Bounds, line: &[MoveIndex]) {
        let one = &mut self.moves[slot];
        one.bounds = bounds;
        if bounds.lower > self.alpha && (bounds.lower == bounds.upper || bounds.lower >= self.window.upper) {
            (self.alpha, self.line) = (bounds.lower, [&one.branch.path, line].concat());
        }
    }

    /// Its fail-soft result, once it has one.
    fn result(&self) -> Option<Bounds> {
        let most = self.moves.iter().map(|one| one.bounds.upper).max().unwrap_or(INFINITY);
        let score = if self.alpha >= self.window.upper { self.alpha } else { (most <= self.alpha).then_some(most)? };
        Some(Bounds::from_search(score, self.window.lower, self.window.upper))
    }
}

pub(super) struct SplitPoints {
    memory: Memory,
    root: Option<(Branch, Aspiration)>,
    least_split: u64,
    points: BTreeMap<PointId, Point>,
    last_point: PointId,
    running: BTreeMap<TaskId, Place>,
    offered: Option<(Place, Bounds)>,
}

impl SplitPoints {
    pub(super) fn new(context: Context) -> SplitPoints {
        let (root, least_split, points, last_point, running, offered) = Default::default();
        SplitPoints { memory: Memory::new(context), root, least_split, points, last_point, running, offered }
    }

    pub(super) fn begin(&mut self, iteration: &Iteration, scale: Scale) -> Result<(), JobError> {
        let (root, aspiration) = (self.memory.begin(iteration, scale), Aspiration::new(iteration.query));
        self.least_split = GRAINS_TO_SPLIT.saturating_mul(scale.grain);
        self.root = Some((root.clone(), aspiration));
        let top = self.open(None, aspiration.window(), vec![root]);
        self.settle(top)
    }

    pub(super) fn take_news(&mut self) -> Progress {
        std::mem::take(&mut self.memory.news)
    }

    fn at(&mut self, (id, slot): Place) -> &mut Move {
        &mut self.point(id).moves[slot]
    }

    fn point(&mut self, id: PointId) -> &mut Point {
        self.points.get_mut(&id).expect("a point outlives the searches of its moves")
    }

    /// `window` is for the new point's mover.
    fn open(&mut self, parent: Option<Place>, window: Bounds, branches: Vec<Branch>) -> PointId {
        let open = |branch| Move { branch, bounds: Bounds::OPEN, search: None };
        let moves = branches.into_iter().map(open).collect();
        self.last_point += 1;
        self.points.insert(self.last_point, Point { parent, window, alpha: window.lower, line: Vec::new(), moves });
        self.last_point
    }

    /// Makes a split point of a move. `window` is for the mover above it.
    fn split(&mut self, place: Place, window: Bounds, branches: Vec<Branch>) -> PointId {
        let turn_changes = self.at(place).branch.child.turn_changes;
        let id = self.open(Some(place), window.across(turn_changes), branches);
        self.at(place).search = Some((Searcher::Point(id), window));
        id
    }

    /// Removes a point, and cancels all that runs below it.
    fn close(&mut self, id: PointId) -> Option<Point> {
        let point = self.points.remove(&id)?;
        for (searcher, _) in point.moves.iter().filter_map(|one| one.search) {
            match searcher {
                Searcher::Task(task) => self.memory.news.cancelled.extend(self.running.remove(&task).map(|_| task)),
                Searcher::Point(below) => drop(self.close(below)),
            }
        }
        Some(point)
    }

    /// Ends a move's search with a result for the mover after it.
    fn conclude(&mut self, place: Place, bounds: Bounds, line: &[MoveIndex]) {
        let one = self.at(place);
        one.search = None;
        let bounds = bounds.across(one.branch.child.turn_changes);
        if bounds != Bounds::OPEN {
            self.point(place.0).take(place.1, bounds, line);
        }
    }

    /// Goes on from a point as far as it can with no task.
    fn settle(&mut self, id: PointId) -> Result<(), JobError> {
        let mut next = Some(id);
        while let Some(id) = next {
            self.memory.news.steps += self.points[&id].moves.len() as u64;
            next = match self.points[&id].result() {
                Some(bounds) => self.ascend(id, bounds),
                None => self.descend(id)?,
            };
        }
        Ok(())
    }

    /// Passes a point's result up. Returns the point that this changes.
    fn ascend(&mut self, id: PointId, bounds: Bounds) -> Option<PointId> {
        let Point { parent, line, .. } = self.close(id)?;
        if let Some(place) = parent {
            let branch = &self.points[&place.0].moves[place.1].branch;
            let below = line.get(branch.path.len()..).unwrap_or_default();
            self.memory.learn(branch, bounds, below.first().copied());
            self.conclude(place, bounds, below);
            return Some(place.0);
        }
        self.memory.remember(&line);
        let (root, aspiration) = self.root.as_mut()?;
        if let Some(score) = aspiration.answer_or_widen(bounds) {
            self.memory.news.answer = Some(Answer::new(score, line));
            return None;
        }
        let (root, window) = (root.clone(), aspiration.window());
        Some(self.open(None, window, vec![root]))
    }

    /// Takes a result that needs no search, or splits a leading move. Returns the point that this changes.
    fn descend(&mut self, id: PointId) -> Result<Option<PointId>, JobError> {
        for (slot, window) in Vec::from_iter(self.points[&id].ready()) {
            let (point, place) = (&self.points[&id], (id, slot));
            let branch = &point.moves[slot].branch;
            let whole = Bounds { lower: point.alpha, ..point.window }.across(branch.child.turn_changes);
            if let Some(bounds) = self.memory.known(branch, whole) {
                self.conclude(place, bounds, &[]);
                return Ok(Some(id));
            }
            if point.leads(slot) && self.memory.is_large(branch, self.least_split) {
                let branches = self.memory.expand(branch)?;
                if !branches.is_empty() {
                    return Ok(Some(self.split(place, window, branches)));
                }
            }
        }
        Ok(None)
    }

    /// Offers a leading move, or else a brother at the point that has had most failures, and so is least likely to be
    /// cut off. There it prefers one that `worker` has searched before.
    pub(super) fn offer(&mut self, worker: WorkerId) -> Option<Offer> {
        let choice = |(&id, point): (&PointId, &Point)| {
            let is_familiar = |slot: usize| self.memory.worker(&point.moves[slot].branch) == Some(worker);
            let (slot, window) = point.ready().min_by_key(|&(slot, _)| (!point.leads(slot), !is_familiar(slot)))?;
            let failures = point.moves.iter().filter(|one| point.has_failed_low(one)).take(2).count();
            Some(((point.leads(slot), failures, point.moves[slot].branch.child.depth), (id, slot), window))
        };
        let ((leads, ..), place, window) = self.points.iter().filter_map(choice).max_by_key(|choice| choice.0)?;
        self.memory.news.steps += self.points.len() as u64;
        self.offered = Some((place, window));
        let affinity = self.memory.worker(&self.points[&place.0].moves[place.1].branch);
        Some(Offer { priority: if leads { 1.0 } else { BROTHER_PRIORITY }, affinity })
    }

    pub(super) fn start(&mut self, task: TaskId) -> Result<Subtree, JobError> {
        let (place, window) = self.offered.take().ok_or_else(|| JobError::Failed("no task is on offer".into()))?;
        self.running.insert(task, place);
        let one = self.at(place);
        one.search = Some((Searcher::Task(task), window));
        let Branch { path, child, .. } = &one.branch;
        Ok(Subtree::new(path.clone(), child.depth, window.across(child.turn_changes)))
    }

    pub(super) fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        let Some(place) = self.running.remove(&task) else { return Ok(()) };
        if let Report::Finished { worker, nodes, .. } | Report::Split { worker, nodes, .. } = report {
            self.memory.credit(&self.points[&place.0].moves[place.1].branch, worker, nodes);
        }
        match report {
            Report::Finished { bounds, line, .. } => self.conclude(place, bounds, &line),
            Report::Lost => self.conclude(place, Bounds::OPEN, &[]),
            Report::Split { frames, .. } => return self.graft(task, place, frames),
        }
        self.settle(place.0)
    }

    /// Makes a split point of each node that a task has given away.
    fn graft(&mut self, task: TaskId, mut place: Place, frames: Vec<Frame>) -> Result<(), JobError> {
        let unknown = || JobError::Failed("a worker gave away a move that does not exist".into());
        let mut opened = Vec::new();
        for frame in frames {
            let Move { branch, search, .. } = &self.points[&place.0].moves[place.1];
            let (_, window) = search.ok_or_else(unknown)?;
            let mut branches = self.memory.expand(branch)?;
            let order = |branch: &Branch| frame.moves.iter().position(|one| branch.path.last() == Some(&one.0));
            branches.sort_by_cached_key(|branch| order(branch).unwrap_or(usize::MAX));
            let kept = branches.iter().position(|branch| branch.path.last() == Some(&frame.kept));
            let id = self.split(place, window, branches);
            let point = self.point(id);
            for one in &mut point.moves {
                let known = order(&one.branch).map_or(Bounds::OPEN, |place| frame.moves[place].1);
                // Whatever would have cut the node off has not been searched yet.
                one.bounds.upper = known.across(one.branch.child.turn_changes).upper;
            }
            place = (id, kept.ok_or_else(unknown)?);
            point.moves[place.1].search = Some((Searcher::Task(task), point.window));
            opened.push(id);
        }
        self.running.insert(task, place);
        opened.into_iter().try_for_each(|id| if self.points.contains_key(&id) { self.settle(id) } else { Ok(()) })
    }

    /// The running tasks with a null window, each with the nodes that it is expected to take.
    pub(super) fn splittable(&self) -> impl Iterator<Item = (TaskId, u64)> {
        self.running.iter().filter_map(|(&task, &(id, slot))| {
            let Move { branch, search, .. } = &self.points[&id].moves[slot];
            search
                .filter(|(_, window)| window.upper == window.lower + 1)
                .map(|_| (task, self.memory.expected_work(branch)))
        })
    }
}

//! The split tree on random games, against minimax.

use std::sync::Arc;

use fastrand::Rng;
use plygrid_game::score::INFINITY;
use plygrid_game::{Depth, Key, MoveIndex};
use plygrid_search::{Child, Depths, Describe, Frame, Problem, SearchError, Searcher, Table, Work};

use super::*;
use crate::loading::Stopwatch;

const DEPTH: Depth = 6;

/// A position is a number. There are few at each ply, so transpositions abound.
struct RandomGame(u64);

impl RandomGame {
    fn moves(&self, position: u64) -> Vec<u64> {
        let mut random = Rng::with_seed(self.0 << 32 | position);
        (0..random.usize(1..5)).map(|index| (position / 100 + 1) * 100 + 25 * index as u64 + random.u64(0..9)).collect()
    }

    fn follow(&self, path: &[MoveIndex]) -> u64 {
        path.iter().fold(0, |position, &index| self.moves(position)[index as usize])
    }

    fn minimax(&self, position: u64, depth: Depth) -> Score {
        let best = || self.moves(position).into_iter().map(|next| -self.minimax(next, depth - 1)).max().unwrap();
        if depth == 0 { Rng::with_seed(self.0 << 32 | position).i32(-40..40) } else { best() }
    }
}

impl Problem for RandomGame {
    fn identity(&self) -> String {
        "random".into()
    }

    fn position(&self) -> String {
        "0".into()
    }

    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Deepen(self)
    }
}

impl Depths for RandomGame {
    fn may_be_drawn(&self, _: Depth) -> bool {
        false
    }

    fn is_selective(&self) -> bool {
        false
    }
}

impl plygrid_search::Tree for RandomGame {
    fn searcher(self: Arc<Self>, _: Arc<Table>) -> Box<dyn Searcher> {
        unreachable!("a coordinator does not search")
    }

    fn children(&self, path: &[MoveIndex], depth: Depth, _: Horizon) -> Result<Vec<Child>, SearchError> {
        let child = |next: u64| Child {
            key: Key::of_pair(next, 0),
            position: Key::of_pair(next, 0),
            rank: 0,
            depth: depth - 1,
            turn_changes: true,
            ended: (depth == 1).then(|| self.minimax(next, 0)),
        };
        Ok(self.moves(self.follow(path)).into_iter().map(child).collect())
    }
}

fn begin(game: &Arc<RandomGame>, most_nodes: usize, guess: Score, saved: Vec<Branch>) -> Passes {
    let context = Context { problem: game.clone(), table: None, stopwatch: Stopwatch::STILL };
    let mut passes = Passes { most_nodes, ..Passes::new(context) };
    let query = Query { depth: DEPTH, horizon: Horizon::Evaluate, alpha: -INFINITY, beta: INFINITY, guess };
    passes.begin(Iteration { query, first_move: None, saved }, |_| Ok(())).unwrap();
    passes
}

#[derive(Default)]
struct Counts {
    cancelled: usize,
    shrunk: usize,
    restarts: usize,
}

/// Runs eight workers that finish, split or are lost in a random order, and checks the answer.
fn solve(seed: u64, most_nodes: usize, restart_one_in: u32, counts: &mut Counts) {
    let (game, mut random) = (Arc::new(RandomGame(seed)), Rng::with_seed(seed));
    let mut passes = begin(&game, most_nodes, random.i32(-50..50), Vec::new());
    let (mut running, mut ids) = (BTreeMap::new(), 1..);
    let size = |passes: &Passes| passes.driver.as_ref().map_or(usize::MAX, |driver| driver.tree.len());
    for _ in 0..100_000 {
        let before = size(&passes);
        let progress = passes.advance().unwrap();
        counts.shrunk += usize::from(size(&passes) < before);
        counts.cancelled += progress.cancelled.iter().map(|task| running.remove(task).unwrap()).count();
        if let Some(Answer { score, line, .. }) = progress.answer {
            assert_eq!(score, game.minimax(0, DEPTH), "seed {seed}");
            assert_eq!(score, -game.minimax(game.follow(&line[..1]), DEPTH - 1), "seed {seed}");
            return;
        }
        if random.u32(..restart_one_in) == 0 {
            let (guess, saved) = passes.save().unwrap();
            (passes, running) = (begin(&game, most_nodes, guess, saved), BTreeMap::new());
            counts.restarts += 1;
        } else if running.len() < 8 && passes.offer(1, true, |_, _| false).unwrap().is_some() {
            let task = ids.next().unwrap();
            running.insert(task, passes.start(task).unwrap());
        } else if let Some(&task) = random.choice(running.keys()) {
            let mut subtree = running.remove(&task).unwrap();
            let report = work(&game, &mut subtree, &mut random);
            running.extend(matches!(report, Report::Split { .. }).then_some((task, subtree)));
            passes.hear(task, report).unwrap();
        } else {
            assert!(
                passes.driver.as_ref().is_some_and(Mtdf::has_news),
                "seed {seed}: nothing runs and nothing is open"
            );
        }
    }
    panic!("seed {seed} does not end");
}

fn work(game: &RandomGame, subtree: &mut Subtree, random: &mut Rng) -> Report {
    let position = game.follow(&subtree.path);
    match random.u8(..10) {
        0 => Report::Lost,
        1..7 if subtree.depth > 1 => {
            let width = game.moves(position).len() as MoveIndex;
            let kept = random.usize(..width as usize) as MoveIndex;
            subtree.path.push(kept);
            (subtree.depth, subtree.window) = (subtree.depth - 1, subtree.window.across(true));
            let moves = (0..width).map(|index| (index, Bounds::OPEN)).collect();
            Report::Split { worker: 1, nodes: 10, frames: vec![Frame { moves, kept, nodes: Vec::new() }] }
        }
        _ => {
            // The weakest fail-soft answer: the window's own edge.
            let Bounds { lower: alpha, upper: beta } = subtree.window;
            let bounds = match game.minimax(position, subtree.depth) >= beta {
                true => Bounds { lower: beta, ..Bounds::OPEN },
                false => Bounds { upper: alpha, ..Bounds::OPEN },
            };
            Report::Finished { worker: 1, nodes: 10, bounds, line: Vec::new() }
        }
    }
}

#[test]
fn any_order_of_results_splits_and_losses_gives_the_minimax_value() {
    let mut counts = Counts::default();
    (0..100).for_each(|seed| solve(seed, MOST_NODES, u32::MAX, &mut counts));
    assert!(counts.cancelled > 100 && counts.shrunk == 0);
}

#[test]
fn pruning_shrinks_the_tree_and_keeps_the_value() {
    let mut counts = Counts::default();
    (0..300).for_each(|seed| solve(seed, 20, u32::MAX, &mut counts));
    assert!(counts.shrunk > 10, "{}", counts.shrunk);
}

#[test]
fn a_saved_tree_resumes_to_the_same_value() {
    let mut counts = Counts::default();
    (0..100).for_each(|seed| solve(seed, MOST_NODES, 200, &mut counts));
    assert!(counts.restarts > 20, "{}", counts.restarts);
}

#[test]
fn results_that_contradict_each_other_fail_the_search() {
    let game = Arc::new(RandomGame(1));
    let mut passes = begin(&game, MOST_NODES, 0, Vec::new());
    let tree = &mut passes.driver.as_mut().unwrap().tree;
    let leaf = tree.best_node(0, Want::Start, None);
    tree.conclude(leaf, 0, Bounds::exactly(3)).unwrap();
    assert!(matches!(tree.conclude(leaf, 0, Bounds::exactly(4)), Err(JobError::Contradiction(_))));
}

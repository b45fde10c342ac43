//! Selective searches that offer their moves to other threads.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use plygrid_game::{Evaluation, Game, Side};
use plygrid_search::{
    Deepening, Finding, Host, Orders, Problem, Root, SearchError, Selectivity, SplitPoints, Table, Tally, Technique,
};

use crate::heap::Heap;

const START: (u64, Side, u64) = (60, Side::First, 0);

struct Thread<'a> {
    split_points: Option<Arc<SplitPoints>>,
    is_over: &'a AtomicBool,
    nodes: u64,
    stop_after: u64,
}

impl<'a> Thread<'a> {
    fn new(split_points: Option<&Arc<SplitPoints>>, is_over: &'a AtomicBool) -> Thread<'a> {
        Thread { split_points: split_points.cloned(), is_over, nodes: 0, stop_after: u64::MAX }
    }

    fn search(&mut self, problem: &Arc<dyn Problem>, table: &Arc<Table>, depth: u8) -> Finding {
        let mut deepening = Deepening::new(problem, Some(depth));
        let mut searcher = problem.clone().searcher(table.clone());
        let searched = deepening.run(&mut *searcher, self, |_, _| ControlFlow::Continue(()));
        self.is_over.store(true, Relaxed);
        searched.unwrap();
        deepening.best().unwrap().clone()
    }
}

impl Host for Thread<'_> {
    fn poll(&mut self, work: Tally) -> Orders {
        self.nodes += work.nodes;
        // So that threads take turns even on one core.
        std::thread::yield_now();
        let stop = self.is_over.load(Relaxed) || self.nodes >= self.stop_after;
        Orders { stop, poll_every: 64, ..Orders::CARRY_ON }
    }

    fn split_points(&self) -> Option<Arc<SplitPoints>> {
        self.split_points.clone()
    }
}

fn problem(game: Heap, selectivity: Selectivity) -> Arc<dyn Problem> {
    Arc::new(Root::new(game, game, START, 0).with_selectivity(Some(selectivity)))
}

fn table() -> Arc<Table> {
    Arc::new(Table::new(1 << 20).unwrap())
}

#[test]
fn one_thread_searches_the_sequential_tree() {
    for seed in 0..20 {
        let problem = problem(Heap { seed, is_tree: seed % 2 == 0 }, Selectivity::default());
        let [plain, offering] = [None, Some(Arc::default())].map(|split_points| {
            let is_over = AtomicBool::new(false);
            let mut thread = Thread::new(split_points.as_ref(), &is_over);
            (thread.search(&problem, &table(), 11), thread.nodes)
        });
        assert_eq!(plain, offering, "seed {seed}");
    }
}

/// With no technique and no transposition, a selective search is plain minimax.
#[test]
fn mates_that_come_and_go_leave_the_value_and_its_line_whole() {
    const DEPTH: u8 = 9;
    let unselective = Technique::ALL.into_iter().fold(Selectivity::default(), Selectivity::without);
    let helped = AtomicU64::new(0);
    for seed in 0..30 {
        let game = Heap { seed, is_tree: true };
        let problem = problem(game, unselective);
        let (table, split_points, is_over) = (table(), Arc::default(), AtomicBool::new(false));
        let help = |stop_after| {
            let mut searcher = problem.clone().searcher(table.clone());
            while !is_over.load(Relaxed) {
                let mut mate = Thread { stop_after, ..Thread::new(Some(&split_points), &is_over) };
                assert_eq!(searcher.help(&mut mate), Err(SearchError::Stopped));
                helped.fetch_add(mate.nodes - 1, Relaxed);
            }
        };
        let found = std::thread::scope(|scope| {
            for stop_after in [100, 1000, u64::MAX] {
                scope.spawn(move || help(stop_after));
            }
            Thread::new(Some(&split_points), &is_over).search(&problem, &table, DEPTH)
        });

        assert_eq!(found.score, game.minimax(START, DEPTH, 0), "seed {seed}");
        let leaf = found.line.iter().fold(START, |state, &index| game.play(&state, u64::from(index) + 1));
        let sign = if leaf.1 == START.1 { 1 } else { -1 };
        assert_eq!((found.line.len(), sign * game.evaluate(&leaf, 0)), (DEPTH.into(), found.score), "seed {seed}");
    }
    assert!(helped.load(Relaxed) > 0);
}

//! Threads that help a selective search on their caller's thread, with no worker or coordinator between them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::{History, Host, Orders, Problem, STACK_BYTES, SplitPoints, Table, Tally};

/// Some microseconds, so that a search ends without waiting for its mates.
const POLL_EVERY: u64 = 128;

/// They sleep between searches.
pub struct Mates(ThreadPool);

/// What a search and its mates have in common.
#[derive(Default)]
pub(crate) struct Common {
    pub(crate) split_points: Arc<SplitPoints>,
    /// The mates' nodes that the search has yet to count.
    nodes: AtomicU64,
    is_over: AtomicBool,
}

impl Common {
    pub(crate) fn take_nodes(&self) -> u64 {
        self.nodes.swap(0, Relaxed)
    }
}

impl Host for &Common {
    fn poll(&mut self, work: Tally) -> Orders {
        if work.nodes > 0 {
            self.nodes.fetch_add(work.nodes, Relaxed);
        }
        Orders { stop: self.is_over.load(Relaxed), poll_every: POLL_EVERY, ..Orders::CARRY_ON }
    }

    fn split_points(&self) -> Option<Arc<SplitPoints>> {
        Some(self.split_points.clone())
    }
}

/// Stops the mates, even if the search panics.
struct Dismissal<'a>(&'a Common);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
    }
}

impl Mates {
    /// Starts so many, which must be at least one.
    pub fn new(count: usize) -> Result<Mates, ThreadPoolBuildError> {
        let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
        builder.thread_name(|number| format!("mate-{number}")).build().map(Mates)
    }

    /// Runs `search` on this thread, while they help it. Each begins with this move ordering.
    pub(crate) fn help<T>(
        &self,
        problem: &Arc<dyn Problem>,
        table: &Arc<Table>,
        history: &History,
        search: impl FnOnce(&Common) -> T,
    ) -> T {
        let common = Common::default();
        self.0.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                let mut searcher = problem.clone().searcher(table.clone());
                searcher.swap_history(&mut history.clone());
                // A mate that fails gives its move back, so the search meets the same fault.
                let _ = searcher.help(&mut &common);
            });
            let _dismissal = Dismissal(&common);
            search(&common)
        })
    }
}

//! A job's critical path: the longest chain of tasks that each had to wait for the one before.
//!
//! A policy does not say what a task waited for, so that is read from the tree. A task follows whatever had ended, when
//! it began, in an earlier iteration; at, above or below its node; or below the eldest brother of a node on its path.
//! The eldest is the one that was begun first.

use std::collections::HashMap;
use std::time::Duration;

use plygrid_game::{Key, MoveIndex};

/// A longer iteration is cut in two, which can only lengthen the path.
const MOST_NODES: usize = 100_000;

/// The longest chains that have ended.
#[derive(Default)]
struct Chains {
    here: Duration,
    here_or_below: Duration,
    eldest: Option<Key>,
}

#[derive(Default)]
pub(super) struct CriticalPath {
    pub(super) length: Duration,
    /// The length when the iteration began.
    floor: Duration,
    /// By path. It is only looked up, so its order decides nothing.
    nodes: HashMap<Key, Chains>,
}

/// The root, and then each node on the path.
fn names(path: &[MoveIndex]) -> impl Iterator<Item = Key> {
    let below = path.iter().scan(Key::default(), |name, &index| {
        *name = name.with(index.into());
        Some(*name)
    });
    std::iter::once(Key::default()).chain(below)
}

impl CriticalPath {
    pub(super) fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<(Key, Chains)>()
    }

    pub(super) fn end_iteration(&mut self) {
        self.floor = self.length;
        self.nodes.clear();
    }

    /// The length of the chain that a task at `path` goes on with, if it begins now.
    pub(super) fn begin(&mut self, path: &[MoveIndex]) -> Duration {
        if self.nodes.len() >= MOST_NODES {
            self.end_iteration();
        }
        let (mut chain, mut last) = (self.floor, Key::default());
        for name in names(path).skip(1) {
            let parent = self.nodes.entry(std::mem::replace(&mut last, name)).or_default();
            chain = chain.max(parent.here);
            let eldest = *parent.eldest.get_or_insert(name);
            if eldest != name {
                chain = chain.max(self.longest_below(eldest));
            }
        }
        chain.max(self.longest_below(last))
    }

    fn longest_below(&self, name: Key) -> Duration {
        self.nodes.get(&name).map_or(Duration::ZERO, |chains| chains.here_or_below)
    }

    /// Takes a chain of this length, whose last task has finished or split at `path`.
    pub(super) fn end(&mut self, path: &[MoveIndex], chain: Duration) {
        self.length = self.length.max(chain);
        for (ply, name) in names(path).enumerate() {
            let chains = self.nodes.entry(name).or_default();
            chains.here_or_below = chains.here_or_below.max(chain);
            if ply == path.len() {
                chains.here = chains.here.max(chain);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn younger_brothers_follow_the_eldest_and_not_each_other() {
        let mut path = CriticalPath::default();
        let run = |path: &mut CriticalPath, node: &[MoveIndex], seconds| {
            let chain = path.begin(node) + Duration::from_secs(seconds);
            path.end(node, chain);
            path.length.as_secs()
        };
        assert_eq!(run(&mut path, &[3, 0], 10), 10);
        assert_eq!(run(&mut path, &[1], 5), 15);
        assert_eq!(run(&mut path, &[2], 4), 15);
        // A second search of a node follows the first.
        assert_eq!(run(&mut path, &[2, 7], 3), 17);
        path.end_iteration();
        assert_eq!(run(&mut path, &[5], 1), 18);
    }
}

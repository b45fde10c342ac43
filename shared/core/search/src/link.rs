//! What any search does for its [`Host`]: report, publish, mark nodes for ABDADA's deferral, and split.

use plygrid_game::{Bounds, Depth, Key};

use crate::{Company, Contradiction, Entry, Frame, Host, Kept, Orders, Origin, Table, Tally};

/// A result that cost 2 to this power in nodes is worth a look at the disk, which costs about a hundredth of that.
pub const RETRIEVED_WORK: u8 = 12;

/// One task's dealings with its host. Heights count the open nodes on the search's stack, from the task's own.
pub struct HostLink<'a> {
    /// Whoever runs the search.
    pub host: &'a mut dyn Host,
    /// The task's other searchers.
    pub company: Company,
    /// The host's latest.
    pub orders: Orders,
    /// Since the task began.
    pub work: Tally,
    /// The nodes that published entries already stand for.
    pub covered: u64,
    /// The count of nodes at which to report.
    pub next_poll: u64,
    /// The open nodes below this height were given away.
    pub given_away: usize,
    /// Those below this one are marked as busy.
    marked: usize,
    /// Those below this one have been looked for on the disk.
    retrieved: usize,
    reported: Tally,
}

fn log_work(nodes: u64) -> u8 {
    (nodes | 1).ilog2().min(31) as u8
}

impl<'a> HostLink<'a> {
    /// For a task that has reached its first node.
    pub fn new(host: &'a mut dyn Host) -> HostLink<'a> {
        HostLink {
            company: host.company(),
            host,
            orders: Orders::CARRY_ON,
            work: Tally { nodes: 1, ..Tally::default() },
            covered: 0,
            next_poll: 0,
            given_away: 0,
            marked: 0,
            retrieved: 0,
            reported: Tally::default(),
        }
    }

    /// Tells the host of the new work, and takes its orders.
    pub fn report(&mut self, table: &Table) {
        let fresh = self.work - self.reported;
        self.reported = self.work;
        table.count_writes(fresh.writes);
        self.orders = self.host.poll(fresh);
    }

    /// Stores the result of a node, given the counts of nodes and of covered nodes when it was opened, and publishes it
    /// if it was costly or the store `is_blocking` for it.
    #[inline(always)]
    pub fn record(
        &mut self,
        table: &Table,
        entry: Entry,
        (nodes_at_entry, covered_at_entry): (u64, u64),
        is_blocking: bool,
    ) -> Result<(), Contradiction> {
        let nodes = self.work.nodes - nodes_at_entry;
        let uncovered = nodes - (self.covered - covered_at_entry);
        let entry = self.store(table, entry, nodes)?;
        if uncovered >= self.orders.publish_from || nodes >= self.orders.announce_from || is_blocking {
            self.covered += uncovered;
            self.host.publish(entry);
        }
        Ok(())
    }

    /// The same for a result that cost so many nodes outside the search's stack.
    pub fn record_aside(&mut self, table: &Table, entry: Entry, nodes: u64) -> Result<(), Contradiction> {
        let entry = self.store(table, entry, nodes)?;
        if nodes >= self.orders.publish_from {
            self.host.publish(entry);
        }
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, table: &Table, entry: Entry, nodes: u64) -> Result<Entry, Contradiction> {
        let entry = Entry { work: log_work(nodes), ..entry };
        self.work.writes += 1;
        table.merge(&entry, Origin::Local).map(|()| entry)
    }

    /// Whether other searchers' results can reach its table.
    pub fn hears_others(&self) -> bool {
        self.company.has_team || self.orders.heeds_marks
    }

    /// Marks costly open nodes as busy, so that other searchers defer them. `describe` gives each one's count of nodes
    /// when it was opened, and its place in the table if it has one.
    pub fn mark_busy<T>(&mut self, table: &Table, stack: &[T], describe: impl Fn(&T) -> (u64, Option<(Key, Depth)>)) {
        for (nodes_at_entry, place) in stack.iter().skip(self.marked).map(describe) {
            let nodes = self.work.nodes - nodes_at_entry;
            if nodes < self.orders.announce_from {
                return;
            }
            self.marked += 1;
            let Some((key, depth)) = place else { continue };
            let mark =
                Entry { key, depth, bounds: Bounds::OPEN, best: None, work: log_work(nodes), is_selective: false };
            // A team knows better where its own threads are.
            if !self.company.has_team {
                // Open bounds contradict nothing.
                let _ = table.merge(&mark, Origin::Local);
            }
            self.host.publish(mark);
        }
    }

    /// Has the host look on its disk for the open nodes that have become costly. Returns whether it found any.
    pub fn retrieve<T>(&mut self, stack: &[T], describe: impl Fn(&T) -> (u64, Option<(Key, Depth)>)) -> bool {
        let mut has_found = false;
        for (nodes_at_entry, place) in stack.iter().skip(self.retrieved).map(describe) {
            if log_work(self.work.nodes - nodes_at_entry) < RETRIEVED_WORK {
                break;
            }
            self.retrieved += 1;
            has_found |= place.is_some_and(|(key, _)| self.host.retrieve(key));
        }
        has_found
    }

    /// Notes that the stack has shrunk to `height`.
    #[inline(always)]
    pub fn closed(&mut self, height: usize) {
        self.marked = self.marked.min(height);
        self.retrieved = self.retrieved.min(height);
    }

    /// Whether the outermost node that is still the task's, opened at this count of nodes, should be given away.
    pub fn is_due_to_split(&self, nodes_at_entry: u64) -> bool {
        self.work.nodes - nodes_at_entry >= self.orders.split_after
    }

    /// Gives away the outermost open nodes, if there are any to give.
    pub fn split(&mut self, frames: Vec<Frame>, kept: Option<Kept>) {
        if !frames.is_empty() {
            self.given_away += frames.len();
            self.host.split(frames, kept);
        }
    }
}

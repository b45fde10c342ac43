//! What a thread does as the leader or a mate of a [`Team`].

use std::sync::Arc;

use plygrid_proto::Finished;
use plygrid_search::{Problem, SearchError, Searcher};

use super::TaskHost;
use crate::Port;
use crate::control::Role;
use crate::team::Team;

/// Most tasks end sooner than a mate could join them.
pub(super) const NODES_BEFORE_CALLING: u64 = 500;
/// How often a mate hands in its entries and its counts.
pub(super) const NODES_PER_DEPOSIT: u64 = 2000;

impl<P: Port> TaskHost<'_, P> {
    pub(super) fn is_mate(&self) -> bool {
        matches!(self.role, Role::Mate(_))
    }

    /// A mate's part: it searches whatever node the leader has kept. It has no result of its own.
    pub(super) fn follow_leader(
        &mut self,
        team: &Team,
        problem: &Arc<dyn Problem>,
        searcher: &mut dyn Searcher,
    ) -> Result<Finished, SearchError> {
        while !self.stopped {
            let task;
            (task, self.splits_seen) = team.task();
            match self.pursue(&task, problem, searcher) {
                Ok(_) | Err(SearchError::Stopped) if self.stopped || team.splits() != self.splits_seen => {}
                outcome => {
                    // The leader will find the answer in the table.
                    team.set_wants_mates(false);
                    return outcome.and(Err(SearchError::Stopped));
                }
            }
        }
        Err(SearchError::Stopped)
    }

    /// Follows the thread's latest nodes. Returns whether it is a mate whose leader has moved on.
    pub(super) fn keep_with_team(&mut self, nodes: u64) -> bool {
        match self.role {
            Role::Mate(team) => {
                team.add_nodes(nodes);
                return team.splits() != self.splits_seen;
            }
            Role::Leader(team) if self.nodes >= self.next_call && !team.wants_mates() => {
                self.next_call = self.nodes + NODES_BEFORE_CALLING;
                team.set_wants_mates(true);
                self.port.call_mates();
            }
            _ => {}
        }
        false
    }

    /// The nodes of the whole team, since the task began or was last split.
    pub(super) fn take_nodes(&mut self) -> u64 {
        let mates = if let Role::Leader(team) = self.role { team.take_nodes() } else { 0 };
        self.next_call = self.next_call.saturating_sub(self.nodes);
        std::mem::take(&mut self.nodes) + mates
    }
}

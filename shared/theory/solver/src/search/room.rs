//! Keeps a search within the process's memory. Its cache gives way, and its stack cannot.

use plygrid_memory::Claim;
use plygrid_search::SearchError;

use super::{Attempt, Open, Solver};
use crate::arena::Arena;

/// What the stack has been allowed.
#[derive(Default)]
pub(super) struct Room {
    choices: usize,
    states: usize,
    /// The largest state that was looked at stands for all, since a stack can be too long to add up.
    state_bytes: usize,
    claim: Claim,
}

impl<A: Arena> Solver<A> {
    #[inline(always)]
    pub(super) fn has_grown(&self) -> bool {
        self.choices.len() > self.room.choices || self.states.len() > self.room.states || self.arena.has_grown()
    }

    /// Only the states of the open nodes stay valid, or that of the start.
    #[cold]
    #[inline(never)]
    pub(super) fn make_room(&mut self) -> Result<(), SearchError> {
        let Solver { arena, states, stack, choices, room, .. } = self;
        let live = stack.len().max(1);
        (room.choices, room.states) = (choices.capacity(), states.len());
        room.state_bytes = room.state_bytes.max(A::bytes_of(&states[live - 1]));
        let bytes = room.choices * (size_of::<(A::Choice, i32)>() + size_of::<Attempt>())
            + states.capacity() * (size_of::<A::State>() + size_of::<Open>())
            + room.states * room.state_bytes;
        if !room.claim.try_cover(bytes) || !arena.may_keep_cache() {
            arena.empty_cache(&mut states[..live], choices);
        }
        room.claim.cover(bytes).map_err(crate::out_of_memory)
    }
}

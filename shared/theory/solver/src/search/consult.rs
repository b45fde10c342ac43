//! Questions about a state that the caller makes, with no path to it.

use plygrid_search::{Host, HostLink, SearchError};

use super::{DEPTH, Search, Solver, shift, within};
use crate::arena::{Arena, Step};

impl<A: Arena> Solver<A> {
    /// Has `make` fill in the state that the next question is about.
    pub(crate) fn prepare<T>(&mut self, make: impl FnOnce(&mut A, &mut A::State) -> T) -> T {
        if self.arena.has_grown() && !self.arena.may_keep_cache() {
            self.arena.empty_cache(&mut [], &mut []);
        }
        make(&mut self.arena, &mut self.states[0])
    }

    /// Whether the mover wins that state, which `step` describes.
    pub(crate) fn wins(&mut self, step: Step, host: &mut dyn Host) -> Result<bool, SearchError> {
        if let Some((wins, _)) = self.look_up(&step) {
            return Ok(wins);
        }
        let mut search = Search { solver: self, link: HostLink::new(host), may_split: false, plies: 0, best: None };
        let bounds = search.poll().and_then(|()| search.test(Some(step), A::RANGE.upper));
        search.report()?;
        Ok(bounds?.lower >= A::RANGE.upper)
    }

    /// The same if that needs no search, with the binary logarithm of the nodes that it once took.
    pub(crate) fn look_up(&self, step: &Step) -> Option<(bool, u8)> {
        if let Some(value) = step.ended {
            return Some((value >= A::RANGE.upper, 0));
        }
        let entry = self.table.get(step.key, DEPTH)?;
        let bounds = within(shift(entry.bounds, step.banked), A::RANGE);
        let wins = bounds.lower >= A::RANGE.upper;
        (wins || bounds.upper < A::RANGE.upper).then_some((wins, entry.work))
    }
}

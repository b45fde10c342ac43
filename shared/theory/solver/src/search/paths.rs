//! Finding a node by its path, as every process of a cluster must.

use plygrid_game::MoveIndex;
use plygrid_search::{Child, SearchError};

use super::DEPTH;
use crate::arena::{Arena, Step};

/// Makes `state` the end of a path of choices. The step to it is `None` if that is the start.
pub(super) fn follow<A: Arena>(
    arena: &mut A,
    start: &A::Start,
    path: &[MoveIndex],
    state: &mut A::State,
) -> Result<Option<Step>, SearchError> {
    let (mut next, mut choices, mut step) = (A::State::default(), Vec::new(), None);
    if !arena.may_keep_cache() {
        arena.empty_cache(&mut [], &mut []);
    }
    arena.start(start, state)?;
    for &index in path {
        choices.clear();
        arena.list(state, &mut choices);
        step = Some(arena.play(state, &choices.get(usize::from(index)).ok_or(SearchError::BadTask)?.0, &mut next)?);
        std::mem::swap(state, &mut next);
    }
    Ok(step)
}

/// The children of a path's end, for the split tree.
pub(crate) fn children<A: Arena>(
    arena: &mut A,
    start: &A::Start,
    path: &[MoveIndex],
) -> Result<Vec<Child>, SearchError> {
    let (mut state, mut next, mut choices) = (A::State::default(), A::State::default(), Vec::new());
    follow(arena, start, path, &mut state)?;
    arena.list(&state, &mut choices);
    let mut children = Vec::new();
    for (choice, rank) in &choices {
        let step @ Step { turn_changes, ended, promise, .. } = arena.play(&state, choice, &mut next)?;
        let key = arena.name(&next, &step);
        // The split tree must have no cycle.
        let key = if A::MAY_REPEAT { key.with(path.len() as u64) } else { key };
        let rank = rank.saturating_add(promise);
        children.push(Child { key, position: key, depth: DEPTH, rank, turn_changes, ended });
    }
    arena.take_work().map(|_| children)
}

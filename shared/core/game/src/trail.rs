//! The positions that led to the current one, and what of them its value depends on.

use crate::{Depth, Game, Key};

#[derive(Clone)]
struct Step<S> {
    state: S,
    key: Key,
    /// How often the position had occurred before this step.
    earlier: u8,
}

/// The positions before the current one, oldest first.
pub struct Trail<G: Game> {
    steps: Vec<Step<G::State>>,
}

impl<G: Game> Default for Trail<G> {
    fn default() -> Self {
        Trail { steps: Vec::with_capacity(2 * usize::from(Depth::MAX)) }
    }
}

impl<G: Game> Trail<G> {
    /// Records the move from `parent` to `child`, if the parent could still occur again.
    #[inline]
    pub fn enter(&mut self, game: &G, parent: &G::State, child: &G::State) {
        if game.reversible_plies(child) > 0 {
            let key = game.key(parent);
            let earlier = self.occurrences(game.reversible_plies(parent), key);
            self.steps.push(Step { state: parent.clone(), key, earlier });
        }
    }

    /// Takes back the move that led to `child`.
    #[inline]
    pub fn leave(&mut self, game: &G, child: &G::State) {
        if game.reversible_plies(child) > 0 {
            self.steps.pop();
        }
    }

    /// Becomes a copy of `other`, keeping its own room.
    pub fn copy_from(&mut self, other: &Trail<G>) {
        self.steps.clone_from(&other.steps);
    }

    /// Whether any rule draws the current position. [`Game::score_when_stuck`] comes before this.
    #[inline]
    pub fn is_drawn(&self, game: &G, state: &G::State) -> bool {
        game.is_drawn_by_count(state)
            || (Self::may_repeat(game, state) && self.occurrences(game.reversible_plies(state), game.key(state)) >= 2)
    }

    /// Whether there has been time for the two cycles that make a third occurrence. If not, no trail can draw `state`.
    #[inline(always)]
    pub fn may_repeat(game: &G, state: &G::State) -> bool {
        let reversible = game.reversible_plies(state);
        reversible > 1 && reversible >= 2 * game.plies_between(state, state)
    }

    /// Whether a count has run out or the position has occurred before. A side that chose to repeat it once can do
    /// so again, so selective search takes that for a draw.
    #[inline]
    pub fn is_as_good_as_drawn(&self, game: &G, state: &G::State) -> bool {
        let reversible = game.reversible_plies(state);
        game.is_drawn_by_count(state) || (reversible > 1 && self.occurrences(reversible, game.key(state)) >= 1)
    }

    /// Everything besides the position that a search of `depth` plies could depend on, or `None` if there is nothing.
    ///
    /// Two paths to a position share table entries only if they agree here, which is what keeps draws exact. An
    /// earlier position counts only if it could reach its third occurrence in time, so most paths do agree.
    #[inline]
    pub fn context(&self, game: &G, state: &G::State, depth: Depth) -> Option<Key> {
        let counts = game.pressing_counts(state, depth);
        let reversible = game.reversible_plies(state);
        if counts == 0 && reversible == 0 {
            return None;
        }
        let cycle = game.plies_between(state, state);
        let own_key = game.key(state);
        let mut context = (counts != 0).then(|| Key::of_pair(counts, 0));
        for step in self.recent(reversible) {
            // An earlier visit to the current position already makes two occurrences.
            let returns_needed = if step.earlier > 0 || step.key == own_key { 0 } else { cycle };
            if returns_needed < usize::from(depth)
                && returns_needed + game.plies_between(state, &step.state) <= usize::from(depth)
            {
                context = Some(context.unwrap_or_default().plus(step.key.with(1 + u64::from(step.earlier))));
            }
        }
        context
    }

    fn recent(&self, plies: usize) -> &[Step<G::State>] {
        &self.steps[self.steps.len().saturating_sub(plies)..]
    }

    #[inline]
    fn occurrences(&self, reversible: usize, key: Key) -> u8 {
        let last = self.recent(reversible).iter().rev().find(|step| step.key == key);
        last.map_or(0, |step| step.earlier.saturating_add(1))
    }
}

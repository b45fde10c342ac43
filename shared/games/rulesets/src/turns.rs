//! A scoring game as a summand: a move is a whole turn, and a finished game becomes its points difference.

use std::sync::Arc;

use plygrid_cgt::{Dyadic, Simple};
use plygrid_game::{Score, Side};

use crate::{Bits, Component, Kind, LEFT, Position, RIGHT, Ruleset};

/// A turn with extra moves can pass through any subset of the free cells, and all of them are listed.
pub(crate) const MOST_FREE_CELLS: u32 = 16;

pub(crate) struct WholeTurns<C: Bits>(pub(crate) Arc<dyn Ruleset<C>>);

/// No board has a cell in all three sets, so that marks an integer, which `extra` holds.
fn integer<C: Bits>(value: Score) -> Position<C> {
    Position { left: C::FIRST, right: C::FIRST, empty: C::FIRST, extra: i64::from(value) as u64 }
}

fn as_integer<C: Bits>(position: &Position<C>) -> Option<Score> {
    (*position == integer(position.extra as Score)).then_some(position.extra as Score)
}

impl<C: Bits> WholeTurns<C> {
    /// What a finished game is worth.
    fn value(&self, position: &Position<C>) -> Option<Score> {
        let is_over = || !self.0.has_option(position, LEFT) && !self.0.has_option(position, RIGHT);
        as_integer(position).or_else(|| is_over().then(|| self.0.payoff(position, LEFT)))
    }

    /// Gives `visit` each position at which the turn can end, after the positions of one way there.
    fn turns(&self, position: &Position<C>, side: Side, mut visit: impl FnMut(&[Position<C>], Position<C>)) {
        let (mut pending, mut seen) = (vec![vec![*position]], foldhash::HashSet::default());
        while let Some(begun) = pending.pop() {
            let before = begun[begun.len() - 1];
            for after in self.0.options_of(&before, side) {
                let goes_on = self.0.moves_again(&before, &after) && self.0.has_option(&after, side);
                match seen.insert((after, goes_on)) {
                    true if goes_on => pending.push([&begun[..], &[after]].concat()),
                    true => visit(&begun, after),
                    false => {}
                }
            }
        }
    }
}

impl<C: Bits> Ruleset<C> for WholeTurns<C> {
    fn name(&self) -> String {
        self.0.name()
    }

    fn board(&self) -> String {
        format!("{} in a sum", self.0.board())
    }

    fn kind(&self) -> Kind {
        Kind::Partisan
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        match self.value(position) {
            Some(value) if value != 0 && (value > 0) == (side == LEFT) => options.push(integer(value - value.signum())),
            Some(_) => {}
            None => self.turns(position, side, |_, end| options.push(end)),
        }
    }

    fn write(&self, position: &Position<C>) -> String {
        self.0.write(position)
    }

    fn name_move(&self, before: &Position<C>, after: &Position<C>, side: Side) -> String {
        if let Some(value) = as_integer(after) {
            return format!("={value}");
        }
        let mut steps = Vec::new();
        self.turns(before, side, |begun, end| {
            if end == *after {
                steps = [begun, &[end]].concat();
            }
        });
        Vec::from_iter(steps.windows(2).map(|step| self.0.name_move(&step[0], &step[1], side))).join("/")
    }

    fn diagram(&self, position: &Position<C>) -> String {
        as_integer(position).map_or_else(|| self.0.diagram(position), |value| value.to_string())
    }

    fn has_option(&self, position: &Position<C>, side: Side) -> bool {
        match self.value(position) {
            Some(value) => value != 0 && (value > 0) == (side == LEFT),
            None => self.0.has_option(position, side),
        }
    }

    fn components(&self, position: &Position<C>, components: &mut Vec<Component<C>>) {
        components.push(self.value(position).map_or(*position, integer).into());
    }

    fn simple_value(&self, component: &Position<C>) -> Option<Simple> {
        as_integer(component).map(|value| Dyadic::integer(value.into()).into())
    }
}

/// The text of a summand that has become an integer, which is no longer a position of its game.
pub(crate) fn write_integer<C: Bits>(rules: &dyn Ruleset<C>, position: &Position<C>) -> Option<String> {
    as_integer(position).filter(|_| rules.board().ends_with(" in a sum")).map(|value| format!("tree:{value}"))
}

//! What a move is known by, when the solver learns which moves win.
//!
//! Components move about and are mirrored, so a move on a grid is known by what lies around it as well as by its cell.

use plygrid_game::Side;
use plygrid_rulesets::{Bits, Position};

use crate::arena::Features;
use crate::evaluator::Rules;

#[inline(always)]
fn mix(first: u64, second: u64) -> u64 {
    (first.rotate_left(29) ^ second).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<C: Bits> Rules<C> {
    #[inline]
    pub(crate) fn features(&self, before: &Position<C>, after: &Position<C>, side: Side) -> Features {
        let (own, other) = before.sides(side);
        let changed = before.difference(after);
        let first = changed.trailing_zeros();
        let shape = |cells: C| cells.rotate_right(first).words().fold(0, mix);
        let kind = mix(shape(changed), shape(own ^ after.sides(side).0));
        let place = mix(mix(kind, first.into()), after.extra << 1 | side as u64);
        let Some(grid) = &self.grid else { return [place; _] };
        let pattern = |cells: C| [own, other, before.empty].iter().fold(kind, |all, &set| mix(all, shape(set & cells)));
        let near = changed | grid.around(changed);
        let far = near | grid.around(near);
        [pattern(near), pattern(far), place]
    }
}

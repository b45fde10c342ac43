//! NoGo: a player places a stone, after which every group of either colour must still touch an empty point.

use plygrid_game::Side;

use crate::graph::Graph;
use crate::position::{each, flood, regions};
use crate::{Cells, Component, Fault, Kind, LEFT, Position, Reading, Ruleset};

struct NoGo {
    name: &'static str,
    graph: Graph,
}

/// Reads a grid or any other graph, under either of the game's names.
pub fn read(name: &'static str, text: &str) -> Result<Reading, Fault> {
    let (graph, position) = Graph::read(text)?;
    let rules = NoGo { name, graph };
    let mut groups = rules.groups(position.left).chain(rules.groups(position.right));
    if let Some(group) = groups.find(|&group| rules.graph.around(group) & position.empty == 0) {
        return Err(Fault::at(text, format!("the group at {} touches no empty point", rules.graph.name(group))));
    }
    drop(groups);
    Ok(Reading::of(rules, position))
}

impl NoGo {
    fn groups(&self, stones: Cells) -> impl Iterator<Item = Cells> {
        regions(stones, |cells| self.graph.around(cells))
    }

    /// The points at which a stone neither captures nor is captured, for `side` and for its opponent.
    #[inline]
    fn legal(&self, position: &Position, side: Side) -> (Cells, Cells) {
        let (graph, empty) = (&self.graph, position.empty);
        let (has_room, beside_two) = (graph.around(empty), graph.around_twice(empty));
        // The liberties of one colour's groups that have several, and those of its groups that have one.
        let liberties = |stones: Cells| {
            let safe = flood(stones & beside_two, stones, |cells| graph.around(cells));
            let others = self.groups(stones ^ safe).map(|group| graph.around(group) & empty);
            others.fold((graph.around(safe), 0), |(shared, last), points| {
                if points.is_power_of_two() { (shared, last | points) } else { (shared | points, last) }
            })
        };
        let (own, other) = position.sides(side);
        let (own, other) = (liberties(own), liberties(other));
        (empty & (has_room | own.0) & !other.1, empty & (has_room | other.0) & !own.1)
    }
}

/// On a strip, a group of any length acts like one stone.
fn shrink_groups(mut strip: Position) -> Position {
    while let Some(stone) = each(strip.left & strip.left >> 1 | strip.right & strip.right >> 1).next() {
        strip = strip.map(|cells| cells & (stone - 1) | cells >> 1 & !(stone - 1));
    }
    strip
}

impl Ruleset for NoGo {
    named!(by name, Kind::Partisan);
    drawn_by!(graph);
    moves_named_by!(graph);
    small_up_to!(4, empty);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        options.extend(each(self.legal(position, side).0).map(|point| position.placing(side, point)));
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        // Stones of opposite colours never affect each other, except through an empty point.
        let (not_left, not_right) = (!position.left, !position.right);
        let linked =
            |cells| self.graph.around(cells & not_left) & not_left | self.graph.around(cells & not_right) & not_right;
        let (left, right) = self.legal(position, LEFT);
        for region in regions(position.cells(), linked).filter(|region| region & (left | right) != 0) {
            let component = position.map(|cells| cells & region);
            let component = if self.graph.is_strip() { shrink_groups(component) } else { component };
            components.push(self.graph.standard_with_colours(&component));
        }
    }

    /// Taking moves from the opponent matters most, then making eyes, which the opponent can never take.
    fn merit(&self, position: &Position, side: Side) -> i32 {
        let (graph, empty) = (&self.graph, position.empty);
        let ((own, other), (moves, replies)) = (position.sides(side), self.legal(position, side));
        let eyes = empty & !graph.around(empty | other);
        let nearly_closed = empty & graph.around(empty) & !graph.around_twice(empty);
        let (own_side, other_side) = (graph.around(own), graph.around(other));
        let count = |points: Cells| points.count_ones() as i32;
        let (own_chances, other_chances) = (count(nearly_closed & !other_side), count(nearly_closed & !own_side));
        8 * count(moves) - 24 * count(replies) + 32 * count(eyes) + 12 * own_chances - 6 * other_chances
            + count(own_side & empty)
    }
}

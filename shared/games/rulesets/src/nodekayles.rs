//! Node Kayles: a move deletes a vertex and its neighbours.
//!
//! The chosen vertex stays as an `X`, whoever chose it, so that two moves which delete the same vertices differ.

use plygrid_game::Side;

use crate::bits::{each, regions};
use crate::graph::Graph;
use crate::{Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct NodeKayles(Graph);

/// Reads a graph. A piece of either colour is a vertex that has been chosen.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (graph, position) = <Graph>::read(text)?;
    let chosen = position.left | position.right;
    let position = Position { left: chosen, ..Position::of_empty(position.empty & !graph.around(chosen)) };
    Ok(Reading::of(NodeKayles(graph), position))
}

impl Ruleset for NodeKayles {
    named!("nodekayles", Kind::Impartial);
    drawn_by!(0);
    small_up_to!(14, empty);
    edition!(2);

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        options.extend(each(position.empty).map(|vertex| Position {
            left: position.left | vertex,
            ..Position::of_empty(position.empty & !(vertex | self.0.around(vertex)))
        }));
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        self.0.name(before.left ^ after.left)
    }

    fn law(&self) -> Option<Law> {
        self.0.grid().map(|grid| Law::Placements { rows: grid.rows, columns: grid.columns })
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        for region in regions(position.empty, |cells| self.0.around(cells)) {
            components.push(self.0.standard(&Position::of_empty(region)).into());
        }
    }

    /// A move's image survives it unless the two are neighbours.
    fn nim_value(&self, component: &Position) -> Option<u32> {
        self.0.grid()?.is_own_negative(component).then_some(0)
    }

    /// The more that a move deletes, the sooner it is settled.
    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        (before.empty ^ after.empty).count_ones() as i32
    }
}

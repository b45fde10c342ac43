//! Col, Snort and the second stage of Fjords: a player colours an empty vertex that its neighbours' colours allow.

use plygrid_game::Side;

use crate::graph::Graph;
use crate::grid::Mirror;
use crate::position::{each, regions};
use crate::{Cells, Component, Fault, Floor, Kind, Law, Position, Reading, Ruleset};

/// Values of components with at most this many vertices are computed and kept.
const SMALL: u32 = 8;

/// In `extra`, marks a position without pieces, whose `left` and `right` are the empty vertices open to each side.
const RIGHTS: u64 = 1;

/// What a vertex's neighbours must be for a player to colour it.
#[derive(Clone, Copy, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub enum Rule {
    /// None of the player's own.
    Col,
    /// None of the opponent's.
    Snort,
    /// At least one of the player's own.
    Fjords,
}

struct Colouring {
    rule: Rule,
    graph: Graph,
}

/// Reads a graph.
pub fn read(rule: Rule, text: &str) -> Result<Reading, Fault> {
    let (graph, position) = Graph::read(text)?;
    Ok(Reading::of(Colouring { rule, graph }, position))
}

impl Colouring {
    /// The position in the form that [`RIGHTS`] marks, which is all that matters of the pieces.
    fn rights(&self, position: &Position) -> Position {
        if position.extra == RIGHTS {
            return *position;
        }
        let (by_left, by_right) = (self.graph.around(position.left), self.graph.around(position.right));
        let (left, right) = match self.rule {
            Rule::Col => (!by_left, !by_right),
            Rule::Snort => (!by_right, !by_left),
            Rule::Fjords => (by_left, by_right),
        };
        Position { left: left & position.empty, right: right & position.empty, empty: position.empty, extra: RIGHTS }
    }

    fn rights_after(&self, rights: &Position, side: Side, vertex: Cells) -> Position {
        let ((own, other), near) = (rights.sides(side), self.graph.around(vertex) & rights.empty);
        let (own, other) = match self.rule {
            Rule::Col => (own & !near, other),
            Rule::Snort => (own, other & !near),
            Rule::Fjords => (own | near, other),
        };
        rights.with_sides(side, own, other).map(|cells| cells & !vertex)
    }

    /// The vertices whose rights a move on one of `cells` could change.
    fn affected(&self, rights: &Position, cells: Cells) -> Cells {
        let (by_left, by_right) =
            (|| self.graph.around(cells & rights.left), || self.graph.around(cells & rights.right));
        match self.rule {
            Rule::Col => by_left() & rights.left | by_right() & rights.right,
            Rule::Snort => by_left() & rights.right | by_right() & rights.left,
            Rule::Fjords => self.graph.around(cells),
        }
    }
}

impl Ruleset for Colouring {
    named!(by rule, Kind::Partisan);
    drawn_by!(graph);
    moves_named_by!(graph);
    edition!(2);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        options.extend(each(self.rights(position).sides(side).0).map(|vertex| match position.extra {
            RIGHTS => self.rights_after(position, side, vertex),
            _ => position.placing(side, vertex),
        }));
    }

    fn law(&self) -> Option<Law> {
        self.graph.grid().map(|grid| Law::Placements { rows: grid.rows, columns: grid.columns })
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let rights = self.rights(position);
        let open = rights.left | rights.right;
        for region in regions(rights.empty, |cells| self.affected(&rights, cells)).filter(|region| region & open != 0) {
            components.push(self.graph.standard_with_colours(&rights.map(|cells| cells & region)));
        }
    }

    fn is_small(&self, component: &Position) -> bool {
        // Every value of Col is a number or a number plus star, and a strip has few shapes.
        component.empty.count_ones() <= SMALL || (self.graph.is_strip() && matches!(self.rule, Rule::Col))
    }

    /// At least zero for a side that can answer every move with its mirror image.
    fn floor(&self, component: &Position, side: Side, _: &mut Floor) -> bool {
        let rights = self.rights(component);
        let (own, other) = rights.sides(side);
        let can_answer = |Mirror { position, image, fixed, axis }: Mirror| {
            let (own, other) = position.sides(side);
            let is_undisturbed = match self.rule {
                Rule::Col => other & fixed == 0,
                Rule::Snort => other & axis == 0,
                // Rights spread, so every vertex may come into play.
                Rule::Fjords => fixed == 0 && image.empty == position.empty,
            };
            is_undisturbed && image.sides(side).1 & !own == 0
        };
        let grid = self.graph.grid().filter(|_| own != 0 && own.count_ones() >= other.count_ones());
        grid.is_some_and(|grid| grid.mirrors(&rights).into_iter().any(can_answer))
    }

    /// The gain in the lead in open vertices.
    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        let lead = |position| {
            let (own, other) = self.rights(position).sides(side);
            own.count_ones() as i32 - other.count_ones() as i32
        };
        lead(after) - lead(before)
    }
}

//! Col, Snort and the second stage of Fjords: a player colours an empty vertex that its neighbours' colours allow.

mod tally;

use plygrid_game::Side;

use crate::bits::{each, regions_meeting};
use crate::graph::Graph;
use crate::grid::{Grid, Mirror};
use crate::{Bits, Component, Fault, Floor, Kind, Law, Position, Reading, Ruleset};
use tally::Tally;

/// Values of components with at most this many vertices are computed and kept.
const SMALL: u32 = 8;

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

struct Colouring<C> {
    rule: Rule,
    graph: Graph<C>,
}

/// Reads a graph.
pub fn read<C: Bits>(rule: Rule, text: &str) -> Result<Reading<C>, Fault> {
    let (graph, position) = Graph::read(text)?;
    Ok(Reading::of(Colouring { rule, graph }, position))
}

impl<C: Bits> Colouring<C> {
    /// The position in the form that [`Law::TINTED`] marks, which is all that matters of the pieces.
    fn rights(&self, position: &Position<C>) -> Position<C> {
        if position.extra == Law::TINTED {
            return *position;
        }
        let (by_left, by_right) = (self.graph.around(position.left), self.graph.around(position.right));
        let (left, right) = match self.rule {
            Rule::Col => (!by_left, !by_right),
            Rule::Snort => (!by_right, !by_left),
            Rule::Fjords => (by_left, by_right),
        };
        Position {
            left: left & position.empty,
            right: right & position.empty,
            empty: position.empty,
            extra: Law::TINTED,
        }
    }

    fn rights_after(&self, rights: &Position<C>, side: Side, vertex: C) -> Position<C> {
        let ((own, other), near) = (rights.sides(side), self.graph.around(vertex) & rights.empty);
        let (own, other) = match self.rule {
            Rule::Col => (own & !near, other),
            Rule::Snort => (own, other & !near),
            Rule::Fjords => (own | near, other),
        };
        rights.with_sides(side, own, other).map(|cells| cells & !vertex)
    }

    /// Whether `side` can answer every move with its mirror image, which makes the position at least zero for it.
    fn can_mirror(&self, rights: &Position<C>, side: Side) -> bool {
        let (own, other) = rights.sides(side);
        let can_answer = |Mirror { position, image, fixed, axis }: Mirror<C>| {
            let (own, other) = position.sides(side);
            let is_undisturbed = match self.rule {
                Rule::Col => !other.meets(fixed),
                Rule::Snort => !other.meets(axis),
                // Rights spread, so every vertex may come into play.
                Rule::Fjords => fixed.is_empty() && image.empty == position.empty,
            };
            is_undisturbed && !image.sides(side).1.meets(!own)
        };
        let grid = self.graph.grid().filter(|_| !own.is_empty() && own.count_ones() >= other.count_ones());
        grid.is_some_and(|grid| {
            grid.may_mirror_into(rights, other, own) && grid.mirrors(rights).into_iter().any(can_answer)
        })
    }

    /// The vertices whose rights a move on one of `cells` could change.
    fn affected(&self, rights: &Position<C>, cells: C) -> C {
        let (by_left, by_right) =
            (|| self.graph.around(cells & rights.left), || self.graph.around(cells & rights.right));
        match self.rule {
            Rule::Col => by_left() & rights.left | by_right() & rights.right,
            Rule::Snort => by_left() & rights.right | by_right() & rights.left,
            Rule::Fjords => self.graph.around(cells),
        }
    }
}

impl<C: Bits> Ruleset<C> for Colouring<C> {
    named!(by rule, Kind::Partisan);
    drawn_by!(graph, C);
    splits_locally!();
    moves_named_by!(graph, C);
    edition!(2);

    fn grid(&self) -> Option<&Grid<C>> {
        self.graph.grid()
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        options.extend(each(self.rights(position).sides(side).0).map(|vertex| match position.extra {
            Law::TINTED => self.rights_after(position, side, vertex),
            _ => position.placing(side, vertex),
        }));
    }

    fn law(&self) -> Option<Law> {
        let &Grid { rows, columns, .. } = self.graph.grid()?;
        Some(match self.rule {
            Rule::Col => Law::Tints { rows, columns, bars_own: true },
            Rule::Snort => Law::Tints { rows, columns, bars_own: false },
            Rule::Fjords => Law::Placements { rows, columns },
        })
    }

    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        let rights = self.rights(position);
        let open = rights.left | rights.right;
        let seeds = changed | self.graph.around(changed);
        let regions = regions_meeting(rights.empty, seeds, |cells| self.affected(&rights, cells));
        for region in regions.filter(|region| region.meets(open)) {
            components.push(self.graph.standard_with_colours(&rights.map(|cells| cells & region)));
        }
    }

    fn is_small(&self, component: &Position<C>) -> bool {
        // Every value of Col is a number or a number plus star, and a strip has few shapes.
        component.empty.count_ones() <= SMALL || (self.graph.is_strip() && matches!(self.rule, Rule::Col))
    }

    fn floor(&self, component: &Position<C>, side: Side, floor: &mut Floor) -> bool {
        let rights = self.rights(component);
        let counted = match (self.rule, self.graph.grid()) {
            (Rule::Col, Some(grid)) => Some(Tally::of(grid, rights.sides(side))),
            _ => None,
        };
        if counted.is_none_or(|tally| tally.halves <= 0) && self.can_mirror(&rights, side) {
            return true;
        }
        counted.inspect(|tally| tally.add_to(floor)).is_some()
    }

    fn is_cold(&self) -> bool {
        matches!(self.rule, Rule::Col)
    }

    /// The gain in the lead in open vertices.
    fn rank(&self, before: &Position<C>, after: &Position<C>, side: Side) -> i32 {
        let lead = |position| {
            let (own, other) = self.rights(position).sides(side);
            own.count_ones() as i32 - other.count_ones() as i32
        };
        lead(after) - lead(before)
    }
}

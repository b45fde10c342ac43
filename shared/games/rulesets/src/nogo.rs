//! NoGo: a player places a stone, after which every group of either colour must still touch an empty point.

use std::hint::select_unpredictable;

use plygrid_game::Side;
use smallvec::SmallVec;

use crate::bits::{each, first_cells, index, regions, regions_meeting};
use crate::graph::Graph;
use crate::grid::Grid;
use crate::{Bits, Candidate, Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct NoGo<C> {
    name: &'static str,
    graph: Graph<C>,
}

/// Reads a grid or any other graph, under either of the game's names.
pub fn read<C: Bits>(name: &'static str, text: &str) -> Result<Reading<C>, Fault> {
    let (graph, position) = Graph::<C>::read(text)?;
    let rules = NoGo { name, graph };
    let mut groups = rules.groups(position.left).chain(rules.groups(position.right));
    if let Some(group) = groups.find(|&group| !rules.graph.around(group).meets(position.empty)) {
        return Err(Fault::at(text, format!("the group at {} touches no empty point", rules.graph.name(group))));
    }
    drop(groups);
    Ok(Reading::of(rules, position))
}

impl<C: Bits> NoGo<C> {
    fn groups(&self, stones: C) -> impl Iterator<Item = C> {
        regions(stones, |cells| self.graph.around(cells))
    }

    /// The liberties of each group of one colour.
    #[inline]
    fn liberties(&self, stones: C, empty: C) -> Liberties<C> {
        self.groups(stones).map(|group| self.graph.around(group) & empty).collect()
    }

    fn survey(&self, position: &Position<C>, side: Side) -> Survey<'_, C> {
        let (own, other) = position.sides(side);
        let empty = position.empty;
        Survey { graph: &self.graph, empty, own: self.liberties(own, empty), other: self.liberties(other, empty) }
    }

    /// Taking moves from the opponent matters most, then making eyes, which the opponent can never take.
    #[inline(always)]
    fn merit_with(&self, position: &Position<C>, side: Side, (moves, replies): (C, C)) -> i32 {
        let (graph, empty) = (&self.graph, position.empty);
        let (own, other) = position.sides(side);
        let eyes = empty & !graph.around(empty | other);
        let nearly_closed = empty & graph.around(empty) & !graph.around_twice(empty);
        let (own_side, other_side) = (graph.around(own), graph.around(other));
        let count = |points: C| points.count_ones() as i32;
        let (own_chances, other_chances) = (count(nearly_closed & !other_side), count(nearly_closed & !own_side));
        8 * count(moves) - 24 * count(replies) + 32 * count(eyes) + 12 * own_chances - 6 * other_chances
            + count(own_side & empty)
    }
}

type Liberties<C> = SmallVec<[C; 16]>;

/// The groups of a position, from which the legal points follow, before a move and after it.
struct Survey<'a, C> {
    graph: &'a Graph<C>,
    empty: C,
    own: Liberties<C>,
    other: Liberties<C>,
}

impl<C: Bits> Survey<'_, C> {
    /// The points at which a stone neither captures nor is captured, for the player and for the opponent, once the
    /// player has filled `point`. That may be no point at all.
    #[inline(always)]
    fn legal_after(&self, point: C) -> (C, C) {
        let empty = self.empty ^ point;
        let mut joined = self.graph.around(point) & empty;
        let mut own = Breath::default();
        for &liberties in &self.own {
            let touched = select_unpredictable(liberties.meets(point), liberties, C::NONE);
            joined |= touched & empty;
            own.add(liberties ^ touched);
        }
        own.add(joined);
        let mut other = Breath::default();
        self.other.iter().for_each(|&liberties| other.add(liberties & empty));
        let has_room = self.graph.around(empty);
        (empty & (has_room | own.spare) & !other.last, empty & (has_room | other.spare) & !own.last)
    }
}

/// The liberties of one colour's groups that have several, and those of its groups that have one.
#[derive(Default)]
struct Breath<C> {
    spare: C,
    last: C,
}

impl<C: Bits> Breath<C> {
    #[inline(always)]
    fn add(&mut self, liberties: C) {
        let last = select_unpredictable(liberties == liberties.lowest(), liberties, C::NONE);
        self.last |= last;
        self.spare |= liberties ^ last;
    }
}

/// On a strip, a group of any length acts like one stone.
fn shrink_groups<C: Bits>(mut strip: Position<C>) -> Position<C> {
    while let Some(stone) = each(strip.left & strip.left >> 1 | strip.right & strip.right >> 1).next() {
        let before: C = first_cells(index(stone));
        strip = strip.map(|cells| cells & before | cells >> 1 & !before);
    }
    strip
}

impl<C: Bits> Ruleset<C> for NoGo<C> {
    named!(by name, Kind::Partisan);
    drawn_by!(graph, C);
    splits_locally!();
    moves_named_by!(graph, C);
    small_up_to!(3, empty, C);

    fn grid(&self) -> Option<&Grid<C>> {
        self.graph.grid()
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        options.extend(
            each(self.survey(position, side).legal_after(C::NONE).0).map(|point| position.placing(side, point)),
        );
    }

    fn law(&self) -> Option<Law> {
        self.graph.grid().map(|grid| Law::Liberties { rows: grid.rows, columns: grid.columns })
    }

    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        // Stones of opposite colours never affect each other, except through an empty point.
        let (not_left, not_right) = (!position.left, !position.right);
        let linked =
            |cells| self.graph.around(cells & not_left) & not_left | self.graph.around(cells & not_right) & not_right;
        let regions = regions_meeting(position.cells(), changed | self.graph.around(changed), linked);
        // Nobody may fill a region's only point.
        for region in regions.filter(|&region| (region & position.empty).count_ones() > 1) {
            let component = position.map(|cells| cells & region);
            let component = if self.graph.is_strip() { shrink_groups(component) } else { component };
            components.push(self.graph.standard_with_colours(&component));
        }
    }

    fn ranks_well(&self) -> bool {
        true
    }

    fn candidates(
        &self,
        position: &Position<C>,
        side: Side,
        _: &mut Vec<Position<C>>,
        candidates: &mut Vec<Candidate<C>>,
    ) {
        let survey = self.survey(position, side);
        let legal = survey.legal_after(C::NONE);
        let merit = self.merit_with(position, side, legal);
        candidates.extend(each(legal.0).map(|point| {
            let after = position.placing(side, point);
            Candidate { position: after, rank: self.merit_with(&after, side, survey.legal_after(point)) - merit }
        }));
    }
}

//! Nim: a move takes any number of counters from one heap.

use plygrid_game::Side;

use crate::heaps::{of_sizes, read_list, sizes};
use crate::{Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct Nim;

/// Reads heaps, such as `3,4,5`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    read_list(Nim, text)
}

impl Ruleset for Nim {
    named!("nim", Kind::Impartial, on "heaps");

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        options.extend((0..sizes(position).0).map(|rest| of_sizes(rest, 0)));
    }

    fn write(&self, position: &Position) -> String {
        position.extra.to_string()
    }

    fn name_move(&self, _: &Position, after: &Position, _: Side) -> String {
        format!("={}", after.extra)
    }

    fn has_heaps(&self) -> bool {
        true
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Heaps)
    }

    fn has_option(&self, position: &Position, _: Side) -> bool {
        position.extra != 0
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        components.extend((position.extra != 0).then(|| Component::from(*position)));
    }

    fn is_nim(&self) -> bool {
        true
    }

    fn nim_value(&self, component: &Position) -> Option<u32> {
        Some(component.extra as u32)
    }
}

//! The poset game: a move removes an element and all that are greater.

use plygrid_game::Side;

use crate::bits::{each, first_cells, index, regions};
use crate::names::{place_of_name, read_set};
use crate::text::{quote, settings};
use crate::{Cells, Component, Fault, Kind, Position, Reading, Ruleset, fail_if};

#[derive(Default)]
struct Poset {
    names: Vec<String>,
    /// By element: itself and all that are greater.
    above: Vec<Cells>,
    /// By element: itself and all that are less.
    below: Vec<Cells>,
    /// The chains that were given, without those that said nothing new.
    chains: Vec<String>,
}

/// Reads chains, such as `a<b<c,a<d,e`, and `;#=c` for elements that are gone.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let ((body, [removed]), mut poset) = (settings(text, ["#"])?, Poset::default());
    for chain in body.split([',', '\n']).filter(|chain| !chain.trim().is_empty()) {
        poset.add_chain(&Vec::from_iter(chain.split('<').map(str::trim)))?;
    }
    fail_if!(poset.names.is_empty(), text, "the poset has no elements");
    let element = |name: &str| {
        let place = poset.names.iter().position(|known| known == name);
        Ok(1 << place.ok_or_else(|| Fault::at(name, format!("{} is not an element", quote(name))))?)
    };
    let mut remaining = first_cells(poset.names.len());
    read_set(removed, &mut remaining, element)?;
    Ok(Reading::of(poset, Position::of_empty(remaining)))
}

impl Poset {
    fn add_chain(&mut self, names: &[&str]) -> Result<(), Fault> {
        let (mut is_new, mut previous) = (false, None);
        for name in names {
            let high = place_of_name(&mut self.names, name, "elements")?;
            if high == self.above.len() {
                self.above.push(1 << high);
                self.below.push(1 << high);
                is_new = true;
            }
            let Some(low) = previous.replace(high) else { continue };
            let (lower, higher) = (self.below[low], self.above[high]);
            fail_if!(lower & higher != 0, name, "{}<{name} closes a cycle", self.names[low]);
            is_new |= self.above[low] >> high & 1 == 0;
            each(lower).for_each(|element| self.above[index(element)] |= higher);
            each(higher).for_each(|element| self.below[index(element)] |= lower);
        }
        self.chains.extend(is_new.then(|| names.join("<")));
        Ok(())
    }

    fn comparable(&self, elements: Cells) -> Cells {
        each(elements).map(index).fold(0, |all, element| all | self.above[element] | self.below[element])
    }
}

impl Ruleset for Poset {
    named!("poset", Kind::Impartial);
    small_up_to!(12, empty);

    fn board(&self) -> String {
        self.chains.join(",")
    }

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        options
            .extend(each(position.empty).map(|least| Position::of_empty(position.empty & !self.above[index(least)])));
    }

    fn write(&self, position: &Position) -> String {
        let removed = each(first_cells::<Cells>(self.names.len()) & !position.empty);
        let removed = Vec::from_iter(removed.map(|element| self.names[index(element)].as_str())).join(",");
        if removed.is_empty() { self.board() } else { format!("{};#={removed}", self.board()) }
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let removed = before.empty ^ after.empty;
        let least = each(removed).map(index).find(|&element| removed & !self.above[element] == 0);
        least.map(|element| self.names[element].clone()).unwrap_or_default()
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let regions = regions(position.empty, |elements| self.comparable(elements));
        components.extend(regions.map(|region| Component::from(Position::of_empty(region))));
    }
}

//! Octal games, such as Kayles: a code says how many counters a move may take, and how many heaps it may leave.

use plygrid_game::Side;
use plygrid_heaps::{Code, NimSequence, Outcome, Quotient, nim_values};

use crate::heaps::{Tables, of_sizes, read_list, sizes};
use crate::{Component, Fault, Kind, Position, Reading, Ruleset};

struct Octal {
    name: String,
    code: Code,
    values: Tables,
    quotients: Tables<Quotient>,
}

/// Reads a code, such as `0.77`, and heaps.
pub fn read(code: &str, text: &str) -> Result<Reading, Fault> {
    read_as(None, code, text)
}

/// Reads the lengths of rows of pins.
pub fn read_kayles(text: &str) -> Result<Reading, Fault> {
    read_as(Some("kayles"), "0.77", text)
}

fn read_as(name: Option<&str>, code: &str, text: &str) -> Result<Reading, Fault> {
    let code = code.parse::<Code>().map_err(|error| Fault::at(code, error.to_string()))?;
    let name = name.map_or_else(|| format!("octal/{code}"), String::from);
    read_list(Octal { name, code, values: Tables::default(), quotients: Tables::default() }, text)
}

/// The nim values of the heaps below `bound`. The plain mex rule takes a second for the largest, so it is a last resort.
fn table(code: &Code, bound: usize) -> Vec<u32> {
    let mut sequence = NimSequence::new(code);
    match sequence.extend(bound, u64::MAX) {
        Ok(_) => (0..bound).map_while(|heap| sequence.value(heap)).map(u32::from).collect(),
        Err(_) => nim_values(code, bound),
    }
}

impl Ruleset for Octal {
    named!(by name, Kind::Impartial, on "heaps");

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        options.extend(self.code.options(sizes(position).0).map(|(smaller, larger)| of_sizes(larger, smaller)));
    }

    fn write(&self, position: &Position) -> String {
        match sizes(position) {
            (heap, 0) => heap.to_string(),
            (larger, smaller) => format!("{larger},{smaller}"),
        }
    }

    fn name_move(&self, _: &Position, after: &Position, _: Side) -> String {
        format!("={}", self.write(after).replace(',', "+"))
    }

    fn has_heaps(&self) -> bool {
        true
    }

    fn detach(&self, option: &mut Position) -> Option<Position> {
        let (first, second) = sizes(option);
        *option = of_sizes(first, 0);
        (second != 0).then(|| of_sizes(second, 0))
    }

    fn has_option(&self, position: &Position, _: Side) -> bool {
        self.code.options(sizes(position).0).next().is_some()
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let (first, second) = sizes(position);
        let live = [first, second].into_iter().filter(|&heap| self.code.options(heap).next().is_some());
        components.extend(live.map(|heap| Component::from(of_sizes(heap, 0))));
    }

    fn wins_misere(&self, components: &mut dyn Iterator<Item = &Position>) -> Option<bool> {
        let heaps = Vec::from_iter(components.map(|heap| heap.extra));
        let (_, quotient) =
            self.quotients.covering(*heaps.iter().max()? as usize, |bound| Quotient::quick(self.code, bound));
        Some(quotient.outcome(heaps)? == Outcome::N)
    }

    fn nim_value(&self, component: &Position) -> Option<u32> {
        let (larger, smaller) = sizes(component);
        let (_, values) = self.values.covering(larger, |bound| table(&self.code, bound));
        Some(values[larger] ^ values[smaller])
    }
}

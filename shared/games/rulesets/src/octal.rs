//! Octal games, such as Kayles: a code says how many counters a move may take, and how many heaps it may leave.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use plygrid_game::Side;
use plygrid_heaps::{Code, NimSequence, Outcome, Quotient, nim_values};

use crate::heaps::{Tables, of_sizes, read_list, sizes};
use crate::{Component, Fault, Kind, Law, Position, Reading, Ruleset};

/// The codes whose theory a process keeps.
const KEPT_CODES: usize = 4;
/// Fewer counters than this have so few positions that a search costs less than a hard quotient.
const FEW_COUNTERS: u64 = 36;

struct Octal {
    name: String,
    code: Code,
    theory: Arc<Theory>,
}

/// What has been worked out for a code. It depends on nothing else, so all jobs share it.
#[derive(Default)]
struct Theory {
    values: Tables,
    easy_quotients: Tables<Arc<Quotient>>,
    quotients: Tables<Arc<Quotient>>,
}

impl Theory {
    fn of(code: Code) -> Arc<Theory> {
        static LATEST: Mutex<Vec<(Code, Arc<Theory>)>> = Mutex::new(Vec::new());
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let theory = latest.extract_if(.., |kept| kept.0 == code).next().map(|kept| kept.1).unwrap_or_default();
        latest.insert(0, (code, theory.clone()));
        latest.truncate(KEPT_CODES);
        theory
    }
}

/// The quotient as far as `heap`, if so many steps reach it.
fn quotient(known: &Tables<Arc<Quotient>>, code: Code, heap: usize, steps: u64) -> &Arc<Quotient> {
    let derive = |bound| {
        if heap > 1 {
            // A derivation that ended short of its bound would end there again.
            let lower_bound = (heap + 1).next_power_of_two() / 2;
            let lower = quotient(known, code, lower_bound - 1, steps);
            if lower.period().is_some() || lower.largest_heap() + 1 < lower_bound {
                return lower.clone();
            }
        }
        Arc::new(Quotient::within(code, bound, steps))
    };
    known.covering(heap, derive).1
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
    read_list(Octal { name, code, theory: Theory::of(code) }, text)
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

    fn visit_options(&self, position: &Position, _: Side, visit: &mut dyn FnMut(Position) -> ControlFlow<()>) {
        let _ = self.code.options(sizes(position).0).try_for_each(|(smaller, larger)| visit(of_sizes(larger, smaller)));
    }

    fn count_options(&self, position: &Position, _: Side) -> usize {
        self.code.options(sizes(position).0).count()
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

    fn law(&self) -> Option<Law> {
        Some(Law::Heaps)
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
        let (known, steps) = match heaps.iter().sum() {
            ..FEW_COUNTERS => (&self.theory.easy_quotients, Quotient::QUICK_STEPS / 100),
            _ => (&self.theory.quotients, Quotient::QUICK_STEPS),
        };
        let quotient = quotient(known, self.code, *heaps.iter().max()? as usize, steps);
        Some(quotient.outcome(heaps)? == Outcome::N)
    }

    fn nim_value(&self, component: &Position) -> Option<u32> {
        let (larger, smaller) = sizes(component);
        let (_, values) = self.theory.values.covering(larger, |bound| table(&self.code, bound));
        Some(values[larger] ^ values[smaller])
    }
}

//! The order in which CGSuite lists options: numbers, nimbers, uptimals, and then all others by their own options.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::arena::{LEFT, RIGHT};
use crate::{Dyadic, Simple, Value, Values};

/// The highest power of up that is looked for in a value.
const HIGHEST_POWER: usize = 9;

/// A number, the multiple of each power of up as far as the last that is there, and a nimber.
type Uptimal = (Dyadic, Vec<i32>, u32);

#[derive(Default)]
pub(crate) struct Listing {
    sorted: HashMap<(Value, usize), Vec<Value>>,
    /// By number: its sums with the powers of up that have names.
    powers: HashMap<Dyadic, Vec<Power>>,
}

/// `^<n>` or `^[n]`, or a negative of one, perhaps plus star.
struct Power {
    value: Value,
    name: String,
    expansion: Uptimal,
}

impl Listing {
    /// One player's options.
    pub(crate) fn options(&mut self, values: &mut Values, value: Value, side: usize) -> Vec<Value> {
        if let Some(known) = self.sorted.get(&(value, side)) {
            return known.clone();
        }
        let mut options = values.options_of(value, side).to_vec();
        options.sort_by(|&first, &second| self.compare(values, first, second));
        self.sorted.insert((value, side), options.clone());
        options
    }

    fn compare(&mut self, values: &mut Values, first: Value, second: Value) -> Ordering {
        let class = |expansion: &Option<Uptimal>| match expansion {
            Some((_, powers, 0)) if powers.is_empty() => 0,
            Some((Dyadic::ZERO, powers, _)) if powers.is_empty() => 1,
            Some(_) => 2,
            None => 3,
        };
        let expansions = [first, second].map(|value| self.expansion(values, value));
        if first == second || expansions.iter().any(Option::is_some) {
            return (class(&expansions[0]), &expansions[0]).cmp(&(class(&expansions[1]), &expansions[1]));
        }
        for side in [LEFT, RIGHT] {
            let [own, other] = [first, second].map(|value| self.options(values, value, side));
            match own.iter().zip(&other).find(|(own, other)| own != other) {
                Some((&own, &other)) => return self.compare(values, own, other),
                None if own.len() != other.len() => return own.len().cmp(&other.len()),
                None => {}
            }
        }
        Ordering::Equal
    }

    fn expansion(&mut self, values: &mut Values, value: Value) -> Option<Uptimal> {
        match values.as_simple(value) {
            Some(Simple { number, ups, star }) => Some((number, Vec::from_iter((ups != 0).then_some(ups)), star)),
            None => self.power(values, value).map(|power| power.expansion.clone()),
        }
    }

    /// The name of a value that is a number plus a power of up, without that number.
    pub(crate) fn name_of_power(&mut self, values: &mut Values, value: Value) -> Option<&str> {
        self.power(values, value).map(|power| power.name.as_str())
    }

    fn power(&mut self, values: &mut Values, value: Value) -> Option<&Power> {
        let (number, _) = Some(values.stops(value)).filter(|(left, right)| left == right)?;
        self.powers.entry(number).or_insert_with(|| named_powers(values, number)).iter().find(|one| one.value == value)
    }
}

fn named_powers(values: &mut Values, number: Dyadic) -> Vec<Power> {
    let (base, star, mut named) = (values.simple(number.into()), values.star(), Vec::new());
    for n in 2..=HIGHEST_POWER {
        let kinds =
            [(values.up_power(n as u32), format!("<{n}>"), 0), (values.up_series(n as u32), format!("[{n}]"), 1)];
        for (up, suffix, lower_multiple) in kinds {
            for (arrow, power, sign) in [('^', up, 1), ('v', values.negative(up), -1)] {
                let multiples = [vec![sign * lower_multiple; n - 1], vec![sign]].concat();
                let plain = values.add(base, power);
                for (value, mark, nimber) in [(plain, "", 0), (values.add(plain, star), "*", 1)] {
                    let expansion = (number, multiples.clone(), nimber);
                    named.push(Power { value, name: format!("{arrow}{suffix}{mark}"), expansion });
                }
            }
        }
    }
    named
}

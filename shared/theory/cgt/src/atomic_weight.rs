//! How many ups an all-small game is worth.

use std::cmp::Ordering;

use crate::arena::{LEFT, RIGHT};
use crate::{Dyadic, Simple, Value, Values};

impl Values {
    /// The atomic weight, or `None` if the value is not all-small.
    pub fn atomic_weight(&mut self, value: Value) -> Option<Value> {
        self.node(value).is_all_small.then(|| self.weigh(value))
    }

    fn weigh(&mut self, value: Value) -> Value {
        if let Some(simple) = self.as_simple(value) {
            return self.integer(simple.ups.into());
        }
        if let Some(&known) = self.atomic_weights.get(&value) {
            return known;
        }
        let [left, right] = [(LEFT, -2), (RIGHT, 2)].map(|(side, shift)| {
            let shift = self.integer(shift);
            let mut options = self.options_of(value, side).to_vec();
            for option in &mut options {
                let weight = self.weigh(*option);
                *option = self.add(weight, shift);
            }
            options
        });
        let mut weight = self.construct(&left, &right);
        if self.as_simple(weight).is_some_and(|simple| simple.is_number() && simple.number.is_integer()) {
            // Several integers may fit between the options, and a remote star picks among them.
            let [least, negated_most] = self.cuts_of(&left, &right).map(|cut| Dyadic((cut + 1) >> 1).ceil_in(1));
            let remote = self.simple(Simple { star: self.node(value).star_bound() + 2, ..Simple::default() });
            weight = match self.compare(value, remote) {
                Some(Ordering::Greater) => self.integer(-negated_most),
                Some(Ordering::Less) => self.integer(least),
                _ => Value::ZERO,
            };
        }
        self.atomic_weights.insert(value, weight);
        weight
    }

    fn integer(&mut self, whole: i64) -> Value {
        self.simple(Dyadic::integer(whole).into())
    }
}

//! Infinitesimals that have names.

use crate::{Simple, Value, Values};

impl Values {
    /// `Tiny(G)`, which is `{0||0|-G}`.
    pub(crate) fn tiny(&mut self, threat: Value) -> Value {
        let reply = self.construct(&[Value::ZERO], &[self.negative(threat)]);
        self.construct(&[Value::ZERO], &[reply])
    }

    /// `^[n]`, the sum of the first n powers of up.
    pub(crate) fn up_series(&mut self, terms: u32) -> Value {
        let star = self.star();
        (0..terms).fold(Value::ZERO, |shorter, _| self.construct(&[shorter], &[star]))
    }

    /// `^<n>`, the nth power of up, from n = 1.
    pub(crate) fn up_power(&mut self, exponent: u32) -> Value {
        let (star, lower_powers) = (self.star(), self.up_series(exponent - 1));
        let reply = self.add(star, self.negative(lower_powers));
        self.construct(&[Value::ZERO], &[reply])
    }

    pub(crate) fn star(&mut self) -> Value {
        self.simple(Simple { star: 1, ..Simple::default() })
    }
}

//! Disjunctive sums.

use crate::arena::{LEFT, MAX_HEIGHT, RIGHT};
use crate::{Simple, Value, Values};

const STEPS_PER_SUM: u64 = 30;
/// New sums between two looks at the size.
const STRIDE: usize = 1024;

impl Values {
    /// The value of two games played side by side.
    pub fn add(&mut self, first: Value, second: Value) -> Value {
        self.add_while(first, second, &mut |_| true)
    }

    /// The same, but `fits` is given [`Values::bytes`] now and then. If it refuses, the values have overflowed.
    pub fn add_while(&mut self, first: Value, second: Value, fits: &mut dyn FnMut(usize) -> bool) -> Value {
        self.add_within(first, second, 2 * MAX_HEIGHT, fits)
    }

    /// `levels` bounds the recursion, which heights do not: each up takes a level.
    fn add_within(&mut self, first: Value, second: Value, levels: u16, fits: &mut dyn FnMut(usize) -> bool) -> Value {
        let (first, second) = if first.0 <= second.0 { (first, second) } else { (second, first) };
        if first == Value::ZERO {
            return second;
        }
        let simple = [first, second].map(|part| self.as_simple(part));
        if let [Some(first), Some(second)] = simple {
            return self.simple(first + second);
        }
        if first == self.negative(second) {
            return Value::ZERO;
        }
        if let Some(&known) = self.sums.get(&(first, second)) {
            return known;
        }
        self.steps += STEPS_PER_SUM;
        if levels == 0 || self.steps > self.step_limit || self.has_overflowed() {
            return self.overflow();
        }

        // Nobody need move in a number while the rest is not one, and the shifted form is still canonical.
        let is_number = simple.map(|part| part.is_some_and(Simple::is_number));
        let mut form = [self.scratch.take(), self.scratch.take()];
        for (moved, still, avoided) in [(first, second, is_number[0]), (second, first, is_number[1])] {
            if avoided {
                continue;
            }
            for side in [LEFT, RIGHT] {
                let mut options = self.cursor(moved, side);
                while let Some(option) = self.advance(&mut options) {
                    self.steps += 1;
                    form[side].push(self.add_within(option, still, levels - 1, fits));
                }
            }
        }
        let sum =
            if is_number.contains(&true) { self.intern(&mut form) } else { self.construct(&form[LEFT], &form[RIGHT]) };
        self.scratch.give_back(form);
        self.sums.insert((first, second), sum);
        if self.sums.len().is_multiple_of(STRIDE) && !fits(self.bytes()) { self.overflow() } else { sum }
    }
}

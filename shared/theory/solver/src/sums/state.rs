//! A sum in its simplest form: large components, the values of small ones, and one number plus ups plus a nimber.

use plygrid_cgt::{Simple, Value, Values};
use plygrid_game::{Key, Score, Side};
use plygrid_rulesets::{Bits, LEFT, Position, RIGHT, Sign};

use crate::arena::Start;

/// Numbers are banked in this part of 1. With the limits, every score fits the table.
const BANKED_FRACTIONS: i64 = 16;
const MOST_BANKED_FRACTIONS: i64 = 400;
const MOST_BANKED_UPS: i32 = 15;

#[inline]
pub(super) fn opposite(sign: Sign) -> Sign {
    match sign {
        Sign::Plus => Sign::Minus,
        Sign::Minus => Sign::Plus,
        Sign::Either => Sign::Either,
    }
}

/// A component that is too large to evaluate.
#[derive(Clone, Copy)]
pub(super) struct Part<C: Bits> {
    pub(super) position: Position<C>,
    pub(super) key: Key,
    pub(super) rules: usize,
    /// Plus if the sum's mover is the position's Left.
    pub(super) sign: Sign,
}

impl<C: Bits> Part<C> {
    #[inline]
    pub(super) fn signed_key(&self) -> Key {
        if self.sign == Sign::Minus { Key { high: self.key.low, low: self.key.high.rotate_left(32) } } else { self.key }
    }

    /// The side that the sum's mover plays in it.
    #[inline]
    pub(super) fn mover(&self) -> Side {
        if self.sign == Sign::Minus { RIGHT } else { LEFT }
    }

    #[inline]
    pub(super) fn size(&self) -> u32 {
        self.position.cells().count_ones()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Sum<C: Bits> {
    /// Set where a search starts, and then the rest is empty.
    pub(super) start: Option<Box<Start<C>>>,
    pub(super) parts: Vec<Part<C>>,
    /// None is simple, and none is another's negative.
    pub(super) values: Vec<Value>,
    pub(super) simple: Simple,
}

impl<C: Bits> Sum<C> {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.values.clear();
        (self.start, self.simple) = (None, Simple::default());
    }

    /// The same sum as the other player sees it, with everything in the same place.
    #[inline]
    pub(super) fn become_negative_of(&mut self, sum: &Sum<C>, values: &Values) {
        self.clear();
        self.parts.extend(sum.parts.iter().map(|part| Part { sign: opposite(part.sign), ..*part }));
        self.values.extend(sum.values.iter().map(|&value| values.negative(value)));
        self.simple = -sum.simple;
    }

    /// A game and its negative cancel, but only in normal play.
    #[inline]
    pub(super) fn add_part(&mut self, part: Part<C>, may_cancel: bool) {
        let is_negative = |other: &Part<C>| may_cancel && other.key == part.key && other.sign == opposite(part.sign);
        match self.parts.iter().position(is_negative) {
            Some(place) => drop(self.parts.swap_remove(place)),
            None => self.parts.push(part),
        }
    }

    #[inline]
    pub(super) fn add_value(&mut self, values: &Values, value: Value) {
        if let Some(simple) = values.as_simple(value) {
            self.simple = self.simple + simple;
        } else if let Some(place) = self.values.iter().position(|&other| other == values.negative(value)) {
            self.values.swap_remove(place);
        } else {
            self.values.push(value);
        }
    }

    /// Its one component, if that is all that there is.
    #[inline]
    pub(super) fn lone_part(&self) -> Option<&Part<C>> {
        self.parts
            .first()
            .filter(|_| self.parts.len() == 1 && self.values.is_empty() && self.simple == Simple::default())
    }

    /// A sum that has fallen apart is quicker to search, whoever wins it.
    #[inline]
    pub(super) fn promise(&self) -> i32 {
        -3 * self.parts.iter().map(Part::size).max().unwrap_or(0) as i32
    }

    /// Its number and ups as a score that grows with them, and the simple part that is left for its key.
    ///
    /// Whoever wins a sum also wins it with more, so one entry bounds the surplus that the mover needs.
    #[inline]
    pub(super) fn bank(&self) -> (Score, Simple) {
        let Simple { number, ups, star } = self.simple;
        let fractions = number.floor_in(BANKED_FRACTIONS);
        let is_whole = fractions == number.ceil_in(BANKED_FRACTIONS);
        if !is_whole || fractions.abs() > MOST_BANKED_FRACTIONS || ups.abs() > MOST_BANKED_UPS {
            return (0, self.simple);
        }
        // A win and a loss are two apart.
        (2 * (fractions as Score * (2 * MOST_BANKED_UPS + 1) + ups), Simple { star, ..Simple::default() })
    }

    /// Sorts by content, so that the order of the moves follows from the key, and returns that key.
    #[inline]
    pub(super) fn put_in_order(&mut self, values: &Values, rest: Simple) -> Key {
        self.parts.sort_unstable_by_key(Part::signed_key);
        self.values.sort_unstable_by_key(|&value| values.fingerprint(value));
        let Simple { number, ups, star } = rest;
        let simple = Key::of_pair(number.raw() as u64, u64::from(ups as u32) << 32 | u64::from(star));
        let keys =
            self.parts.iter().map(Part::signed_key).chain(self.values.iter().map(|&value| values.fingerprint(value)));
        keys.fold(simple, Key::plus)
    }
}

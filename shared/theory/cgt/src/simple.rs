//! The values that add and compare by arithmetic alone.

use std::fmt;
use std::ops::{Add, Neg};

use crate::Dyadic;

/// A number plus a multiple of up plus a nimber.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Simple {
    /// The number.
    pub number: Dyadic,
    /// How many ups; downs if negative.
    pub ups: i32,
    /// The size of the nim heap.
    pub star: u32,
}

impl Simple {
    /// Left's options in the canonical form, made as they are asked for.
    pub fn left_options(self) -> impl Iterator<Item = Simple> {
        let Simple { number, ups, star } = self;
        let (nimbers, other) = match (ups, star) {
            (0, 0) => (0, (number > Dyadic::ZERO || !number.is_integer()).then(|| (number - number.grain()).into())),
            (0, _) => (star, None),
            (1, 1) => (2, None),
            (1.., _) => (1, None),
            (..0, _) => (0, Some(Simple { number, ups: ups + 1, star: star ^ 1 })),
        };
        (0..nimbers).map(move |star| Simple { number, ups: 0, star }).chain(other)
    }

    /// Whether Left wins by moving first, that is, whether this is not at most 0.
    pub fn left_wins_first(self) -> bool {
        if self.number != Dyadic::ZERO {
            return self.number > Dyadic::ZERO;
        }
        match self.ups {
            1.. => true,
            0 => self.star != 0,
            -1 => self.star == 1,
            _ => false,
        }
    }

    /// Whether there are no ups and no nimber.
    pub fn is_number(self) -> bool {
        self.ups == 0 && self.star == 0
    }
}

impl From<Dyadic> for Simple {
    fn from(number: Dyadic) -> Simple {
        Simple { number, ups: 0, star: 0 }
    }
}

impl fmt::Display for Simple {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.number != Dyadic::ZERO || self.is_number() {
            write!(out, "{}", self.number)?;
        }
        let arrow = if self.ups > 0 { "^" } else { "v" };
        match self.ups.unsigned_abs() {
            count @ ..=2 => out.write_str(&arrow.repeat(count as usize))?,
            count => write!(out, "{arrow}{count}")?,
        }
        match self.star {
            0 => Ok(()),
            1 => out.write_str("*"),
            star => write!(out, "*{star}"),
        }
    }
}

impl Add for Simple {
    type Output = Simple;
    fn add(self, other: Simple) -> Simple {
        let ups = self.ups.saturating_add(other.ups);
        Simple { number: self.number + other.number, ups, star: self.star ^ other.star }
    }
}

impl Neg for Simple {
    type Output = Simple;
    fn neg(self) -> Simple {
        Simple { number: -self.number, ups: self.ups.saturating_neg(), star: self.star }
    }
}

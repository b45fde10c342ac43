//! Fractions whose denominator is a power of two.

use std::fmt;
use std::ops::{Add, Neg, Sub};

/// A multiple of 2^-32.
///
/// Arithmetic saturates near ±2^31. [`Values`](crate::Values) accepts sizes up to 2^28 only, so it notices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dyadic(pub(crate) i64);

pub(crate) const FRACTION_BITS: u32 = 32;
/// The number 1 in raw units.
pub(crate) const ONE: i64 = 1 << FRACTION_BITS;

impl Dyadic {
    /// The number 0.
    pub const ZERO: Dyadic = Dyadic(0);

    /// A whole number.
    pub const fn integer(whole: i64) -> Dyadic {
        Dyadic(whole.saturating_mul(ONE))
    }

    /// This number times `unit`, rounded down.
    #[inline]
    pub fn floor_in(self, unit: i64) -> i64 {
        saturate((i128::from(self.0) * i128::from(unit)) >> FRACTION_BITS)
    }

    /// This number times `unit`, rounded up.
    #[inline]
    pub fn ceil_in(self, unit: i64) -> i64 {
        saturate(-((-i128::from(self.0) * i128::from(unit)) >> FRACTION_BITS))
    }

    /// This number in units of 2^-32.
    pub const fn raw(self) -> i64 {
        self.0
    }

    /// The number with this [`raw`](Dyadic::raw) form.
    pub const fn from_raw(raw: i64) -> Dyadic {
        Dyadic(raw)
    }

    pub(crate) fn is_integer(self) -> bool {
        self.0 % ONE == 0
    }

    /// One over the denominator.
    pub(crate) fn grain(self) -> Dyadic {
        Dyadic(1 << self.0.trailing_zeros().min(FRACTION_BITS))
    }

    /// The simplest number from `low` to `high` inclusive, which must be in order.
    pub(crate) fn simplest_within(low: Dyadic, high: Dyadic) -> Dyadic {
        if high.0 < 0 {
            return -Dyadic::simplest_within(-high, -low);
        }
        if low.0 <= 0 {
            return Dyadic::ZERO;
        }
        let rounded_up = |bits: u32| Dyadic((((low.0 - 1) >> bits) + 1) << bits);
        (0..=FRACTION_BITS).rev().map(rounded_up).find(|&number| number <= high).unwrap_or(low)
    }
}

#[inline]
fn saturate(wide: i128) -> i64 {
    wide.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Add for Dyadic {
    type Output = Dyadic;
    fn add(self, other: Dyadic) -> Dyadic {
        Dyadic(self.0.saturating_add(other.0))
    }
}

impl Sub for Dyadic {
    type Output = Dyadic;
    fn sub(self, other: Dyadic) -> Dyadic {
        Dyadic(self.0.saturating_sub(other.0))
    }
}

impl Neg for Dyadic {
    type Output = Dyadic;
    fn neg(self) -> Dyadic {
        Dyadic(self.0.saturating_neg())
    }
}

impl fmt::Display for Dyadic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grain = self.grain().0;
        match (self.0 / grain, ONE / grain) {
            (whole, 1) => out.pad(&whole.to_string()),
            (numerator, denominator) => out.pad(&format!("{numerator}/{denominator}")),
        }
    }
}

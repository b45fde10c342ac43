//! Axes with round ticks.

use itertools::Itertools;

const MOST_TICKS: f64 = 8.0;
/// Zero has no logarithm, so it stands where a value this many times below the next tick would.
const ZERO_GAP: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    Linear,
    /// Its first tick may be zero, which is set apart.
    Logarithmic,
}

/// An axis from its first tick to its last.
pub(crate) struct Axis {
    pub(crate) label: String,
    pub(crate) ticks: Vec<(f64, String)>,
    pub(crate) scale: Scale,
}

/// 1, 2 and 5 times the powers of ten, from the one at or below `from`. Dividing keeps 0.2 and the like exact.
fn round_numbers(from: f64) -> impl Iterator<Item = f64> {
    let scaled =
        |digit: f64, power: i32| if power < 0 { digit / 10f64.powi(-power) } else { digit * 10f64.powi(power) };
    (from.log10().floor() as i32..).flat_map(move |power| [1.0, 2.0, 5.0].map(|digit| scaled(digit, power)))
}

/// The least and the greatest of the values that have a logarithm.
fn positive_range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.filter(|value| value.is_normal() && *value > 0.0).minmax_by(f64::total_cmp).into_option()
}

impl Axis {
    /// Ticks at powers of two that enclose the values.
    pub(crate) fn doubling(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        let (low, high) = positive_range(values).unwrap_or((1.0, 1.0));
        let (low, high) = (low.log2().floor() as i32, high.log2().ceil() as i32);
        let tick = |power: i32| {
            let whole = 2f64.powi(power.abs());
            (2f64.powi(power), if power < 0 { format!("1/{whole}") } else { whole.to_string() })
        };
        Axis { label: label.into(), ticks: (low..=high.max(low + 1)).map(tick).collect(), scale: Scale::Logarithmic }
    }

    /// Logarithmic, with round ticks that enclose the values, and a place for zero if that is among them.
    pub(crate) fn decades(label: &str, values: impl Iterator<Item = f64>, name: fn(f64) -> String) -> Axis {
        let values = Vec::from_iter(values);
        let mut ticks = Vec::from_iter(values.contains(&0.0).then_some(0.0));
        if let Some((low, high)) = positive_range(values.into_iter()) {
            // A wide range has room only for the powers of ten.
            let stride = if high > 50.0 * low { 3 } else { 1 };
            let round = round_numbers(low).step_by(stride).take_while_inclusive(|&tick| tick < high).collect_vec();
            ticks.extend(&round[round.iter().rposition(|&tick| tick <= low).unwrap_or(0)..]);
        }
        let ticks = ticks.into_iter().map(|tick| (tick, name(tick))).collect();
        Axis { label: label.into(), ticks, scale: Scale::Logarithmic }
    }

    /// Of latencies, in microseconds.
    pub(crate) fn latency(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        Axis::decades(
            label,
            values,
            |tick| if tick == 0.0 { "0".into() } else { crate::speedup::latency_name(tick as u64) },
        )
    }

    /// Round, evenly spaced ticks that enclose zero and the values.
    pub(crate) fn even(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        let finite = values.filter(|value| value.is_finite());
        let (low, high) = finite.fold((0.0, 1e-9), |(low, high), value| (value.min(low), value.max(high)));
        let rough = (high - low) / MOST_TICKS;
        let step = round_numbers(rough).find(|&step| step >= rough).unwrap_or(rough);
        let decimals = -step.log10().floor().min(0.0) as usize;
        let values = ((low / step).floor() as i32..=(high / step).ceil() as i32).map(|count| f64::from(count) * step);
        let ticks = values.map(|value| (value, format!("{value:.decimals$}"))).collect();
        Axis { label: label.into(), ticks, scale: Scale::Linear }
    }

    /// The first tick beyond a zero that is set apart.
    fn after_zero(&self) -> Option<f64> {
        let has_zero = self.scale == Scale::Logarithmic && self.ticks[0].0 == 0.0;
        if has_zero { self.ticks.get(1).map(|tick| tick.0) } else { None }
    }

    /// A value between that zero and the others, where the axis is broken.
    pub(super) fn gap(&self) -> Option<f64> {
        self.after_zero().map(|next| next / ZERO_GAP.sqrt())
    }

    /// From 0 at the first tick to 1 at the last.
    pub(super) fn place(&self, value: f64) -> f64 {
        let zero = self.after_zero().map_or(f64::MIN_POSITIVE, |next| next / ZERO_GAP);
        let scale = |value: f64| if self.scale == Scale::Logarithmic { value.max(zero).ln() } else { value };
        let (low, high) = (scale(self.ticks[0].0), scale(self.ticks[self.ticks.len() - 1].0));
        if high > low { (scale(value) - low) / (high - low) } else { 0.5 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(axis: &Axis) -> String {
        axis.ticks.iter().map(|tick| &tick.1).join(", ")
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(names(&Axis::doubling("", [0.2, 3.0].into_iter())), "1/8, 1/4, 1/2, 1, 2, 4");
        assert_eq!(names(&Axis::decades("", [0.3, 4.0].into_iter(), |tick| tick.to_string())), "0.2, 0.5, 1, 2, 5");
        assert_eq!(names(&Axis::latency("", [0.0, 30.0, 7e3].into_iter())), "0, 10 µs, 100 µs, 1 ms, 10 ms");
    }

    #[test]
    fn equal_ratios_of_latency_are_equally_wide_and_zero_has_a_place() {
        let axis = Axis::latency("", [0.0, 100.0, 200.0, 5000.0].into_iter());
        let width = |from, to| axis.place(to) - axis.place(from);
        assert!((width(100.0, 200.0) - width(2500.0, 5000.0)).abs() < 1e-12);
        assert!(axis.place(0.0) == 0.0 && width(0.0, 100.0) > 0.1 && axis.place(5000.0) == 1.0);
        assert_eq!(Axis::latency("", [0.0].into_iter()).place(0.0), 0.5);
    }
}

//! Lower bounds that add up and are quick to play out: a number plus switches.

use plygrid_cgt::{Dyadic, Simple, Value, Values};

/// One free move.
const UNIT: i64 = 1 << 10;
/// The switches that a floor tells apart.
const MOST_SWITCHES: usize = 8;

/// `mean ± heat` in units of 1 / `UNIT`, or just the number `mean`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switch {
    pub(crate) mean: i64,
    pub(crate) heat: Option<u16>,
}

impl Switch {
    /// Its mean, where a free move is 1,024.
    pub fn mean(self) -> i64 {
        self.mean
    }

    /// A whole number of free moves.
    pub fn moves(count: i64) -> Switch {
        Switch { mean: count * UNIT, heat: None }
    }

    /// A number no greater than `number`.
    #[inline]
    pub fn of_number(number: Dyadic) -> Switch {
        Switch { mean: number.floor_in(UNIT), heat: None }
    }

    /// A switch that is at most `value`, and near it.
    pub fn below(values: &mut Values, value: Value) -> Switch {
        let (left, right) = values.stops(value);
        let heats = [Dyadic::ZERO, values.temperature(value)].map(|heat| heat.floor_in(UNIT));
        let heats =
            heats.into_iter().chain([(left - right).floor_in(UNIT) / 2]).filter_map(|heat| u16::try_from(heat).ok());
        let switches = heats.map(Some).chain([None]).map(|heat| Switch::highest_below(values, value, heat));
        // Heat helps whoever gets the move, so it is worth a little mean to be rid of it.
        switches.max_by_key(|switch| 8 * switch.mean - i64::from(switch.heat.unwrap_or(0))).unwrap_or_default()
    }

    fn highest_below(values: &mut Values, value: Value, heat: Option<u16>) -> Switch {
        let number = |values: &mut Values, units: i64| {
            values.simple(Simple::from(Dyadic::from_raw(units * (Dyadic::integer(1).raw() / UNIT))))
        };
        let rest = heat.map_or(value, |heat| {
            let [high, low] = [1, -1].map(|sign| number(values, sign * i64::from(heat)));
            let switch = values.construct(&[high], &[low]);
            values.add(value, switch)
        });
        let stop = values.stops(rest).1.floor_in(UNIT);
        let at_stop = number(values, stop);
        Switch { mean: stop - i64::from(!values.le(at_stop, rest)), heat }
    }
}

/// A sum of switches that is no better for one player than some position is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floor {
    mean: i64,
    /// Hottest first.
    heats: [u16; MOST_SWITCHES],
    count: usize,
}

impl Floor {
    /// Adds a switch.
    #[inline]
    pub fn add(&mut self, Switch { mean, heat }: Switch) {
        self.mean += mean;
        if self.count == MOST_SWITCHES {
            self.cancel_pair();
        }
        match heat {
            Some(heat) if self.count == MOST_SWITCHES => self.mean -= i64::from(heat) + 1,
            Some(heat) => {
                let hotter = |place: usize| place.checked_sub(1).map_or(u16::MAX, |before| self.heats[before]);
                self.heats = std::array::from_fn(|place| self.heats[place].max(heat.min(hotter(place))));
                self.count += 1;
            }
            None => {}
        }
    }

    /// Makes room, if it can. Two switches of one heat add up to their means.
    #[cold]
    fn cancel_pair(&mut self) {
        if let Some(place) = self.heats.windows(2).position(|pair| pair[0] == pair[1]) {
            self.heats.copy_within(place + 2.., place);
            self.count -= 2;
            self.heats[self.count..].fill(0);
        }
    }

    /// Whether the player wins the sum. Both take the hottest switch until none is left, and a number remains.
    #[inline]
    pub fn wins(&self, moves_first: bool) -> bool {
        let first_gains: i64 =
            self.heats.as_chunks().0.iter().map(|&[hotter, cooler]| i64::from(hotter - cooler)).sum();
        let stop = if moves_first { self.mean + first_gains } else { self.mean - first_gains };
        stop > 0 || (stop == 0 && moves_first == (self.count % 2 == 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_switches_cancel_however_many_there_are() {
        for count in 0..40 {
            let mut floor = Floor::default();
            (0..count).for_each(|_| floor.add(Switch { mean: 0, heat: Some(UNIT as u16) }));
            assert_eq!((floor.wins(true), floor.wins(false)), (count % 2 == 1, count % 2 == 0), "{count}");
        }
    }
}

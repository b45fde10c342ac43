//! What can be told of a sum without searching it.

use plygrid_cgt::{Dyadic, Simple};
use plygrid_rulesets::{Bits, Floor, LEFT, RIGHT, Sign, Switch};

use super::{Sum, Sums};

impl<C: Bits> Sums<C> {
    /// Whether the mover wins, if that is plain.
    #[inline]
    pub(super) fn verdict(&mut self, sum: &Sum<C>) -> Option<bool> {
        if self.contest.is_misere() {
            return self.by_boutons_rule(sum).or_else(|| self.by_misere_quotient(sum));
        }
        let values = &mut self.evaluator.values;
        match (&sum.parts[..], &sum.values[..]) {
            ([], []) => return Some(sum.simple.left_wins_first()),
            ([], &[value]) => {
                let rest = values.simple(-sum.simple);
                return Some(!values.le(value, rest));
            }
            _ => {}
        }
        if let Some(part) = sum.lone_part()
            && let Some(wins) = self.rules[part.rules].ruleset.wins_alone(&part.position, part.mover())
        {
            return Some(wins);
        }
        if sum.parts.is_empty() {
            return self.by_means(sum).or_else(|| self.by_atomic_weight(sum));
        }
        if self.floor(sum, false)?.wins(false) {
            Some(false)
        } else {
            self.floor(sum, true)?.wins(true).then_some(true)
        }
    }

    /// Misère Nim is won like normal Nim, unless no heap has more than one counter.
    fn by_boutons_rule(&self, sum: &Sum<C>) -> Option<bool> {
        let (total, largest) = sum.parts.iter().try_fold((0, 0), |(total, largest), part| {
            let ruleset = &self.rules[part.rules].ruleset;
            let size = ruleset.is_nim().then(|| ruleset.nim_value(&part.position))??;
            Some((total ^ size, largest.max(size)))
        })?;
        Some((total != 0) == (largest > 1))
    }

    fn by_misere_quotient(&self, sum: &Sum<C>) -> Option<bool> {
        let rules = sum.parts.first()?.rules;
        let is_one_game = sum.parts.iter().all(|part| part.rules == rules);
        is_one_game.then(|| self.rules[rules].ruleset.wins_misere(&mut sum.parts.iter().map(|part| &part.position)))?
    }

    /// A lower bound for the mover, or for the other player.
    #[inline]
    pub(super) fn floor(&mut self, sum: &Sum<C>, is_for_mover: bool) -> Option<Floor> {
        let mut floor = Floor::default();
        for part in &sum.parts {
            let side = if (part.sign == Sign::Minus) == is_for_mover { RIGHT } else { LEFT };
            self.rules[part.rules].ruleset.floor(&part.position, side, &mut floor).then_some(())?;
        }
        let simple = if is_for_mover { sum.simple } else { -sum.simple };
        floor.add(Switch::of_number(simple.number));
        if !simple.is_number() {
            let infinitesimal = self.evaluator.values.simple(Simple { number: Dyadic::ZERO, ..simple });
            floor.add(self.evaluator.switch_below(infinitesimal));
        }
        for &value in &sum.values {
            let value = if is_for_mover { value } else { self.evaluator.values.negative(value) };
            floor.add(self.evaluator.switch_below(value));
        }
        Some(floor)
    }

    /// The first player gets at least the mean of a sum of values, and at most its highest temperature more.
    fn by_means(&mut self, sum: &Sum<C>) -> Option<bool> {
        let values = &mut self.evaluator.values;
        let (mean, heat) = sum.values.iter().fold((sum.simple.number, Dyadic::ZERO), |(mean, heat), &value| {
            (mean + values.mean(value), heat.max(values.temperature(value)))
        });
        (mean > Dyadic::ZERO || mean + heat < Dyadic::ZERO).then_some(mean > Dyadic::ZERO)
    }

    /// Among all-small games, the mover wins with an atomic weight of 1 or more, and loses with -2 or less.
    fn by_atomic_weight(&mut self, sum: &Sum<C>) -> Option<bool> {
        if !sum.parts.is_empty() || sum.simple.number != Dyadic::ZERO {
            return None;
        }
        let values = &mut self.evaluator.values;
        let (mut least, mut most) = (i64::from(sum.simple.ups), i64::from(sum.simple.ups));
        for &value in &sum.values {
            let weight = values.atomic_weight(value)?;
            let (left, right) = values.stops(weight);
            let is_number = values.as_simple(weight).is_some_and(Simple::is_number);
            least += if is_number { right.floor_in(1) } else { right.ceil_in(1) - 1 };
            most += if is_number { left.ceil_in(1) } else { left.floor_in(1) + 1 };
        }
        (least >= 1 || most <= -2).then_some(least >= 1)
    }
}

//! What a sum's smallest component tells, when it is too large for a canonical value but far smaller than the sum.
//!
//! Each question is a search of its own, so the table keeps its answer and the store shares it.

use plygrid_cgt::{Dyadic, Simple};
use plygrid_rulesets::Bits;

use super::state::{Part, opposite};
use super::{Sum, Sums};
use crate::arena::{Answers, Aside, WON};

/// A larger partisan component could be harder than its sum, which a mirror strategy may decide at once.
const MOST_CELLS: u32 = 22;
/// A walk to a component's number gives up after so many steps.
const MOST_STEPS: u32 = 24;

/// What is found out about a component.
pub(crate) enum Inquiry {
    /// It is impartial or cold, so its value is simple.
    Value,
    Outcome,
}

impl<C: Bits> Sums<C> {
    #[inline]
    pub(super) fn side_question(&mut self, sum: &Sum<C>, answers: Answers, other: &mut Sum<C>) -> Aside {
        if sum.parts.len() + sum.values.len() < 2 || self.contest.is_misere() {
            return Aside::Nothing;
        }
        match self.choose_component(sum.parts.iter().map(|part| (part.rules, part.size()))) {
            Some((place, Inquiry::Value)) => self.by_value(sum, place, answers, other),
            Some((place, Inquiry::Outcome)) => self.by_outcome(sum, place, answers, other),
            None => Aside::Nothing,
        }
    }

    /// Which of some large components to ask about, given each one's ruleset and size.
    #[inline]
    pub(crate) fn choose_component(
        &self,
        components: impl ExactSizeIterator<Item = (usize, u32)>,
    ) -> Option<(usize, Inquiry)> {
        let count = components.len();
        let order = |&(_, (rules, size)): &(usize, (usize, u32))| (!self.rules[rules].is_impartial, size);
        let (place, (rules, size)) = components.enumerate().min_by_key(order)?;
        match &self.rules[rules] {
            rules if rules.is_impartial => Some((place, Inquiry::Value)),
            _ if count == 1 || size > MOST_CELLS => None,
            rules => Some((place, if rules.ruleset.is_cold() { Inquiry::Value } else { Inquiry::Outcome })),
        }
    }

    /// Replaces an impartial or cold component by its value.
    pub(super) fn by_value(&mut self, sum: &Sum<C>, place: usize, answers: Answers, other: &mut Sum<C>) -> Aside {
        match self.rules[sum.parts[place].rules].is_impartial {
            true => self.by_nim_value(sum, place, answers, other),
            false => self.by_number(sum, place, answers, other),
        }
    }

    /// Whether the sum's mover, or else the other player, wins a component beside a simple game by starting.
    fn ask_alone(&mut self, part: Part<C>, beside: Simple, is_for_mover: bool, alone: &mut Sum<C>) -> Aside {
        alone.clear();
        alone.parts.push(if is_for_mover { part } else { Part { sign: opposite(part.sign), ..part } });
        alone.simple = if is_for_mover { beside } else { -beside };
        Aside::Ask(self.finish(alone))
    }

    fn replace(&mut self, sum: &Sum<C>, place: usize, value: Simple, reduced: &mut Sum<C>) -> Aside {
        reduced.clone_from(sum);
        reduced.parts.swap_remove(place);
        reduced.simple = reduced.simple + value;
        Aside::Equal(self.finish(reduced))
    }

    /// An impartial component equals the smallest heap that makes it a loss.
    fn by_nim_value(&mut self, sum: &Sum<C>, place: usize, answers: Answers, other: &mut Sum<C>) -> Aside {
        let heap = |star| Simple { star, ..Simple::default() };
        match answers.count.checked_sub(1) {
            Some(last) if !answers.is_win(last) => self.replace(sum, place, heap(last), other),
            _ => self.ask_alone(sum.parts[place], heap(answers.count), true, other),
        }
    }

    /// Compares a cold component with 0, and then always with the simplest number that it could still be.
    fn by_number(&mut self, sum: &Sum<C>, place: usize, answers: Answers, other: &mut Sum<C>) -> Aside {
        let (mut number, mut stride) = (Dyadic::ZERO, Dyadic::integer(1));
        let mut is_bracketed = false;
        for step in 0..answers.count / 2 {
            let (mover_wins, other_wins) = (answers.is_win(2 * step), answers.is_win(2 * step + 1));
            if mover_wins == other_wins {
                return self.replace(sum, place, Simple { number, ups: 0, star: mover_wins.into() }, other);
            }
            is_bracketed |= mover_wins != answers.is_win(0);
            if is_bracketed {
                stride = Dyadic::from_raw(stride.raw() / 2);
            }
            number = if mover_wins { number + stride } else { number - stride };
        }
        if answers.count / 2 == MOST_STEPS {
            return Aside::Nothing;
        }
        self.ask_alone(sum.parts[place], (-number).into(), answers.count.is_multiple_of(2), other)
    }

    /// Drops a component that is zero. Any other is removed on trial, in case the rest is won by the same player.
    fn by_outcome(&mut self, sum: &Sum<C>, place: usize, answers: Answers, other: &mut Sum<C>) -> Aside {
        if answers.count < 2 {
            return self.ask_alone(sum.parts[place], Simple::default(), answers.count == 0, other);
        }
        let (mover_wins, other_wins) = (answers.is_win(0), answers.is_win(1));
        if !mover_wins && !other_wins {
            return self.replace(sum, place, Simple::default(), other);
        }
        if answers.count == 2 {
            // If the mover must use the first move in the component, the other player starts in the rest.
            if mover_wins && other_wins {
                other.become_negative_of(sum, &self.evaluator.values);
            } else {
                other.clone_from(sum);
            }
            other.parts.swap_remove(place);
            return Aside::Ask(self.finish(other));
        }
        match (mover_wins, other_wins, answers.is_win(2)) {
            (true, false, true) | (true, true, false) => Aside::Settled(WON),
            (false, true, false) => Aside::Settled(-WON),
            _ => Aside::Nothing,
        }
    }
}

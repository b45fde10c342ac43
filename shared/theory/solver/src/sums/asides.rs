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

impl<C: Bits> Sums<C> {
    #[inline]
    pub(super) fn side_question(&mut self, sum: &Sum<C>, answers: Answers, other: &mut Sum<C>) -> Aside {
        if sum.parts.len() + sum.values.len() < 2 || self.contest.is_misere() {
            return Aside::Nothing;
        }
        let is_partisan = |part: &Part<C>| !self.rules[part.rules].is_impartial;
        let smallest = sum.parts.iter().enumerate().min_by_key(|(_, part)| (is_partisan(part), part.size()));
        match smallest {
            Some((place, part)) if !is_partisan(part) => self.by_nim_value(sum, place, answers, other),
            Some((_, part)) if sum.parts.len() == 1 || part.size() > MOST_CELLS => Aside::Nothing,
            Some((place, part)) if self.rules[part.rules].ruleset.is_cold() => {
                self.by_number(sum, place, answers, other)
            }
            Some((place, _)) => self.by_outcome(sum, place, answers, other),
            None => Aside::Nothing,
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

//! Finding the canonical form of a game whose options are known.

use crate::arena::{LEFT, RIGHT};
use crate::order::le_by_cuts;
use crate::{Dyadic, Simple, Value, Values};

/// Lists that are used again and again, to spare allocations.
#[derive(Default)]
pub(crate) struct Scratch {
    spare: Vec<Vec<Value>>,
    /// Counts the forms simplified, so that verdicts about earlier ones need no clearing.
    stamp: u32,
}

impl Scratch {
    pub(crate) fn take(&mut self) -> Vec<Value> {
        self.spare.pop().unwrap_or_default()
    }

    pub(crate) fn give_back(&mut self, lists: impl IntoIterator<Item = Vec<Value>>) {
        for mut list in lists {
            list.clear();
            self.spare.push(list);
        }
    }
}

/// A game that is not a number and has no value yet.
struct Draft<'a> {
    options: &'a [Vec<Value>; 2],
    cuts: [i64; 2],
    star_bound: u32,
}

impl Values {
    /// The value of the game with these options.
    pub fn construct(&mut self, left: &[Value], right: &[Value]) -> Value {
        let cuts = self.cuts_of(left, right);
        if cuts[LEFT] <= -cuts[RIGHT] {
            return self.simplest_number(cuts);
        }
        if let Some(nimber) = self.by_mex(left, right) {
            return self.simple(nimber);
        }
        let mut form = [self.scratch.take(), self.scratch.take()];
        for (side, options) in [(LEFT, left), (RIGHT, right)] {
            for &option in options {
                if !self.is_dominated(side, option, &form[side]) {
                    self.displace_dominated(side, option, &mut form[side]);
                }
            }
        }
        let value = match self.as_ups(&form) {
            Some(ups) => self.simple(ups),
            None => self.find(&mut form).unwrap_or_else(|_| self.simplify(&form, cuts)),
        };
        self.scratch.give_back(form);
        value
    }

    /// The simplest number that no Left option reaches and no Right option falls to.
    fn simplest_number(&mut self, cuts: [i64; 2]) -> Value {
        let [low, negated_high] = cuts.map(|cut| Dyadic((cut + 1) >> 1));
        if low > -negated_high {
            return self.overflow();
        }
        self.simple(Dyadic::simplest_within(low, -negated_high).into())
    }

    /// The value, if all options are one number plus nimbers and both players miss the same nimber first.
    fn by_mex(&self, left: &[Value], right: &[Value]) -> Option<Simple> {
        let number = self.as_simple(*left.first()?)?.number;
        let star_of = |&option: &Value| {
            self.as_simple(option).filter(|simple| simple.number == number && simple.ups == 0).map(|simple| simple.star)
        };
        if !left.iter().chain(right).all(|option| star_of(option).is_some()) {
            return None;
        }
        let star = mex(left.iter().filter_map(star_of));
        (star == mex(right.iter().filter_map(star_of))).then_some(Simple { number, ups: 0, star })
    }

    /// The value, if the form is the canonical one of a simple value with ups or downs.
    fn as_ups(&self, form: &[Vec<Value>; 2]) -> Option<Simple> {
        let seen_by = |side: usize, simple: Simple| if side == LEFT { simple } else { -simple };
        [LEFT, RIGHT].into_iter().find_map(|side| {
            let &[reply] = &form[1 - side][..] else { return None };
            let reply = seen_by(side, self.as_simple(reply)?);
            let guess = reply + Simple { number: Dyadic::ZERO, ups: 1, star: 1 };
            let is_option = |wanted| form[side].iter().any(|&own| self.as_simple(own) == Some(seen_by(side, wanted)));
            let fits = reply.ups >= 0
                && guess.left_options().count() == form[side].len()
                && guess.left_options().all(is_option);
            fits.then(|| seen_by(side, guess))
        })
    }

    fn is_dominated(&mut self, side: usize, option: Value, kept: &[Value]) -> bool {
        kept.iter().any(|&other| self.favours(side, other, option))
    }

    fn displace_dominated(&mut self, side: usize, option: Value, kept: &mut Vec<Value>) {
        kept.retain(|&other| !self.favours(side, option, other));
        kept.push(option);
    }

    /// Bypasses reversible options. No step changes the value, so every test may use the form as it came.
    fn simplify(&mut self, options: &[Vec<Value>; 2], cuts: [i64; 2]) -> Value {
        self.forget_verdicts();
        let star_bound = options.iter().flatten().map(|&option| self.node(option).star_bound()).max().unwrap_or(0);
        let draft = Draft { options, cuts, star_bound };
        let mut form = [LEFT, RIGHT].map(|side| self.irreversible_options(&draft, side));
        let value = match self.by_mex(&form[LEFT], &form[RIGHT]).or_else(|| self.as_ups(&form)) {
            Some(simple) => self.simple(simple),
            None => self.intern(&mut form),
        };
        self.scratch.give_back(form);
        value
    }

    fn irreversible_options(&mut self, draft: &Draft, side: usize) -> Vec<Value> {
        let (mut kept, mut replacements) = (self.scratch.take(), self.scratch.take());
        for &option in &draft.options[side] {
            if !self.bypass(draft, side, option, &mut replacements) {
                kept.push(option);
            }
        }
        let mut next = 0;
        while let Some(&option) = replacements.get(next) {
            next += 1;
            if !self.is_dominated(side, option, &kept) && !self.bypass(draft, side, option, &mut replacements) {
                self.displace_dominated(side, option, &mut kept);
            }
        }
        self.scratch.give_back([replacements]);
        kept
    }

    /// Whether the option is reversible. If so, what takes its place joins `replacements`.
    fn bypass(&mut self, draft: &Draft, side: usize, option: Value, replacements: &mut Vec<Value>) -> bool {
        let Some(reply) = self.option_as_good_as_draft(draft, 1 - side, option) else { return false };
        let mut options = self.cursor(reply, side);
        while let Some(replacement) = self.advance(&mut options) {
            if !replacements.contains(&replacement) {
                replacements.push(replacement);
            }
        }
        true
    }

    /// One of the player's options in `game` that they like at least as much as the draft.
    fn option_as_good_as_draft(&mut self, draft: &Draft, side: usize, game: Value) -> Option<Value> {
        let mut options = self.cursor(game, side);
        while let Some(option) = self.advance(&mut options) {
            let cuts = self.node(option).cuts;
            let settled = if side == LEFT { le_by_cuts(draft.cuts, cuts) } else { le_by_cuts(cuts, draft.cuts) };
            if settled.unwrap_or_else(|| self.is_as_good_as_draft(draft, side, option)) {
                return Some(option);
            }
        }
        None
    }

    fn is_as_good_as_draft(&mut self, draft: &Draft, side: usize, game: Value) -> bool {
        let game = self.with_nearest_remote_star(game, draft.star_bound);
        let verdict = self.node(game).verdicts[side];
        if verdict >> 1 == self.scratch.stamp {
            return verdict & 1 == 1;
        }
        let answer = !self.is_dominated(side, game, &draft.options[side])
            && self.option_as_good_as_draft(draft, 1 - side, game).is_none();
        self.nodes[game.index()].verdicts[side] = self.scratch.stamp << 1 | u32::from(answer);
        answer
    }

    fn forget_verdicts(&mut self) {
        if self.scratch.stamp == u32::MAX >> 1 {
            self.nodes.iter_mut().for_each(|node| node.verdicts = [0; 2]);
            self.scratch.stamp = 0;
        }
        self.scratch.stamp += 1;
    }
}

/// The least number that is missing.
pub fn mex(numbers: impl Iterator<Item = u32> + Clone) -> u32 {
    let mut base = 0;
    loop {
        let bit = |number: u32| 1u64.checked_shl(number.wrapping_sub(base)).unwrap_or(0);
        let present = numbers.clone().fold(0, |bits, number| bits | bit(number));
        if present != u64::MAX {
            return base + present.trailing_ones();
        }
        base += u64::BITS;
    }
}

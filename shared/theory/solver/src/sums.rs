//! A sum of short games as an [`Arena`]. A state is always seen from its mover's side, as if that were Left.

mod asides;
mod cache;
mod forms;
mod state;
mod verdict;

use std::convert::Infallible;
use std::sync::Arc;

use plygrid_cgt::{Simple, Value};
use plygrid_game::{Bounds, Game, Key, Score, Side};
use plygrid_rulesets::{Bits, Candidate, Component, Contest, LEFT, Position, Sign, Situation};
use plygrid_search::{Entry, SearchError, Table};

use crate::arena::{Answers, Arena, Aside, Features, Start, Step, WON};
use crate::evaluator::{Evaluator, Rules, overflow};
use crate::exchange::Exchange;
pub(crate) use asides::Inquiry;
use cache::Allowance;
pub(crate) use state::Sum;
use state::{Part, opposite};

/// The rank of a move in a value that gains one free move.
const FREE_MOVE_RANK: i64 = 256;
/// Moves in a number, ups or a nimber are tried last.
const SIMPLE_RANK: i32 = -1 << 25;
/// With fewer cells than this in its components, a node is searched sooner than its children are looked up.
const LOOKAHEAD_CELLS: u32 = 10;

#[derive(Clone, Copy)]
pub(crate) enum Choice<C: Bits> {
    /// A legal move from the start: a summand's place, and its new position.
    Summand(usize, Position<C>),
    /// The Nim heap beside the start is cut down to this.
    Heap(u32),
    Part(usize, Position<C>),
    Value(usize, Value),
    Simple(Simple),
}

pub(crate) struct Sums<C: Bits> {
    contest: Contest<C>,
    rules: Vec<Rules<C>>,
    salt: Key,
    evaluator: Evaluator,
    components: Vec<Component<C>>,
    options: Vec<Position<C>>,
    candidates: Vec<Candidate<C>>,
    /// The last start that was simplified without one summand. Every move in that summand leaves it the same.
    rest: Option<(Start<C>, Sum<C>)>,
    allowance: Allowance,
}

impl<C: Bits> Sums<C> {
    pub(crate) fn new(contest: &Contest<C>, salt: Key) -> Sums<C> {
        let (evaluator, components, options, candidates, allowance) = Default::default();
        let (rules, salt) = (Rules::all_of(contest), salt.with(contest.is_misere().into()));
        let contest = contest.clone();
        Sums { contest, rules, salt, evaluator, components, options, candidates, rest: None, allowance }
    }

    /// Moves the components that have just been found into a sum. Their Left is the sum's mover if `sign` is plus.
    #[inline]
    fn add_components(&mut self, sum: &mut Sum<C>, number: usize, sign: Sign) {
        let (rules, is_normal) = (&self.rules[number], !self.contest.is_misere());
        for component in self.components.drain(..) {
            let position = &component.position;
            let sign = match component.sign {
                _ if rules.is_impartial => Sign::Either,
                Sign::Either => Sign::Either,
                Sign::Plus => sign,
                Sign::Minus => opposite(sign),
            };
            if is_normal && let Some(simple) = rules.known_value(position) {
                sum.simple = sum.simple + if sign == Sign::Minus { -simple } else { simple };
                continue;
            }
            let key = position.key(rules.salt);
            if is_normal && rules.ruleset.is_small(position) {
                let Ok(value) = self.evaluator.of_component(rules, position, key, &mut |_| Ok::<_, Infallible>(()));
                let values = &self.evaluator.values;
                sum.add_value(values, if sign == Sign::Minus { values.negative(value) } else { value });
            } else {
                sum.add_part(Part { position: *position, key, rules: number, sign }, is_normal);
            }
        }
    }

    /// Makes `sum` the simpler form of a start.
    fn simplify(&mut self, Start { situation, heap }: &Start<C>, sum: &mut Sum<C>) {
        sum.clear();
        sum.simple.star = *heap;
        self.add_summands(sum, &situation.summands, situation.mover);
    }

    fn add_summands(&mut self, sum: &mut Sum<C>, summands: &[(usize, Position<C>)], mover: Side) {
        for (rules, position) in summands {
            self.rules[*rules].ruleset.components(position, &mut self.components);
            self.add_components(sum, *rules, if mover == LEFT { Sign::Plus } else { Sign::Minus });
        }
    }

    /// Makes `sum` the simpler form of a start after a legal move.
    fn simplify_after(&mut self, start: &Start<C>, (place, after): (usize, Position<C>), sum: &mut Sum<C>) {
        let mut rest = start.clone();
        let moved = Situation { summands: vec![rest.situation.summands.remove(place)], mover: start.situation.mover };
        let moved = self.contest.play(&moved, (0, after));
        rest.situation.mover = moved.mover;
        match &self.rest {
            Some((known, simplified)) if *known == rest => sum.clone_from(simplified),
            _ => {
                self.simplify(&rest, sum);
                self.rest = Some((rest, sum.clone()));
            }
        }
        self.add_summands(sum, &moved.summands, moved.mover);
    }

    /// The nim value of an impartial start, if it needs no search.
    pub(crate) fn plain_nim_value(&mut self, start: &Start<C>) -> Option<u32> {
        let mut sum = Sum::default();
        self.simplify(start, &mut sum);
        (sum.parts.is_empty() && sum.values.is_empty()).then_some(sum.simple.star)
    }

    /// The key of a start's simpler form, which starts share only if their movers' prospects are the same.
    pub(crate) fn key_of(&mut self, start: &Start<C>) -> Key {
        let mut sum = Sum::default();
        let step = self.adopt_start(start, &mut sum);
        self.name(&sum, &step)
    }

    /// Makes `sum` the simpler form of a start, to be searched as any other state.
    pub(crate) fn adopt_start(&mut self, start: &Start<C>, sum: &mut Sum<C>) -> Step {
        self.simplify(start, sum);
        self.finish(sum)
    }

    #[inline]
    fn finish(&mut self, sum: &mut Sum<C>) -> Step {
        let (mut wins, mut promise) = (self.verdict(sum), sum.promise());
        if let Some(part) = self.played_alone(sum).filter(|_| wins.is_none()) {
            let appraisal = self.rules[part.rules].ruleset.appraise_alone(&part.position, part.mover());
            (wins, promise) = (appraisal.wins, promise + appraisal.promise);
            self.evaluator.work += appraisal.work;
        }
        let ended = wins.map(|wins| if wins { WON } else { -WON });
        let (banked, rest) = sum.bank();
        let key = sum.put_in_order(&self.evaluator.values, rest).plus(self.salt);
        Step { key, banked, turn_changes: true, ended, promise }
    }

    /// The component that is the whole game, under normal play.
    #[inline]
    fn played_alone<'a>(&self, sum: &'a Sum<C>) -> Option<&'a Part<C>> {
        sum.lone_part().filter(|_| !self.contest.is_misere())
    }

    fn list_legal_moves(&mut self, Start { situation, heap }: &Start<C>, choices: &mut Vec<(Choice<C>, i32)>) {
        for (place, (rules, position)) in situation.summands.iter().enumerate() {
            self.candidates.clear();
            self.rules[*rules].ruleset.candidates(position, situation.mover, &mut self.options, &mut self.candidates);
            choices.extend(self.candidates.iter().map(|option| (Choice::Summand(place, option.position), option.rank)));
        }
        choices.extend((0..*heap).map(|smaller| (Choice::Heap(smaller), SIMPLE_RANK)));
    }
}

impl<C: Bits> Arena for Sums<C> {
    type Start = Start<C>;
    type State = Sum<C>;
    type Choice = Choice<C>;

    const RANGE: Bounds = Bounds { lower: -WON, upper: WON };
    const HAS_FEATURES: bool = true;

    fn start(&mut self, start: &Start<C>, sum: &mut Sum<C>) -> Result<(), SearchError> {
        sum.clear();
        sum.start = Some(Box::new(start.clone()));
        Ok(())
    }

    #[inline]
    fn list(&mut self, sum: &Sum<C>, choices: &mut Vec<(Choice<C>, i32)>) {
        if let Some(start) = &sum.start {
            return self.list_legal_moves(start, choices);
        }
        for (place, part) in sum.parts.iter().enumerate() {
            if place > 0 && sum.parts[place - 1].signed_key() == part.signed_key() {
                continue;
            }
            let (ruleset, side) = (&self.rules[part.rules].ruleset, part.mover());
            self.candidates.clear();
            if self.played_alone(sum).is_none() || !ruleset.candidates_alone(&part.position, side, &mut self.candidates)
            {
                ruleset.candidates(&part.position, side, &mut self.options, &mut self.candidates);
            }
            choices.extend(self.candidates.iter().map(|option| (Choice::Part(place, option.position), option.rank)));
        }
        for (place, &value) in sum.values.iter().enumerate() {
            if place == 0 || sum.values[place - 1] != value {
                let values = &mut self.evaluator.values;
                for index in 0..values.left_options(value).len() {
                    let option = values.left_options(value)[index];
                    let gain = (values.mean(option) - values.mean(value)).min(values.temperature(value));
                    choices.push((Choice::Value(place, option), gain.floor_in(FREE_MOVE_RANK).min(1 << 20) as i32));
                }
            }
        }
        // A player who can win by moving in a number can win by moving in anything that is not one.
        if !sum.simple.is_number() || sum.values.is_empty() {
            choices.extend(sum.simple.left_options().map(|option| (Choice::Simple(option), SIMPLE_RANK)));
        }
    }

    #[inline]
    fn play(&mut self, sum: &Sum<C>, choice: &Choice<C>, next: &mut Sum<C>) -> Result<Step, SearchError> {
        match (choice, sum.start.as_deref()) {
            (&Choice::Summand(place, after), Some(start)) => self.simplify_after(start, (place, after), next),
            (&Choice::Heap(heap), Some(Start { situation, .. })) => {
                let situation = self.contest.with_turn(situation, situation.mover.opponent());
                self.simplify(&Start { situation, heap }, next);
            }
            _ => next.become_negative_of(sum, &self.evaluator.values),
        }
        match choice {
            Choice::Part(place, after) => {
                let part = &mut next.parts[*place];
                let changed = part.position.difference(after);
                (part.position, part.sign) = (*after, if part.sign == Sign::Plus { Sign::Plus } else { Sign::Minus });
                // Where a floor decides the sum as it stands, splitting it would be wasted.
                if !self.contest.is_misere() && self.floor(next, true).is_some_and(|floor| floor.wins(true)) {
                    return Ok(Step { key: self.salt, banked: 0, turn_changes: true, ended: Some(WON), promise: 0 });
                }
                let part @ Part { sign, .. } = next.parts.swap_remove(*place);
                self.rules[part.rules].ruleset.components_after(after, changed, &mut self.components);
                self.add_components(next, part.rules, sign);
            }
            Choice::Value(place, option) => {
                next.values.swap_remove(*place);
                next.add_value(&self.evaluator.values, self.evaluator.values.negative(*option));
            }
            Choice::Simple(option) => next.simple = -*option,
            Choice::Summand(..) | Choice::Heap(_) => {}
        }
        Ok(self.finish(next))
    }

    fn stuck(&self, _: &Sum<C>) -> Score {
        if self.contest.is_misere() { WON } else { -WON }
    }

    #[inline]
    fn looks_ahead(&self, sum: &Sum<C>) -> bool {
        let unsure = sum.parts.iter().filter(|part| !self.rules[part.rules].ranks_well);
        sum.start.is_some() || unsure.map(Part::size).sum::<u32>() >= LOOKAHEAD_CELLS
    }

    #[inline]
    fn aside(&mut self, sum: &Sum<C>, answers: Answers, other: &mut Sum<C>) -> Aside {
        self.side_question(sum, answers, other)
    }

    /// The tree's results are exact, and so must not be stored as those of the same sum with another surplus.
    fn name(&self, _: &Sum<C>, step: &Step) -> Key {
        step.key.with(step.banked as u64)
    }

    #[inline]
    fn features(&self, sum: &Sum<C>, choice: &Choice<C>) -> Features {
        match choice {
            Choice::Part(place, after) => {
                let part = &sum.parts[*place];
                self.rules[part.rules].features(&part.position, after, part.mover())
            }
            Choice::Value(_, option) => [self.evaluator.values.fingerprint(*option).low; _],
            _ => Features::default(),
        }
    }

    fn take_work(&mut self) -> Result<u64, SearchError> {
        if self.evaluator.values.has_overflowed() {
            Err(overflow())
        } else {
            Ok(std::mem::take(&mut self.evaluator.work))
        }
    }

    fn share_through(&mut self, table: &Arc<Table>) -> impl Iterator<Item = (Entry, u64)> {
        self.evaluator.exchange.get_or_insert_with(|| Exchange::new(table.clone(), self.salt)).fresh.drain(..)
    }

    fn bytes_of(sum: &Sum<C>) -> usize {
        sum.parts.capacity() * size_of::<Part<C>>() + sum.values.capacity() * size_of::<Value>()
    }

    #[inline]
    fn has_grown(&self) -> bool {
        self.allowance.is_outgrown_by(&self.evaluator)
    }

    fn may_keep_cache(&mut self) -> bool {
        self.allowance.cover(&self.evaluator)
    }

    fn empty_cache(&mut self, sums: &mut [Sum<C>], choices: &mut [(Choice<C>, i32)]) {
        // The mark of an overflow must stay until it has been reported.
        if !self.evaluator.values.has_overflowed() {
            self.evaluator = cache::successor(std::mem::take(&mut self.evaluator), sums, choices);
            (self.rest, self.allowance) = (None, Allowance::default());
        }
    }
}

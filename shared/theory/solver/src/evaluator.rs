//! The values of small components, computed on first sight and kept.

use std::sync::Arc;

use foldhash::HashMap;
use plygrid_cgt::{Simple, Value, Values, mex};
use plygrid_game::{Key, Side};
use plygrid_memory::{Claim, DOUBLING};
use plygrid_rulesets::{Bits, Component, Contest, Grid, Kind, LEFT, Position, RIGHT, Ruleset, Sign, Switch};
use plygrid_search::SearchError;

use crate::exchange::Exchange;

/// A ruleset, with what is asked of it at every node.
#[derive(Clone)]
pub(crate) struct Rules<C: Bits> {
    pub(crate) ruleset: Arc<dyn Ruleset<C>>,
    pub(crate) salt: Key,
    pub(crate) is_impartial: bool,
    pub(crate) ranks_well: bool,
    pub(crate) grid: Option<Grid<C>>,
}

impl<C: Bits> Rules<C> {
    pub(crate) fn all_of(contest: &Contest<C>) -> Vec<Rules<C>> {
        let describe = |ruleset: &Arc<dyn Ruleset<C>>| Rules {
            salt: Key::of_bytes(format!("{} on {}", ruleset.name(), ruleset.board()).as_bytes()),
            is_impartial: ruleset.kind() == Kind::Impartial,
            ranks_well: ruleset.ranks_well(),
            grid: ruleset.grid().cloned(),
            ruleset: ruleset.clone(),
        };
        contest.rulesets().iter().map(describe).collect()
    }

    /// The value that a formula gives.
    #[inline]
    pub(crate) fn known_value(&self, component: &Position<C>) -> Option<Simple> {
        if self.is_impartial
            && let Some(star) = self.ruleset.nim_value(component)
        {
            return Some(Simple { star, ..Simple::default() });
        }
        self.ruleset.simple_value(component)
    }
}

pub(crate) fn overflow() -> SearchError {
    let cause = "a value is too large: it has a number beyond 2^28 or finer than 2^-32, or over 1,000 levels";
    SearchError::Failed(cause.into())
}

/// Called before each component is computed. An error gives up.
type Watch<'a, E> = &'a mut dyn FnMut(&mut Evaluator) -> Result<(), E>;

#[derive(Default)]
pub(crate) struct Evaluator {
    pub(crate) values: Values,
    known: HashMap<Key, Value>,
    switches: HashMap<Value, Switch>,
    /// Set while there are other searchers.
    pub(crate) exchange: Option<Exchange>,
    /// Options looked at.
    pub(crate) work: u64,
    /// Set if the values are the job's result, and no cache.
    limit: Option<Limit>,
}

/// The memory for a job's values.
#[derive(Default)]
struct Limit {
    most_bytes: usize,
    /// Once this is set, the values are void.
    refusal: Option<SearchError>,
    claim: Claim,
}

impl Limit {
    fn allows(&mut self, bytes: usize) -> bool {
        let most = self.most_bytes >> 20;
        if bytes > self.most_bytes {
            let cause = format!("the value needs more than the limit of {most} MiB of memory, which --memory sets");
            self.refusal = Some(SearchError::Failed(cause));
        } else if let Err(shortage) = self.claim.cover(DOUBLING * bytes) {
            self.refusal = Some(crate::out_of_memory(shortage));
        }
        self.refusal.is_none()
    }
}

impl Evaluator {
    pub(crate) fn within(most_bytes: usize) -> Evaluator {
        Evaluator { limit: Some(Limit { most_bytes, ..Limit::default() }), ..Evaluator::default() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.values.bytes() + self.index_bytes()
    }

    fn index_bytes(&self) -> usize {
        self.known.capacity() * size_of::<(Key, Value)>()
            + self.switches.capacity() * size_of::<(Value, Switch)>()
            + self.exchange.as_ref().map_or(0, Exchange::bytes)
    }

    #[inline]
    pub(crate) fn components(&self) -> usize {
        self.known.len()
    }

    /// Fails if the values are void, or too large.
    pub(crate) fn check(&mut self) -> Result<(), SearchError> {
        let bytes = self.bytes();
        let refusal =
            self.limit.as_mut().and_then(|limit| if limit.allows(bytes) { None } else { limit.refusal.clone() });
        refusal.or_else(|| self.values.has_overflowed().then(overflow)).map_or(Ok(()), Err)
    }

    /// One sum can outgrow any limit, so it is watched as it grows.
    #[inline]
    pub(crate) fn add(&mut self, first: Value, second: Value) -> Value {
        let (index_bytes, limit) = (self.index_bytes(), &mut self.limit);
        self.values
            .add_while(first, second, &mut |bytes| limit.as_mut().is_none_or(|limit| limit.allows(bytes + index_bytes)))
    }

    #[inline]
    pub(crate) fn switch_below(&mut self, value: Value) -> Switch {
        *self.switches.entry(value).or_insert_with(|| Switch::below(&mut self.values, value))
    }

    /// The value for Left of a component whose key is `key`.
    #[inline]
    pub(crate) fn of_component<C: Bits, E>(
        &mut self,
        rules: &Rules<C>,
        position: &Position<C>,
        key: Key,
        watch: Watch<E>,
    ) -> Result<Value, E> {
        self.known.get(&key).copied().map_or_else(|| self.compute(rules, position, key, watch), Ok)
    }

    #[inline(never)]
    fn compute<C: Bits, E>(
        &mut self,
        rules: &Rules<C>,
        position: &Position<C>,
        key: Key,
        watch: Watch<E>,
    ) -> Result<Value, E> {
        watch(self)?;
        if let Some(value) = self.exchange.as_ref().and_then(|exchange| exchange.look_up(&self.values, key)) {
            self.known.insert(key, value);
            return Ok(value);
        }
        let work_before = self.work;
        let left = self.of_options(rules, position, LEFT, watch)?;
        let value = if rules.is_impartial {
            let star = mex(left.iter().filter_map(|&value| self.values.as_simple(value)).map(|simple| simple.star));
            self.values.simple(Simple { star, ..Simple::default() })
        } else {
            let right = self.of_options(rules, position, RIGHT, watch)?;
            self.values.construct(&left, &right)
        };
        self.known.insert(key, value);
        if let Some(exchange) = &mut self.exchange
            && !self.values.has_overflowed()
        {
            exchange.offer(&self.values, key, value, self.work - work_before);
        }
        Ok(value)
    }

    fn of_options<C: Bits, E>(
        &mut self,
        rules: &Rules<C>,
        position: &Position<C>,
        side: Side,
        watch: Watch<E>,
    ) -> Result<Vec<Value>, E> {
        let (mut options, mut components) = (Vec::with_capacity(16), Vec::new());
        rules.ruleset.options(position, side, &mut options);
        self.work += options.len() as u64;
        options.iter().map(|option| self.of_position(rules, option, &mut components, watch)).collect()
    }

    /// The value for Left of any position. `components` is room to work in.
    pub(crate) fn of_position<C: Bits, E>(
        &mut self,
        rules: &Rules<C>,
        position: &Position<C>,
        components: &mut Vec<Component<C>>,
        watch: Watch<E>,
    ) -> Result<Value, E> {
        components.clear();
        rules.ruleset.components(position, components);
        components.iter().try_fold(Value::ZERO, |sum, Component { position, sign }| {
            let value = match rules.known_value(position) {
                Some(simple) => self.values.simple(simple),
                None => self.of_component(rules, position, position.key(rules.salt), watch)?,
            };
            let value = if *sign == Sign::Minus { self.values.negative(value) } else { value };
            Ok(self.add(sum, value))
        })
    }
}

//! The canonical value of a whole sum.

use plygrid_cgt::{Value, Values};
use plygrid_rulesets::{Bits, Contest, Kind, Situation};
use plygrid_search::{Host, SearchError, Tally};

use crate::evaluator::{Evaluator, Rules};

/// Options looked at between two calls to the host.
const POLL_EVERY: u64 = 2000;

/// Computes values within a limit on memory. They all belong to one arena, so they can be compared.
pub struct Valuation {
    evaluator: Evaluator,
}

impl Valuation {
    /// With no values yet.
    pub fn new(most_bytes: usize) -> Valuation {
        Valuation { evaluator: Evaluator::within(most_bytes) }
    }

    /// Why a contest has no value, if it has none.
    pub fn refusal<C: Bits>(contest: &Contest<C>) -> Option<&'static str> {
        match contest.kind() {
            _ if contest.is_misere() => Some("values are for normal play"),
            Kind::Impartial | Kind::Partisan => None,
            Kind::Scoring { has_points: true } => Some("it is won on points; add tree:0 for its value as a summand"),
            _ => Some("it is not a short game that can be in a sum"),
        }
    }

    /// The value for Left.
    pub fn of<C: Bits>(
        &mut self,
        contest: &Contest<C>,
        situation: &Situation<C>,
        host: &mut dyn Host,
    ) -> Result<Value, SearchError> {
        let rules = Rules::all_of(contest);
        let mut check = |evaluator: &mut Evaluator, is_last: bool| {
            if evaluator.work < POLL_EVERY && !is_last {
                return Ok(());
            }
            let work = Tally { nodes: std::mem::take(&mut evaluator.work), ..Tally::default() };
            if host.poll(work).stop { Err(SearchError::Stopped) } else { evaluator.check() }
        };
        let mut sum = Value::ZERO;
        for (number, position) in &situation.summands {
            let watch = &mut |evaluator: &mut Evaluator| check(evaluator, false);
            let value = self.evaluator.of_position(&rules[*number], position, &mut Vec::new(), watch)?;
            sum = self.evaluator.add(sum, value);
            check(&mut self.evaluator, true)?;
        }
        Ok(sum)
    }

    /// The arena that the values belong to.
    pub fn values(&mut self) -> &mut Values {
        &mut self.evaluator.values
    }
}

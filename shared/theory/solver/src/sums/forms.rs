//! The solver's own view of a proof's forms.

use plygrid_cgt::{Simple, Values};
use plygrid_proof::Form;
use plygrid_rulesets::Cells;
use plygrid_search::{Host, SearchError};

use super::{Sum, Sums};
use crate::arena::{Answers, Aside, Step};
use crate::search::Solver;

impl Solver<Sums<Cells>> {
    /// Makes a form, whose values are in another arena, the state that the next question is about.
    pub(crate) fn adopt(&mut self, form: &Form, from: &mut Values) -> Step {
        self.prepare(|sums, sum| {
            sum.clear();
            sum.simple = if form.is_to_move { form.simple } else { -form.simple };
            for &value in &form.small {
                let values = &mut sums.evaluator.values;
                let value = values.import(from, value);
                sum.add_value(values, if form.is_to_move { value } else { values.negative(value) });
            }
            sums.add_summands(sum, &form.large, if form.is_to_move { form.player } else { form.player.opponent() });
            sums.finish(sum)
        })
    }

    /// The value for its mover of the state that was last adopted, whose components are impartial or cold.
    pub(crate) fn simple_value(&mut self, host: &mut dyn Host) -> Result<Option<Simple>, SearchError> {
        let mut sum: Sum<Cells> = self.prepare(|_, adopted| adopted.clone());
        let mut answers = Answers::default();
        while !sum.parts.is_empty() && sum.values.is_empty() {
            match self.prepare(|sums, other| sums.by_value(&sum, 0, answers, other)) {
                Aside::Ask(step) => answers = answers.and(self.wins(step, host)?),
                Aside::Equal(_) => (sum, answers) = (self.prepare(|_, reduced| reduced.clone()), Answers::default()),
                Aside::Nothing | Aside::Settled(_) => return Ok(None),
            }
        }
        Ok(sum.values.is_empty().then_some(sum.simple))
    }
}

//! Rule bodies with `or` in them, and their expansion to plain conjunctions.

use crate::rule::{Condition, Literal, Variables};

/// A body with every `not` pushed down to the literals.
#[derive(Clone)]
pub(crate) enum Formula {
    Literal(Literal),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    /// An `or` of nothing but `distinct`, the usual kind in frame rules, stays one literal.
    pub(crate) fn any(branches: Vec<Formula>) -> Formula {
        let mut pairs = Vec::new();
        let mut first_place = None;
        for branch in &branches {
            let Formula::Literal(Literal { condition: Condition::Differ(more), place, .. }) = branch else {
                return Formula::Any(branches);
            };
            pairs.extend_from_slice(more);
            first_place.get_or_insert(*place);
        }
        first_place.map_or(Formula::Any(branches), |at| Formula::Literal(Literal::new(Condition::Differ(pairs), at)))
    }

    pub(crate) fn variables(&self) -> Variables {
        match self {
            Formula::Literal(literal) => literal.variables,
            Formula::All(parts) | Formula::Any(parts) => parts.iter().fold(0, |set, part| set | part.variables()),
        }
    }

    /// The variables that are bound whichever branches are taken.
    pub(crate) fn binds(&self) -> Variables {
        match self {
            Formula::Literal(literal) => literal.binds(),
            Formula::All(parts) => parts.iter().fold(0, |set, part| set | part.binds()),
            Formula::Any(parts) => parts.iter().fold(self.variables(), |set, part| set & part.binds()),
        }
    }

    /// How many conjunctions expanding gives, and their total size. An empty `or` counts as one.
    pub(crate) fn expansion(&self) -> (usize, usize) {
        match self {
            Formula::Literal(literal) => (1, literal.size),
            Formula::All(parts) => parts.iter().map(Formula::expansion).fold((1, 1), |(count, size), part| {
                (count.saturating_mul(part.0), size.saturating_mul(part.0).saturating_add(part.1.saturating_mul(count)))
            }),
            Formula::Any(parts) if parts.is_empty() => (1, 1),
            Formula::Any(parts) => parts
                .iter()
                .map(Formula::expansion)
                .fold((0, 0), |(count, size), part| (part.0.saturating_add(count), part.1.saturating_add(size))),
        }
    }

    pub(crate) fn expand(&self) -> Vec<Vec<Literal>> {
        match self {
            Formula::Literal(literal) => vec![vec![literal.clone()]],
            Formula::Any(parts) => parts.iter().flat_map(Formula::expand).collect(),
            Formula::All(parts) => parts.iter().map(Formula::expand).fold(vec![Vec::new()], |mut starts, ends| {
                if let [end] = &ends[..] {
                    starts.iter_mut().for_each(|start| start.extend_from_slice(end));
                    return starts;
                }
                starts.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat())).collect()
            }),
        }
    }

    /// Appends the parts of a conjunction, however it is bracketed.
    pub(crate) fn flatten(self, conjuncts: &mut Vec<Formula>) {
        match self {
            Formula::All(parts) => parts.into_iter().for_each(|part| part.flatten(conjuncts)),
            other => conjuncts.push(other),
        }
    }
}

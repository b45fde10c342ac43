//! The values of components as entries of the table, so that threads and workers need not each compute them.
//!
//! A canonical form does not fit an entry, but far fewer values occur than components. So one entry gives a short name
//! for a component's value, which a searcher that has met that value can look up. A second, whose key is made of the
//! component's and the value's, confirms it.

use std::sync::Arc;

use foldhash::HashMap;
use plygrid_cgt::{Value, Values};
use plygrid_game::{Bounds, Depth, Key, Score};
use plygrid_search::{Entry, Table};

/// Keeps these entries apart from those of searches.
const DEPTH: Depth = 2;
const NAME_BITS: u32 = 14;

pub(crate) struct Exchange {
    table: Arc<Table>,
    by_name: HashMap<(Score, Score), Value>,
    /// Not yet stored, each with the nodes that it cost.
    pub(crate) fresh: Vec<(Entry, u64)>,
    salt: Key,
}

/// Every searcher gives a component the same bounds, so merging leaves them as they are.
fn name(fingerprint: Key) -> Bounds {
    let part = |word: u64| (word >> (64 - NAME_BITS)) as Score;
    Bounds { lower: -part(fingerprint.high), upper: part(fingerprint.low) }
}

fn confirmation(component: Key, fingerprint: Key) -> Key {
    component.plus(fingerprint).with(DEPTH.into())
}

impl Exchange {
    pub(crate) fn new(table: Arc<Table>, salt: Key) -> Exchange {
        Exchange { table, by_name: HashMap::default(), fresh: Vec::new(), salt }
    }

    /// The same for another arena of values.
    pub(crate) fn emptied(self) -> Exchange {
        Exchange { by_name: HashMap::default(), ..self }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.by_name.capacity() * size_of::<((Score, Score), Value)>()
            + self.fresh.capacity() * size_of::<(Entry, u64)>()
    }

    pub(crate) fn look_up(&self, values: &Values, component: Key) -> Option<Value> {
        let component = component.plus(self.salt);
        let Bounds { lower, upper } = self.table.get(component, DEPTH)?.bounds;
        let value = *self.by_name.get(&(lower, upper))?;
        self.table.get(confirmation(component, values.fingerprint(value)), DEPTH).map(|_| value)
    }

    pub(crate) fn offer(&mut self, values: &Values, component: Key, value: Value, nodes: u64) {
        let (component, fingerprint) = (component.plus(self.salt), values.fingerprint(value));
        let bounds = name(fingerprint);
        self.by_name.insert((bounds.lower, bounds.upper), value);
        for key in [component, confirmation(component, fingerprint)] {
            self.table.prefetch(key);
            self.fresh.push((Entry { key, depth: DEPTH, bounds, best: None, work: 0, is_selective: false }, nodes));
        }
    }
}

#[cfg(test)]
mod tests {
    use plygrid_cgt::Simple;
    use plygrid_search::Origin;

    use super::*;

    fn switch(values: &mut Values, high: i64) -> Value {
        let high = values.simple(Simple::from(plygrid_cgt::Dyadic::integer(high)));
        values.construct(&[high], &[Value::ZERO])
    }

    #[test]
    fn a_searcher_takes_a_value_that_it_has_met_and_no_namesake() {
        let table = Arc::new(Table::new(1 << 16).unwrap());
        let [mut giver, mut taker] = [(); 2].map(|()| Exchange::new(table.clone(), Key::default()));
        let [mut givers, mut takers] = [(); 2].map(|()| Values::default());
        let [component, unrelated] = [1, 2].map(|number| Key::of_pair(number, 0));
        let given = switch(&mut givers, 1);
        giver.offer(&givers, component, given, 10);
        giver.fresh.iter().for_each(|(entry, _)| table.merge(entry, Origin::Local).unwrap());
        assert_eq!(taker.look_up(&takers, component), None);

        let namesake = switch(&mut takers, 2);
        let Bounds { lower, upper } = name(givers.fingerprint(given));
        taker.by_name.insert((lower, upper), namesake);
        assert_eq!(taker.look_up(&takers, component), None);

        let same = switch(&mut takers, 1);
        taker.offer(&takers, unrelated, same, 10);
        assert_eq!(taker.look_up(&takers, component), Some(same));
    }
}

//! A finite commutative monoid, some of whose elements are losing.

pub(super) type Element = u16;

pub(super) const IDENTITY: Element = 0;

#[derive(Clone, Debug)]
pub(super) struct Monoid {
    /// By element: its product with each.
    rows: Vec<Vec<Element>>,
    is_losing: Vec<bool>,
}

impl Monoid {
    pub(super) fn trivial() -> Monoid {
        Monoid { rows: vec![vec![IDENTITY]], is_losing: vec![false] }
    }

    /// From each generator's product with every element. The generators must commute. `None` if they miss an element.
    pub(super) fn generated_by(generators: &[Vec<Element>], is_losing: Vec<bool>) -> Option<Monoid> {
        let mut rows = vec![Vec::new(); is_losing.len()];
        rows[0] = Vec::from_iter(0..is_losing.len() as Element);
        let mut pending = vec![0];
        while let Some(known) = pending.pop() {
            for generator in generators {
                let product = usize::from(generator[known]);
                if rows[product].is_empty() {
                    rows[product] = rows[known].iter().map(|&element| generator[usize::from(element)]).collect();
                    pending.push(product);
                }
            }
        }
        rows.iter().all(|row| !row.is_empty()).then_some(Monoid { rows, is_losing })
    }

    pub(super) fn order(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn elements(&self) -> std::ops::Range<Element> {
        0..self.order() as Element
    }

    pub(super) fn row(&self, element: Element) -> &[Element] {
        &self.rows[usize::from(element)]
    }

    #[inline]
    pub(super) fn times(&self, first: Element, second: Element) -> Element {
        self.row(first)[usize::from(second)]
    }

    #[inline]
    pub(super) fn is_losing(&self, element: Element) -> bool {
        self.is_losing[usize::from(element)]
    }

    /// Whether every two elements are told apart by their products with some third.
    pub(super) fn is_reduced(&self) -> bool {
        let outcomes = |row: &Vec<Element>| Vec::from_iter(row.iter().map(|&product| self.is_losing(product)));
        foldhash::HashSet::from_iter(self.rows.iter().map(outcomes)).len() == self.order()
    }
}

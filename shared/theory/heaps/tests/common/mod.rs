//! Random codes, and the slow twin of every misère computation.

use std::collections::HashMap;

use plygrid_heaps::{Code, Genus};

pub(crate) fn code(text: &str) -> Code {
    text.parse().unwrap()
}

pub(crate) fn random_code(rng: &mut fastrand::Rng) -> Code {
    let digits: String = (0..rng.usize(1..=4)).map(|_| rng.digit(8)).collect();
    code(&format!("{}.{digits}", if rng.u8(..8) == 0 { 4 } else { 0 }))
}

/// Heaps with their codes; `None` is Nim.
pub(crate) type Position = Vec<(Option<Code>, usize)>;

/// Normal and misère nim values from the definitions, with no adders and no carrying.
#[derive(Default)]
pub(crate) struct Twin(HashMap<Position, [u64; 2]>);

impl Twin {
    pub(crate) fn assert_genus(&mut self, position: &Position, genus: &Genus) {
        assert_eq!(genus.nim_value(), self.values(position.clone())[0], "{position:?}");
        let with_twos = |twos| position.iter().copied().chain(vec![(None, 2); twos]).collect();
        let gammas: Vec<u64> = (0..6).map(|twos| self.values(with_twos(twos))[1]).collect();
        assert_eq!(genus.gammas(6), gammas, "{position:?}");
    }

    fn values(&mut self, mut position: Position) -> [u64; 2] {
        position.retain(|&(_, size)| size > 0);
        position.sort_unstable();
        if let Some(&values) = self.0.get(&position) {
            return values;
        }
        let mut reached = Vec::new();
        for (index, &(code, size)) in position.iter().enumerate() {
            let options: Vec<_> = match code {
                Some(code) => code.options(size).collect(),
                None => (0..size).map(|left| (0, left)).collect(),
            };
            for (left, right) in options {
                let mut option = position.clone();
                option.splice(index..=index, [(code, left), (code, right)]);
                reached.push(self.values(option));
            }
        }
        let mex = |play: usize| (0..).find(|&n| reached.iter().all(|values| values[play] != n)).unwrap();
        let values = if reached.is_empty() { [0, 1] } else { [mex(0), mex(1)] };
        self.0.insert(position, values);
        values
    }
}

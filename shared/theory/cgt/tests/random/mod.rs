//! Random values for the tests.

use fastrand::Rng;
use plygrid_cgt::{Follower, GameTree, ParseError, Value, Values};

/// Values built from earlier ones. Odd seeds give all-small ones.
pub(crate) fn values(seed: u64, count: usize, values: &mut Values) -> Vec<Value> {
    let mut rng = Rng::with_seed(seed);
    let starts = if seed % 2 == 1 { "0 * *2 ^ vv*" } else { "0 * 1 -2 5 -4 1/2 -3/4 3^ +-1 Tiny(1)" };
    let mut made = Vec::from_iter(starts.split(' ').map(|text| values.parse(text).unwrap()));
    while made.len() < count {
        let [left, right] =
            [(); 2].map(|()| Vec::from_iter((0..rng.usize(1..4)).map(|_| made[rng.usize(..made.len())])));
        made.push(values.construct(&left, &right));
    }
    made
}

/// Reads a game's text as its value.
pub(crate) trait Parse {
    fn parse(&mut self, text: &str) -> Result<Value, ParseError>;
}

impl Parse for Values {
    fn parse(&mut self, text: &str) -> Result<Value, ParseError> {
        let tree = GameTree::parse(text)?;
        let value_of = |values: &mut Values, follower: &Follower, known: &[Value]| match *follower {
            Follower::Simple(simple) => values.simple(simple),
            Follower::Node(node) => known[node],
        };
        let mut known = Vec::new();
        for sides in tree.nodes() {
            let [left, right] =
                sides.each_ref().map(|side| Vec::from_iter(side.iter().map(|option| value_of(self, option, &known))));
            known.push(self.construct(&left, &right));
        }
        assert!(!self.has_overflowed(), "{text}");
        Ok(value_of(self, &tree.root(), &known))
    }
}

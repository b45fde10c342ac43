//! Games exactly as they were written. Misère play depends on the form, so nothing here is simplified.

use foldhash::{HashMap, HashSet};

use crate::arena::{LEFT, RIGHT};
use crate::parse::{self, Form};
use crate::print::{MAX_NESTING, MAX_TEXT};
use crate::{ParseError, Simple, TooLong, Value, Values};

/// A position in a [`GameTree`]. Two are equal exactly when they have the same tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Follower {
    /// The canonical form of a simple value, which is never expanded.
    Simple(Simple),
    /// Any other tree, by its place in [`GameTree::nodes`].
    Node(usize),
}

impl Follower {
    /// The simple value that it is, if it is one.
    pub fn as_simple(self) -> Option<Simple> {
        match self {
            Follower::Simple(simple) => Some(simple),
            Follower::Node(_) => None,
        }
    }
}

/// A game in which braces are kept literally, while names, switches and sums stand for their canonical forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameTree {
    nodes: Vec<[Vec<Follower>; 2]>,
    root: Follower,
}

impl GameTree {
    /// Reads a game such as `{1,^*||0|-1/2} + Tiny(2) - +-1`. More bars bind more loosely, and `↑ ↓ ± ∗ −` may be
    /// used. The sign in `-1^` belongs to the number alone.
    ///
    /// A text may have 4 MiB, 200 levels of brackets, runs of 8 bars, nimbers up to `*16383`, powers of up to the
    /// 100th, and sums that take about a second in all. The limits of [`Values::has_overflowed`] hold too.
    pub fn parse(text: &str) -> Result<GameTree, ParseError> {
        let (form, values) = parse::read(text)?;
        let mut builder = Builder { values, ..Builder::default() };
        let root = builder.literal(&form);
        Ok(GameTree { nodes: builder.nodes, root })
    }

    /// The whole game.
    pub fn root(&self) -> Follower {
        self.root
    }

    /// Each node's Left and Right options, once each, in the order written. Options come before their nodes.
    pub fn nodes(&self) -> &[[Vec<Follower>; 2]] {
        &self.nodes
    }

    /// A position in braces with single bars. If the root can be written, so can every other.
    pub fn write(&self, follower: Follower) -> Result<String, TooLong> {
        let mut text = String::new();
        self.append(follower, 0, &mut text)?;
        Ok(text)
    }

    fn append(&self, follower: Follower, depth: usize, text: &mut String) -> Result<(), TooLong> {
        match follower {
            Follower::Simple(simple) => *text += &simple.to_string(),
            Follower::Node(_) if depth >= MAX_NESTING => return Err(TooLong),
            Follower::Node(node) => {
                text.push('{');
                for (options, end) in self.nodes[node].iter().zip(['|', '}']) {
                    for (place, &option) in options.iter().enumerate() {
                        if place > 0 {
                            text.push(',');
                        }
                        self.append(option, depth + 1, text)?;
                    }
                    text.push(end);
                }
            }
        }
        if text.len() > MAX_TEXT { Err(TooLong) } else { Ok(()) }
    }
}

#[derive(Default)]
struct Builder {
    values: Values,
    nodes: Vec<[Vec<Follower>; 2]>,
    by_sorted_options: HashMap<[Vec<Follower>; 2], usize>,
    by_value: HashMap<Value, Follower>,
}

impl Builder {
    fn literal(&mut self, form: &Form) -> Follower {
        match form {
            Form::Named(value) => self.canonical(*value),
            Form::Braces(sides) => {
                let sides = sides.each_ref().map(|side| side.iter().map(|option| self.literal(option)).collect());
                self.node(sides)
            }
        }
    }

    fn canonical(&mut self, value: Value) -> Follower {
        if let Some(known) = self.values.as_simple(value).map(Follower::Simple).or(self.by_value.get(&value).copied()) {
            return known;
        }
        let sides = [LEFT, RIGHT].map(|side| {
            self.values.options_of(value, side).to_vec().into_iter().map(|option| self.canonical(option)).collect()
        });
        let follower = self.node(sides);
        self.by_value.insert(value, follower);
        follower
    }

    fn node(&mut self, mut sides: [Vec<Follower>; 2]) -> Follower {
        for options in &mut sides {
            let mut seen = HashSet::default();
            options.retain(|&option| seen.insert(option));
        }
        let sorted_options = sides.clone().map(sorted);
        if let Some(simple) = self.spelled_out(&sorted_options) {
            return Follower::Simple(simple);
        }
        Follower::Node(*self.by_sorted_options.entry(sorted_options).or_insert_with(|| {
            self.nodes.push(sides);
            self.nodes.len() - 1
        }))
    }

    /// The simple value whose canonical form has just these options, if there is one.
    fn spelled_out(&mut self, sides: &[Vec<Follower>; 2]) -> Option<Simple> {
        if sides.iter().flatten().any(|option| matches!(option, Follower::Node(_))) {
            return None;
        }
        let guess = match sides[LEFT][..] {
            [Follower::Simple(first), _, _, ..] => Simple { star: sides[LEFT].len() as u32, ..first },
            _ if sides[RIGHT].len() > 2 => return None,
            _ => {
                let [left, right] = sides.each_ref().map(|side| {
                    Vec::from_iter(side.iter().filter_map(|option| Some(self.values.simple(option.as_simple()?))))
                });
                let value = self.values.construct(&left, &right);
                self.values.as_simple(value)?
            }
        };
        let left = guess.left_options().take(sides[LEFT].len() + 1).map(Follower::Simple);
        let right = (-guess).left_options().take(sides[RIGHT].len() + 1).map(|option| Follower::Simple(-option));
        ([sorted(left.collect()), sorted(right.collect())] == *sides).then_some(guess)
    }
}

fn sorted(mut followers: Vec<Follower>) -> Vec<Follower> {
    followers.sort_unstable_by_key(|follower| match *follower {
        Follower::Simple(Simple { number, ups, star }) => Ok((number, ups, star)),
        Follower::Node(node) => Err(node),
    });
    followers
}

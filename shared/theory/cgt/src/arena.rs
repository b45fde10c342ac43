//! Where canonical forms are kept, each once.

use std::ops::Range;

use foldhash::HashMap;
use plygrid_game::Key;

use crate::canonical::Scratch;
use crate::dyadic::ONE;
use crate::order::OrderCache;
use crate::thermograph::Thermographs;
use crate::{Dyadic, Simple};

/// Indexes whatever comes as a pair, one for each player.
pub(crate) const LEFT: usize = 0;
pub(crate) const RIGHT: usize = 1;

/// Leaves room for cuts and for the sums that thermographs take.
pub(crate) const MAX_NUMBER: u64 = (ONE as u64) << 28;
pub(crate) const MAX_UPS: u32 = 1 << 28;
const MAX_STAR: u32 = 1 << 24;
/// Bounds every recursion, so that the stack suffices.
pub(crate) const MAX_HEIGHT: u16 = 1000;
/// Keeps ids and places in the option arena within 31 bits.
const MAX_ENTRIES: usize = 1 << 30;
const TYPICAL_WALL_BYTES: usize = 128;

/// A game's value. It has meaning only in the [`Values`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) u32);

impl Value {
    /// The game in which neither player can move, in every [`Values`].
    pub const ZERO: Value = Value(0);

    /// Its place among those of its arena.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A canonical form.
#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    /// For each player, twice their stop in raw units, plus 1 if they win by moving first when the stop is taken
    /// away. Right's is negated. So `G ≤ x` for a number x exactly when Left's cut is at most twice x.
    pub(crate) cuts: [i64; 2],
    /// Where Left's options start, where Right's start, and where those end. All 0 until they are listed.
    bounds: [u32; 3],
    negative: u32,
    ups: i32,
    /// A simple value's own nimber; for others, a bound on the nimbers in all followers.
    star: u32,
    /// The longest path to a simple value.
    height: u16,
    pub(crate) is_all_small: bool,
    /// Remembered comparisons with the form being simplified.
    pub(crate) verdicts: [u32; 2],
}

impl Node {
    pub(crate) fn simple(&self) -> Option<Simple> {
        (self.height == 0).then_some(Simple { number: Dyadic(self.cuts[LEFT] >> 1), ups: self.ups, star: self.star })
    }

    /// No follower is a number plus a larger nimber than this.
    pub(crate) fn star_bound(&self) -> u32 {
        self.star | u32::from(self.ups != 0)
    }
}

/// A walk through one player's options that does not borrow the arena.
pub(crate) struct Cursor {
    places: Range<u32>,
    /// If set, the options are this number plus each nimber in `places`. Listing all big nimbers is quadratic.
    nimbers_over: Option<Dyadic>,
}

/// Canonical forms, and what has been worked out about them.
///
/// Forms are told apart by 128-bit fingerprints, so a mix-up is possible but not to be expected.
pub struct Values {
    pub(crate) nodes: Vec<Node>,
    fingerprints: Vec<Key>,
    options: Vec<Value>,
    by_fingerprint: HashMap<Key, Value>,
    pub(crate) order: OrderCache,
    pub(crate) scratch: Scratch,
    pub(crate) sums: HashMap<(Value, Value), Value>,
    pub(crate) thermographs: Thermographs,
    pub(crate) atomic_weights: HashMap<Value, Value>,
    /// Work done on sums and comparisons, in units of about one comparison.
    pub(crate) steps: u64,
    /// Sums overflow after this many steps.
    pub(crate) step_limit: u64,
    overflowed: bool,
}

impl Default for Values {
    fn default() -> Values {
        let mut values = Values {
            nodes: Vec::new(),
            fingerprints: Vec::new(),
            options: Vec::new(),
            by_fingerprint: HashMap::default(),
            order: OrderCache::default(),
            scratch: Scratch::default(),
            sums: HashMap::default(),
            thermographs: Thermographs::default(),
            atomic_weights: HashMap::default(),
            steps: 0,
            step_limit: u64::MAX,
            overflowed: false,
        };
        values.simple(Simple::default());
        values
    }
}

impl Values {
    /// The value of a number plus ups plus a nimber.
    pub fn simple(&mut self, simple: Simple) -> Value {
        let fingerprint = simple_fingerprint(simple);
        if let Some(&known) = self.by_fingerprint.get(&fingerprint) {
            return known;
        }
        let Simple { number, ups, star } = simple;
        if number.0.unsigned_abs() > MAX_NUMBER || ups.unsigned_abs() > MAX_UPS || star >= MAX_STAR || self.is_full() {
            return self.overflow();
        }
        let cut = |of: Simple| 2 * of.number.0 + i64::from(Simple { number: Dyadic::ZERO, ..of }.left_wins_first());
        let cuts = [cut(simple), cut(-simple)];
        let node = Node { cuts, ups, star, is_all_small: number == Dyadic::ZERO, ..Node::default() };
        let value = self.push(node, fingerprint);
        if -simple != simple {
            self.push_negative(value, node, simple_fingerprint(-simple));
        }
        value
    }

    /// A value of another arena, in this one.
    pub fn import(&mut self, from: &mut Values, value: Value) -> Value {
        if let Some(&known) = self.by_fingerprint.get(&from.fingerprint(value)) {
            return known;
        }
        if let Some(simple) = from.as_simple(value) {
            return self.simple(simple);
        }
        let mut form = [LEFT, RIGHT].map(|side| from.options_of(value, side).to_vec());
        form.iter_mut().flatten().for_each(|option| *option = self.import(from, *option));
        self.intern(&mut form)
    }

    /// The value as a number plus ups plus a nimber, if it is one.
    #[inline]
    pub fn as_simple(&self, value: Value) -> Option<Simple> {
        self.node(value).simple()
    }

    /// The game with the players' parts swapped.
    #[inline]
    pub fn negative(&self, value: Value) -> Value {
        Value(self.node(value).negative)
    }

    /// Left's options in the canonical form, in order of fingerprint.
    pub fn left_options(&mut self, value: Value) -> &[Value] {
        self.options_of(value, LEFT)
    }

    /// Right's options in the canonical form, in order of fingerprint.
    pub fn right_options(&mut self, value: Value) -> &[Value] {
        self.options_of(value, RIGHT)
    }

    /// A hash of the canonical form, the same in every process. Stored, so it must never change.
    #[inline]
    pub fn fingerprint(&self, value: Value) -> Key {
        self.fingerprints[value.index()]
    }

    /// Whether Left wins by moving first.
    #[inline]
    pub fn left_wins_first(&self, value: Value) -> bool {
        self.node(value).cuts[LEFT] > 0
    }

    /// The numbers that best play reaches when Left starts and when Right starts.
    #[inline]
    pub fn stops(&self, value: Value) -> (Dyadic, Dyadic) {
        let [left, right] = self.node(value).cuts;
        (Dyadic(left >> 1), -Dyadic(right >> 1))
    }

    /// Roughly how much memory is in use.
    pub fn bytes(&self) -> usize {
        self.nodes.capacity() * (size_of::<Node>() + size_of::<Key>())
            + self.options.capacity() * size_of::<Value>()
            + map_bytes(&self.by_fingerprint)
            + map_bytes(&self.sums)
            + map_bytes(&self.atomic_weights)
            + self.order.bytes()
            + map_bytes(&self.thermographs)
            + self.thermographs.len() * TYPICAL_WALL_BYTES
    }

    /// Whether any result so far has passed a limit, after which all results are void.
    ///
    /// The limits are 2^28 for numbers and ups, 2^32 for denominators, 2^24 for nimbers, and 1,000 levels of options
    /// above the simple values.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    /// Voids the results, and gives a value to carry on with.
    #[cold]
    pub(crate) fn overflow(&mut self) -> Value {
        self.overflowed = true;
        Value::ZERO
    }

    #[inline]
    pub(crate) fn node(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }

    pub(crate) fn options_of(&mut self, value: Value, side: usize) -> &[Value] {
        let Range { start, end } = self.listed(value, side);
        &self.options[start as usize..end as usize]
    }

    #[inline]
    pub(crate) fn cursor(&mut self, value: Value, side: usize) -> Cursor {
        match self.as_simple(value) {
            Some(Simple { number, ups: 0, star: star @ 16.. }) => {
                Cursor { places: 0..star, nimbers_over: Some(number) }
            }
            _ => Cursor { places: self.listed(value, side), nimbers_over: None },
        }
    }

    #[inline]
    pub(crate) fn advance(&mut self, cursor: &mut Cursor) -> Option<Value> {
        let place = cursor.places.next()?;
        Some(match cursor.nimbers_over {
            None => self.options[place as usize],
            Some(number) => self.simple(Simple { number, ups: 0, star: place }),
        })
    }

    /// The value with exactly these options, if it is here and not simple. Sorts the options.
    pub(crate) fn find(&self, form: &mut [Vec<Value>; 2]) -> Result<Value, Key> {
        let fingerprint = self.sort_and_hash(form);
        self.by_fingerprint.get(&fingerprint).copied().ok_or(fingerprint)
    }

    /// Keeps a canonical form that is not simple, and its negative. Leaves `form` in disorder.
    pub(crate) fn intern(&mut self, form: &mut [Vec<Value>; 2]) -> Value {
        let fingerprint = match self.find(form) {
            Ok(known) => return known,
            Err(fingerprint) => fingerprint,
        };
        let mut node = Node { cuts: self.cuts_of(&form[LEFT], &form[RIGHT]), is_all_small: true, ..Node::default() };
        for option in form.iter().flatten().map(|&option| self.node(option)) {
            node.star = node.star.max(option.star_bound());
            node.height = node.height.max(option.height + 1);
            node.is_all_small &= option.is_all_small;
        }
        if self.overflowed || node.height > MAX_HEIGHT || self.is_full() {
            return self.overflow();
        }
        node.bounds = self.store(form);
        let value = self.push(node, fingerprint);

        form.swap(LEFT, RIGHT);
        form.iter_mut().flatten().for_each(|option| *option = self.negative(*option));
        let negative = self.sort_and_hash(form);
        if negative != fingerprint {
            node.bounds = self.store(form);
            self.push_negative(value, node, negative);
        }
        value
    }

    /// The cuts of a form, if it is not a number. A player with no option gets a cut below all others.
    pub(crate) fn cuts_of(&self, left: &[Value], right: &[Value]) -> [i64; 2] {
        let best = |options: &[Value], replier: usize| {
            options.iter().map(|&option| 1 - self.node(option).cuts[replier]).max().unwrap_or(-3 * MAX_NUMBER as i64)
        };
        [best(left, RIGHT), best(right, LEFT)]
    }

    #[inline]
    fn listed(&mut self, value: Value, side: usize) -> Range<u32> {
        if self.node(value).bounds[2] == 0 && value != Value::ZERO {
            self.list_simple_options(value);
        }
        let bounds = &self.node(value).bounds;
        bounds[side]..bounds[side + 1]
    }

    #[cold]
    fn list_simple_options(&mut self, value: Value) {
        let Some(simple) = self.as_simple(value) else { return };
        let left = simple.left_options().map(|option| self.simple(option)).collect();
        let right = (-simple).left_options().map(|option| self.simple(-option)).collect();
        let mut form = [left, right];
        self.sort_and_hash(&mut form);
        if self.is_full() {
            self.overflow();
        } else {
            self.nodes[value.index()].bounds = self.store(&form);
        }
    }

    fn sort_and_hash(&self, form: &mut [Vec<Value>; 2]) -> Key {
        let mut hash = Key::of_pair(form[LEFT].len() as u64, form[RIGHT].len() as u64);
        for options in form {
            options.sort_unstable_by_key(|&option| self.fingerprint(option));
            for option in options.iter().map(|&option| self.fingerprint(option)) {
                hash = Key::of_pair(hash.high ^ option.high, hash.low ^ option.low);
            }
        }
        hash
    }

    fn store(&mut self, form: &[Vec<Value>; 2]) -> [u32; 3] {
        let start = self.options.len();
        form.iter().for_each(|options| self.options.extend_from_slice(options));
        [start, start + form[LEFT].len(), self.options.len()].map(|place| place as u32)
    }

    fn push(&mut self, node: Node, fingerprint: Key) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(Node { negative: value.0, ..node });
        self.fingerprints.push(fingerprint);
        self.by_fingerprint.insert(fingerprint, value);
        value
    }

    fn push_negative(&mut self, of: Value, node: Node, fingerprint: Key) {
        let negative =
            self.push(Node { cuts: [node.cuts[RIGHT], node.cuts[LEFT]], ups: -node.ups, ..node }, fingerprint);
        self.nodes[of.index()].negative = negative.0;
        self.nodes[negative.index()].negative = of.0;
    }

    fn is_full(&self) -> bool {
        self.nodes.len().max(self.options.len()) >= MAX_ENTRIES
    }
}

fn simple_fingerprint(Simple { number, ups, star }: Simple) -> Key {
    const TAG: u64 = u64::from_be_bytes(*b"a simple");
    Key::of_pair(number.0 as u64, u64::from(ups as u32) << 32 | u64::from(star)).with(TAG)
}

fn map_bytes<K, V>(map: &HashMap<K, V>) -> usize {
    map.capacity() * (size_of::<(K, V)>() + 1) * 8 / 7
}

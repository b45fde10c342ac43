//! The forms that a proof has shown, or undertakes to show.

use foldhash::HashSet;
use plygrid_rulesets::Contest;

use crate::Format;
use crate::sums::{Form, Sums};

/// Forms that the player wins moving second.
pub(crate) struct Proved {
    pub(crate) sums: Sums,
    /// Each is packed, to save memory.
    forms: HashSet<Packed>,
    spilled_bytes: usize,
}

type Packed = smallvec::SmallVec<[u8; 32]>;

/// Different forms give different bytes, since each number has its length before it.
fn pack(form: &Form) -> Packed {
    let mut packed = Packed::new();
    let mut push = |number: u128| {
        let length = 16 - number.leading_zeros() as usize / 8;
        packed.push(length as u8);
        packed.extend_from_slice(&number.to_le_bytes()[..length]);
    };
    push((4 * form.large.len() + 2 * form.player as usize + usize::from(form.is_to_move)) as u128);
    for &(rules, position) in &form.large {
        let last = (rules as u128) << 64 | u128::from(position.extra);
        [position.left, position.right, position.empty, last].into_iter().for_each(&mut push);
    }
    push((form.simple.number.raw() as u64).swap_bytes().into());
    push(u128::from(form.simple.ups as u32) << 32 | u128::from(form.simple.star));
    form.small.iter().for_each(|value| push(value.index() as u128));
    packed
}

impl Proved {
    pub(crate) fn new(contest: &Contest, format: Format) -> Proved {
        Proved { sums: Sums::new(contest, format), forms: HashSet::default(), spilled_bytes: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.sums.bytes() + plygrid_memory::DOUBLING * self.forms.len() * size_of::<Packed>() + self.spilled_bytes
    }

    pub(crate) fn insert(&mut self, form: &Form) {
        let packed = pack(form);
        self.spilled_bytes += if packed.spilled() { packed.capacity() + 16 } else { 0 };
        self.forms.insert(packed);
    }

    pub(crate) fn contains(&self, form: &Form) -> bool {
        self.forms.contains(&pack(form))
    }

    /// Whether the player wins a form: by its values, or because it is one of these.
    pub(crate) fn holds(&mut self, form: &Form) -> bool {
        self.contains(form) || self.sums.is_won(form, &[])
    }
}

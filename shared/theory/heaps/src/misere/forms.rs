//! Heaps reduced to their game forms, so that the search treats equal heaps as one and adders as shifts.

use foldhash::HashMap;

use super::search::Allowance;
use super::{Adder, GenusError, Heap};
use crate::{Code, Numbering};

/// Identifies a game that is not known to be an adder.
pub(super) type Form = u32;

/// At most two forms, the absent first, and an adder.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Parts {
    pub(super) forms: [Option<Form>; 2],
    pub(super) adder: Adder,
}

#[derive(Default)]
pub(super) struct Forms {
    options: Numbering<Box<[Parts]>>,
    /// The heaps reduced so far for each code, and for Nim under `None`.
    heaps: HashMap<Option<Code>, Vec<Parts>>,
}

impl Forms {
    pub(super) fn options(&self, form: Form) -> &[Parts] {
        &self.options[form as usize]
    }

    /// The heap as an adder or a single form.
    pub(super) fn reduce(&mut self, heap: Heap, allowance: &mut Allowance) -> Result<Parts, GenusError> {
        let (code, size) = match heap {
            Heap::Nim(size) => (None, size),
            Heap::Octal(code, size) => (Some(code), size),
        };
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        let mut heaps = self.heaps.remove(&code).unwrap_or_default();
        let missing = size.saturating_add(1).saturating_sub(heaps.len());
        allowance.allocate(missing.saturating_mul(2 * size_of::<Parts>()))?;
        for next in heaps.len()..=size {
            let join = |(left, right): (usize, usize)| {
                let mut forms = [heaps[left].forms[1], heaps[right].forms[1]];
                forms.sort_unstable();
                Parts { forms, adder: heaps[left].adder + heaps[right].adder }
            };
            let options = code.map_or_else(|| heaps.clone(), |code| code.options(next).map(join).collect());
            allowance.meter.charge(options.len() + 1)?;
            heaps.push(self.intern(options, allowance)?);
        }
        let reduced = heaps[size];
        self.heaps.insert(code, heaps);
        Ok(reduced)
    }

    fn intern(&mut self, mut options: Vec<Parts>, allowance: &mut Allowance) -> Result<Parts, GenusError> {
        options.sort_unstable();
        options.dedup();
        let adders: Option<Vec<usize>> =
            options.iter().map(|option| option.forms[1].is_none().then_some(option.adder.0)).collect();
        if let Some(adder) = adders.and_then(|adders| Adder::with_options(&adders)) {
            return Ok(Parts { forms: [None; 2], adder });
        }
        let bytes = size_of_val(&options[..]);
        let (form, is_new) = self.options.insert_full(options.into());
        if is_new {
            allowance.allocate_entry(bytes)?;
        }
        Ok(Parts { forms: [None, Some(form as Form)], adder: Adder(0) })
    }
}

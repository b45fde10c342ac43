//! The genus of a sum of heaps, by memoised search.

use foldhash::HashMap;

use super::forms::{Form, Forms};
use super::{Adder, Genus};
use crate::meter::{Meter, Stopped};
use crate::{Code, Numbering};

/// What an entry of a hash table costs beyond its contents, with the room needed while the table grows.
const ENTRY_BYTES: usize = 104;

/// One heap of a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    /// A Nim heap of this size.
    Nim(u64),
    /// A heap of this size in an octal game.
    Octal(Code, u64),
}

/// Why a search ended without a genus.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GenusError {
    /// The search needs more than this many bytes.
    #[error("finding this genus needs more than the memory limit of {0} bytes")]
    MemoryLimit(usize),
    /// The caller asked to stop.
    #[error("the search for the genus was stopped")]
    Stopped,
}

impl From<Stopped> for GenusError {
    fn from(_: Stopped) -> Self {
        GenusError::Stopped
    }
}

/// The genus of a sum of heaps, using about `memory_bytes` at most. `stop` is polled with the number of options
/// examined so far.
pub fn genus(heaps: &[Heap], memory_bytes: usize, mut stop: impl FnMut(u64) -> bool) -> Result<Genus, GenusError> {
    let nim_size = |heap: &Heap| if let Heap::Nim(size) = *heap { Some(size) } else { None };
    if heaps.iter().all(|heap| nim_size(heap).is_some()) {
        return Ok(Genus::of_nim(heaps.iter().filter_map(nim_size)));
    }
    let mut allowance = Allowance { meter: Meter::new(&mut stop), limit: memory_bytes, used: 0 };
    let (mut forms, mut position, mut adder) = (Forms::default(), Vec::new(), Adder(0));
    for &heap in heaps {
        let parts = forms.reduce(heap, &mut allowance)?;
        position.extend(parts.forms[1]);
        adder = adder + parts.adder;
    }
    position.sort_unstable();
    Ok(search(&forms, position.into(), &mut allowance)?.plus(adder))
}

/// The work and memory that a search may still use.
pub(super) struct Allowance<'a> {
    pub(super) meter: Meter<'a>,
    limit: usize,
    used: usize,
}

impl Allowance<'_> {
    pub(super) fn allocate(&mut self, bytes: usize) -> Result<(), GenusError> {
        self.used = self.used.saturating_add(bytes);
        if self.used >= self.limit { Err(GenusError::MemoryLimit(self.limit)) } else { Ok(()) }
    }

    pub(super) fn allocate_entry(&mut self, bytes: usize) -> Result<(), GenusError> {
        self.allocate(bytes + ENTRY_BYTES)
    }
}

/// A position whose options are being looked up.
#[derive(Default)]
struct Frame {
    position: Box<[Form]>,
    /// The place in `position` of the form being moved in, and the index of its next option.
    next: (usize, usize),
    /// The options so far, each as the index of a genus and a shift.
    options: Vec<(usize, Adder)>,
}

const OPTION_BYTES: usize = 2 * size_of::<(usize, Adder)>();

/// Keeps its own stack, since a line of play can be millions of moves long.
fn search(forms: &Forms, position: Box<[Form]>, allowance: &mut Allowance) -> Result<Genus, GenusError> {
    // Millions of positions share a few genera.
    let mut genera = Numbering::<Genus>::default();
    let mut solved = HashMap::<Box<[Form]>, usize>::default();
    let (mut frame, mut parents) = (Frame { position, ..Frame::default() }, Vec::new());
    let mut child = Vec::new();
    loop {
        let (place, index) = frame.next;
        let Some(&form) = frame.position.get(place) else {
            allowance.used -= frame.options.len() * OPTION_BYTES;
            let options: Vec<_> = frame.options.iter().map(|&(index, adder)| (&genera[index], adder)).collect();
            let genus = Genus::from_options(&options);
            let Some(parent) = parents.pop() else { return Ok(genus) };
            let (index, _) = genera.insert_full(genus);
            solved.insert(std::mem::replace(&mut frame, parent).position, index);
            allowance.used -= 2 * size_of::<Frame>();
            continue;
        };
        let Some(option) = forms.options(form).get(index) else {
            frame.next = (frame.position.partition_point(|&other| other <= form), 0);
            continue;
        };
        allowance.meter.charge(1 + frame.position.len() / 16)?;
        child.clear();
        child.extend_from_slice(&frame.position);
        child.remove(place);
        for &part in option.forms.iter().flatten() {
            child.insert(child.partition_point(|&other| other < part), part);
        }
        if let Some(&genus) = solved.get(&child[..]) {
            allowance.allocate(OPTION_BYTES)?;
            frame.options.push((genus, option.adder));
            frame.next.1 += 1;
        } else {
            allowance.allocate_entry(size_of_val(&child[..]) + 2 * size_of::<Frame>())?;
            parents.push(std::mem::replace(&mut frame, Frame { position: child[..].into(), ..Frame::default() }));
        }
    }
}

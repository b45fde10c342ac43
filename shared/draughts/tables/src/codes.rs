//! A table's codes while it is built: a byte for each place, and a list of the few that a byte cannot hold.

use std::collections::BTreeMap;

/// 0 for a draw, and otherwise one more than the plies.
pub(crate) type Code = u16;

/// The byte of a place whose code is in the list.
pub(crate) const LISTED: u8 = u8::MAX;

pub(crate) struct Codes {
    pub(crate) bytes: Vec<u8>,
    pub(crate) listed: BTreeMap<u32, Code>,
    least_listed: Code,
}

impl Codes {
    /// All draws.
    pub(crate) fn new(places: usize, least_listed: u8) -> Codes {
        Codes { bytes: vec![0; places], listed: BTreeMap::new(), least_listed: least_listed.into() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, place: usize) -> Code {
        match self.bytes[place] {
            LISTED => self.listed[&(place as u32)],
            byte => byte.into(),
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, place: usize, code: Code) {
        if code >= self.least_listed || self.bytes[place] == LISTED {
            self.set_in_list(place, code);
        } else {
            self.bytes[place] = code as u8;
        }
    }

    #[cold]
    fn set_in_list(&mut self, place: usize, code: Code) {
        if code >= self.least_listed {
            self.bytes[place] = LISTED;
            self.listed.insert(place as u32, code);
        } else {
            self.bytes[place] = code as u8;
            self.listed.remove(&(place as u32));
        }
    }

    /// The first place with this code, from `start` on.
    #[inline]
    pub(crate) fn find(&self, code: Code, start: usize) -> Option<usize> {
        if code < self.least_listed {
            return memchr::memchr(code as u8, &self.bytes[start..]).map(|skipped| start + skipped);
        }
        self.listed.range(start as u32..).find(|&(_, &listed)| listed == code).map(|(&place, _)| place as usize)
    }
}

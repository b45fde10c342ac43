//! The official draw rules, apart from repetition, which needs the positions that came before.
//!
//! They are the FMJD's for international draughts (Annex 1, 2015), its Section 64's for Russian and Brazilian (7.2),
//! and the WCDF's for English.

use plygrid_game::Depth;

use crate::position::{Move, Position};
use crate::{Rules, Variant};

/// Which draws end a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DrawRules {
    /// Repetition, and the variant's official limits on moves by kings alone and on endings of few pieces.
    #[default]
    Fmjd,
    /// Only a position's third occurrence.
    Repetition,
    /// Play never ends in a draw.
    None,
}

impl DrawRules {
    /// Every choice, the default first.
    pub const ALL: [DrawRules; 3] = [DrawRules::Fmjd, DrawRules::Repetition, DrawRules::None];

    /// The name that users give.
    pub fn name(self) -> &'static str {
        match self {
            DrawRules::Fmjd => "fmjd",
            DrawRules::Repetition => "repetition",
            DrawRules::None => "none",
        }
    }
}

#[inline(always)]
pub(crate) fn king_plies_limit(rules: impl Rules) -> u16 {
    match rules.variant() {
        Variant::International => 50,
        Variant::English => 80,
        Variant::Russian | Variant::Brazilian => 30,
    }
}

/// Only the count of a 10x10 ending outlasts a capture. It has at most four pieces, so forced captures carry the count
/// at most this far past the nominal depth.
const FORCED_PLIES: u32 = 3;

impl Position {
    /// The plies allowed in this kind of ending, or 0 in any other position.
    fn ending_limit(&self, rules: impl Rules) -> u8 {
        let (ours, theirs) = (self.ours.count_ones(), self.theirs.count_ones());
        match (rules.variant(), ours.min(theirs), ours + theirs) {
            _ if !self.both_have_kings() => 0,
            (Variant::English, ..) => 0,
            (_, _, 2 | 3) => 10,
            (Variant::International, 1, 4) => 32,
            (Variant::International, ..) => 0,
            (_, 1, _) if self.kings.count_ones() >= 4 => 30,
            (_, _, 4 | 5) => 60,
            (_, _, 6 | 7) => 120,
            _ => 0,
        }
    }

    /// Starts the count if this is an ending that has one.
    pub(crate) fn start_ending_clock(&mut self, rules: impl Rules) {
        let limit = self.ending_limit(rules);
        self.ending_clock = if limit == 0 { 0 } else { limit + 1 };
    }

    /// The counts of king plies and of the ending after a move. Both sides then have a king, or no counter could run.
    /// The position after it is made again here, so that the caller's can stay in registers.
    #[inline(never)]
    pub(crate) fn counts_after(&self, rules: impl Rules, played: Move, draws: DrawRules) -> (u16, u8) {
        let is_reversible = played.captured() == 0 && self.kings & 1 << played.from() != 0;
        let king_plies = if is_reversible { self.king_plies.saturating_add(1) } else { 0 };
        if draws != DrawRules::Fmjd {
            return (king_plies, 0);
        }
        let mut next = self.after(rules, played);
        let is_same_ending = || match rules.variant() {
            Variant::International => next.ending_limit(rules) == self.ending_limit(rules),
            _ => played.captured() == 0 && next.kings == self.kings,
        };
        if is_reversible || is_same_ending() {
            return (king_plies, self.ending_clock - u8::from(self.ending_clock > 1));
        }
        next.start_ending_clock(rules);
        (king_plies, next.ending_clock)
    }

    #[inline]
    pub(crate) fn count_has_run_out(&self, rules: impl Rules) -> bool {
        self.king_plies >= king_plies_limit(rules) || self.ending_clock == 1
    }

    #[inline]
    pub(crate) fn pressing_counts(&self, rules: impl Rules, depth: Depth) -> u64 {
        let king_plies_press = self.king_plies.saturating_add(u16::from(depth)) >= king_plies_limit(rules);
        let ending_presses = u32::from(self.ending_clock) <= 1 + u32::from(depth) + FORCED_PLIES;
        u64::from(if king_plies_press { self.king_plies } else { 0 }) << 8
            | u64::from(if ending_presses { self.ending_clock } else { 0 })
    }
}

//! Which lines a selective search cuts short and which it extends.

use std::fmt;

use plygrid_game::{Depth, MAX_DEPTH, Score};

/// Part of every selective key: raise it whenever a selective score can change.
const VERSION: u64 = 1;

/// One way in which selective search departs from minimax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    /// A late move gets a shallower search first, and the full one only if that succeeds.
    Reductions,
    /// A node is cut off if a much shallower search succeeds by a margin.
    ProbCut,
    /// A forced move costs no depth.
    Extensions,
    /// In the last two plies, a position far from the window is judged by its evaluation and its sacrifices.
    Futility,
}

impl Technique {
    /// Every technique.
    pub const ALL: [Technique; 4] =
        [Technique::Reductions, Technique::ProbCut, Technique::Extensions, Technique::Futility];

    /// The name that users give.
    pub fn name(self) -> &'static str {
        match self {
            Technique::Reductions => "reductions",
            Technique::ProbCut => "probcut",
            Technique::Extensions => "extensions",
            Technique::Futility => "futility",
        }
    }
}

/// The techniques in use: by default, all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selectivity {
    /// A bit for each technique that is switched off.
    unused: u8,
    /// Whether a side that is threatened with a capture must find a move before it is evaluated.
    pub(crate) heeds_threats: bool,
}

impl Selectivity {
    /// The same, less one technique.
    pub fn without(self, technique: Technique) -> Selectivity {
        Selectivity { unused: self.unused | 1 << technique as u8, ..self }
    }

    /// The same, answering threats at the leaves. In play that costs more than it gains, but a search of a few plies
    /// would otherwise miss the simplest shots.
    pub fn heeding_threats(self) -> Selectivity {
        Selectivity { heeds_threats: true, ..self }
    }

    #[inline]
    pub(crate) fn uses(self, technique: Technique) -> bool {
        self.unused & 1 << technique as u8 == 0
    }

    pub(crate) fn salt(self) -> u64 {
        VERSION << 16 | u64::from(self.unused) << 8 | u64::from(!self.heeds_threats)
    }

    /// The plies taken off the move at `place` in the order of trying, in a quiet position.
    #[inline]
    pub(crate) fn reduction(self, depth: Depth, place: usize, is_pv: bool) -> Depth {
        let lateness = place.saturating_sub(if is_pv { 2 } else { 0 });
        if lateness == 0 || depth < 2 || !self.uses(Technique::Reductions) {
            return 0;
        }
        let plies = 1 + Depth::from(lateness >= 2 && depth >= 6) + Depth::from(lateness >= 4 && !is_pv);
        plies.min(depth - 1)
    }

    /// The plies added to each move of a node that has `moves` of them.
    #[inline]
    pub(crate) fn extension(self, moves: usize, ply: usize) -> Depth {
        Depth::from(moves == 1 && ply < usize::from(MAX_DEPTH) && self.uses(Technique::Extensions))
    }

    /// The depth of the search that may cut a node off, and the margin by which it must succeed.
    #[inline]
    pub(crate) fn probcut(self, depth: Depth) -> Option<(Depth, Score)> {
        let shallow = (u16::from(depth) * 2 / 5) as Depth;
        (shallow > 0 && self.uses(Technique::ProbCut)).then_some((shallow, 7 * Score::from(depth)))
    }

    /// The most that quiet moves are expected to lose and to gain in the last plies.
    #[inline]
    pub(crate) fn futility_margins(self, depth: Depth) -> Option<(Score, Score)> {
        (depth <= 2 && self.uses(Technique::Futility)).then_some((25 * Score::from(depth), 15 * Score::from(depth)))
    }
}

impl fmt::Display for Selectivity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "selective/{VERSION}{}", if self.heeds_threats { " with=threats" } else { "" })?;
        let mut unused = Technique::ALL.into_iter().filter(|&technique| !self.uses(technique));
        unused.try_for_each(|technique| write!(out, " without={}", technique.name()))
    }
}

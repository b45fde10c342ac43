//! Which lines a selective search cuts short and which it extends.

use std::fmt;

use plygrid_game::{Depth, Key, MAX_DEPTH, Score};

/// Part of every selective key, and of a journal's settings. Raise it when earlier scores can no longer be used.
const VERSION: u64 = 1;
/// Futility judges the nodes up to this depth, and ProbCut the others.
const FUTILITY_DEPTH: Depth = 2;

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

/// A number of a technique's that can be tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Margin {
    /// By how much ProbCut's search must succeed, for every four plies of the node's depth.
    ProbCut,
    /// That search's depth, in hundredths of the node's.
    ProbCutDepth,
    /// The most that a quiet move is expected to lose, for each ply.
    FutilityLoss,
    /// The most that it is expected to gain.
    FutilityGain,
}

impl Margin {
    /// Every margin.
    pub const ALL: [Margin; 4] = [Margin::ProbCut, Margin::ProbCutDepth, Margin::FutilityLoss, Margin::FutilityGain];

    /// The name that users give.
    pub fn name(self) -> &'static str {
        match self {
            Margin::ProbCut => "probcut-margin",
            Margin::ProbCutDepth => "probcut-depth",
            Margin::FutilityLoss => "futility-loss",
            Margin::FutilityGain => "futility-gain",
        }
    }

    /// The reverse, in either case.
    pub fn named(name: &str) -> Option<Margin> {
        Margin::ALL.into_iter().find(|margin| margin.name().eq_ignore_ascii_case(name))
    }

    /// Its value unless a user gives another.
    pub fn usual(self) -> u8 {
        match self {
            Margin::ProbCut => 34,
            Margin::ProbCutDepth => 29,
            Margin::FutilityLoss => 20,
            Margin::FutilityGain => 14,
        }
    }

    /// Its largest value. ProbCut's search must be shallower than its node.
    pub fn most(self) -> u8 {
        if self == Margin::ProbCutDepth { 90 } else { u8::MAX }
    }
}

/// The techniques in use and their margins: by default, all, with the usual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selectivity {
    /// A bit for each technique that is switched off.
    unused: u8,
    /// Whether a side that is threatened with a capture must find a move before it is evaluated.
    pub(crate) heeds_threats: bool,
    margins: [u8; Margin::ALL.len()],
}

impl Default for Selectivity {
    fn default() -> Selectivity {
        Selectivity { unused: 0, heeds_threats: false, margins: Margin::ALL.map(Margin::usual) }
    }
}

impl Selectivity {
    /// The same with another value for a margin, unless that is too large.
    pub fn with_margin(mut self, margin: Margin, value: u32) -> Option<Selectivity> {
        self.margins[margin as usize] = u8::try_from(value).ok().filter(|&value| value <= margin.most())?;
        Some(self)
    }

    #[inline]
    fn margin(self, margin: Margin) -> Score {
        self.margins[margin as usize].into()
    }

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
        let techniques = VERSION << 8 | u64::from(self.unused) << 1 | u64::from(self.heeds_threats);
        Key::of_bytes(&self.margins).with(techniques).low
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
        let shallow = (Score::from(depth) * self.margin(Margin::ProbCutDepth) / 100) as Depth;
        let margin = Score::from(depth) * self.margin(Margin::ProbCut) / 4;
        (depth > FUTILITY_DEPTH && self.uses(Technique::ProbCut)).then_some((shallow.max(1), margin))
    }

    /// The most that quiet moves are expected to lose and to gain in the last plies.
    #[inline]
    pub(crate) fn futility_margins(self, depth: Depth) -> Option<(Score, Score)> {
        let [loss, gain] =
            [Margin::FutilityLoss, Margin::FutilityGain].map(|each| Score::from(depth) * self.margin(each));
        (depth <= FUTILITY_DEPTH && self.uses(Technique::Futility)).then_some((loss, gain))
    }
}

impl fmt::Display for Selectivity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "selective/{VERSION}{}", if self.heeds_threats { " with=threats" } else { "" })?;
        let mut unused = Technique::ALL.into_iter().filter(|&technique| !self.uses(technique));
        unused.try_for_each(|technique| write!(out, " without={}", technique.name()))?;
        let mut unusual = Margin::ALL.into_iter().filter(|&margin| self.margin(margin) != margin.usual().into());
        unusual.try_for_each(|margin| write!(out, " {}={}", margin.name(), self.margin(margin)))
    }
}

//! Left's lead in points, for the scoring games that keep it in the low half of a position's `extra`.

use plygrid_game::{Score, Side};

use crate::text::quote;
use crate::{Fault, LEFT, Parsed, Position};

const LARGEST: Score = 9999;

impl Position {
    pub(crate) fn lead(&self) -> Score {
        self.extra as Score
    }

    pub(crate) fn with_lead(&self, lead: Score) -> Position {
        Position { extra: self.extra >> 32 << 32 | u64::from(lead as u32), ..*self }
    }

    /// The position after `side` gets some points.
    pub(crate) fn scoring(&self, side: Side, points: usize) -> Position {
        self.with_lead(self.lead() + if side == LEFT { points as Score } else { -(points as Score) })
    }

    /// The setting, if there is a lead.
    pub(crate) fn write_lead(&self) -> String {
        if self.lead() == 0 { String::new() } else { format!(";score={}", self.lead()) }
    }
}

/// Reads the value of `;score=`.
pub(crate) fn read_lead(text: Option<&str>) -> Parsed<Score> {
    let text = text.unwrap_or("0");
    let lead = text.parse().ok().filter(|lead| (-LARGEST..=LARGEST).contains(lead));
    let cause = || format!("the score is Left's lead, from -{LARGEST} to {LARGEST}, not {}", quote(text));
    lead.ok_or_else(|| Fault::at(text, cause()))
}

//! Choosing how wide a position's sets of cells are: the narrowest that holds its boards, where its games have a choice.

use plygrid_rulesets::colouring::Rule;
use plygrid_rulesets::{self as rules, Bits, Cells, Fault, Reading, WideCells};

use crate::games::{Listing, Way};

/// A width in which games can be read.
pub(crate) trait Width: Bits {
    /// Reads the text after a game's colon, or gives `None` if it is no combinatorial game of this width.
    fn read(game: &Listing, _variant: &str, text: &str) -> Option<Result<Reading<Self>, Fault>> {
        reader(game.name).map(|read| read(text))
    }
}

impl Width for u64 {}
impl Width for WideCells {}

impl Width for Cells {
    fn read(game: &Listing, variant: &str, text: &str) -> Option<Result<Reading, Fault>> {
        if let Way::Ruleset(read) = game.way { Some(read(variant, text)) } else { None }
    }
}

type Reader<C> = fn(&str) -> Result<Reading<C>, Fault>;

fn reader<C: Bits>(name: &str) -> Option<Reader<C>> {
    Some(match name {
        "clobber" => rules::clobber::read,
        "col" => |text| rules::colouring::read(Rule::Col, text),
        "cram" => rules::cram::read,
        "domineering" => rules::domineering::read,
        "konane" => rules::konane::read,
        "nogo" => |text| rules::nogo::read("nogo", text),
        "snort" => |text| rules::colouring::read(Rule::Snort, text),
        _ => return None,
    })
}

/// Whether every summand of a position is of a game that is written for every width.
pub(crate) fn has_any_width(position: &str) -> bool {
    let is_written_so = |summand: &str| reader::<u64>(&crate::game_name(summand).to_ascii_lowercase()).is_some();
    crate::sums::summands(position).into_iter().all(is_written_so)
}

/// Calls a function that is generic over a [`Width`] in the narrowest that it accepts, if the condition holds.
macro_rules! in_narrowest {
    ($has_choice:expr, $function:ident($($argument:expr),+)) => {
        if $has_choice {
            $function::<u64>($($argument),+)
                .or_else(|_| $function::<plygrid_rulesets::Cells>($($argument),+))
                .or_else(|_| $function::<plygrid_rulesets::WideCells>($($argument),+))
        } else {
            $function::<plygrid_rulesets::Cells>($($argument),+)
        }
    };
}

pub(crate) use in_narrowest;

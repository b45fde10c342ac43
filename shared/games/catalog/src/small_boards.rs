//! The rows of 8x8 draughts.

use plygrid_draughts::{Brazilian, Draughts, DrawRules, English, Position, Rules, Russian, SmallBoard, Variant};
use plygrid_game::Evaluation;

use crate::draughts::{erase, unknown};
use crate::{Loaded, Setup, SetupError};

pub(crate) fn load(variant: Variant, draws: DrawRules, position: Position, setup: &Setup) -> Loaded {
    match variant {
        Variant::English => erase(Draughts::of(English, draws), evaluation(English, setup)?, position, setup),
        Variant::Russian => erase(Draughts::of(Russian, draws), evaluation(Russian, setup)?, position, setup),
        _ => erase(Draughts::of(Brazilian, draws), evaluation(Brazilian, setup)?, position, setup),
    }
}

fn evaluation<V: Rules>(rules: V, setup: &Setup) -> Result<SmallBoard<V>, SetupError> {
    match setup.eval.to_ascii_lowercase().as_str() {
        "material" => Ok(SmallBoard::material(rules)),
        "placement" => Ok(SmallBoard::placement(rules)),
        "structure" | "" => Ok(SmallBoard::structure(rules)),
        _ => Err(unknown("evaluation of 8x8 draughts", setup.eval, ["material", "placement", "structure"])),
    }
}

pub(crate) fn evaluators() -> [String; 3] {
    [SmallBoard::material, SmallBoard::placement, SmallBoard::structure].map(|of| of(Russian).identity())
}

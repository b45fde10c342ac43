//! The rows of 8x8 draughts.

use std::sync::Arc;

use plygrid_draughts::{Brazilian, Draughts, DrawRules, English, Position, Rules, Russian, SmallBoard, Variant};
use plygrid_game::Evaluation;
use plygrid_tables::Tables;

use crate::draughts::{erase, unknown};
use crate::probing::Probing;
use crate::{Loaded, Setup, SetupError};

pub(crate) fn load(
    variant: Variant,
    draws: DrawRules,
    position: Position,
    tables: Option<Arc<Tables>>,
    setup: &Setup,
) -> Loaded {
    match variant {
        Variant::English => load_as(English, draws, position, tables, setup),
        Variant::Russian => load_as(Russian, draws, position, tables, setup),
        _ => load_as(Brazilian, draws, position, tables, setup),
    }
}

fn load_as(
    rules: impl Rules,
    draws: DrawRules,
    position: Position,
    tables: Option<Arc<Tables>>,
    setup: &Setup,
) -> Loaded {
    erase(Draughts::of(rules, draws), Probing(evaluation(rules, setup)?, tables), position, setup)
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

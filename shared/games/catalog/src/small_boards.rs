//! The rows of 8x8 draughts.

use std::sync::Arc;

use plygrid_draughts::{Draughts, DrawRules, Position, Rules, SmallBoard, Variant, Weights};
use plygrid_game::Evaluation;
use plygrid_tables::Tables;

use crate::draughts::{EVALUATIONS, erase, unknown};
use crate::probing::Probing;
use crate::{Loaded, Setup, SetupError, learning};

pub(crate) fn load(
    rules: impl Rules,
    draws: DrawRules,
    position: Position,
    tables: Option<Arc<Tables>>,
    setup: &Setup,
) -> Loaded {
    erase(Draughts::of(rules, draws), Probing(evaluation(rules, setup)?, tables), position, setup)
}

pub(crate) fn evaluation<V: Rules>(rules: V, setup: &Setup) -> Result<SmallBoard<V>, SetupError> {
    match setup.eval.to_ascii_lowercase().as_str() {
        "material" => Ok(SmallBoard::material(rules)),
        "placement" => Ok(SmallBoard::placement(rules)),
        "structure" => Ok(SmallBoard::structure(rules)),
        "learned" | "" => Ok(SmallBoard::learned(rules, learning::weights(rules.variant(), setup)?)),
        _ => Err(unknown("eval", "evaluation", setup.eval, EVALUATIONS)),
    }
}

pub(crate) fn evaluators() -> Vec<String> {
    let set = [SmallBoard::material, SmallBoard::placement, SmallBoard::structure].map(|of| of(Variant::Russian));
    let learned = [Variant::English, Variant::Russian, Variant::Brazilian];
    let learned = learned.map(|variant| SmallBoard::learned(variant, Weights::shipped_for(variant)));
    set.iter().chain(&learned).map(Evaluation::identity).collect()
}

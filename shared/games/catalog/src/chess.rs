//! The chess row.

use plygrid_chess::{Chess, DrawRules, Material, Position};

use crate::draughts::{EVALUATIONS, erase, unknown};
use crate::{Loaded, Setup, SetupError, game_name};

pub(crate) fn is_named(position: &str) -> bool {
    game_name(position).eq_ignore_ascii_case("chess")
}

pub(crate) fn load(setup: &Setup) -> Loaded {
    setup.refuse_combinatorial_options("chess")?;
    // The lab and the environment name one evaluation for every game, so each name means material here.
    if !setup.eval.is_empty() && !EVALUATIONS.iter().any(|name| name.eq_ignore_ascii_case(setup.eval)) {
        return Err(unknown("eval", "evaluation", setup.eval, ["material"]));
    }
    let rules = match setup.draw_rules.to_ascii_lowercase().as_str() {
        "fide" | "" => DrawRules::Fide,
        "repetition" => DrawRules::Repetition,
        "none" => DrawRules::None,
        _ => {
            return Err(unknown("draw_rules", "draw rules of chess", setup.draw_rules, ["fide", "repetition", "none"]));
        }
    };
    let text = setup.position.split_once(':').map_or("start", |(_, text)| text);
    let position =
        Position::read(text).map_err(|cause| SetupError::new("position", format!("bad position: {cause}")))?;
    // These dots would be taken for those of a move number.
    let moves = setup.moves.replace("e.p.", "");
    erase(Chess::new(rules), Material, position, &Setup { moves: &moves, selective: false, ..*setup })
}

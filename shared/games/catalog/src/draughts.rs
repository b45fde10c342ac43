//! The draughts row: its evaluations and draw rules by name.

use std::sync::Arc;

use plygrid_draughts::{
    Brazilian, Draughts, DrawRules, English, Learned, Russian, SquareValues, Structure, Variant, Weights,
};
use plygrid_game::{Evaluation, Notation};
use plygrid_search::{Margin, Root, Selectivity, Technique};

use crate::probing::Probing;
use crate::{Loaded, Setup, SetupError, check_length, endings, game_name, learning, play_moves, small_boards};

const MAX_FEN_BYTES: usize = 4096;
pub(crate) const EVALUATIONS: [&str; 4] = ["material", "placement", "structure", "learned"];
const NAMES: [&str; 5] =
    ["draughts", "draughts/international", "draughts/english", "draughts/russian", "draughts/brazilian"];

pub(crate) fn load(setup: &Setup) -> Loaded {
    check_length("position", setup.position, MAX_FEN_BYTES)?;
    setup.refuse_combinatorial_options("draughts")?;
    let (name, (prefix, text)) =
        (game_name(setup.position), setup.position.split_once(':').unwrap_or((setup.position, "start")));
    let (text, offset) = match NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        true => (text, prefix.chars().count() + 1),
        false if name.to_ascii_lowercase().starts_with("draughts/") => {
            return Err(unknown("position", "game", name, NAMES));
        }
        false => (setup.position, 0),
    };
    let is_chosen =
        |rules: &DrawRules| setup.draw_rules.is_empty() || setup.draw_rules.eq_ignore_ascii_case(rules.name());
    let rules = DrawRules::ALL.into_iter().find(is_chosen);
    let rules = rules
        .ok_or_else(|| unknown("draw_rules", "draw rules", setup.draw_rules, DrawRules::ALL.map(DrawRules::name)))?;
    let (game, variant) = (Draughts::new(rules), Variant::named(name).unwrap_or_default());
    // Padding makes an error's column count from the start of what the user typed.
    let position = Draughts::of(variant, rules).read_position(&format!("{:offset$}{text}", ""));
    let position = position.map_err(|fault| SetupError::new("position", format!("bad position: {fault}")))?;
    let tables = endings::tables(setup, variant)?;
    let probed = tables.clone().filter(|_| setup.selective);
    let search = match (variant, setup.eval.to_ascii_lowercase().as_str()) {
        (Variant::English, _) => small_boards::load(English, rules, position, probed, setup),
        (Variant::Russian, _) => small_boards::load(Russian, rules, position, probed, setup),
        (Variant::Brazilian, _) => small_boards::load(Brazilian, rules, position, probed, setup),
        (_, "material") => erase(game, Probing(SquareValues::material(), probed), position, setup),
        (_, "placement") => erase(game, Probing(SquareValues::placement(), probed), position, setup),
        (_, "structure") => erase(game, Probing(Structure::default(), probed), position, setup),
        (_, "learned" | "") => erase(game, Probing(learning::evaluation(setup)?, probed), position, setup),
        _ => Err(unknown("eval", "evaluation", setup.eval, EVALUATIONS)),
    }?;
    Ok(endings::answer(search, tables, rules, setup))
}

pub(crate) fn evaluators() -> [String; 4] {
    let [material, placement] = [SquareValues::material(), SquareValues::placement()].map(|values| values.identity());
    [material, placement, Structure::default().identity(), Learned::new(Weights::shipped()).identity()]
}

pub(crate) fn unknown<'a>(
    field: &'static str,
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> SetupError {
    let name: String = name.chars().take(40).collect();
    SetupError::new(field, format!("unknown {what} {name:?}; choose from {}", Vec::from_iter(known).join(", ")))
}

pub(crate) fn selectivity(setup: &Setup) -> Result<Selectivity, SetupError> {
    let mut selectivity = Selectivity::default();
    for name in setup.without.split([',', '+']).map(str::trim).filter(|name| !name.is_empty()) {
        let technique = Technique::ALL.into_iter().find(|technique| technique.name().eq_ignore_ascii_case(name));
        let refusal = || unknown("without", "technique", name, Technique::ALL.map(Technique::name));
        selectivity = selectivity.without(technique.ok_or_else(refusal)?);
    }
    for (name, &value) in setup.margins.into_iter().flatten() {
        let margin =
            Margin::named(name).ok_or_else(|| unknown("margins", "margin", name, Margin::ALL.map(Margin::name)))?;
        let refusal = || SetupError::new("margins", format!("{name} is at most {}, not {value}", margin.most()));
        selectivity = selectivity.with_margin(margin, value).ok_or_else(refusal)?;
    }
    Ok(selectivity)
}

/// Plays the setup's moves and erases the types.
pub(crate) fn erase<G: Notation>(game: G, evaluation: impl Evaluation<G>, state: G::State, setup: &Setup) -> Loaded {
    if !setup.weights.is_empty() && !evaluation.identity().starts_with("learned") {
        return Err(SetupError::new("weights", "weights are for the learned evaluation of draughts"));
    }
    let selectivity = Some(selectivity(setup)?).filter(|_| setup.selective);
    let mut root = Root::new(game, evaluation, state, setup.salt).with_selectivity(selectivity);
    play_moves(setup.moves, |text| root.play_text(text))?;
    Ok(Arc::new(root))
}

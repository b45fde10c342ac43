//! The learned evaluation of draughts: finding its weights, and the self-play that they are fitted to.

use std::sync::{Arc, Mutex, PoisonError};

use plygrid_draughts::{
    Brazilian, Draughts, DrawRules, English, International, Learned, Move, Rules, Russian, Structure, Variant, Weights,
};
use plygrid_files::{Parcel, Shelf};
use plygrid_game::Evaluation;
use plygrid_search::{Calculated, Problem, Root, SearchError};
use plygrid_training::SelfPlay;

use crate::draughts::{selectivity, unknown};
use crate::probing::Probing;
use crate::{Loaded, Setup, SetupError, is_draughts, small_boards};

/// Keeps a report far below the size limit of a message.
const MAX_GAMES: u32 = 2000;
const MAX_NODES: u64 = 10_000_000;
/// A game loads its weights at every move, so the last few sets are kept.
const KEPT_WEIGHTS: usize = 4;

/// In [`Setup::weights`], those that were built into version 0.1.
pub const FIRST_WEIGHTS: &str = "0.1";

/// The hashes by which a problem's identity names those.
pub fn first_weights_hashes() -> [String; Variant::ALL.len()] {
    Variant::ALL.map(|variant| Weights::first_shipped(variant).hash())
}

impl Setup<'_> {
    /// Whether it searches with the learned evaluation, and names no weights.
    pub fn has_usual_weights(&self) -> bool {
        let is_learned = self.eval.is_empty() || self.eval.eq_ignore_ascii_case("learned");
        is_learned && self.weights.is_empty() && self.calculation.is_none() && is_draughts(self.position)
    }
}

fn shelf_name(weights: &Weights) -> String {
    format!("weights-{}", weights.hash())
}

/// Checks a file of weights and holds it on a shelf. Returns its name there, for [`Setup::weights`].
pub fn hold_weights(shelf: &Shelf, bytes: &[u8]) -> Result<String, String> {
    let name = shelf_name(&Weights::from_bytes(bytes).map_err(|error| error.to_string())?);
    shelf.hold(Parcel::new(&name, bytes).map_err(|error| error.to_string())?);
    Ok(name)
}

pub(crate) fn evaluation(setup: &Setup) -> Result<Learned, SetupError> {
    weights(Variant::International, setup).map(Learned::new)
}

pub(crate) fn weights(variant: Variant, setup: &Setup) -> Result<Arc<Weights>, SetupError> {
    let weights = match setup.weights {
        "" => Weights::shipped_for(variant),
        FIRST_WEIGHTS => Weights::first_shipped(variant),
        name => read(&setup.shelf(), name)?,
    };
    let [fitted, played] = [weights.variant(), variant].map(Variant::name);
    let refusal =
        || SetupError::new("weights", format!("the weights are for {fitted} draughts, and this game is {played}"));
    if fitted == played { Ok(weights) } else { Err(refusal()) }
}

fn read(shelf: &Shelf, name: &str) -> Result<Arc<Weights>, SetupError> {
    static KEPT: Mutex<Vec<(String, Arc<Weights>)>> = Mutex::new(Vec::new());
    let contents = format!("{name}.{}", shelf.digest(name).unwrap_or_default());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, weights)) = kept.iter().find(|(known, _)| *known == contents) {
        return Ok(weights.clone());
    }
    let parcel = shelf.read(name).map_err(|error| SetupError::new("weights", error))?;
    let weights = Weights::from_bytes(parcel.contents());
    let weights = Arc::new(
        weights.map_err(|cause| SetupError::new("weights", format!("cannot use the weights {name}: {cause}")))?,
    );
    kept.truncate(KEPT_WEIGHTS - 1);
    kept.insert(0, (contents, weights.clone()));
    Ok(weights)
}

pub(crate) fn self_play(batch: SelfPlay, setup: &Setup) -> Loaded {
    if batch.games > MAX_GAMES || batch.nodes > MAX_NODES {
        return Err(SetupError::new(
            "self_play",
            format!("the limits of self-play are {MAX_GAMES} games and {MAX_NODES} nodes a move"),
        ));
    }
    match (setup.variant(), setup.eval.to_ascii_lowercase().as_str()) {
        (_, name) if !["structure", "learned", ""].contains(&name) => {
            Err(unknown("eval", "evaluation for self-play", setup.eval, ["structure", "learned"]))
        }
        (Variant::English, _) => games_with(English, small_boards::evaluation(English, setup)?, batch, setup),
        (Variant::Russian, _) => games_with(Russian, small_boards::evaluation(Russian, setup)?, batch, setup),
        (Variant::Brazilian, _) => games_with(Brazilian, small_boards::evaluation(Brazilian, setup)?, batch, setup),
        (_, "structure") => games_with(International, Structure::default(), batch, setup),
        _ => games_with(International, evaluation(setup)?, batch, setup),
    }
}

fn games_with<V: Rules>(
    rules: V,
    evaluation: impl Evaluation<Draughts<V>> + Clone,
    batch: SelfPlay,
    setup: &Setup,
) -> Loaded {
    let (game, selectivity) = (Draughts::of(rules, DrawRules::default()), selectivity(setup)?.heeding_threats());
    let player = move |moves: &[Move]| -> Arc<dyn Problem> {
        let mut root =
            Root::new(game, Probing(evaluation.clone(), None), game.start(), 0).with_selectivity(Some(selectivity));
        moves.iter().for_each(|&played| root.play(played));
        Arc::new(root)
    };
    Ok(Calculated::of(format!("{} games of self-play", batch.games), move |host| {
        serde_json::to_string(&batch.play(rules.variant(), &player, host)?)
            .map_err(|error| SearchError::Failed(error.to_string()))
    }))
}

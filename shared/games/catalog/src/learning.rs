//! The learned evaluation of draughts: finding its weights, and the self-play that they are fitted to.

use std::sync::{Arc, Mutex, PoisonError};

use plygrid_draughts::{Draughts, Learned, Move, Structure, Weights};
use plygrid_files::{Parcel, shelf};
use plygrid_game::Evaluation;
use plygrid_search::{Calculated, Problem, Root, SearchError};
use plygrid_training::SelfPlay;

use crate::draughts::{selectivity, unknown};
use crate::probing::Probing;
use crate::{Loaded, Setup, SetupError};

/// Keeps a report far below the size limit of a message.
const MAX_GAMES: u32 = 2000;
const MAX_NODES: u64 = 10_000_000;
/// A game loads its weights at every move, so the last few sets are kept.
const KEPT_WEIGHTS: usize = 8;

fn shelf_name(weights: &Weights) -> String {
    format!("weights-{}", weights.hash())
}

/// Checks a file of weights and holds it on this process's shelf. Returns its name there, for [`Setup::weights`].
pub fn hold_weights(bytes: &[u8]) -> Result<String, String> {
    let name = shelf_name(&Weights::from_bytes(bytes).map_err(|error| error.to_string())?);
    shelf().hold(Parcel::new(&name, bytes).map_err(|error| error.to_string())?);
    Ok(name)
}

pub(crate) fn evaluation(setup: &Setup) -> Result<Learned, SetupError> {
    static KEPT: Mutex<Vec<(String, Arc<Weights>)>> = Mutex::new(Vec::new());
    let name = setup.weights;
    if name.is_empty() {
        return Ok(Learned::new(Weights::shipped()));
    }
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, weights)) = kept.iter().find(|(known, _)| known == name) {
        return Ok(Learned::new(weights.clone()));
    }
    let parcel = shelf().read(name).map_err(|error| SetupError(error.to_string()))?;
    let weights = Weights::from_bytes(parcel.contents());
    let weights = Arc::new(weights.map_err(|cause| SetupError(format!("cannot use the weights {name}: {cause}")))?);
    kept.truncate(KEPT_WEIGHTS - 1);
    kept.insert(0, (name.into(), weights.clone()));
    Ok(Learned::new(weights))
}

pub(crate) fn self_play(batch: SelfPlay, setup: &Setup) -> Loaded {
    if batch.games > MAX_GAMES || batch.nodes > MAX_NODES {
        return Err(SetupError(format!("the limits of self-play are {MAX_GAMES} games and {MAX_NODES} nodes a move")));
    }
    match setup.eval.to_ascii_lowercase().as_str() {
        "structure" => games_with(Structure::default(), batch, setup),
        "learned" | "" => games_with(evaluation(setup)?, batch, setup),
        _ => Err(unknown("evaluation for self-play", setup.eval, ["structure", "learned"])),
    }
}

fn games_with(evaluation: impl Evaluation<Draughts> + Clone, batch: SelfPlay, setup: &Setup) -> Loaded {
    let (game, selectivity) = (Draughts::default(), selectivity(setup.without)?.heeding_threats());
    let player = move |moves: &[Move]| -> Arc<dyn Problem> {
        let mut root =
            Root::new(game, Probing(evaluation.clone(), None), game.start(), 0).with_selectivity(Some(selectivity));
        moves.iter().for_each(|&played| root.play(played));
        Arc::new(root)
    };
    Ok(Calculated::of(format!("{} games of self-play", batch.games), move |host| {
        serde_json::to_string(&batch.play(&player, host)?).map_err(|error| SearchError::Failed(error.to_string()))
    }))
}

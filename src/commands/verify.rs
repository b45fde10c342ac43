//! `plygrid verify`

use std::path::PathBuf;

use clap::Args;
use plygrid_analysis::DraughtsProof;
use plygrid_proof::{MAX_PROOF_BYTES, Proof, Refutation};
use serde_json::json;

use crate::failure::Failure;
use crate::output::Output;
use crate::report::outcome_meaning;

#[derive(Args)]
pub(crate) struct Options {
    /// A file from `plygrid solve --proof`
    proof: PathBuf,
}

/// What a proof sets out to show, and its number of positions or why it does not.
struct Verdict {
    position: String,
    /// Played from the position.
    moves: String,
    is_misere: bool,
    claim: String,
    checked: Result<usize, Failure>,
}

fn check_draughts(proof: DraughtsProof) -> Verdict {
    let claim = proof.claim();
    let checked = proof.check().map_err(Failure::failed);
    Verdict { position: proof.position, moves: proof.moves, is_misere: false, claim, checked }
}

/// Bytes that are no proof are bad input.
fn check(bytes: &[u8]) -> Result<Verdict, Failure> {
    let proof = match Proof::from_bytes(bytes) {
        Ok(proof) => proof,
        Err(error) => {
            let text = plygrid_run::text::decode(bytes).unwrap_or_default();
            let proof = DraughtsProof::from_text(&text).ok_or_else(|| Failure::bad(error))?;
            return proof.map(check_draughts).map_err(Failure::bad);
        }
    };
    let game = plygrid_catalog::read_sum(&proof.position, proof.is_misere);
    let (contest, situation) = game.map_err(|error| Failure::BadInput(error.to_string()))?;
    let checked = proof.check(&contest, &situation);
    if let Err(Refutation::Shortage(shortage)) = checked {
        return Err(Failure::Failed(format!("the proof was not checked: {shortage}")));
    }
    let checked = checked.map_err(Failure::failed);
    let claim = proof.claim(&contest);
    Ok(Verdict { position: proof.position, moves: String::new(), is_misere: proof.is_misere, claim, checked })
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let bytes = plygrid_run::read_file(&options.proof, MAX_PROOF_BYTES)?;
    let Verdict { position, moves, is_misere, claim, checked } = match check(&bytes) {
        Err(Failure::BadInput(cause)) => {
            output.print(&json!({ "valid": false, "position": null, "claim": null, "error": cause }), "not valid")?;
            return Err(Failure::BadInput(format!("{} is not a proof: {cause}", options.proof.display())));
        }
        other => other?,
    };
    let json = json!({
        "valid": checked.is_ok(),
        "position": position,
        "moves": moves,
        "misere": is_misere,
        "claim": claim,
        "positions": checked.as_ref().ok(),
        "error": checked.as_ref().err().map(Failure::to_string),
    });
    let play = if is_misere { " under misère play" } else { "" };
    let position = if moves.is_empty() { position } else { format!("{position} after {moves}") };
    let meaning = outcome_meaning(&claim).map_or(claim.clone(), |meaning| format!("{claim}: {meaning}"));
    let standing =
        checked.as_ref().map_or("not valid".into(), |positions| format!("valid, with {positions} positions"));
    output.print(
        &json,
        &format!("Position   {}{play}\nClaim      {meaning}\nProof      {standing}", position.escape_debug()),
    )?;
    checked.map(drop)
}

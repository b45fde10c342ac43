//! `plygrid verify`

use std::path::PathBuf;

use clap::Args;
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

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let bytes = plygrid_run::read_file(&options.proof, MAX_PROOF_BYTES)?;
    let read = Proof::from_bytes(&bytes).map_err(|error| error.to_string()).and_then(|proof| {
        let game = plygrid_catalog::read_sum(&proof.position, proof.is_misere).map_err(|error| error.to_string())?;
        Ok((proof, game))
    });
    let (proof, (contest, situation)) = match read {
        Ok(read) => read,
        Err(cause) => {
            output.print(&json!({ "valid": false, "position": null, "claim": null, "error": cause }), "not valid")?;
            return Err(Failure::BadInput(format!("{} is not a proof: {cause}", options.proof.display())));
        }
    };
    let checked = proof.check(&contest, &situation);
    if let Some(shortage) = checked.as_ref().err().and_then(Refutation::shortage) {
        return Err(Failure::Failed(format!("the proof was not checked: {shortage}")));
    }
    let (checked, claim) = (checked.map_err(|error| error.to_string()), proof.claim(&contest));
    let json = json!({
        "valid": checked.is_ok(),
        "position": proof.position,
        "misere": proof.is_misere,
        "claim": claim,
        "positions": checked.as_ref().ok(),
        "error": checked.as_ref().err(),
    });
    let play = if proof.is_misere { " under misère play" } else { "" };
    let meaning = outcome_meaning(&claim).map_or(claim.clone(), |meaning| format!("{claim}: {meaning}"));
    let standing =
        checked.as_ref().map_or("not valid".into(), |positions| format!("valid, with {positions} positions"));
    output.print(
        &json,
        &format!("Position   {}{play}\nClaim      {meaning}\nProof      {standing}", proof.position.escape_debug()),
    )?;
    checked.map(drop).map_err(Failure::Failed)
}

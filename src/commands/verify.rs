//! `plygrid verify`

use std::path::PathBuf;

use clap::Args;
use plygrid_analysis::checking::{ProofFile, check, useful_shares};
use plygrid_proof::{MAX_PROOF_BYTES, Proof, Support};
use plygrid_run::Files;
use plygrid_run::describe::counted;
use serde_json::json;

use crate::failure::Failure;
use crate::output::Output;
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::report::outcome_meaning;
use crate::target::TargetOptions;

#[derive(Args)]
#[command(after_help = "A cluster checks the proof only if --cluster names it here.")]
pub(crate) struct Options {
    /// A file from `plygrid solve --proof`
    proof: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
}

/// What a proof sets out to show, and its positions and other grounds or why it does not.
struct Verdict {
    position: String,
    /// Played from the position.
    moves: String,
    is_misere: bool,
    claim: String,
    checked: Result<(usize, Vec<&'static str>), String>,
}

fn check_shares(proof: &Proof, mut target: TargetOptions, files: &Files) -> Result<Result<Support, String>, Failure> {
    target.sequential |= !target.names_a_cluster() && useful_shares(proof) == 1;
    target.ignores_environment = true;
    let checked = interruptibly(|interrupt| {
        Ok::<_, Failure>(check(proof, &target.open_for_calculations(files, interrupt)?, &Progress::of(1)))
    });
    checked??.map_err(|error| Failure::Failed(format!("the proof was not checked: {error}")))
}

fn judge(file: ProofFile, target: TargetOptions, files: &Files) -> Result<Verdict, Failure> {
    Ok(match file {
        ProofFile::Draughts(proof) => {
            let claim = proof.claim();
            let checked = proof.check().map(|positions| (positions, Vec::new())).map_err(|flaw| flaw.to_string());
            Verdict { position: proof.position, moves: proof.moves, is_misere: false, claim, checked }
        }
        ProofFile::Combinatorial(proof, game) => {
            let checked = check_shares(&proof, target, files)?.map(|support| (support.positions, support.grounds()));
            let claim = proof.claim(&game.0);
            Verdict { position: proof.position, moves: String::new(), is_misere: proof.is_misere, claim, checked }
        }
    })
}

fn rests_on(positions: usize, grounds: &[&str]) -> String {
    let played = match positions {
        0 if grounds.is_empty() => Some("the rules, which leave no choice".into()),
        0 => None,
        _ => Some(format!("every line from {}", counted(positions, "position"))),
    };
    Vec::from_iter(played.iter().map(String::as_str).chain(grounds.iter().copied())).join("; ")
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let file = match ProofFile::from_bytes(&plygrid_run::read_file(&options.proof, MAX_PROOF_BYTES)?) {
        Ok(file) => file,
        Err(cause) => {
            let json = json!({ "valid": false, "position": null, "claim": null, "error": cause.to_string() });
            output.print(&json, "not valid")?;
            return Err(Failure::BadInput(format!("{} is not a proof: {cause}", options.proof.display())));
        }
    };
    let Verdict { position, moves, is_misere, claim, checked } = judge(file, options.target, files)?;
    let json = json!({
        "valid": checked.is_ok(),
        "position": position,
        "moves": moves,
        "misere": is_misere,
        "claim": claim,
        "positions": checked.as_ref().ok().map(|(positions, _)| positions),
        "rests_on": checked.as_ref().ok().map(|(_, grounds)| grounds),
        "error": checked.as_ref().err(),
    });
    let play = if is_misere { " under misère play" } else { "" };
    let position = if moves.is_empty() { position } else { format!("{position} after {moves}") };
    let meaning = outcome_meaning(&claim).map_or(claim.clone(), |meaning| format!("{claim}: {meaning}"));
    let standing = match &checked {
        Ok((positions, grounds)) => format!("valid\nRests on   {}", rests_on(*positions, grounds)),
        Err(_) => "not valid".into(),
    };
    output.print(
        &json,
        &format!("Position   {}{play}\nClaim      {meaning}\nProof      {standing}", position.escape_debug()),
    )?;
    checked.map(drop).map_err(Failure::Failed)
}

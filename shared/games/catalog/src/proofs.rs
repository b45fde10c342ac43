//! The calculations that write and check a part of a proof.

use std::cell::RefCell;
use std::sync::Arc;

use plygrid_memory::{Claim, Idle};
use plygrid_proof::{Author, Proof, ProverError, Refutation};
use plygrid_search::{Calculated, SearchError};
use plygrid_solver::Judge;
use serde_json::json;

use crate::calculations::polling;
use crate::{Loaded, Setup, SetupError, read_sum};

/// A chapter's host is told of its work after so many lemmas.
const LEMMAS_PER_POLL: u64 = 64;

thread_local! {
    /// With the salt of the proof that this thread last worked on. Its values of components serve the next chapter.
    static DESK: RefCell<(u64, Idle<(Author, Judge)>)> = RefCell::default();
}

fn failed(cause: impl ToString) -> SearchError {
    SearchError::Failed(cause.to_string())
}

pub(crate) fn writing(setup: &Setup, head: &str, open: &[String], most_lemmas: usize, proof_salt: u64) -> Loaded {
    let proof = Proof::from_bytes(head.as_bytes()).map_err(|error| SetupError::new("lemmas", error.to_string()))?;
    let (contest, situation) = read_sum(&proof.position, proof.is_misere)?;
    proof.check_format(&contest).map_err(|error| SetupError::new("lemmas", error.to_string()))?;
    SetupError::unless(proof.format == plygrid_proof::Format::Lemmas, "lemmas", "only the third format has lemmas")?;
    let (open, salt) = (open.to_vec(), setup.salt);
    let name = format!("lemmas about {}", proof.position);
    Ok(Calculated::of(name, move |host| {
        let table = host.table().ok_or_else(|| failed("there is no table to write lemmas from"))?;
        let (mut poll, mut unreported) = (polling(host), 0);
        let stop = &mut |lemmas| {
            unreported += lemmas;
            (lemmas == 0 || unreported >= LEMMAS_PER_POLL) && poll(std::mem::take(&mut unreported))
        };
        // A panic loses what is on the desk.
        let (latest, kept) = DESK.take();
        let desk = if latest == proof_salt { kept } else { Idle::default() };
        let fresh = || (Author::new(&proof, &contest, &situation), Judge::new(&contest, salt, Arc::clone(&table)));
        let written =
            desk.with(fresh, |(author, judge)| author.write(&open, most_lemmas, &mut judge.advise(proof_salt, stop)));
        DESK.set((proof_salt, desk));
        match written {
            Ok(chapter) => Ok(json!(chapter).to_string()),
            Err(ProverError::Stopped) => Err(SearchError::Stopped),
            Err(error) => Err(failed(error)),
        }
    }))
}

pub(crate) fn checking(setup: &Setup, files: &[String], (own, shares): (u32, u32)) -> Loaded {
    SetupError::unless(own < shares, "check", format_args!("there is no share {own} among {shares}, counting from 0"))?;
    let (files, shelf) = (files.to_vec(), setup.shelf());
    Ok(Calculated::of(format!("share {} of {shares} of checking a proof", own + 1), move |host| {
        let (mut bytes, mut claim) = (Vec::new(), Claim::default());
        for name in &files {
            let part = shelf.read(name).map_err(failed)?;
            claim.cover(bytes.len() + part.contents().len()).map_err(failed)?;
            bytes.extend_from_slice(part.contents());
        }
        let proof = Proof::from_bytes(&bytes).map_err(failed)?;
        drop((bytes, claim));
        let (contest, situation) = read_sum(&proof.position, proof.is_misere).map_err(failed)?;
        match proof.check_share(&contest, &situation, (own as usize, shares as usize), &mut polling(host)) {
            Ok(support) => Ok(json!({ "fault": null, "support": support }).to_string()),
            Err(Refutation::False(fault)) => Ok(json!({ "fault": fault }).to_string()),
            Err(Refutation::Stopped) => Err(SearchError::Stopped),
            Err(Refutation::Shortage(shortage)) => Err(failed(shortage)),
        }
    }))
}

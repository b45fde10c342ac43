//! Reading a proof of either kind, and checking one of a combinatorial game on a session's threads.

use std::collections::BTreeMap;

use plygrid_files::Parcel;
use plygrid_game::Key;
use plygrid_proof::{Format, Proof, Support};
use plygrid_proto::job_spec::Calculation;
use plygrid_proto::{CheckRequest, JobSpec};
use plygrid_rulesets::{Contest, Situation};
use plygrid_run::{Event, Observer, RunError, Session, report_of};

use crate::DraughtsProof;

/// A proof travels as files of this size.
const PART_BYTES: usize = 64 << 20;
/// Every share reads all the lemmas, so a share of fewer bytes would gain nothing.
const LEAST_SHARE_BYTES: usize = 32 << 10;
const MOST_SHARES: usize = 64;
/// About what a share holds for each byte of the proof.
const MEMORY_PER_BYTE: usize = 10;

/// What a proof's file holds.
pub enum ProofFile {
    /// With its position.
    Combinatorial(Proof, Box<(Contest, Situation)>),
    /// A win in draughts.
    Draughts(DraughtsProof),
}

impl ProofFile {
    /// Bytes that are no proof are bad input.
    pub fn from_bytes(bytes: &[u8]) -> Result<ProofFile, RunError> {
        match Proof::from_bytes(bytes) {
            Ok(proof) => {
                let game = plygrid_catalog::read_sum(&proof.position, proof.is_misere).map_err(RunError::bad)?;
                Ok(ProofFile::Combinatorial(proof, game.into()))
            }
            Err(error) => {
                let text = plygrid_run::text::decode(bytes).unwrap_or_default();
                let proof = DraughtsProof::from_text(&text).ok_or_else(|| RunError::bad(error))?;
                proof.map(ProofFile::Draughts).map_err(RunError::bad)
            }
        }
    }
}

/// The most threads that would speed its check up.
pub fn useful_shares(proof: &Proof) -> usize {
    if proof.format == Format::Lemmas { (proof.walk.len() / LEAST_SHARE_BYTES).clamp(1, MOST_SHARES) } else { 1 }
}

/// What a proof rests on, or where it fails. The outer error says nothing against it.
pub fn check(proof: &Proof, session: &Session, observer: &dyn Observer) -> Result<Result<Support, String>, RunError> {
    let room = if session.is_remote() { usize::MAX } else { plygrid_memory::room() };
    let fitting = room / (MEMORY_PER_BYTE * proof.walk.len()).max(1);
    let shares = useful_shares(proof).min(session.threads()?).min(fitting).max(1) as u32;
    let hold = |part: &[u8]| {
        let Key { high, low } = Key::of_bytes(part);
        let name = format!("proof-{high:016x}{low:016x}");
        session.files().shelf().hold(Parcel::new(&name, part).map_err(RunError::failed)?);
        Ok(name)
    };
    let files = proof.to_bytes().chunks(PART_BYTES).map(hold).collect::<Result<Vec<_>, RunError>>()?;
    let job = |share| {
        let calculation = Some(Calculation::Check(CheckRequest { files: files.clone(), share, shares }));
        ((), Some(JobSpec { position: proof.position.clone(), calculation, ..JobSpec::default() }))
    };
    let (mut verdict, mut checked) = (Ok(Support::default()), BTreeMap::new());
    session.run((0..shares).map(job), &(), |event| {
        match event {
            Event::Progress(job) => {
                checked.insert(job.id.clone(), job.statistics.as_ref().map_or(0, |spent| spent.nodes));
                observer.show(&format!("checking the proof: {} positions", checked.values().sum::<u64>()));
            }
            Event::Ended(_, job) => {
                let mut report = report_of(&job)?;
                match (&mut verdict, report["fault"].as_str()) {
                    (Ok(_), Some(fault)) => verdict = Err(fault.into()),
                    (Ok(all), None) => {
                        *all += serde_json::from_value(report["support"].take()).map_err(RunError::failed)?
                    }
                    (Err(_), _) => {}
                }
            }
            Event::Due(()) => {}
        }
        Ok::<_, RunError>(())
    })?;
    // An interrupt leaves shares out.
    session.interrupt().check().map(|()| verdict)
}

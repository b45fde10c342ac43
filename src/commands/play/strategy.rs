//! The opponent of `play --proof`.

use std::path::Path;

use plygrid_analysis::DraughtsProof;
use plygrid_analysis::checking::ProofFile;
use plygrid_game::{MoveStyle, Notation, Side};
use plygrid_jobs::Load;
use plygrid_proof::{Guarantee, MAX_PROOF_BYTES, Playbook, Proof};
use plygrid_proto::{JobSpec, Player};

use crate::failure::Failure;

/// Gives its move after a job's moves, unless the proof argues from theory there.
pub(super) type Choose = Box<dyn FnMut(&JobSpec) -> Option<String>>;

/// One strategy of a proof that has passed its check.
pub(super) struct Strategy {
    pub(super) start: JobSpec,
    pub(super) player: Side,
    pub(super) choose: Choose,
}

impl Strategy {
    /// `asked` may say who starts. The strategy moves second if one does, unless it `must_start`.
    pub(super) fn read(path: &Path, asked: JobSpec, must_start: bool) -> Result<Strategy, Failure> {
        let file = ProofFile::from_bytes(&plygrid_run::read_file(path, MAX_PROOF_BYTES)?);
        let file = file.map_err(|cause| Failure::BadInput(format!("{} is not a proof: {cause}", path.display())))?;
        let (ProofFile::Combinatorial(Proof { position, .. }, _) | ProofFile::Draughts(DraughtsProof { position, .. })) =
            &file;
        let text_of =
            |text: &str| JobSpec { position: text.into(), ..JobSpec::default() }.load().map(|game| game.position());
        if !asked.position.is_empty() && text_of(&asked.position)? != text_of(position)? {
            return Err(Failure::BadInput(format!(
                "{} is about another position: {}",
                path.display(),
                position.escape_debug()
            )));
        }
        let unsound = |cause: String| Failure::Failed(format!("{} did not pass its check: {cause}", path.display()));
        let (proof, (contest, situation)) = match file {
            ProofFile::Combinatorial(proof, game) => (proof, *game),
            ProofFile::Draughts(proof) => {
                let (player, choose) = proof.playbook().map_err(|flaw| unsound(flaw.to_string()))?;
                let start = JobSpec { position: proof.position, moves: proof.moves, ..asked };
                return Ok(Strategy { start, player, choose: Box::new(choose) });
            }
        };
        let starts = |one: &Guarantee| one.first == one.player;
        let is_asked = |one: &Guarantee| asked.first.is_none() || one.first == asked.first().into();
        let fitting = proof.guarantees.iter().copied().filter(|one| is_asked(one) && (starts(one) || !must_start));
        let lacking =
            || format!("the proof has no strategy for that order of play; it shows {}", proof.claim(&contest));
        let guarantee = fitting.min_by_key(starts).ok_or_else(|| Failure::BadInput(lacking()))?;
        let playbook = Playbook::of(&proof, guarantee, &contest, &situation);
        let mut playbook = playbook.map_err(|refutation| unsound(refutation.to_string()))?;
        let choose = move |spec: &JobSpec| {
            let (_, situation) = plygrid_catalog::read_situation(&spec.setup()).ok()?;
            let chosen = playbook.choose(&contest, &situation)?;
            Some(contest.write_move(&situation, chosen, MoveStyle::Standard))
        };
        let first = Some(Player::from(guarantee.first).into());
        // With no limit, the solver's moves keep the win where the proof names none.
        let start =
            JobSpec { position: proof.position, misere: proof.is_misere, first, time_us: None, nodes: None, ..asked };
        Ok(Strategy { start, player: guarantee.player, choose: Box::new(choose) })
    }
}

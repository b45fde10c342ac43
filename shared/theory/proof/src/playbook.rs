//! Playing the strategy of a proof that has been checked.

use foldhash::HashMap;
use plygrid_game::Game;
use plygrid_memory::{Claim, Shortage};
use plygrid_rulesets::{Cells, Contest, Position, Situation};

use crate::chains::Connections;
use crate::check::Refutation;
use crate::lemmas::Lemmas;
use crate::{Format, Guarantee, Proof, bytes_of};

/// A summand's place, and its position afterwards.
type Move = (usize, Position);

/// The moves of one strategy.
pub struct Playbook {
    pub(crate) guarantee: Guarantee,
    /// Whichever of these its format has.
    lines: HashMap<Situation, Move>,
    pub(crate) connections: Option<Connections>,
    lemmas: Option<Lemmas>,
    claim: Claim,
}

impl Playbook {
    /// Checks a proof, and keeps the strategy for one of its guarantees.
    pub fn of(
        proof: &Proof,
        guarantee: Guarantee,
        contest: &Contest,
        situation: &Situation,
    ) -> Result<Playbook, Refutation> {
        proof.check_format(contest)?;
        let (lines, connections, lemmas, claim) = Default::default();
        let mut playbook = Playbook { guarantee, lines, connections, lemmas, claim };
        if proof.format == Format::Lemmas {
            playbook.lemmas.insert(Lemmas::new(proof, contest, situation)).check(proof, (0, 1), &mut |_| false)?;
        } else {
            proof.follow_lines(contest, situation, Some(&mut playbook))?;
        }
        Ok(playbook)
    }

    pub(crate) fn note_move(&mut self, situation: &Situation, chosen: Move) -> Result<(), Shortage> {
        self.lines.insert(situation.clone(), chosen);
        self.claim.cover(2 * bytes_of(self.lines.len(), situation))
    }

    /// The player's move. There is none where the proof argues from theory, and names no line of play.
    pub fn choose(&mut self, contest: &Contest, situation: &Situation) -> Option<Move> {
        let player = self.guarantee.player;
        let wins = |played: &Move| {
            let next = contest.play(situation, *played);
            match (&mut self.lemmas, &self.connections) {
                (Some(Lemmas { proved, .. }), _) => {
                    let form = proved.sums.form(&next, player);
                    proved.holds(&form)
                }
                (_, Some(connections)) => is_connected(connections, played.1.sides(player).0, played.1.empty),
                _ => false,
            }
        };
        self.lines.get(situation).copied().or_else(|| contest.moves(situation).into_iter().find(wins))
    }
}

fn is_connected(connections: &Connections, stones: Cells, free: Cells) -> bool {
    let is_whole = |carrier: &Cells| carrier & !(stones | free) == 0;
    connections.has_chain(stones)
        || connections.carriers.iter().any(|(needed, carriers)| needed & !stones == 0 && carriers.iter().any(is_whole))
}

//! Drives a circuit and an interpreter side by side.

use std::sync::Arc;

use plygrid_gdl::{Description, Machine, Move, Overrun, Reasoner, State};

pub(crate) const QUARRY: &str = include_str!("../../../../../examples/gdl/quarry.kif");
pub(crate) const SMUGGLER: &str = include_str!("../../../../../examples/gdl/smuggler.pl");

/// The compiled machine, then the interpreted one.
pub(crate) fn machines(description: &Description) -> [Arc<Machine>; 2] {
    [Machine::compile(description).unwrap(), Machine::interpreted(description)].map(Arc::new)
}

/// Reasoners for rules that must ground.
pub(crate) fn reasoners(text: &str) -> [Reasoner; 2] {
    let machines = machines(&Description::parse(text).unwrap());
    assert!(machines[0].is_circuit() && !machines[1].is_circuit(), "{text}");
    machines.map(|machine| machine.reasoner())
}

pub(crate) fn legal(reasoner: &mut Reasoner, state: &State, role: usize) -> Result<Vec<Move>, Overrun> {
    let mut moves = Vec::new();
    reasoner.legal(state, role, &mut moves).map(|()| moves)
}

/// All that a reasoner says along a random walk, which sometimes jumps back to an earlier state.
fn transcript(machine: &Arc<Machine>, steps: usize, seed: u64) -> Result<Vec<String>, Overrun> {
    let (mut reasoner, mut random) = (machine.reasoner(), fastrand::Rng::with_seed(seed));
    let mut states = vec![reasoner.initial()?];
    let mut lines = Vec::new();
    for _ in 0..steps {
        let state = states[if random.u8(..4) == 0 { random.usize(..states.len()) } else { states.len() - 1 }].clone();
        lines.push(format!("{:?} {}", reasoner.write_state(&state), reasoner.is_terminal(&state)?));
        let mut joint = Vec::new();
        for role in 0..machine.roles().len() {
            let moves = legal(&mut reasoner, &state, role)?;
            lines.extend(moves.iter().map(|one| reasoner.write_move(one)));
            lines.push(match reasoner.goals(&state, role) {
                Err(Overrun::GoalValue) => "no number".to_owned(),
                goals => format!("{:?}", goals?),
            });
            joint.extend(random.choice(moves));
        }
        if joint.len() == machine.roles().len() {
            states.push(reasoner.next(&state, &joint)?);
        }
    }
    Ok(lines)
}

/// Returns whether the rules were accepted and grounded, so that two methods were really compared.
pub(crate) fn assert_agree(text: &str, steps: usize, seed: u64) -> bool {
    let Ok(description) = Description::parse(text) else { return false };
    let [fast, slow] = machines(&description);
    let (found, expected) = (transcript(&fast, steps, seed), transcript(&slow, steps, seed));
    // From the top down, a cycle through `not` can be met in a rule that grounding shows never to fire.
    if fast.is_circuit() && found.is_ok() && expected == Err(Overrun::Paradox) {
        return false;
    }
    assert_eq!(found, expected, "seed {seed}:\n{text}");
    fast.is_circuit()
}

//! A few random games, to guess whether minimax will serve and to find faults that lie deep.
//! Every process plays the same ones.

use plygrid_game::{Key, Score};
use plygrid_search::SearchError;

use super::Outset;
use super::referee::{Referee, choosers};
use super::turns::{GOALS, greatest_lead};

const GAMES: u64 = 200;
/// Joint moves in all, on the circuit and on the far slower interpreter.
const STEPS: [u64; 2] = [4000, 300];

/// What the goals add up to, if two roles seem to take turns for a constant sum.
///
/// # Errors
/// If one of the games meets a fault in the rules.
pub(super) fn constant_sum(referee: &mut Referee, outset: &Outset) -> Result<Option<Score>, SearchError> {
    let mut steps = STEPS[usize::from(!outset.machine.is_circuit())];
    let mut sum = None;
    let mut is_suited = referee.roles().len() == 2;
    for _ in 0..GAMES {
        let mut state = outset.state.clone();
        let mut line = Vec::new();
        let mut seen = foldhash::HashSet::default();
        let goals = loop {
            let stage = referee.stage(&state).map_err(|fault| outset.explain(referee, fault, line.clone()))?;
            if stage.count() == 0 {
                break referee.goals(&state).map_err(|fault| outset.explain(referee, fault, line.clone()))?;
            }
            is_suited &= choosers(&stage.counts).count() <= 1 && seen.insert(state.key());
            if steps == 0 {
                return Ok(sum.filter(|_| is_suited));
            }
            steps -= 1;
            let index = (Key::of_pair(steps, 0).high % stage.count() as u64) as usize;
            state =
                referee.next(&state, &stage, index).map_err(|fault| outset.explain(referee, fault, line.clone()))?;
            line.push(index);
        };
        let total = goals.iter().copied().fold(0, Score::saturating_add);
        let is_usual = goals.iter().all(|goal| GOALS.contains(goal)) && greatest_lead(total) > 0;
        is_suited &= !line.is_empty() && is_usual && *sum.get_or_insert(total) == total;
    }
    Ok(sum.filter(|_| is_suited))
}

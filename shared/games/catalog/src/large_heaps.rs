//! Misère heaps of an octal game that have too many moves to list. The game's quotient answers for them.

use std::sync::Arc;

use plygrid_game::Side;
use plygrid_heaps::{Code, Move, Quotient};
use plygrid_rulesets::{LEFT, RIGHT};
use plygrid_search::{Describe, Problem, Prospect, Solution, Work};

use crate::sums::{MAX_SUMMANDS, octal_code, summands};
use crate::{Loaded, Setup, SetupError, play_moves};

/// Heaps with fewer counters in all have few enough moves, so their refusal had another cause.
const LEAST_COUNTERS: u64 = 1000;

struct LargeHeaps {
    name: String,
    heaps: Vec<u64>,
    solution: Solution,
}

/// `None` unless the setup is of such heaps.
pub(crate) fn load(setup: &Setup) -> Option<Loaded> {
    let (name, code, heaps) = read(setup.position).filter(|_| setup.misere)?;
    let counters = heaps.iter().fold(0, |all: u64, &heap| all.saturating_add(heap));
    (counters >= LEAST_COUNTERS && heaps.len() <= MAX_SUMMANDS).then(|| solve(name, code, heaps, setup))
}

fn read(position: &str) -> Option<(String, Code, Vec<u64>)> {
    let (mut game, mut heaps) = (None, Vec::new());
    for summand in summands(position) {
        let (name, sizes) = summand.split_once(':')?;
        let name = name.trim().to_ascii_lowercase();
        let code = octal_code(&name)?;
        (game.get_or_insert((name, code)).1 == code).then_some(())?;
        heaps.extend(sizes.split(',').map(|size| size.trim().parse::<u64>().ok()).collect::<Option<Vec<_>>>()?);
    }
    game.map(|(name, code)| (name, code, heaps))
}

fn solve(name: String, code: Code, mut heaps: Vec<u64>, setup: &Setup) -> Loaded {
    if setup.all_moves {
        return Err(SetupError::new("all_moves", "these heaps have too many moves for --all-moves"));
    }
    let mut mover = setup.first.unwrap_or(LEFT);
    play_moves(setup.moves, |text| play(&code, &mut heaps, text).map(|()| mover = mover.opponent()))?;
    let quotient = Quotient::quick(code, usize::MAX);
    let Some(outcome) = quotient.outcome(heaps.iter().copied()) else {
        return Err(SetupError::new(
            "position",
            format!(
                "heaps this large need a complete misère quotient, and that of {code} shows no period by heap {}; \
             `plygrid quotient {code} --query HEAPS` tries for longer",
                quotient.largest_heap()
            ),
        ));
    };
    let moves = Vec::from_iter(quotient.winning_move(&heaps).map(|winning| spell(&winning, heaps.len())));
    let score = if outcome == plygrid_heaps::Outcome::N { 1 } else { -1 };
    let prospect = |first: Side| Prospect { first, score, moves: moves.clone() };
    // Once moves have been played, it is somebody's turn.
    let sides = if setup.first.is_some() || !setup.moves.trim().is_empty() { vec![mover] } else { vec![LEFT, RIGHT] };
    let solution =
        Solution { prospects: sides.into_iter().map(prospect).collect(), is_whole: true, ..Solution::default() };
    Ok(Arc::new(LargeHeaps { name, heaps, solution }))
}

/// As for small heaps: `2:=7+3` leaves 7 and 3 of the second heap.
fn spell(Move { index, leaves, .. }: &Move, heaps: usize) -> String {
    let place = if heaps > 1 { format!("{}:", index + 1) } else { String::new() };
    let left = Vec::from_iter(leaves.iter().rev().map(u64::to_string)).join("+");
    format!("{place}={}", if left.is_empty() { "0" } else { &left })
}

fn play(code: &Code, heaps: &mut Vec<u64>, text: &str) -> Result<(), String> {
    let read = || {
        let (place, left) = text.split_once('=')?;
        let place: usize =
            if heaps.len() == 1 && place.is_empty() { 1 } else { place.strip_suffix(':')?.parse().ok()? };
        let left: Vec<u64> = left.split('+').map(|size| size.parse().ok()).collect::<Option<_>>()?;
        let (index, leaves) = (place.checked_sub(1)?, if left == [0] { &[] } else { &left[..] });
        (!leaves.contains(&0) && code.allows(*heaps.get(index)?, leaves)).then_some((index, left))
    };
    let (index, left) = read().ok_or("it is not a legal move; 2:=7+3 would leave 7 and 3 of the second heap")?;
    heaps.splice(index..=index, left);
    Ok(())
}

impl Problem for LargeHeaps {
    fn identity(&self) -> String {
        format!("{} on heaps, misère, by its quotient", self.name)
    }

    fn position(&self) -> String {
        format!("{}:{}", self.name, Vec::from_iter(self.heaps.iter().map(u64::to_string)).join(","))
    }

    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Known(self.solution.clone())
    }
}

//! Albert's Candy Nim: Nim, played first for the last move and then for the most counters.
//!
//! So a player who can win at Nim has only the moves that do, and the points are the counters. A position's `left` has
//! a byte for each heap.

use plygrid_game::{Score, Side};

use crate::lead::read_lead;
use crate::text::{number, settings};
use crate::{Cells, Fault, Kind, Position, Reading, Ruleset, fail_if};

const MOST_HEAPS: usize = size_of::<Cells>();

type Heaps = [u8; MOST_HEAPS];

struct CandyNim {
    heaps: usize,
}

/// Reads heaps joined by commas, and then `;score=` with Left's lead.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [score]) = settings(text, ["score"])?;
    let (texts, mut heaps) = (Vec::from_iter(body.split(',')), Heaps::default());
    fail_if!(texts.len() > MOST_HEAPS, texts[MOST_HEAPS], "there may be at most {MOST_HEAPS} heaps");
    for (heap, text) in heaps.iter_mut().zip(&texts) {
        *heap = number(text, "a heap", 0..=u8::MAX.into())? as u8;
    }
    Ok(Reading::of(CandyNim { heaps: texts.len() }, of_heaps(heaps).with_lead(read_lead(score)?)))
}

fn of_heaps(heaps: Heaps) -> Position {
    Position { left: Cells::from_le_bytes(heaps), ..Position::default() }
}

impl Ruleset for CandyNim {
    named!("candynim", Kind::Scoring { has_points: true });

    fn board(&self) -> String {
        format!("{} heaps", self.heaps)
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let heaps = position.left.to_le_bytes();
        let nim_sum = heaps.iter().fold(0, |sum, heap| sum ^ heap);
        for (place, heap) in heaps.into_iter().enumerate() {
            for rest in (0..heap).filter(|&rest| nim_sum == 0 || rest == heap ^ nim_sum) {
                let mut after = heaps;
                after[place] = rest;
                options.push(of_heaps(after).with_lead(position.lead()).scoring(side, (heap - rest).into()));
            }
        }
    }

    fn write(&self, position: &Position) -> String {
        position.left.to_le_bytes().map(|heap| heap.to_string())[..self.heaps].join(",") + &position.write_lead()
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let place = (before.left ^ after.left).trailing_zeros() as usize / 8;
        format!("{}={}", place + 1, after.left.to_le_bytes()[place])
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        position.lead()
    }

    fn bank(&self, position: &Position) -> (Score, Position) {
        let mut heaps = position.left.to_le_bytes();
        heaps.sort_unstable();
        (position.lead(), of_heaps(heaps))
    }

    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        (after.lead() - before.lead()).abs()
    }
}

//! Openings from a seed. They depend on nothing but the rules and the `structure` evaluation, and so never change.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use plygrid_catalog::Setup;
use plygrid_draughts::Variant;
use plygrid_game::{Depth, Key, Score, Side};
use plygrid_search::Method;

use crate::Board;

/// Plain alpha-beta judges an opening at each of these. The first ones weed out most at little cost.
const DEPTHS: [Depth; 3] = [4, 7, 8];
const FEWEST_MOVES: usize = 3;
/// After this many failures in a row the short openings are running out, and all grow by a ply.
const TRIES: u32 = 2000;
const MOST_EXTRA_PLIES: u64 = 20;

/// How level an opening is. Both sides always have as many men.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    /// A few moves in, and within 15 hundredths of a man.
    Balanced,
    /// Further in, and 25 to 80 hundredths better for one side, so that fewer games are drawn.
    Unbalanced,
}

/// Distinct openings, by random play.
pub struct Openings {
    variant: Variant,
    plies: RangeInclusive<u64>,
    lead: RangeInclusive<Score>,
    /// Keys are stored, so unlike a library's generator they stay the same from release to release.
    random: Key,
    seen: HashSet<String>,
    extra_plies: u64,
}

impl Openings {
    /// The series that a seed gives.
    pub fn new(variant: Variant, balance: Balance, seed: u64) -> Openings {
        let (plies, lead) = match (balance, variant) {
            (Balance::Balanced, Variant::International) => (6..=10, 0..=15),
            (Balance::Balanced, _) => (4..=7, 0..=15),
            (Balance::Unbalanced, Variant::International) => (16..=32, 25..=80),
            (Balance::Unbalanced, _) => (8..=16, 25..=80),
        };
        Openings { variant, plies, lead, random: Key::of_pair(seed, 0), seen: HashSet::new(), extra_plies: 0 }
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.random = self.random.with(1);
        self.random.high % limit
    }

    fn attempt(&mut self) -> Option<Board> {
        let mut board = Board::start(self.variant);
        for _ in 0..self.plies.start() + self.extra_plies + self.below(self.plies.end() - self.plies.start() + 1) {
            let legal = board.legal_moves();
            board.play(*legal.get(self.below(legal.len().max(1) as u64) as usize)?);
        }
        let is_open = board.is_quiet() && board.legal_moves().len() >= FEWEST_MOVES;
        if !is_open || board.count(Side::First) != board.count(Side::Second) || !self.seen.insert(board.fen()) {
            return None;
        }
        let position = self.variant.qualify(&board.fen());
        let problem =
            plygrid_catalog::load(&Setup { position: &position, eval: "structure", ..Setup::default() }).ok()?;
        let suits =
            |depth| problem.census(depth, Method::Ordered).is_some_and(|found| self.lead.contains(&found.score.abs()));
        DEPTHS.into_iter().all(suits).then(|| Board::read(self.variant, &position).ok())?
    }
}

impl Iterator for Openings {
    type Item = Board;

    fn next(&mut self) -> Option<Board> {
        for _ in 0..=MOST_EXTRA_PLIES {
            if let Some(board) = (0..TRIES).find_map(|_| self.attempt()) {
                return Some(board);
            }
            // Rare openings fail by chance too, so the short ones get another turn.
            self.extra_plies = (self.extra_plies + 1) % (MOST_EXTRA_PLIES + 1);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openings_go_on_when_the_longest_have_failed() {
        let usual = Openings::new(Variant::Russian, Balance::Unbalanced, 1);
        let mut openings = Openings { extra_plies: MOST_EXTRA_PLIES, ..usual };
        while openings.extra_plies == MOST_EXTRA_PLIES {
            assert!(openings.next().is_some());
        }
    }
}

//! A memoised minimax that uses the rules and no game theory.

use std::collections::HashMap;

use plygrid_game::{Game, MoveStyle, Notation, Score, Side};
use plygrid_rulesets::{Contest, LEFT, RIGHT, Situation};

/// Searches one contest, which must not be loopy.
pub(crate) struct Naive {
    pub(crate) contest: Contest,
    pub(crate) start: Situation,
    known: HashMap<Situation, Score>,
}

impl Naive {
    pub(crate) fn new(contest: Contest, start: Situation) -> Naive {
        Naive { contest, start, known: HashMap::new() }
    }

    /// Under normal play, or for the payoff if the game has one.
    pub(crate) fn read(text: &str) -> Naive {
        Naive::read_as(text, false)
    }

    pub(crate) fn read_as(text: &str, is_misere: bool) -> Naive {
        let (contest, start) =
            plygrid_catalog::read_sum(text, is_misere).unwrap_or_else(|error| panic!("{text}: {error}"));
        Naive::new(contest, start)
    }

    /// Left's payoff under best play. Without points, a win is 1 and a loss -1.
    pub(crate) fn value(&mut self, situation: &Situation) -> Score {
        if let Some(&value) = self.known.get(situation) {
            return value;
        }
        let (sign, mut best) = (sign(situation.mover), None);
        for legal in self.contest.moves(situation) {
            best = best.max(Some(sign * self.value(&self.contest.play(situation, legal))));
            if best == Some(1) && !self.contest.has_payoff() {
                break;
            }
        }
        let value = best.map_or_else(|| self.contest.payoff(situation), |best| sign * best);
        self.known.insert(situation.clone(), value);
        value
    }

    /// Left's payoff from the start.
    pub(crate) fn score(&mut self, first: Side) -> Score {
        self.value(&self.contest.with_turn(&self.start, first))
    }

    /// `L`, `R`, `N` or `P`, for a game without draws.
    pub(crate) fn outcome(&mut self) -> char {
        match (self.score(LEFT) > 0, self.score(RIGHT) < 0) {
            (true, true) => 'N',
            (true, false) => 'L',
            (false, true) => 'R',
            (false, false) => 'P',
        }
    }

    /// The names of the opening moves that win, in the order of the rules.
    pub(crate) fn winning_moves(&mut self, first: Side) -> Vec<String> {
        let (contest, start) = (self.contest.clone(), self.contest.with_turn(&self.start, first));
        let moves = contest.moves(&start).into_iter();
        let winning = moves.filter(|&legal| sign(start.mover) * self.value(&contest.play(&start, legal)) > 0);
        winning.map(|legal| contest.write_move(&start, legal, MoveStyle::Standard)).collect()
    }
}

/// The outcome class of a text under normal play.
pub(crate) fn outcome(text: &str) -> char {
    Naive::read(text).outcome()
}

fn sign(side: Side) -> Score {
    if side == LEFT { 1 } else { -1 }
}

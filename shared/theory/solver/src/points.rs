//! A scoring game as an [`Arena`].

use plygrid_game::{Bounds, Key, Score, Side};
use plygrid_rulesets::{Bits, Candidate, Contest, LEFT, Position};
use plygrid_search::SearchError;

use crate::arena::{Arena, Features, Start, Step};
use crate::evaluator::Rules;

#[derive(Clone, Copy)]
pub(crate) struct Turn<C: Bits> {
    position: Position<C>,
    mover: Side,
}

impl<C: Bits> Default for Turn<C> {
    fn default() -> Turn<C> {
        Turn { position: Position::default(), mover: LEFT }
    }
}

/// Turns Left's points into those of `side`.
pub(crate) fn for_side(points: Score, side: Side) -> Score {
    if side == LEFT { points } else { -points }
}

pub(crate) struct Points<C: Bits> {
    rules: Rules<C>,
    options: Vec<Position<C>>,
    candidates: Vec<Candidate<C>>,
}

impl<C: Bits> Points<C> {
    pub(crate) fn new(contest: &Contest<C>, salt: Key) -> Points<C> {
        let rules = Rules::all_of(contest).swap_remove(0);
        Points { rules: Rules { salt: rules.salt.plus(salt), ..rules }, options: Vec::new(), candidates: Vec::new() }
    }

    fn can_move(&mut self, position: &Position<C>, side: Side) -> bool {
        self.options.clear();
        self.rules.ruleset.options(position, side, &mut self.options);
        !self.options.is_empty()
    }
}

impl<C: Bits> Arena for Points<C> {
    type Start = Start<C>;
    type State = Turn<C>;
    type Choice = Position<C>;

    const RANGE: Bounds = Bounds::OPEN;
    const HAS_FEATURES: bool = true;

    fn start(&mut self, Start { situation, .. }: &Start<C>, turn: &mut Turn<C>) -> Result<(), SearchError> {
        *turn = Turn { position: situation.summands[0].1, mover: situation.mover };
        Ok(())
    }

    fn list(&mut self, Turn { position, mover }: &Turn<C>, choices: &mut Vec<(Position<C>, i32)>) {
        self.rules.ruleset.candidates(position, *mover, &mut self.options, &mut self.candidates);
        choices.extend(self.candidates.drain(..).map(|option| (option.position, option.rank)));
    }

    fn play(&mut self, turn: &Turn<C>, after: &Position<C>, next: &mut Turn<C>) -> Result<Step, SearchError> {
        let due =
            if self.rules.ruleset.moves_again(&turn.position, after) { turn.mover } else { turn.mover.opponent() };
        let mover = [due, due.opponent()].into_iter().find(|&side| self.can_move(after, side));
        *next = Turn { position: *after, mover: mover.unwrap_or(due) };
        let (banked, rest) = self.rules.ruleset.bank(after);
        Ok(Step {
            key: rest.key(self.rules.salt).with(next.mover as u64),
            banked: for_side(banked, next.mover),
            turn_changes: next.mover != turn.mover,
            ended: mover.is_none().then(|| self.stuck(next)),
            promise: 0,
        })
    }

    fn features(&self, turn: &Turn<C>, after: &Position<C>) -> Features {
        self.rules.features(&turn.position, after, turn.mover)
    }

    /// Mirror images share a step's key, but list their moves in different orders.
    fn name(&self, Turn { position, mover }: &Turn<C>, _: &Step) -> Key {
        position.key(self.rules.salt).with(*mover as u64)
    }

    fn stuck(&self, Turn { position, mover }: &Turn<C>) -> Score {
        for_side(self.rules.ruleset.payoff(position, *mover), *mover)
    }

    fn looks_ahead(&self, _: &Turn<C>) -> bool {
        false
    }
}

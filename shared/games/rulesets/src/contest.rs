//! Play from the rules alone: a sum, whose turn it is, and who has won.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::{Game, Key, MoveStyle, Notation, Score, Side};

use crate::turns::{MOST_FREE_CELLS, WholeTurns, write_integer};
use crate::{Bits, Cells, Kind, LEFT, Position, Reading, Ruleset, side_name};

/// The rulesets of a sum, and the way it is won.
#[derive(Clone)]
pub struct Contest<C: Bits = Cells> {
    rulesets: Vec<Arc<dyn Ruleset<C>>>,
    kind: Kind,
    is_misere: bool,
}

/// A sum's positions, and the player whose turn it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Situation<C = Cells> {
    /// Each with its place in [`Contest::rulesets`].
    pub summands: Vec<(usize, Position<C>)>,
    /// Who moves.
    pub mover: Side,
}

impl<C: Bits> Contest<C> {
    /// The sum of the readings, with Left to move.
    ///
    /// # Errors
    /// The place of a reading that has no meaning here, and the reason.
    pub fn new(readings: Vec<Reading<C>>, is_misere: bool) -> Result<(Contest<C>, Situation<C>), (usize, String)> {
        let is_sum = readings.len() > 1;
        let (mut rulesets, mut summands) = (Vec::<Arc<dyn Ruleset<C>>>::new(), Vec::new());
        for (place, Reading { mut rules, positions }) in readings.into_iter().enumerate() {
            if let Some(reason) = refusal(rules.kind(), is_sum, is_misere) {
                return Err((place, format!("{} {reason}", rules.name())));
            }
            if is_sum && matches!(rules.kind(), Kind::Scoring { .. }) {
                if positions.iter().any(|position| position.empty.count_ones() > MOST_FREE_CELLS) {
                    let reason = format!("{} may have at most {MOST_FREE_CELLS} free cells in a sum", rules.name());
                    return Err((place, reason));
                }
                rules = Arc::new(WholeTurns(rules));
            }
            let known =
                rulesets.iter().position(|known| (known.name(), known.board()) == (rules.name(), rules.board()));
            summands.extend(positions.into_iter().map(|position| (known.unwrap_or(rulesets.len()), position)));
            rulesets.extend(known.is_none().then_some(rules));
        }
        let kind = rulesets.iter().map(|rules| rules.kind()).find(|&kind| kind != Kind::Impartial);
        let contest = Contest { rulesets, kind: kind.unwrap_or(Kind::Impartial), is_misere };
        Ok((contest, Situation { summands, mover: LEFT }))
    }

    /// The different rulesets in the sum.
    pub fn rulesets(&self) -> &[Arc<dyn Ruleset<C>>] {
        &self.rulesets
    }

    /// The kind of the whole.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether the last player to move loses.
    pub fn is_misere(&self) -> bool {
        self.is_misere
    }

    /// Whether a payoff decides the game, and not the last move.
    pub fn has_payoff(&self) -> bool {
        matches!(self.kind, Kind::Scoring { .. } | Kind::Loopy { .. })
    }

    /// The situation in which `due` is next. In a game with a payoff, a player who cannot move passes.
    pub fn with_turn(&self, situation: &Situation<C>, due: Side) -> Situation<C> {
        let turn_of = |mover| Situation { summands: situation.summands.clone(), mover };
        let passes = self.has_payoff() && !self.can_move(&turn_of(due)) && self.can_move(&turn_of(due.opponent()));
        turn_of(if passes { due.opponent() } else { due })
    }

    /// The move at this place among the legal ones.
    pub fn nth_move(&self, situation: &Situation<C>, place: usize) -> Option<(usize, Position<C>)> {
        let mut places = 0..;
        let visit =
            |legal| if places.next() == Some(place) { ControlFlow::Break(legal) } else { ControlFlow::Continue(()) };
        self.for_each_move(situation, visit).break_value()
    }

    /// Left's payoff when the mover has no move. Without points, a win is 1 and a loss -1.
    pub fn payoff(&self, situation: &Situation<C>) -> Score {
        match situation.summands[..] {
            [(rules, position)] if self.has_payoff() => self.rulesets[rules].payoff(&position, situation.mover),
            _ if (situation.mover == LEFT) == self.is_misere => 1,
            _ => -1,
        }
    }
}

fn refusal(kind: Kind, is_sum: bool, is_misere: bool) -> Option<&'static str> {
    match kind {
        Kind::Alternating if is_sum => Some("cannot be in a sum: its rules need the players to alternate in it"),
        Kind::Loopy { .. } if is_sum => Some("cannot be in a sum: its positions repeat, so it is not a short game"),
        Kind::Scoring { has_points: false } if is_sum => {
            Some("cannot be in a sum: it is not won on points, so a finished game has no value as a number")
        }
        Kind::Alternating | Kind::Loopy { .. } | Kind::Scoring { .. } if is_misere && !is_sum => {
            Some("has no misère form: it is not won by making the last move")
        }
        _ => None,
    }
}

impl<C: Bits> Game for Contest<C> {
    type State = Situation<C>;
    /// A summand's place, and its position afterwards.
    type Move = (usize, Position<C>);

    fn turn(&self, situation: &Situation<C>) -> Side {
        situation.mover
    }

    fn for_each_move<B>(
        &self,
        situation: &Situation<C>,
        mut visit: impl FnMut(Self::Move) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for (place, (rules, position)) in situation.summands.iter().enumerate() {
            let mut flow = ControlFlow::Continue(());
            self.rulesets[*rules].visit_options(position, situation.mover, &mut |option| {
                visit((place, option)).map_break(|found| flow = ControlFlow::Break(found))
            });
            flow?;
        }
        ControlFlow::Continue(())
    }

    fn count_moves(&self, Situation { summands, mover }: &Situation<C>) -> usize {
        summands.iter().map(|(rules, position)| self.rulesets[*rules].count_options(position, *mover)).sum()
    }

    fn can_move(&self, Situation { summands, mover }: &Situation<C>) -> bool {
        summands.iter().any(|(rules, position)| self.rulesets[*rules].has_option(position, *mover))
    }

    fn play(&self, situation: &Situation<C>, (place, mut after): Self::Move) -> Situation<C> {
        let (mut next, (number, before)) = (situation.clone(), situation.summands[place]);
        let rules = &self.rulesets[number];
        if let Some(second) = rules.detach(&mut after) {
            next.summands.insert(place + 1, (number, second));
        }
        next.summands[place].1 = after;
        next.mover = if rules.moves_again(&before, &after) { next.mover } else { next.mover.opponent() };
        if self.has_payoff() { self.with_turn(&next, next.mover) } else { next }
    }

    fn key(&self, situation: &Situation<C>) -> Key {
        let start = Key::of_pair(situation.mover as u64, 0);
        situation.summands.iter().fold(start, |key, (rules, position)| position.key(key.with(*rules as u64)))
    }

    fn identity(&self) -> String {
        let rulesets =
            Vec::from_iter(self.rulesets.iter().map(|rules| format!("{} on {}", rules.name(), rules.board())));
        format!("{}{}", rulesets.join(" + "), if self.is_misere { ", misère" } else { "" })
    }
}

impl<C: Bits> Notation for Contest<C> {
    fn write_position(&self, situation: &Situation<C>) -> String {
        let (mut text, mut last) = (String::new(), None);
        for (number, position) in &situation.summands {
            let rules = &*self.rulesets[*number];
            if rules.has_heaps() && last == Some(number) {
                text += &format!(",{}", rules.write(position));
                continue;
            }
            text += if last.replace(number).is_some() { " + " } else { "" };
            text += &write_integer(rules, position)
                .unwrap_or_else(|| format!("{}:{}", rules.name(), rules.write(position)));
        }
        text
    }

    fn diagram(&self, situation: &Situation<C>) -> String {
        let summands = (1..).zip(&situation.summands).map(|(number, (rules, position))| {
            let (name, diagram) = (self.rulesets[*rules].name(), self.rulesets[*rules].diagram(position));
            match situation.summands.len() {
                1 => format!("{diagram}\n"),
                _ => format!("{number}: {name}{}{diagram}\n", if diagram.contains('\n') { '\n' } else { ' ' }),
            }
        });
        summands.collect()
    }

    fn write_move(&self, situation: &Situation<C>, (place, after): Self::Move, _: MoveStyle) -> String {
        let (rules, before) = &situation.summands[place];
        let name = self.rulesets[*rules].name_move(before, &after, situation.mover);
        if situation.summands.len() == 1 { name } else { format!("{}:{name}", place + 1) }
    }

    fn read_move(&self, situation: &Situation<C>, text: &str) -> Result<Self::Move, String> {
        let moves = self.moves(situation);
        let name = |legal| self.write_move(situation, legal, MoveStyle::Standard);
        let exact = moves.iter().find(|&&legal| name(legal) == text);
        let found = exact.or_else(|| moves.iter().find(|&&legal| name(legal).eq_ignore_ascii_case(text)));
        let side = side_name(situation.mover);
        let some = || Vec::from_iter(moves.iter().take(8).copied().map(name)).join(" ");
        found.copied().ok_or_else(|| match moves.len() {
            0 => format!("{side} has no move"),
            count => format!("it is not among {side}'s {count} moves, such as {}", some()),
        })
    }
}

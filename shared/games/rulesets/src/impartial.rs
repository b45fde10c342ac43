//! The impartial form of a partisan game: either player may make either side's moves.

use std::sync::Arc;

use foldhash::HashSet;
use plygrid_game::Side;

use crate::{Component, Kind, LEFT, Position, RIGHT, Reading, Ruleset};

/// It comes before the partisan game's name.
pub const PREFIX: &str = "impartial/";

struct Impartial(Arc<dyn Ruleset>);

/// `None` unless the game is partisan, or impartial already.
pub fn of(Reading { rules, positions }: Reading) -> Option<Reading> {
    match rules.kind() {
        Kind::Impartial => Some(Reading { rules, positions }),
        Kind::Partisan => Some(Reading { rules: Arc::new(Impartial(rules)), positions }),
        _ => None,
    }
}

impl Ruleset for Impartial {
    fn name(&self) -> String {
        format!("{PREFIX}{}", self.0.name())
    }

    fn board(&self) -> String {
        self.0.board()
    }

    fn kind(&self) -> Kind {
        Kind::Impartial
    }

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let first = options.len();
        self.0.options(position, LEFT, options);
        let known = HashSet::from_iter(options[first..].iter().copied());
        options.extend(self.0.options_of(position, RIGHT).into_iter().filter(|option| !known.contains(option)));
    }

    fn write(&self, position: &Position) -> String {
        self.0.write(position)
    }

    /// Where both sides have a move of one name, the piece comes first: `X/b2`.
    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let (side, piece) = if self.0.options_of(before, LEFT).contains(after) { (LEFT, 'X') } else { (RIGHT, 'O') };
        let name = self.0.name_move(before, after, side);
        let is_namesake = |other: &Position| other != after && self.0.name_move(before, other, side.opponent()) == name;
        let others = self.0.options_of(before, side.opponent());
        if others.iter().any(is_namesake) { format!("{piece}/{name}") } else { name }
    }

    fn diagram(&self, position: &Position) -> String {
        self.0.diagram(position)
    }

    fn has_heaps(&self) -> bool {
        self.0.has_heaps()
    }

    fn detach(&self, option: &mut Position) -> Option<Position> {
        self.0.detach(option)
    }

    fn has_option(&self, position: &Position, _: Side) -> bool {
        self.0.has_option(position, LEFT) || self.0.has_option(position, RIGHT)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        self.0.components(position, components);
    }

    fn is_small(&self, component: &Position) -> bool {
        self.0.is_small(component)
    }

    fn edition(&self) -> u32 {
        self.0.edition()
    }
}

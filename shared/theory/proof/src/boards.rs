//! What a ruleset's [`Law`] says of a position on a grid: its components, its negative, and whether it is small.

use plygrid_rulesets::{Cells, Kind, LEFT, Law, Position, RIGHT, Ruleset};
use smallvec::SmallVec;

use crate::Format;
use crate::shapes::{Grid, regions, with_colours_exchanged, within};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moves {
    /// Dominoes that each player lays one way.
    Crossing,
    Dominoes,
    Captures,
    /// Placements, of a board that is taken whole.
    Whole {
        is_impartial: bool,
    },
    /// Impartial placements.
    Deletions,
    Tints {
        bars_own: bool,
    },
    Liberties,
    Jumps,
}

pub(crate) struct Board {
    pub(crate) grid: Grid,
    pub(crate) moves: Moves,
    /// The most cells, pieces or free cells of a component that is replaced by its value.
    small: u32,
}

impl Board {
    /// A stored proof depends on all that is chosen here, so the second format knows only the laws of its time.
    pub(crate) fn of(rules: &dyn Ruleset, format: Format) -> Option<Board> {
        let is_impartial = rules.kind() == Kind::Impartial;
        let is_second = format != Format::Lemmas;
        let (rows, columns, moves, small) = match rules.law()? {
            Law::Dominoes { rows, columns } if is_impartial => (rows, columns, Moves::Dominoes, 12),
            Law::Dominoes { rows, columns } => (rows, columns, Moves::Crossing, if is_second { 12 } else { 10 }),
            Law::Captures { rows, columns } => (rows, columns, Moves::Captures, 8),
            Law::Placements { rows, columns } if is_impartial && !is_second => (rows, columns, Moves::Deletions, 12),
            Law::Placements { rows, columns } => (rows, columns, Moves::Whole { is_impartial }, 0),
            Law::Tints { rows, columns, .. } if is_second => (rows, columns, Moves::Whole { is_impartial }, 0),
            _ if is_second => return None,
            Law::Tints { rows, columns, bars_own } => (rows, columns, Moves::Tints { bars_own }, 8),
            Law::Liberties { rows, columns } => (rows, columns, Moves::Liberties, 3),
            Law::Jumps { rows, columns } => (rows, columns, Moves::Jumps, 6),
            _ => return None,
        };
        Some(Board { grid: Grid::new(rows, columns), moves, small })
    }

    /// A position that a user has given, in the form in which its components are kept.
    pub(crate) fn adopt(&self, rules: &(dyn Ruleset + 'static), position: &Position) -> Position {
        let Moves::Tints { .. } = self.moves else { return *position };
        let open = |side| rules.options_of(position, side).iter().map(|after| position.empty ^ after.empty).sum();
        let (left, right): (Cells, Cells) = (open(LEFT), open(RIGHT));
        Position { left, right, empty: left | right, extra: Law::TINTED }
    }

    /// The components that have a move or may come to have one, each in its standard form.
    pub(crate) fn components(&self, position: &Position) -> SmallVec<[Position; 4]> {
        let Position { left, right, empty, .. } = *position;
        let cells = match self.moves {
            Moves::Crossing | Moves::Dominoes | Moves::Deletions | Moves::Whole { is_impartial: true } => empty,
            Moves::Captures | Moves::Tints { .. } => left | right,
            Moves::Liberties | Moves::Jumps | Moves::Whole { .. } => position.cells(),
        };
        let linked = |some: Cells| {
            let between = |one: Cells, other: Cells| self.grid.beside(some & one) & other;
            match self.moves {
                Moves::Whole { .. } => cells,
                Moves::Tints { bars_own: true } => between(left, left) | between(right, right),
                Moves::Tints { bars_own: false } => between(left, right) | between(right, left),
                // Stones of different colours affect each other only through a free cell.
                Moves::Liberties => between(!left, !left) | between(!right, !right),
                _ => self.grid.beside(some),
            }
        };
        let can_be_played = |region: &Cells| match self.moves {
            Moves::Crossing | Moves::Dominoes | Moves::Captures => !region.is_power_of_two(),
            Moves::Liberties => !(region & empty).is_power_of_two(),
            _ => true,
        };
        let extra = if let Moves::Tints { .. } = self.moves { Law::TINTED } else { 0 };
        let standard = |region| self.grid.standard(&Position { extra, ..within(position, region) });
        regions(cells, linked).filter(can_be_played).map(standard).collect()
    }

    pub(crate) fn is_small(&self, component: &Position) -> bool {
        let counted = match self.moves {
            Moves::Liberties => component.empty,
            Moves::Jumps => component.left | component.right,
            _ => component.cells(),
        };
        counted.count_ones() <= self.small && !matches!(self.moves, Moves::Whole { .. })
    }

    /// Whether the second player wins a component by answering each move with its image, so that it is zero.
    pub(crate) fn is_mirrored(&self, component: &Position) -> bool {
        let are_moves_local = !matches!(self.moves, Moves::Crossing | Moves::Liberties | Moves::Jumps);
        are_moves_local && self.grid.can_be_mirrored(component)
    }

    /// The same game with the players exchanged, if the board can hold it.
    pub(crate) fn negative(&self, position: &Position) -> Option<Position> {
        match self.moves {
            Moves::Crossing => self.grid.transposed(position.empty).map(Position::of_empty),
            _ => Some(with_colours_exchanged(position)),
        }
    }
}

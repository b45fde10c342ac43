//! The methods of a [`Ruleset`](crate::Ruleset) that say nothing of its rules, for the games in which they are plain.

/// `name` and `kind`, and after `on` a `board` that is always the same.
macro_rules! named {
    ($name:literal, $kind:expr $(, on $board:literal)?) => {
        fn name(&self) -> String {
            $name.into()
        }

        fn kind(&self) -> $crate::Kind {
            $kind
        }

        $(fn board(&self) -> String {
            $board.into()
        })?
    };
}

/// `board`, `write` and `diagram`, which the grid, graph or hexagons in this field supply.
macro_rules! drawn_by {
    ($field:tt) => {
        fn board(&self) -> String {
            self.$field.identity()
        }

        fn write(&self, position: &$crate::Position) -> String {
            self.$field.write(position)
        }

        fn diagram(&self, position: &$crate::Position) -> String {
            self.$field.diagram(position)
        }
    };
}

pub(crate) use {drawn_by, named};

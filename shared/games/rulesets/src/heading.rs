//! The methods of a [`Ruleset`](crate::Ruleset) that say nothing of its rules, for the games in which they are plain.

/// `name` and `kind`, and after `on` a `board` that is always the same. After `by` comes a field that holds the name.
macro_rules! named {
    ($($name:literal)? $(by $field:ident)?, $kind:expr $(, on $board:literal)?) => {
        fn name(&self) -> String {
            $($name.into())?
            $(self.$field.to_string())?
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
    ($field:tt $(, $cells:ty)?) => {
        fn board(&self) -> String {
            self.$field.identity()
        }

        fn write(&self, position: &$crate::Position$(<$cells>)?) -> String {
            self.$field.write(position)
        }

        fn diagram(&self, position: &$crate::Position$(<$cells>)?) -> String {
            self.$field.diagram(position)
        }
    };
}

/// `name_move`, where a move is called after the first cell that it fills on the board in this field.
macro_rules! moves_named_by {
    ($field:tt $(, $cells:ty)?) => {
        fn name_move(&self, before: &$crate::Position$(<$cells>)?, after: &$crate::Position$(<$cells>)?, _: plygrid_game::Side) -> String {
            self.$field.name(before.empty ^ after.empty)
        }
    };
}

/// `is_small`: values are computed and kept for components with at most this many of `empty`, or of all `cells()`.
macro_rules! small_up_to {
    ($most:literal, $set:ident $(($($call:tt)*))? $(, $cells:ty)?) => {
        fn is_small(&self, component: &$crate::Position$(<$cells>)?) -> bool {
            component.$set$(($($call)*))?.count_ones() <= $most
        }
    };
}

/// `components`, for a game that is generic over `C` and has `components_after`.
macro_rules! splits_locally {
    () => {
        fn components(&self, position: &$crate::Position<C>, components: &mut Vec<$crate::Component<C>>) {
            self.components_after(position, position.cells(), components);
        }
    };
}

/// `edition`.
macro_rules! edition {
    ($number:literal) => {
        fn edition(&self) -> u32 {
            $number
        }
    };
}

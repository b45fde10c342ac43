//! A player's opening book, and its settings under Scan's names.

use std::path::Path;
use std::sync::Arc;

use plygrid_play::Board;
use plygrid_play::book::{Book, BookMove, Variety};
use plygrid_run::{Files, RunError, fresh_salt};

/// The default has no book.
#[derive(Clone, Default)]
pub struct OwnBook {
    /// With the file's name.
    loaded: Option<(String, Arc<Book>)>,
    is_off: bool,
    /// How it chooses among good moves.
    pub variety: Variety,
}

impl OwnBook {
    /// The most that either part of a [`Variety`] can be.
    pub const MOST_VARIETY: u32 = 1000;

    /// Reads a book, or with an empty name has none.
    pub fn load(&mut self, name: &str, files: &Files) -> Result<(), RunError> {
        let book = (!name.is_empty()).then(|| files.read_book(Path::new(name))).transpose()?;
        self.loaded = book.map(|book| (name.into(), Arc::new(book)));
        Ok(())
    }

    /// Takes `true`, `false`, or a file's name.
    pub fn set(&mut self, value: &str, files: &Files) -> Result<(), RunError> {
        let switch = value.to_ascii_lowercase().parse::<bool>();
        if switch.is_err() {
            self.load(value, files)?;
        }
        self.is_off = switch == Ok(false);
        Ok(())
    }

    /// Whether it has not been switched off.
    pub(crate) fn is_on(&self) -> bool {
        !self.is_off
    }

    pub(crate) fn name(&self) -> &str {
        self.loaded.as_ref().map_or("", |(name, _)| name)
    }

    /// The book, if one is to be played.
    pub fn in_use(&self) -> Option<&Book> {
        self.loaded.as_ref().filter(|_| self.is_on()).map(|(_, book)| &**book)
    }

    pub(crate) fn choose(&self, board: &Board) -> Option<BookMove> {
        self.in_use()?.choose(board, self.variety, fresh_salt())
    }
}

//! A file of draughts games that is gone through several times, a game at a time.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use plygrid_files::Encoding;
use plygrid_pdn::Game;
use plygrid_run::RunError;
use plygrid_run::describe::counted;
use plygrid_run::text::cannot_read;

use crate::records::{self, Entry, Variant};

/// Which games of a file are wanted. The default is all.
#[derive(Clone, Default)]
pub struct Selection {
    /// Their places in the file, from 1.
    pub numbers: Vec<usize>,
    /// A part of either player's name, in any case.
    pub player: Option<String>,
}

impl Selection {
    fn has(&self, game: &Game) -> bool {
        let plays = |name: &String| {
            let players = ["White", "Black"].into_iter().filter_map(|tag| game.tag(tag));
            players.map(str::to_lowercase).any(|player| player.contains(&name.to_lowercase()))
        };
        (self.numbers.is_empty() || self.numbers.contains(&game.number)) && self.player.as_ref().is_none_or(plays)
    }
}

/// Memory does not grow with the file.
pub struct GameFile {
    path: PathBuf,
    variant: Option<Variant>,
    selection: Selection,
    /// The file itself may be a pipe, or change during a long run.
    copy: File,
}

/// Writes all that it reads.
struct Copying<'a, R>(R, &'a File);

impl<R: Read> Read for Copying<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.write_all(&buffer[..length]).map(|()| length)
    }
}

impl GameFile {
    /// Reads it through, and shows `inspect` every wanted game, good or bad. `variant` is for those that name none.
    pub fn open(
        path: &Path,
        variant: Option<Variant>,
        encoding: Encoding,
        selection: Selection,
        mut inspect: impl FnMut(&Game) -> Result<(), RunError>,
    ) -> Result<GameFile, RunError> {
        let copy =
            tempfile::tempfile().map_err(|error| RunError::Failed(format!("cannot make a temporary file: {error}")))?;
        let file = File::open(path).map_err(|error| cannot_read(path, error))?;
        let (mut games, mut wanted) = (0, 0);
        for (place, entry) in records::decode(path, Copying(encoding.recode(file), &copy), variant)?.enumerate() {
            let Entry { draughts: Some(game), .. } = entry else {
                // After games of draughts, any other entry says why reading stopped.
                let cause = if place == 0 { None } else { entry.record.error };
                return Err(cannot_read(path, cause.unwrap_or("it holds chess games, and not draughts in PDN".into())));
            };
            games += 1;
            if selection.has(&game) {
                wanted += 1;
                inspect(&game)?;
            }
        }
        let cause = match selection.numbers.iter().find(|&&number| number > games) {
            Some(number) => format!("has {}, and so no game {number}", counted(games, "game")),
            None if wanted == 0 => "has no such game of that player".into(),
            None => return Ok(GameFile { path: path.into(), variant, selection, copy }),
        };
        Err(RunError::BadInput(format!("{} {cause}", path.display())))
    }

    /// The same games again.
    pub fn games(&mut self) -> Result<impl Iterator<Item = Game>, RunError> {
        self.copy.rewind().map_err(|error| cannot_read(&self.path, error))?;
        let games = records::decode(&self.path, &self.copy, self.variant)?.filter_map(|entry| entry.draughts);
        Ok(games.filter(|game| self.selection.has(game)))
    }
}

//! A file of draughts games that is gone through several times, a game at a time.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use plygrid_files::Encoding;
use plygrid_pdn::Game;
use plygrid_run::RunError;
use plygrid_run::text::cannot_read;

use crate::records::{self, Entry, Variant};

/// Memory does not grow with the file.
pub struct GameFile {
    path: PathBuf,
    variant: Option<Variant>,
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
    /// Reads it through, and shows `inspect` every game, good or bad. `variant` is for those that name none.
    pub fn open(
        path: &Path,
        variant: Option<Variant>,
        encoding: Encoding,
        mut inspect: impl FnMut(&Game) -> Result<(), RunError>,
    ) -> Result<GameFile, RunError> {
        let copy =
            tempfile::tempfile().map_err(|error| RunError::Failed(format!("cannot make a temporary file: {error}")))?;
        let file = File::open(path).map_err(|error| cannot_read(path, error))?;
        for (place, entry) in records::decode(path, Copying(encoding.recode(file), &copy), variant)?.enumerate() {
            let Entry { draughts: Some(game), .. } = entry else {
                // After games of draughts, any other entry says why reading stopped.
                let cause = if place == 0 { None } else { entry.record.error };
                return Err(cannot_read(path, cause.unwrap_or("it holds chess games, and not draughts in PDN".into())));
            };
            inspect(&game)?;
        }
        Ok(GameFile { path: path.into(), variant, copy })
    }

    /// The same games again.
    pub fn games(&mut self) -> Result<impl Iterator<Item = Game>, RunError> {
        self.copy.rewind().map_err(|error| cannot_read(&self.path, error))?;
        Ok(records::decode(&self.path, &self.copy, self.variant)?.filter_map(|entry| entry.draughts))
    }
}

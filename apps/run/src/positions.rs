//! Files with a position on each line.

use std::io::Seek;
use std::path::{Path, PathBuf};

use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use tempfile::SpooledTempFile;

use crate::text::{self, MAX_FILE_BYTES, cannot_read};
use crate::{Files, RunError};

/// The copy of a larger file goes to the folder for temporary files.
const COPY_IN_MEMORY_BYTES: usize = 1 << 20;
/// Each of a board's 128 cells could be blocked, and a comment follow.
const MOST_HASHES: usize = 129;

/// A position that `spec` leads to, as text that reads back alone: a bare FEN would be international draughts.
pub fn with_variant(position: &str, spec: &JobSpec) -> String {
    let (variant, is_fen) = (spec.setup().variant(), position.starts_with("W:") || position.starts_with("B:"));
    if is_fen && variant != Default::default() { variant.qualify(position) } else { position.into() }
}

/// The lines that hold a position, by number.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, position_in(line)?)))
}

/// A comment begins with a tab, or with a `#` that follows no other text directly. But that is also a blocked cell, so
/// the position is the longest text that reads as one.
fn position_in(line: &str) -> Option<&str> {
    let cell = line.trim().split('\t').next()?.trim_end();
    // A spreadsheet quotes a cell that holds a comma.
    let text = cell.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(cell);
    if text.is_empty() || text.starts_with('#') {
        return None;
    }
    // Even in a board with a typing error, these are cells.
    let is_cell =
        |at: usize| text[..at].trim_end().ends_with(['|', ':']) || text[at + 2..].starts_with(['.', '|', '=']);
    let comments = text.match_indices(" #").take(MOST_HASHES).map(|(at, _)| at).filter(|&at| !is_cell(at));
    let mut readings = comments.chain([text.len()]).map(|end| text[..end].trim_end());
    let shortest = readings.next()?;
    let is_sum = |text: &&str| plygrid_catalog::read_kind(text).is_ok();
    Some(readings.filter(is_sum).last().unwrap_or(shortest))
}

/// A file with a position a line. It can be read many times, in memory that does not grow with it.
pub struct PositionFile {
    path: PathBuf,
    /// The file itself may be a pipe, or change during a long batch.
    copy: SpooledTempFile,
    template: JobSpec,
    files: Files,
    count: usize,
}

impl PositionFile {
    /// Checks each position with the rest of `template`. There is at least one.
    pub fn open(path: &Path, template: &JobSpec, files: &Files) -> Result<PositionFile, RunError> {
        let mut copy = SpooledTempFile::new(COPY_IN_MEMORY_BYTES);
        text::copy_file(path, MAX_FILE_BYTES, &mut copy)?;
        let mut file =
            PositionFile { path: path.into(), copy, template: template.clone(), files: files.clone(), count: 0 };
        let mut count = 0;
        for read in file.specs() {
            let (number, spec) = read?;
            files.load(&spec).map_err(|cause| bad_line(path, number, &cause.to_string()))?;
            count += 1;
        }
        if count == 0 {
            return Err(RunError::BadInput(format!("{} holds no position", path.display())));
        }
        Ok(PositionFile { count, ..file })
    }

    /// The number of positions.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each position's job, with the number of its line.
    pub fn specs(&mut self) -> impl Iterator<Item = Result<(usize, JobSpec), RunError>> {
        let PositionFile { path, copy, template, files, .. } = self;
        let lines = copy.rewind().err().map(Err).into_iter().chain(text::read_lines(files.encoding.recode(copy)));
        (1..).zip(lines).filter_map(|(number, line)| {
            let spec = match line {
                Ok(line) => files.with_rules(JobSpec { position: position_in(&line)?.into(), ..template.clone() }),
                Err(error) => return Some(Err(cannot_read(path, error))),
            };
            Some(spec.map(|spec| (number, spec)).map_err(|error| bad_line(path, number, &error.to_string())))
        })
    }
}

/// What is wrong with a line of such a file.
pub fn bad_line(path: &Path, number: usize, cause: &str) -> RunError {
    RunError::BadInput(format!("{}, line {number}: {cause}", path.display()))
}

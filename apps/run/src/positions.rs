//! Files with a position on each line.

use std::io::Seek;
use std::path::{Path, PathBuf};

use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use tempfile::SpooledTempFile;

use crate::RunError;
use crate::text::{self, MAX_FILE_BYTES, cannot_read, read_text};

/// The copy of a larger file goes to the folder for temporary files.
const COPY_IN_MEMORY_BYTES: usize = 1 << 20;

/// The job with the text of the rules file that its position names, if it names one, and with the graph of each file
/// of edges.
pub fn with_rules(spec: JobSpec) -> Result<JobSpec, RunError> {
    let rules = plygrid_catalog::rules_file(&spec.position).map(|file| read_text(Path::new(file))).transpose()?;
    Ok(JobSpec { rules: rules.unwrap_or_default(), position: with_graphs(&spec.position)?, ..spec })
}

/// The position with the graph of each file that it names in place of the name.
pub fn with_graphs(position: &str) -> Result<String, RunError> {
    let read = |file: &str| read_text(Path::new(file)).map_err(|error| error.to_string());
    plygrid_catalog::with_graphs(position, read).map_err(|error| RunError::BadInput(error.to_string()))
}

/// A position that `spec` leads to, as text that reads back alone: a bare FEN would be international draughts.
pub fn with_variant(position: &str, spec: &JobSpec) -> String {
    let (variant, is_fen) = (spec.setup().variant(), position.starts_with("W:") || position.starts_with("B:"));
    if is_fen && variant != Default::default() { variant.qualify(position) } else { position.into() }
}

/// The lines that hold a position, by number.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, position_in(line)?)))
}

/// A comment begins with a `#` that follows no other text directly, or with a tab.
fn position_in(line: &str) -> Option<&str> {
    let position = line.trim().split('\t').next()?.split(" #").next()?.trim_end();
    Some(position).filter(|position| !position.is_empty() && !position.starts_with('#'))
}

/// A file with a position a line. It can be read many times, in memory that does not grow with it.
#[non_exhaustive]
pub struct PositionFile {
    path: PathBuf,
    /// The file itself may be a pipe, or change during a long batch.
    copy: SpooledTempFile,
    template: JobSpec,
    count: usize,
}

impl PositionFile {
    /// Checks each position with the rest of `template`. There is at least one.
    pub fn open(path: &Path, template: &JobSpec) -> Result<PositionFile, RunError> {
        let mut copy = SpooledTempFile::new(COPY_IN_MEMORY_BYTES);
        text::copy_file(path, MAX_FILE_BYTES, &mut copy)?;
        let (mut file, mut count) = (PositionFile { path: path.into(), copy, template: template.clone(), count: 0 }, 0);
        for read in file.specs() {
            let (number, spec) = read?;
            spec.load().map_err(|cause| bad_line(path, number, &cause))?;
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
        let PositionFile { path, copy, template, .. } = self;
        let lines = copy.rewind().err().map(Err).into_iter().chain(text::read_lines(copy));
        (1..).zip(lines).filter_map(|(number, line)| {
            let spec = match line {
                Ok(line) => with_rules(JobSpec { position: position_in(&line)?.into(), ..template.clone() }),
                Err(error) => return Some(Err(cannot_read(path, error))),
            };
            Some(spec.map(|spec| (number, spec)).map_err(|error| bad_line(path, number, &error.to_string())))
        })
    }
}

/// Reads a position a line, and checks each with the rest of `template`.
pub fn read_lines(path: &Path, template: &JobSpec) -> Result<Vec<(usize, JobSpec)>, RunError> {
    PositionFile::open(path, template)?.specs().collect()
}

/// What is wrong with a line of such a file.
pub fn bad_line(path: &Path, number: usize, cause: &str) -> RunError {
    RunError::BadInput(format!("{}, line {number}: {cause}", path.display()))
}

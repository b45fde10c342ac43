//! A journal goes on with the built-in weights that began it, so that its scores are all of one evaluation.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use plygrid_catalog::{FIRST_WEIGHTS, first_weights_hashes};
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;

use super::MAX_LINE_BYTES;

/// Which built-in weights some work uses.
#[derive(Clone, Copy, Default)]
pub enum Vintage {
    /// This release's.
    #[default]
    Latest,
    /// Those of version 0.1.
    First,
}

impl Vintage {
    /// That of a journal, if there is one. A batch's journal of version 0.1 names no weights at all.
    pub fn of(journal: &Path) -> Vintage {
        let first_line = || BufReader::new(File::open(journal).ok()?.take(MAX_LINE_BYTES)).lines().next()?.ok();
        let Some(header) = journal.is_file().then(first_line).flatten() else { return Vintage::Latest };
        let first: usize = first_weights_hashes().iter().map(|hash| header.matches(hash).count()).sum();
        if first == header.matches("eval=learned").count() { Vintage::First } else { Vintage::Latest }
    }

    /// The job with those weights, if it would use the built-in ones.
    pub fn apply(self, spec: JobSpec) -> JobSpec {
        match self {
            Vintage::First if spec.engine.is_empty() && spec.setup().has_usual_weights() => {
                JobSpec { weights: FIRST_WEIGHTS.into(), ..spec }
            }
            _ => spec,
        }
    }
}

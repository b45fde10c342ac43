//! Where this process keeps endgame tables and the other files that jobs name, and how it reads text.

use std::path::{Path, PathBuf};

use clap::Args;
use plygrid_files::Encoding;
use plygrid_proto::FileListRequest;
use plygrid_run::Files;

#[derive(Args, Default)]
pub(crate) struct FileOptions {
    /// The folder for endgame tables [default: plygrid/tables in the user's cache folder] [env: PLYGRID_TABLES]
    #[arg(long = "tables", global = true, value_name = "DIR", display_order = 901)]
    tables_folder: Option<PathBuf>,
    /// The encoding of the text files that are read, such as windows-1251 [default: UTF-8, or else the likeliest]
    #[arg(long, global = true, value_name = "NAME", display_order = 901)]
    encoding: Option<Encoding>,
}

impl FileOptions {
    /// A coordinator or a worker with a data folder keeps its files in that.
    pub(crate) fn open(self, data: Option<&Path>) -> Files {
        let folder = data.map(|data| data.join("files")).or(self.tables_folder);
        Files::open(folder, self.encoding.unwrap_or_default(), plygrid_lab::sim::player)
    }
}

/// Finds the damaged files before a job does, so that sound copies take their place.
pub(crate) fn log_damage(files: &Files) {
    let listed = FileListRequest { inspect: true, ..FileListRequest::default() }.answer(&files.shelf()).files;
    listed.iter().filter(|file| !file.fault.is_empty()).for_each(|file| tracing::warn!("{}", file.fault));
}

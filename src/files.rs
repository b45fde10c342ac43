//! Where this process keeps endgame tables and the other files that jobs name, and how it reads text.

use std::path::{Path, PathBuf};

use clap::Args;
use plygrid_proto::FileListRequest;

use crate::failure::Failure;

#[derive(Args)]
pub(crate) struct FileOptions {
    /// The folder for endgame tables [default: plygrid/tables in the user's cache folder] [env: PLYGRID_TABLES]
    #[arg(long = "tables", global = true, value_name = "DIR", display_order = 901)]
    tables_folder: Option<PathBuf>,
    /// The encoding of the text files that are read, such as windows-1251 [default: UTF-8, or else the likeliest]
    #[arg(long, global = true, value_name = "NAME", display_order = 901)]
    encoding: Option<String>,
}

impl FileOptions {
    /// A coordinator or a worker with a data folder keeps its files in that.
    pub(crate) fn open(self, data: Option<&Path>) -> Result<(), Failure> {
        let named = data.map(|data| data.join("files")).or(self.tables_folder);
        plygrid_files::open_shelf(named.or_else(plygrid_run::usual_tables_folder));
        let named = self.encoding.as_deref().map_or(Ok(()), plygrid_files::name_encoding);
        named.map_err(|cause| Failure::BadInput(format!("bad --encoding: {cause}")))
    }
}

/// Finds the damaged files before a job does, so that sound copies take their place.
pub(crate) fn log_damage() {
    let files = FileListRequest { inspect: true, ..FileListRequest::default() }.answer(plygrid_files::shelf()).files;
    files.iter().filter(|file| !file.fault.is_empty()).for_each(|file| tracing::warn!("{}", file.fault));
}

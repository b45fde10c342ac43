//! The files that jobs need, such as endgame tables. A job names them, and they are kept on a [`Shelf`].
//!
//! What every reader and writer of files needs is here too: decoding text, the [`Envelope`] and [`replace_file`].

mod envelope;
mod parcel;
mod replace;
mod shelf;
mod text;

pub use envelope::{Checksum, Envelope, Flaw};
pub use parcel::{MAX_FILE_BYTES, Parcel, check_name};
pub use replace::replace_file;
pub use shelf::{Digests, Listed, Shelf};
pub use text::{Encoding, UnknownEncoding, as_utf8, blank_length, decode_text};

/// Why a file cannot be used. The text is for the user, and names the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum FileError {
    #[error("{0:?} is not a file's name: use up to 100 of a-z, 0-9, - and _")]
    BadName(String),
    #[error("the file {0} is larger than the limit of {limit} MiB", limit = MAX_FILE_BYTES >> 20)]
    TooLarge(String),
    #[error("the file {0} is missing")]
    Missing(String),
    #[error("the file {file} is damaged: {cause}")]
    Damaged { file: String, cause: &'static str },
    #[error("the file {file} has format {found}, which needs a later release")]
    TooNew { file: String, found: u32 },
    #[error("cannot {action} {file}: {cause}")]
    Disk { action: &'static str, file: String, cause: String },
}

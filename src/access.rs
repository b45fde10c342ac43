//! Tokens and certificates, from files and the environment. A token is never an argument, where `ps` would show it.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use plygrid_proto::{Client, Credentials, Token};

use crate::failure::Failure;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub(crate) struct AccessOptions {
    /// A file with the token to show the coordinator; or set PLYGRID_TOKEN
    #[arg(long, global = true, value_name = "FILE", env = "PLYGRID_TOKEN_FILE")]
    token_file: Option<PathBuf>,
    /// The PEM certificate to trust for an https:// address
    #[arg(long, global = true, value_name = "FILE", env = "PLYGRID_TLS_CA")]
    tls_ca: Option<PathBuf>,
}

impl AccessOptions {
    pub(crate) fn credentials(&self) -> Result<Credentials, Failure> {
        let token = token(self.token_file.as_deref(), "PLYGRID_TOKEN")?;
        Ok(Credentials { token, authority: self.tls_ca.as_deref().map(read_pem).transpose()? })
    }

    pub(crate) fn client(&self, url: &str) -> Result<Client, Failure> {
        Ok(Client::dial(url, &self.credentials()?)?)
    }
}

fn read(path: &Path) -> Result<String, Failure> {
    // Both kinds of file are ASCII, so dropping zero bytes also reads UTF-16 that has no byte-order mark.
    Ok(plygrid_run::text::read_text(path, MAX_FILE_BYTES, Default::default())?.replace('\0', ""))
}

pub(crate) fn read_pem(path: &Path) -> Result<Vec<u8>, Failure> {
    let text = read(path)?;
    if text.contains("-----BEGIN") {
        Ok(text.into())
    } else {
        Err(Failure::BadInput(format!("{} is not a PEM file", path.display())))
    }
}

/// The token in the file if one is named, and otherwise that in the variable, if any.
pub(crate) fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>, Failure> {
    let (text, place) = match file {
        Some(path) => (Some(read(path)?), path.display().to_string()),
        None => (std::env::var(variable).ok().filter(|text| !text.is_empty()), variable.into()),
    };
    text.map(|text| text.parse().map_err(|cause| Failure::BadInput(format!("bad token in {place}: {cause}"))))
        .transpose()
}

/// Writes a random token to the file, for its owner's eyes only, unless the file exists.
pub(crate) fn create_token(path: &Path) -> Result<(), Failure> {
    let mut secret = [0; 24];
    getrandom::fill(&mut secret).map_err(Failure::failed)?;
    let text: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path);
    match file.and_then(|mut file| writeln!(file, "{text}").and_then(|()| file.sync_all())) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(Failure::Failed(format!("cannot write {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

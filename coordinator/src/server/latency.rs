//! The latency of jobs that name none. Once set, it stays set, even if the coordinator restarts.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use plygrid_files::replace_file;
use plygrid_proto::Latency;
use plygrid_store::{StoreError, seal, set_aside, unseal};
use prost::Message;

use super::ServerOptions;

const FORMAT: u32 = 1;
const FILE: &str = "latency";

pub(super) struct UsualLatency {
    latency: Arc<Mutex<Latency>>,
    file: Option<PathBuf>,
    /// Held while it is changed, so that readers need not wait for the disk.
    changing: Mutex<()>,
}

impl UsualLatency {
    /// Takes charge of `latency`, which it sets as the options say.
    pub(super) fn open(options: &ServerOptions, latency: Arc<Mutex<Latency>>) -> Result<UsualLatency, StoreError> {
        let data = options.disk.as_ref().map(|disk| disk.folder.as_path());
        let kept = data.map(read).transpose()?.unwrap_or_default();
        *latency.lock() = kept;
        let usual = UsualLatency { latency, file: data.map(|data| data.join(FILE)), changing: Mutex::default() };
        if !options.recalls_latency {
            usual.set(options.latency, || ())?;
        } else if kept.delay_us > 0 {
            tracing::info!(delay_us = kept.delay_us, "the latency is still as it was set");
        }
        Ok(usual)
    }

    pub(super) fn get(&self) -> Latency {
        *self.latency.lock()
    }

    /// Saves it, and calls `apply` before any later change.
    pub(super) fn set(&self, latency: Latency, apply: impl FnOnce()) -> Result<(), StoreError> {
        let _changing = self.changing.lock();
        if let Some(file) = &self.file
            && latency != self.get()
        {
            let sealed = seal(FORMAT, &latency.encode_to_vec());
            replace_file(file, |file| file.write_all(&sealed)).map_err(StoreError::at(file))?;
        }
        *self.latency.lock() = latency;
        apply();
        Ok(())
    }
}

fn read(data: &Path) -> Result<Latency, StoreError> {
    let path = data.join(FILE);
    let sealed = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Latency::default()),
        read => read.map_err(StoreError::at(&path))?,
    };
    let decode = |payload| Latency::decode(payload).map_err(|error| StoreError::Damaged(error.to_string()));
    match unseal(&sealed, FORMAT).and_then(decode) {
        Err(StoreError::Damaged(cause)) => set_aside(data, &path, &cause).map(|()| Latency::default()),
        read => read,
    }
}

//! A file for each running job's checkpoint. Losing one only costs time.

use std::fs;
use std::path::PathBuf;

use plygrid_files::replace_file;
use plygrid_proto::Checkpoint;
use plygrid_store::{StoreError, seal, set_aside, unseal};
use prost::Message;

use super::Ledger;
use crate::JobId;

const FORMAT: u32 = 1;

impl Ledger {
    fn checkpoint_folder(&self) -> Option<&PathBuf> {
        self.data.as_ref().or(self.rescue.as_ref())
    }

    fn checkpoint_path(&self, id: JobId) -> Option<PathBuf> {
        Some(self.checkpoint_folder()?.join(format!("checkpoint-{id}")))
    }

    /// Replaces a job's checkpoint in one step.
    pub(crate) fn save_checkpoint(&self, id: JobId, checkpoint: &Checkpoint) -> Result<(), StoreError> {
        let Some(path) = self.checkpoint_path(id) else { return Ok(()) };
        replace_file(&path, |file| file.write_all(&seal(FORMAT, &checkpoint.encode_to_vec())))
            .map_err(StoreError::at(&path))
    }

    pub(crate) fn load_checkpoint(&self, id: JobId) -> Result<Option<Checkpoint>, StoreError> {
        let Some((data, path)) = self.checkpoint_folder().zip(self.checkpoint_path(id)) else { return Ok(None) };
        let Ok(sealed) = fs::read(&path) else { return Ok(None) };
        let decode = |payload| Checkpoint::decode(payload).map_err(|cause| StoreError::Damaged(cause.to_string()));
        match unseal(&sealed, FORMAT).and_then(decode) {
            Err(StoreError::Damaged(cause)) => set_aside(data, &path, &cause).map(|()| None),
            read => read.map(Some),
        }
    }

    /// What an earlier run saved of a job that is new to this ledger.
    pub(crate) fn rescued_checkpoint(&self, id: JobId) -> Option<Checkpoint> {
        self.rescue.as_ref().and_then(|_| self.load_checkpoint(id).ok()?)
    }

    /// One that is kept for a later run outlives its job.
    pub(crate) fn remove_checkpoint(&self, id: JobId) {
        if let (None, Some(path)) = (&self.rescue, self.checkpoint_path(id)) {
            let _ = fs::remove_file(path);
        }
    }
}

//! Using sled on files that may be damaged. It can fail, panic or silently lose its latest writes.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::StoreError;

const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// Opens or creates a small-cache database that is flushed only when asked.
pub fn open_database(path: &Path) -> Result<sled::Db, StoreError> {
    // sled counts only serialised bytes against its cache, so real use is several times this.
    let config = sled::Config::new().path(path).cache_capacity(2 << 20).flush_every_ms(None);
    let started = Instant::now();
    loop {
        match config.open() {
            // sled's own threads can hold its lock for a moment after a database has been dropped.
            Err(sled::Error::Io(cause)) if cause.to_string().contains("could not acquire lock") => {
                if started.elapsed() > LOCK_PATIENCE {
                    return Err(StoreError::Locked(path.to_owned()));
                }
                std::thread::sleep(Duration::from_millis(2));
            }
            opened => return opened.map_err(sled_error(path)),
        }
    }
}

/// Tells a sled error that is the system's fault from one that is the data's.
pub fn sled_error(path: &Path) -> impl Fn(sled::Error) -> StoreError {
    move |error| match error {
        // sled keeps large values in files of their own and never syncs them, so a crash can lose one.
        sled::Error::Io(cause) if cause.kind() == ErrorKind::NotFound => {
            StoreError::Damaged("one of its files is missing".into())
        }
        sled::Error::Io(cause) if cause.raw_os_error().is_some() => StoreError::at(path)(cause),
        other => StoreError::Damaged(other.to_string()),
    }
}

/// Runs `read`, and reports a panic inside a database as damage.
pub fn guarded<T>(read: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(StoreError::Damaged("the database panicked on it".into())))
}

/// Moves a damaged file or folder into `damaged/` in the data folder, and says so.
pub fn set_aside(data: &Path, path: &Path, cause: &str) -> Result<(), StoreError> {
    let folder = data.join("damaged");
    std::fs::create_dir_all(&folder).map_err(StoreError::at(&folder))?;
    let name = |number: u32| folder.join(format!("{}.{number}", path.file_name().unwrap_or_default().display()));
    let target: PathBuf = (1..).map(name).find(|target| !target.exists()).unwrap_or_default();
    std::fs::rename(path, &target).map_err(StoreError::at(path))?;
    tracing::warn!("{} is damaged ({cause}), and was set aside as {}", path.display(), target.display());
    Ok(())
}

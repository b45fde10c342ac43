//! Moving files between this process's shelf and a coordinator's.

use plygrid_files::{FileError, MAX_FILE_BYTES, Parcel, shelf};
use tonic::{Status, Streaming};

use crate::files_client::FilesClient;
use crate::{Client, ClientError, FetchRequest, FileInfo, FileListRequest, FilePart};

/// Small enough that pings and tasks on the same connection do not wait.
const PART_BYTES: usize = 128 << 10;
const HEAD_BYTES: usize = 256;

impl FilePart {
    /// A file as a stream's messages.
    pub fn split(parcel: Parcel) -> impl Iterator<Item = FilePart> + Send + 'static {
        let length = parcel.as_bytes().len();
        (0..length).step_by(PART_BYTES).map(move |start| FilePart {
            name: if start == 0 { parcel.name().into() } else { String::new() },
            data: parcel.as_bytes()[start..length.min(start + PART_BYTES)].to_vec(),
        })
    }

    /// Receives and checks a file.
    pub async fn join(mut parts: Streaming<FilePart>) -> Result<Parcel, Status> {
        let FilePart { name, mut data } = parts.message().await?.unwrap_or_default();
        plygrid_files::check_name(&name).map_err(file_status)?;
        while data.len() <= MAX_FILE_BYTES
            && let Some(part) = parts.message().await?
        {
            data.extend(part.data);
        }
        on_shelf(move || Parcel::open(&name, data)).await
    }
}

impl FileListRequest {
    /// The answer from this process's shelf.
    pub fn answer(&self) -> Vec<FileInfo> {
        let wanted = shelf().list().into_iter().filter(|listed| listed.name.starts_with(&self.prefix));
        let describe = |plygrid_files::Listed { name, bytes }| {
            let (fault, head) = match self.inspect.then(|| shelf().read(&name)) {
                Some(Ok(parcel)) => (String::new(), parcel.contents().iter().take(HEAD_BYTES).copied().collect()),
                Some(Err(error)) => (error.to_string(), Vec::new()),
                None => Default::default(),
            };
            FileInfo { name, bytes, fault, head }
        };
        wanted.filter(|listed| self.inspect || shelf().has(&listed.name)).map(describe).collect()
    }
}

fn file_status(error: FileError) -> Status {
    match error {
        FileError::BadName(_) | FileError::TooLarge(_) => Status::invalid_argument(error.to_string()),
        FileError::Missing(_) => Status::not_found(error.to_string()),
        FileError::Damaged { .. } | FileError::TooNew { .. } => Status::data_loss(error.to_string()),
        FileError::Disk { .. } => Status::resource_exhausted(error.to_string()),
    }
}

/// Works on files away from the async runtime.
pub async fn on_shelf<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, FileError> + Send + 'static,
) -> Result<T, Status> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Status::internal(error.to_string()))?.map_err(file_status)
}

impl Client {
    /// The coordinator's files.
    pub async fn files(&self, request: FileListRequest) -> Result<Vec<FileInfo>, ClientError> {
        Ok(self.unwrap(FilesClient::new(self.connection.clone()).list(request).await)?.files)
    }

    /// Gives the coordinator those of the named files that it lacks and this process has.
    pub async fn supply(&self, mut names: Vec<String>) -> Result<(), ClientError> {
        names.retain(|name| shelf().has(name));
        if names.is_empty() {
            return Ok(());
        }
        let there = self.files(FileListRequest::default()).await?;
        for name in names.into_iter().filter(|name| there.iter().all(|file| file.name != *name)) {
            let parcel = on_shelf(move || shelf().read(&name)).await;
            let parts = FilePart::split(parcel.map_err(|status| ClientError::BadInput(status.message().into()))?);
            self.unwrap(FilesClient::new(self.connection.clone()).put(tokio_stream::iter(parts)).await)?;
        }
        Ok(())
    }

    /// Takes from the coordinator those of the named files that this process lacks.
    pub async fn obtain(&self, names: Vec<String>) -> Result<(), ClientError> {
        for name in names.into_iter().filter(|name| !shelf().has(name)) {
            let parts = self.unwrap(FilesClient::new(self.connection.clone()).fetch(FetchRequest { name }).await)?;
            let parcel = FilePart::join(parts).await.map_err(|status| self.explain(&status))?;
            let keep = move || {
                shelf().keep(parcel);
                Ok(())
            };
            on_shelf(keep).await.map_err(|status| self.explain(&status))?;
        }
        Ok(())
    }
}

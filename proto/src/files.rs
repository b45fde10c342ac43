//! Moving files between this process's shelf and a coordinator's.

use plygrid_files::{FileError, MAX_FILE_BYTES, Parcel, Shelf};
use plygrid_memory::{Claim, Shortage};
use ring::digest::{SHA256, digest};
use tonic::{Status, Streaming};

use crate::files_client::FilesClient;
use crate::{
    Client, ClientError, Connection, FetchRequest, FileInfo, FileList, FileListRequest, FilePart, Games, JobSpec,
};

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

    /// Receives and checks a file. The claim is for its memory.
    pub async fn join(mut parts: Streaming<FilePart>) -> Result<(Parcel, Claim), Status> {
        let mut claim = Claim::default();
        let FilePart { name, mut data } = parts.message().await?.unwrap_or_default();
        plygrid_files::check_name(&name).map_err(file_status)?;
        while data.len() <= MAX_FILE_BYTES
            && let Some(part) = parts.message().await?
        {
            claim.cover(data.len() + part.data.len()).map_err(|shortage| file_status(no_room(&name, shortage)))?;
            data.extend(part.data);
        }
        on_shelf(move || Ok((Parcel::open(&name, data)?, claim))).await
    }
}

impl FileListRequest {
    /// The answer from a shelf.
    pub fn answer(&self, shelf: &Shelf) -> FileList {
        let mut list = FileList::default();
        for listed in shelf.list().into_iter().filter(|listed| listed.name.starts_with(&self.prefix)) {
            let shelf = shelf.at(&listed);
            let mut file = FileInfo { name: listed.name, bytes: listed.bytes, ..FileInfo::default() };
            match self.inspect.then(|| read_claimed(&shelf, &file.name)) {
                Some(Ok((parcel, _claim))) => file.head.extend(parcel.contents().iter().take(HEAD_BYTES)),
                Some(Err(error)) => file.fault = error.to_string(),
                None => {}
            }
            let is_usable = shelf.has(&file.name);
            match listed.digest {
                Some(digest) if is_usable => list.copies.push(digest),
                None if is_usable || self.inspect => list.files.push(file),
                _ => {}
            }
        }
        list
    }
}

/// Reads a file once there is memory for it.
pub fn read_claimed(shelf: &Shelf, name: &str) -> Result<(Parcel, Claim), FileError> {
    let bytes = shelf.size(name).map_or(0, |bytes| MAX_FILE_BYTES.min(bytes as usize));
    let claim = Claim::for_request(bytes).map_err(|shortage| no_room(name, shortage))?;
    Ok((shelf.read(name)?, claim))
}

fn no_room(name: &str, shortage: Shortage) -> FileError {
    FileError::Disk { action: "read", file: name.into(), cause: shortage.to_string() }
}

/// The digest under which a client's file is kept.
pub fn sha256(parcel: &Parcel) -> String {
    digest(&SHA256, parcel.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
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

async fn read(shelf: &Shelf, name: &str) -> Result<Parcel, ClientError> {
    let (shelf, name) = (shelf.clone(), name.to_owned());
    on_shelf(move || shelf.read(&name)).await.map_err(|status| ClientError::BadInput(status.message().into()))
}

impl Client {
    fn file_service(&self) -> FilesClient<Connection> {
        FilesClient::new(self.connection.clone())
    }

    /// The coordinator's files.
    pub async fn files(&self, request: FileListRequest) -> Result<FileList, ClientError> {
        self.unwrap(self.file_service().list(request).await)
    }

    /// Sends the files that a job needs and that only this client has. Returns the job with their digests.
    pub async fn supply(&self, mut spec: JobSpec, games: &dyn Games) -> Result<JobSpec, ClientError> {
        let shelf = games.shelf();
        let names = Vec::from_iter(games.files(&spec).into_iter().filter(|name| shelf.has(name)));
        if names.is_empty() || !games.products(&spec).is_empty() {
            return Ok(spec);
        }
        // The jobs of a batch take turns, so that each file is sent once.
        let mut known = self.digests.lock().await;
        let there = self.files(FileListRequest::default()).await?;
        for name in names.into_iter().filter(|name| !there.has(name)) {
            let contents = (name.clone(), shelf.digest(&name));
            if !known.get(&contents).is_some_and(|digest| there.copies.contains(digest)) {
                let parcel = read(&shelf, &name).await?;
                let digest = known.entry(contents.clone()).insert_entry(sha256(&parcel)).into_mut();
                if !there.copies.contains(digest) {
                    self.unwrap(self.file_service().put(tokio_stream::iter(FilePart::split(parcel))).await)?;
                }
            }
            spec.file_digests.insert(name, known[&contents].clone());
        }
        Ok(spec)
    }

    /// Gives the cluster those of a worker's new files that it lacks.
    pub async fn deliver(&self, shelf: &Shelf, names: &[String]) -> Result<(), ClientError> {
        let there = self.files(FileListRequest::default()).await?;
        for name in names.iter().filter(|name| !there.has(name)) {
            let parts = FilePart::split(read(shelf, name).await?);
            self.unwrap(self.file_service().deliver(tokio_stream::iter(parts)).await)?;
        }
        Ok(())
    }

    /// Takes from the coordinator those of the named files that a shelf lacks, with the contents that it means.
    pub async fn obtain(&self, shelf: &Shelf, names: &[String]) -> Result<(), ClientError> {
        for name in names.iter().filter(|name| !shelf.has(name)) {
            let request = FetchRequest { name: name.clone(), digest: shelf.digest(name).unwrap_or_default() };
            let parts = self.unwrap(self.file_service().fetch(request).await)?;
            let (parcel, _claim) = FilePart::join(parts).await.map_err(|status| self.explain(&status))?;
            let shelf = shelf.clone();
            on_shelf(move || shelf.keep(parcel)).await.map_err(|status| self.explain(&status))?;
        }
        Ok(())
    }
}

impl FileList {
    fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.name == name)
    }
}

//! The service through which clients and workers put and fetch files.

use std::pin::Pin;
use std::sync::Arc;

use plygrid_files::{FileError, Parcel, shelf};
use plygrid_proto::files_server::Files;
use plygrid_proto::{FetchRequest, FileList, FileListRequest, FilePart, PutReply, on_shelf};
use tokio::sync::Semaphore;
use tokio_stream::Stream;
use tonic::{Request, Response, Status, Streaming};

/// A file is in memory while it moves, so only this many move each way at once.
const TRANSFERS: usize = 4;
const MAX_FILES: usize = 10_000;
const MAX_TOTAL_BYTES: u64 = 16 << 30;

pub(super) struct FileService {
    puts: Semaphore,
    fetches: Arc<Semaphore>,
}

impl FileService {
    pub(super) fn new() -> FileService {
        FileService { puts: Semaphore::new(TRANSFERS), fetches: Arc::new(Semaphore::new(TRANSFERS)) }
    }
}

fn accept(parcel: &Parcel) -> Result<(), FileError> {
    if let Ok(_) | Err(FileError::TooNew { .. }) = shelf().read(parcel.name()) {
        return Ok(());
    }
    let listed = shelf().list();
    let bytes = listed.iter().map(|file| file.bytes).sum::<u64>() + parcel.as_bytes().len() as u64;
    if listed.len() >= MAX_FILES || bytes > MAX_TOTAL_BYTES {
        let cause = format!("the limit is {MAX_FILES} files and {} GiB", MAX_TOTAL_BYTES >> 30);
        return Err(FileError::Disk { action: "keep", file: parcel.name().into(), cause });
    }
    shelf().store(parcel)
}

#[tonic::async_trait]
impl Files for FileService {
    type FetchStream = Pin<Box<dyn Stream<Item = Result<FilePart, Status>> + Send>>;

    async fn put(&self, request: Request<Streaming<FilePart>>) -> Result<Response<PutReply>, Status> {
        let _permit = self.puts.acquire().await;
        let parcel = FilePart::join(request.into_inner()).await?;
        tracing::info!(name = parcel.name(), bytes = parcel.as_bytes().len(), "file received");
        on_shelf(move || accept(&parcel)).await.map(|()| Response::new(PutReply {}))
    }

    async fn fetch(&self, request: Request<FetchRequest>) -> Result<Response<Self::FetchStream>, Status> {
        let permit = self.fetches.clone().acquire_owned().await;
        let parcel = on_shelf(move || shelf().read(&request.get_ref().name)).await?;
        let parts = FilePart::split(parcel).map(move |part| {
            let _held_until_the_end = &permit;
            Ok(part)
        });
        Ok(Response::new(Box::pin(tokio_stream::iter(parts))))
    }

    async fn list(&self, request: Request<FileListRequest>) -> Result<Response<FileList>, Status> {
        on_shelf(move || Ok(request.get_ref().answer())).await.map(|files| Response::new(FileList { files }))
    }
}

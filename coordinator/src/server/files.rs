//! The service through which clients and workers put and fetch files.

use std::pin::Pin;
use std::sync::Arc;

use plygrid_files::{FileError, Parcel, Shelf};
use plygrid_proto::files_server::Files;
use plygrid_proto::{
    FetchRequest, FileList, FileListRequest, FilePart, Gate, PutReply, authorization, on_shelf, read_claimed, sha256,
};
use tokio::sync::Semaphore;
use tokio_stream::Stream;
use tonic::{Request, Response, Status, Streaming};

/// A file is in memory while it moves, so only this many move each way at once.
const TRANSFERS: usize = 4;
const MAX_FILES: usize = 10_000;
const MAX_TOTAL_BYTES: u64 = 16 << 30;

pub(super) struct FileService {
    shelf: Shelf,
    workers: Gate,
    puts: Semaphore,
    fetches: Arc<Semaphore>,
}

impl FileService {
    pub(super) fn new(shelf: Shelf, workers: Gate) -> FileService {
        FileService { shelf, workers, puts: Semaphore::new(TRANSFERS), fetches: Arc::new(Semaphore::new(TRANSFERS)) }
    }

    /// Keeps a file under the digest that `name_copy` gives it, or with none as the cluster's own.
    async fn receive(
        &self,
        parts: Streaming<FilePart>,
        name_copy: Option<fn(&Parcel) -> String>,
    ) -> Result<Response<PutReply>, Status> {
        let _permit = self.puts.acquire().await;
        let (parcel, _claim) = FilePart::join(parts).await?;
        tracing::info!(name = parcel.name(), bytes = parcel.as_bytes().len(), "file received");
        let shelf = self.shelf.clone();
        on_shelf(move || {
            let digest = name_copy.map(|name_copy| name_copy(&parcel));
            accept(&shelf.with_digests(digest.clone().map(|digest| (parcel.name().into(), digest))), &parcel)?;
            Ok(Response::new(PutReply { digest: digest.unwrap_or_default() }))
        })
        .await
    }
}

fn accept(shelf: &Shelf, parcel: &Parcel) -> Result<(), FileError> {
    if let Ok(_) | Err(FileError::TooNew { .. }) = read_claimed(shelf, parcel.name()) {
        return Ok(());
    }
    let listed = shelf.list();
    let bytes = listed.iter().map(|file| file.bytes).sum::<u64>() + parcel.as_bytes().len() as u64;
    if listed.len() >= MAX_FILES || bytes > MAX_TOTAL_BYTES {
        let cause = format!("the limit is {MAX_FILES} files and {} GiB", MAX_TOTAL_BYTES >> 30);
        return Err(FileError::Disk { action: "keep", file: parcel.name().into(), cause });
    }
    shelf.store(parcel)
}

#[tonic::async_trait]
impl Files for FileService {
    type FetchStream = Pin<Box<dyn Stream<Item = Result<FilePart, Status>> + Send>>;

    async fn put(&self, request: Request<Streaming<FilePart>>) -> Result<Response<PutReply>, Status> {
        self.receive(request.into_inner(), Some(sha256)).await
    }

    async fn deliver(&self, request: Request<Streaming<FilePart>>) -> Result<Response<PutReply>, Status> {
        self.workers.check(authorization(&request))?;
        self.receive(request.into_inner(), None).await
    }

    async fn fetch(&self, request: Request<FetchRequest>) -> Result<Response<Self::FetchStream>, Status> {
        let permit = self.fetches.clone().acquire_owned().await;
        let FetchRequest { name, digest } = request.into_inner();
        let shelf = self.shelf.with_digests((!digest.is_empty()).then(|| (name.clone(), digest)));
        let (parcel, claim) = on_shelf(move || read_claimed(&shelf, &name)).await?;
        let parts = FilePart::split(parcel).map(move |part| {
            let _held_until_the_end = (&permit, &claim);
            Ok(part)
        });
        Ok(Response::new(Box::pin(tokio_stream::iter(parts))))
    }

    async fn list(&self, request: Request<FileListRequest>) -> Result<Response<FileList>, Status> {
        let shelf = self.shelf.clone();
        on_shelf(move || Ok(Response::new(request.get_ref().answer(&shelf)))).await
    }
}

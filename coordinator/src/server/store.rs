//! The service through which a client clears the store.

use plygrid_proto::store_server::Store;
use plygrid_proto::{ClearRequest, ClusterStatus};
use tokio::sync::mpsc;
use tonic::{Request, Response, Status};

use super::driver::{Command, ask};

pub(super) struct StoreService(pub(super) mpsc::UnboundedSender<Command>);

#[tonic::async_trait]
impl Store for StoreService {
    async fn clear(&self, _request: Request<ClearRequest>) -> Result<Response<ClusterStatus>, Status> {
        ask(&self.0, Command::ClearStore).await.map(Response::new)
    }
}

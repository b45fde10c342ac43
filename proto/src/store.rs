//! The client's side of the `Store` service.

use crate::store_client::StoreClient;
use crate::{ClearRequest, Client, ClientError, ClusterStatus};

impl Client {
    /// Empties every replica of the cluster's store. Running jobs begin again.
    pub async fn clear_store(&self) -> Result<ClusterStatus, ClientError> {
        self.unwrap(StoreClient::new(self.connection.clone()).clear(ClearRequest {}).await)
    }
}

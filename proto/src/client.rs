//! Reaching a coordinator.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri};
use tonic::{Code, Status};

use crate::jobs_client::JobsClient;
use crate::network_client::NetworkClient;
use crate::refusals::is_busy;
use crate::store_client::StoreClient;
use crate::work_client::WorkClient;
use crate::{
    ClusterStatus, Credentials, Job, JobId, JobSpec, Latency, ListRequest, PING_INTERVAL, PING_TIMEOUT, StatusRequest,
    root_cause,
};

/// The port of a coordinator's gRPC server, unless it is told another.
pub const DEFAULT_PORT: u16 = 7420;

const RECONNECT_INTERVAL: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Why a call failed. The text is for the user.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// The request was wrong.
    #[error("{0}")]
    BadInput(String),
    /// The coordinator could not be reached.
    #[error("no coordinator answers at {address}: {cause}")]
    Unreachable {
        /// Where it was sought.
        address: String,
        /// The innermost cause.
        cause: String,
    },
    /// A refusal that will pass, such as a full queue or a rate limit.
    #[error("the coordinator refused: {0}")]
    Busy(String),
    /// The coordinator could not do it.
    #[error("the coordinator refused: {0}")]
    Failed(String),
}

/// A channel that adds its credentials to every call.
pub type Connection = InterceptedService<Channel, Credentials>;

/// A connection to `[http[s]://]HOST[:PORT]`, which is made when it is first used and again when it must be.
pub fn dial(url: &str, credentials: &Credentials) -> Result<Connection, ClientError> {
    Ok(connect(endpoint(url, credentials)?, credentials.clone()))
}

/// The `HOST:PORT` that [`dial`] would reach.
pub fn locate(url: &str, credentials: &Credentials) -> Result<String, ClientError> {
    let endpoint = endpoint(url, credentials)?;
    Ok(endpoint.uri().authority().map(ToString::to_string).unwrap_or_default())
}

fn endpoint(url: &str, credentials: &Credentials) -> Result<Endpoint, ClientError> {
    if url.contains('@') {
        return Err(ClientError::BadInput("an address takes no user or password; use --token-file".into()));
    }
    let bad = |cause: &str| ClientError::BadInput(format!("bad address {url:?}: {cause}"));
    let malformed = || bad("write http://HOST:PORT, with a port up to 65535");
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
    let scheme = scheme.to_ascii_lowercase();
    let uri: Uri = format!("http://{rest}").parse().map_err(|_| malformed())?;
    let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(malformed)?;
    if uri.port().is_none() && uri.authority().is_some_and(|authority| authority.as_str() != host) {
        return Err(malformed());
    }
    let endpoint = Endpoint::from_shared(format!("{scheme}://{host}:{}", uri.port_u16().unwrap_or(DEFAULT_PORT)));
    Ok(match (scheme.as_str(), &credentials.authority) {
        ("http", None) => endpoint.map_err(|_| malformed())?,
        ("http", Some(_)) => return Err(bad("--tls-ca needs an address that begins with https://")),
        ("https", None) => return Err(bad("https needs --tls-ca, the certificate to trust")),
        ("https", Some(pem)) => {
            let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)).timeout(CONNECT_TIMEOUT);
            let secured = endpoint.and_then(|endpoint| endpoint.tls_config(tls));
            secured.map_err(|error| bad(&format!("cannot set up TLS: {error}")))?
        }
        _ => return Err(malformed()),
    })
}

fn connect(endpoint: Endpoint, credentials: Credentials) -> Connection {
    // The pings also end a connection whose HTTP/2 preface is never answered.
    let endpoint = endpoint
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT);
    InterceptedService::new(endpoint.connect_lazy(), credentials)
}

/// The `Jobs` service, with errors that a user can read.
#[derive(Clone)]
pub struct Client {
    jobs: JobsClient<Connection>,
    pub(crate) connection: Connection,
    address: String,
    /// The SHA-256 of each file that it has supplied.
    pub(crate) digests: Arc<Mutex<HashMap<Contents, String>>>,
}

/// A file's name, and its digest on the client's shelf.
type Contents = (String, Option<String>);

impl Client {
    /// A client on a channel. `address` names it in errors.
    pub fn new(channel: Connection, address: &str) -> Client {
        let jobs = JobsClient::new(channel.clone()).max_decoding_message_size(256 << 20);
        Client { jobs, connection: channel, address: address.into(), digests: Arc::default() }
    }

    /// A client of the coordinator at `url`.
    pub fn dial(url: &str, credentials: &Credentials) -> Result<Client, ClientError> {
        Ok(Client::new(dial(url, credentials)?, url))
    }

    pub(crate) fn explain(&self, status: &Status) -> ClientError {
        // A failed connection can come with almost any code, but always with a source.
        let is_transport = std::error::Error::source(status).is_some();
        match status.code() {
            _ if is_busy(status) => ClientError::Busy(status.message().into()),
            Code::InvalidArgument | Code::NotFound | Code::OutOfRange => ClientError::BadInput(status.message().into()),
            code if is_transport || matches!(code, Code::Unavailable | Code::Unknown | Code::Unimplemented) => {
                ClientError::Unreachable { address: self.address.clone(), cause: root_cause(status) }
            }
            _ => ClientError::Failed(status.message().into()),
        }
    }

    pub(crate) fn unwrap<T>(&self, response: Result<tonic::Response<T>, Status>) -> Result<T, ClientError> {
        response.map(tonic::Response::into_inner).map_err(|status| self.explain(&status))
    }

    /// Queues a job. The coordinator must have its files: see [`Client::supply`].
    pub async fn submit(&self, spec: JobSpec) -> Result<Job, ClientError> {
        let (bytes, limit) = (prost::Message::encoded_len(&spec), crate::MAX_REQUEST_BYTES);
        if bytes > limit {
            let cause = format!("the job is {bytes} bytes long, and a cluster takes {limit}; use --sequential");
            return Err(ClientError::BadInput(cause));
        }
        self.unwrap(self.jobs.clone().submit(spec).await)
    }

    /// A job as it stands.
    pub async fn get(&self, id: &str) -> Result<Job, ClientError> {
        self.unwrap(self.jobs.clone().get(JobId { id: id.into() }).await)
    }

    /// Ends a job, and returns its final state.
    pub async fn cancel(&self, id: &str) -> Result<Job, ClientError> {
        self.unwrap(self.jobs.clone().cancel(JobId { id: id.into() }).await)
    }

    /// The newest jobs.
    pub async fn list(&self, limit: u32) -> Result<Vec<Job>, ClientError> {
        Ok(self.unwrap(self.jobs.clone().list(ListRequest { limit, before: String::new() }).await)?.jobs)
    }

    /// The workers and the queue.
    pub async fn status(&self) -> Result<ClusterStatus, ClientError> {
        self.unwrap(self.jobs.clone().status(StatusRequest {}).await)
    }

    /// The same as [`Client::status`], for the holder of a worker token.
    pub async fn roster(&self) -> Result<ClusterStatus, ClientError> {
        self.unwrap(WorkClient::new(self.connection.clone()).roster(StatusRequest {}).await)
    }

    /// Empties every replica of the cluster's store. Running jobs begin again.
    pub async fn clear_store(&self) -> Result<ClusterStatus, ClientError> {
        self.unwrap(StoreClient::new(self.connection.clone()).clear(crate::ClearRequest {}).await)
    }

    /// Sets the latency of jobs that name none, and of unfinished ones that do not limit their workers.
    pub async fn set_latency(&self, latency: Latency) -> Result<ClusterStatus, ClientError> {
        self.unwrap(NetworkClient::new(self.connection.clone()).set_latency(latency).await)
    }

    /// Waits for a job's end, and shows `progress` each state before it. Once the job has been seen, a lost
    /// coordinator is shown as `None`, and waited for.
    pub async fn wait(&self, id: &str, mut progress: impl FnMut(Option<&Job>)) -> Result<Job, ClientError> {
        let mut was_seen = false;
        loop {
            let watched = self.watch(id, |job| {
                was_seen = true;
                progress(Some(job));
            });
            match watched.await {
                Err(ClientError::Unreachable { .. }) if was_seen => progress(None),
                Err(ClientError::Busy(_)) => {}
                ended => return ended,
            }
            tokio::time::sleep(RECONNECT_INTERVAL).await;
        }
    }

    /// The same as [`Client::wait`], but a lost coordinator is an error.
    pub async fn watch(&self, id: &str, mut progress: impl FnMut(&Job)) -> Result<Job, ClientError> {
        let mut states = self.unwrap(self.jobs.clone().watch(JobId { id: id.into() }).await)?;
        loop {
            match states.message().await {
                Ok(Some(job)) if job.has_ended() => return Ok(job),
                Ok(Some(job)) => progress(&job),
                Ok(None) => return Err(self.explain(&Status::unavailable("it stopped before the job ended"))),
                Err(status) => return Err(self.explain(&Status::unavailable(root_cause(&status)))),
            }
        }
    }
}

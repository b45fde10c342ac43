//! plygrid's gRPC interface: the code generated from `plygrid/v1/*.proto`, and its links to the search's own types.

mod advice;
mod client;
mod connections;
mod convert;
mod credentials;
mod engines;
mod files;
mod games;
mod gate;
mod identity;
mod refusals;
mod report;
mod spec;

#[allow(missing_docs, clippy::large_enum_variant)]
mod generated {
    tonic::include_proto!("plygrid.v1");
}

use std::time::Duration;

pub use advice::root_cause;
pub use client::{Client, ClientError, Connection, DEFAULT_PORT, dial, locate};
pub use connections::{PATIENCE, Protocol, Service};
pub use convert::{path_from_wire, path_to_wire};
pub use credentials::{Credentials, Token};
pub use engines::check_engine_name;
pub use files::{on_shelf, read_claimed, sha256};
pub use games::{Games, Step};
pub use gate::{Gate, authorization};
pub use generated::*;
pub use identity::{Identity, trusting};
pub use refusals::{busy, field_at_fault, refusal};
pub use spec::MAX_LATENCY;

/// The version of `work.proto`. A coordinator refuses workers that have another.
pub const PROTOCOL: u32 = 3;

/// The largest request that a client may send.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
/// The largest message that a worker may send.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// How much of a replica is sent to one that is catching up.
pub const CATCH_UP_BYTES: usize = 16 << 20;

/// The most search threads that one worker may have.
pub const MAX_THREADS: u32 = 1024;

/// How often each end of a connection pings the other. TCP alone does not notice a frozen peer.
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// How long an unanswered ping takes to end the connection.
pub const PING_TIMEOUT: Duration = Duration::from_secs(3);

/// The compiled `.proto` files, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

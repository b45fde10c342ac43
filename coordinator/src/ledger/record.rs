//! What both copies of the ledger are made of.

use plygrid_proto::Job;
use plygrid_store::StoreError;
use prost::Message;
use ring::digest::{SHA256, digest};

use crate::JobId;

pub(super) const FORMAT: u32 = 2;
/// Rules and positions from this size are stored once, however many jobs have them.
const LONG_TEXT_BYTES: usize = 1024;

/// A job, a long text or the last id. In format 1 a record was a bare job, whose fields have other numbers.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Record {
    /// Without its long texts.
    #[prost(message, optional, tag = "100")]
    pub(super) job: Option<Job>,
    /// For the job's rules and then its position: the SHA-256 of the text if it is long, and otherwise nothing.
    #[prost(bytes = "vec", repeated, tag = "101")]
    pub(super) digests: Vec<Vec<u8>>,
    #[prost(string, tag = "102")]
    pub(super) text: String,
    /// It outlasts the job that had it.
    #[prost(uint64, tag = "103")]
    pub(super) last_id: JobId,
    /// In the log: whether it was written together with the record before it.
    #[prost(bool, tag = "104")]
    pub(super) continues_group: bool,
}

pub(super) fn digest_of(text: &str) -> Vec<u8> {
    digest(&SHA256, text.as_bytes()).as_ref().to_vec()
}

/// The texts that [`Record::digests`] stand for.
pub(super) fn texts_of(job: &mut Job) -> impl Iterator<Item = &mut String> {
    job.spec.iter_mut().flat_map(|spec| [&mut spec.rules, &mut spec.position])
}

/// Leaves out a job's rules, which only the ledger keeps for a job that is not running.
pub(crate) fn without_rules(mut job: Job) -> Job {
    if let Some(spec) = &mut job.spec {
        spec.rules = String::new();
    }
    job
}

pub(super) fn key_of(job: &Job) -> Option<&str> {
    job.spec.as_ref().map(|spec| spec.key.as_str()).filter(|key| !key.is_empty())
}

pub(super) fn id_of(job: &Job) -> Result<JobId, StoreError> {
    job.id.parse().map_err(|_| StoreError::Damaged(format!("a job has the id {:?}", job.id)))
}

/// A job's long texts, and then the job.
pub(super) fn of(job: &Job) -> Vec<Record> {
    let (mut job, mut records, mut digests) = (job.clone(), Vec::new(), Vec::new());
    for text in texts_of(&mut job) {
        if text.len() >= LONG_TEXT_BYTES {
            digests.push(digest_of(text));
            records.push(Record { text: std::mem::take(text), ..Record::default() });
        } else {
            digests.push(Vec::new());
        }
    }
    records.push(Record { job: Some(job), digests, ..Record::default() });
    records
}

/// The records that a payload of either format stands for.
pub(super) fn decode(payload: &[u8]) -> Result<Vec<Record>, StoreError> {
    let record = Record::decode(payload).map_err(damaged)?;
    Ok(if record == Record::default() { of(&Job::decode(payload).map_err(damaged)?) } else { vec![record] })
}

pub(super) fn damaged(cause: prost::DecodeError) -> StoreError {
    StoreError::Damaged(cause.to_string())
}

//! Running one job, wherever its caller likes.

use plygrid_proto::{Credentials, Job, JobSpec, JobState};

use crate::{EmbeddedPlan, Files, Interrupt, RunError, Session, memory};

const TABLE_BYTES: u64 = 256 << 20;

/// Where a job runs. Here it has a cold table of 256 MiB, or less if memory is short.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// On this thread, with no cluster: the baseline of every speedup.
    Sequential,
    /// On a cluster of so many one-thread workers in this process.
    Embedded(usize),
    /// On the cluster whose coordinator has this URL. A restart of it is waited out.
    Cluster(String, Credentials),
}

/// Runs a job to its end, in a session of its own.
pub fn solve(spec: JobSpec, target: &Target, files: &Files) -> Result<Job, RunError> {
    let spec = if spec.rules.is_empty() { files.with_rules(spec)? } else { spec };
    let table_bytes = memory::divide(None, TABLE_BYTES, false)?;
    let interrupt = &Interrupt::default();
    let session = match *target {
        Target::Sequential => Session::sequential(table_bytes, files, interrupt),
        Target::Embedded(0) => Err(RunError::BadInput("a cluster needs a worker".into())),
        Target::Embedded(workers) => {
            let plan = EmbeddedPlan { tables_grow: true, ..EmbeddedPlan::new(workers, 1, table_bytes) };
            Session::embedded(plan, files, interrupt)
        }
        Target::Cluster(ref url, ref credentials) => Session::remote(url, credentials, files, interrupt),
    };
    let job = session?.solve(spec, &())?;
    if job.state() == JobState::Failed { Err(RunError::Failed(job.error)) } else { Ok(job) }
}

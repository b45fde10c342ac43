//! Running one job, wherever its caller likes.

use std::sync::Arc;

use plygrid_proto::{Client, Credentials, Job, JobSpec, JobState};
use plygrid_search::Table;

use crate::batch::Runner;
use crate::{Embedded, EmbeddedPlan, Interrupt, RunError, block_on, positions};

const TABLE_BYTES: u64 = 256 << 20;

/// Where a job runs. Here it has a cold table of 256 MiB.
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

/// Runs a job to its end, and blocks this thread meanwhile. Do not call it from async code.
///
/// # Errors
/// If the job is wrongly stated or fails, or no coordinator answers.
pub fn solve(spec: JobSpec, target: &Target) -> Result<Job, RunError> {
    let spec = if spec.rules.is_empty() { positions::with_rules(spec)? } else { spec };
    let run = async |runner: Runner| runner.solve(spec, &Interrupt::default(), |_| ()).await;
    let job = block_on(async {
        match target {
            Target::Sequential => {
                run(Runner::sequential(Arc::new(Table::new(TABLE_BYTES).map_err(RunError::failed)?))).await
            }
            Target::Embedded(0) => Err(RunError::BadInput("a cluster needs a worker".into())),
            &Target::Embedded(workers) => {
                let cluster = Embedded::start(EmbeddedPlan::new(workers, 1, TABLE_BYTES)).await?;
                let job = run(Runner::new(cluster.client())).await;
                cluster.stop().await;
                job
            }
            Target::Cluster(url, credentials) => {
                let client = Client::dial(url, credentials)?;
                client.status().await?;
                run(Runner::new(&client).outlasting_restarts()).await
            }
        }
    })?;
    if job.state() == JobState::Failed { Err(RunError::Failed(job.error)) } else { Ok(job) }
}

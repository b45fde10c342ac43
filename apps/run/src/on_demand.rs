//! An embedded cluster that starts only when a job needs it. Tiny jobs are answered on the caller's thread, which costs
//! less than sending them anywhere.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_proto::job_spec::Calculation;
use plygrid_proto::{Client, Job, JobSpec, JobState, StoreMode};
use plygrid_search::Table;
use plygrid_time::thread_time;
use tokio::sync::OnceCell;

use crate::sequential::{Pace, solve_in_steps};
use crate::{Embedded, EmbeddedPlan, Files, RunError};

const TABLE_BYTES: u64 = 1 << 20;
/// About the CPU time that a cluster spends on a job, beside the search.
const CREDIT_PER_JOB: Duration = Duration::from_micros(300);
/// About the time that a cluster takes to start.
const MOST_CREDIT: Duration = Duration::from_millis(4);
/// With less, an attempt would too often be wasted.
const LEAST_CREDIT: Duration = Duration::from_millis(2);
const PACE: Pace = Pace { interval: Duration::from_micros(200), poll_every: 1024 };

pub(crate) struct OnDemand {
    table: Arc<Table>,
    /// The CPU time that may be spent here. Every job adds to it, so the caller's thread never holds up a batch of
    /// larger jobs for longer than the cluster's own messages do.
    credit: Mutex<Duration>,
    plan: Mutex<EmbeddedPlan>,
    cluster: OnceCell<Result<Embedded, RunError>>,
}

/// Whether the job asks for an answer alone, and nothing of how a cluster finds it. Rules can take seconds to compile.
fn is_plain(spec: &JobSpec) -> bool {
    let is_one_position = spec.games.is_none() && spec.analysis.is_none() && spec.lines == 0;
    let is_built_in = spec.engine.is_empty() && spec.rules.is_empty();
    let is_shared_as_usual =
        spec.store() == StoreMode::Replicated && spec.policy_name() == "adaptive" && spec.grain == 0;
    let is_observed = spec.latency.is_some() || spec.trace || spec.audit > 0.0;
    let is_quick = matches!(spec.calculation, None | Some(Calculation::Value(_)));
    is_one_position && is_built_in && is_shared_as_usual && is_quick && !is_observed
}

impl OnDemand {
    pub(crate) fn new(plan: EmbeddedPlan) -> Result<OnDemand, RunError> {
        let table = Arc::new(Table::new(TABLE_BYTES).map_err(RunError::failed)?);
        Ok(OnDemand { table, credit: Mutex::new(MOST_CREDIT), plan: Mutex::new(plan), cluster: OnceCell::new() })
    }

    /// The job's result, if this thread finds it within the credit. A panic is left for the cluster to report.
    pub(crate) fn attempt(&self, spec: &JobSpec, files: &Files) -> Option<Job> {
        let mut credit = self.credit.lock();
        *credit = MOST_CREDIT.min(*credit + CREDIT_PER_JOB);
        if *credit < LEAST_CREDIT || !is_plain(spec) {
            return None;
        }
        let started = thread_time();
        let mut progress = |job: &Job| {
            let goes_on = job.activity.is_empty() && thread_time() - started < *credit;
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let ended = catch_unwind(AssertUnwindSafe(|| solve_in_steps(spec, files, &self.table, PACE, &mut progress)));
        *credit = credit.saturating_sub(thread_time() - started);
        ended.ok()?.ok().filter(|job| job.state() != JobState::Cancelled)
    }

    /// Starts the cluster, unless it is running.
    pub(crate) async fn client(&self, files: &Files) -> Result<&Client, RunError> {
        let start = || {
            let plan = std::mem::take(&mut *self.plan.lock());
            Embedded::start(plan, files)
        };
        self.cluster.get_or_init(start).await.as_ref().map(Embedded::client).map_err(RunError::clone)
    }

    pub(crate) fn take_cluster(&mut self) -> Option<Embedded> {
        self.cluster.take()?.ok()
    }
}

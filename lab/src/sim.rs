//! A cluster under a virtual clock. The scheduler, the workers, the search and the replication are the production
//! code; only time, cores and links are modelled. A run is the same, bit for bit, every time.
//!
//! A worker's search runs in a coroutine and stops for every message that arrives, so it sees entries, splits and
//! cancellations at the moment that a real one would.

mod calibrate;
mod fault_plan;
mod faults;
mod host;
mod layout;
mod player;
mod profile;
mod world;

use std::time::Duration;

use plygrid_files::Shelf;
use plygrid_jobs::Catalog;
use plygrid_proto::{Job, JobSpec};
use plygrid_run::{Interrupt, RunError};

pub use calibrate::calibrate;
use fault_plan::FaultPlan;
pub use fault_plan::Injected;
pub use faults::{Violation, run_with_faults};
pub use layout::Layout;
pub use player::player;
pub use profile::Profile;
pub(crate) use profile::WORKER_TABLE_BYTES;
use world::{Delay, World};

/// Virtual nanoseconds.
type Nanos = u64;

/// The machines to simulate.
#[derive(Clone, Debug)]
pub struct Machines {
    /// Hosts.
    pub workers: usize,
    /// Their cores. The workers take these in turn.
    pub threads: Vec<usize>,
    /// Their speeds and places.
    pub layout: Layout,
    /// Those that do not listen for others.
    pub dial_out_only: Vec<usize>,
    /// Each worker's table.
    pub table_bytes: u64,
    /// What everything costs.
    pub profile: Profile,
    /// Drives the jitter.
    pub seed: u64,
    /// The endgame tables and weights, which all of them have.
    pub shelf: Shelf,
}

impl Machines {
    /// Workers of the reference cluster, with one core each.
    pub fn new(workers: usize, table_bytes: u64) -> Machines {
        let profile = Profile::default();
        Machines {
            workers,
            threads: vec![1],
            layout: Layout::default(),
            dial_out_only: Vec::new(),
            table_bytes,
            profile,
            seed: 0,
            shelf: Shelf::default(),
        }
    }

    fn catalog(&self) -> Catalog {
        Catalog::new(self.shelf.clone(), None)
    }
}

/// A simulated job, and where its time went.
#[derive(Clone, Debug)]
pub struct Simulated {
    /// Its `nodes` include work that was under way, and so not yet reported, when it ended.
    pub job: Job,
    /// Workers' core time spent searching.
    pub search_seconds: f64,
    /// Workers' core time spent on messages and on applying entries.
    pub message_seconds: f64,
    /// The time for which the scheduler's core was busy.
    pub scheduler_seconds: f64,
    /// The time for which the coordinator's outgoing link was busy.
    pub link_seconds: f64,
    /// The real time that the scheduler took, and the time that it was charged, for calibration.
    scheduler_cost: (Duration, Duration),
    /// The time of all the coordinator's cores.
    coordinator_seconds: f64,
    /// In both directions.
    writes: u64,
}

/// Runs one job from cold stores. The job's latency is the network's.
pub fn simulate(spec: &JobSpec, machines: &Machines, interrupt: &Interrupt) -> Result<Simulated, RunError> {
    let mut world = World::new(machines, Delay::Network(spec.latency.unwrap_or_default()), FaultPlan::default())?;
    world.submit(0, spec)?;
    world.run(|| interrupt.check())?;
    Ok(world.conclude())
}

#[cfg(test)]
mod tests;

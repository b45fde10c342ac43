//! A player of draughts on the simulator's clock: one thread, or a cluster that lasts for a game.

use std::time::{Duration, Instant};

use plygrid_files::Shelf;
use plygrid_game::Side;
use plygrid_jobs::Load;
use plygrid_play::{Board, Player, Poll, Reply, SCOUTING_TABLE_BYTES, Thinking, Thought};
use plygrid_proto::{Contestant, Games, JobSpec, JobState, Simulation};
use plygrid_protocols::{Fault, Limits};
use plygrid_run::RunError;
use plygrid_search::Memory;

use super::fault_plan::FaultPlan;
use super::world::{Delay, World};
use super::{Machines, Profile};

struct SimulatedPlayer {
    search: JobSpec,
    overhead: Duration,
    machines: Machines,
    memory: Memory,
    cluster: Option<World>,
    last_move: Duration,
}

/// The simulator's player for a contestant, as [`plygrid_jobs::Catalog::new`] takes it.
pub fn player(shelf: &Shelf, contestant: &Contestant, simulation: &Simulation) -> Result<Box<dyn Player>, String> {
    let profile = match &simulation.profile[..] {
        "" => Profile::default(),
        text => Profile::parse(text).map_err(|cause| format!("bad profile: {cause}"))?,
    };
    let search = contestant.search.clone().unwrap_or_default();
    let workers = contestant.workers as usize;
    let threads = vec![contestant.threads.max(1) as usize];
    let only_scouts = workers > 0 && search.latency.is_none();
    let own_bytes = if only_scouts { SCOUTING_TABLE_BYTES } else { contestant.table_bytes };
    Ok(Box::new(SimulatedPlayer {
        search,
        overhead: Duration::from_micros(contestant.overhead_us),
        machines: Machines {
            threads,
            profile,
            shelf: shelf.clone(),
            ..Machines::new(workers, contestant.table_bytes / workers.max(1) as u64)
        },
        memory: Memory::new(own_bytes).map_err(|error| error.to_string())?,
        cluster: None,
        last_move: Duration::ZERO,
    }))
}

impl SimulatedPlayer {
    fn think(&mut self, board: &Board, limits: Limits, mut poll: Poll) -> Result<Thought, String> {
        let spec = self.search.for_move(board, &limits);
        let problem = self.machines.catalog().load(&spec).map_err(|error| error.cause)?;
        let node_ns = self.machines.profile.baseline_node_ns;
        let mut thinking = Thinking::new(board, limits, (Instant::now(), self.overhead), &mut poll).simulated(node_ns);
        if let Some(cluster) = &mut self.cluster
            && thinking.scout(&problem, &mut self.memory, limits.depth, spec.injected_round_trip())?
        {
            // The opponent's move takes about as long as its own.
            consult(cluster, spec, self.last_move, &mut thinking)?;
        } else {
            thinking.search(&problem, &mut self.memory, limits.depth)?;
        }
        thinking.conclude()
    }
}

/// Has the cluster search for the usual time of the move.
fn consult(cluster: &mut World, spec: JobSpec, pause: Duration, thinking: &mut Thinking) -> Result<(), String> {
    if thinking.is_over(0) {
        return Ok(());
    }
    let time = thinking.time_left().min(thinking.keeper.usual_time());
    // Only a limit makes the search selective, and it has one if it has no time.
    let spec = JobSpec { time_us: time.map(|time| time.as_micros() as u64), ..spec };
    let check = || if thinking.is_over(0) { Err(RunError::failed("the match was stopped")) } else { Ok(()) };
    let (job, took) = cluster.solve(&spec, pause, check).map_err(|error| error.to_string())?;
    if job.state() != JobState::Done {
        return Err(job.error.clone());
    }
    thinking.wait(took);
    thinking.is_over(job.statistics.as_ref().map_or(0, |statistics| statistics.nodes));
    if let Some(thought) = plygrid_jobs::thought(job) {
        thinking.record(thought);
    }
    Ok(())
}

impl Player for SimulatedPlayer {
    fn begin(&mut self, _: &Board, _: Side, _: Poll) -> Result<(), Fault> {
        self.search.salt = self.search.salt.wrapping_add(1);
        self.memory.forget_ordering();
        self.cluster = None;
        if self.machines.workers > 0 {
            let delay = Delay::Network(self.search.latency.unwrap_or_default());
            let cluster = World::new(&self.machines, delay, FaultPlan::default());
            self.cluster = Some(cluster.map_err(|error| Fault::Broken(error.to_string()))?);
        }
        Ok(())
    }

    fn choose(&mut self, board: &Board, limits: &Limits, _: Option<Duration>, poll: Poll) -> Result<Reply, Fault> {
        let thought = self.think(board, *limits, poll).map_err(Fault::Broken)?;
        self.last_move = thought.elapsed;
        Ok(thought.into())
    }

    fn simulated_time(&self) -> Option<Duration> {
        Some(self.last_move)
    }
}

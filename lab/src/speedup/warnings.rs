//! What a reader of a sweep's figures should know.

use super::hosts::{Hosts, uncrowded};
use super::{Mode, Results, Run, Sweep, depth_name, latency_name};
use plygrid_jobs::Load;

/// With more writes than this for each slot, a search repeats some percent of its work.
const TOLERATED_LOAD: f64 = 2.0;
/// The share of its time in which a search may go without a CPU.
const TOLERATED_STARVATION: f64 = 0.1;
/// A delay may be this many times what was asked, and a timer's wake-up more.
const TOLERATED_DELAY: f64 = 1.2;
const WAKE_UP_US: f64 = 50.0;

impl Sweep {
    /// What is known to be in doubt before any run.
    pub fn warnings(&self) -> Vec<String> {
        let (most, cores) = (self.most_cores(), self.cores);
        let what = if self.threads.iter().any(|&threads| threads > 1) { "threads" } else { "workers" };
        Vec::from_iter(match self.mode {
            Mode::Real if most > cores => Some(format!(
                "{most} {what} outnumber this machine's {cores} cores, so their speedup is understated; try --mode paced or sim"
            )),
            Mode::Sim | Mode::Paced => self.foreign_costs(),
            _ => None,
        })
    }

    fn foreign_costs(&self) -> Option<String> {
        let (calibrated, position) = (self.profile.game.as_ref()?, self.positions.first()?.clone());
        let spec = plygrid_proto::JobSpec { position, depth: Some(1), ..self.template.clone() };
        (spec.load().ok()?.identity() != *calibrated).then(|| {
            format!(
                "the costs charged were measured on another game or search ({calibrated}); \
                 measure this one's with `plygrid lab calibrate POSITION --out FILE`, and pass --profile FILE"
            )
        })
    }
}

fn worst(runs: &[Run], figure: impl Fn(&Run) -> f64, tolerated: f64) -> Option<&Run> {
    runs.iter().filter(|run| figure(run) > tolerated).max_by(|one, other| figure(one).total_cmp(&figure(other)))
}

impl Results {
    /// What the runs themselves put in doubt.
    pub(super) fn doubts(&self, hosts: &Hosts) -> Vec<String> {
        let mut doubts = Vec::new();
        let (fitting, workers) = (uncrowded(&hosts.workers), hosts.workers.len());
        if fitting < workers {
            doubts.push(format!(
                "only {fitting} of the {workers} workers have cores of their own, so the speedup of more is understated"
            ));
        }
        let unused = |run: &Run| 1.0 - run.workers_used as f64 / run.workers as f64;
        doubts.extend(worst(&self.runs, unused, 0.0).map(|run| {
            let Run { workers, workers_used, .. } = run;
            let (depth, latency) = (depth_name(run.depth), latency_name(run.latency_us));
            format!(
                "jobs were too short for their cluster: at {depth} and {latency}, {workers_used} of {workers} workers searched; \
                 longer searches use more"
            )
        }));
        for baseline in &self.baselines {
            let depth = depth_name(baseline.depth);
            if baseline.table_load > TOLERATED_LOAD {
                let (times, size) = (baseline.table_load, baseline.table_bytes as f64 / f64::from(1 << 20));
                doubts.push(format!(
                    "at {depth} the sequential search filled its table of {size} MiB {times:.0} times over, which overstates speedups"
                ));
            }
            let starved = baseline.cpu_seconds.map_or(0.0, |cpu| 1.0 - cpu / baseline.seconds);
            if starved > TOLERATED_STARVATION {
                let percent = 100.0 * starved;
                doubts.push(format!(
                    "at {depth} the sequential search had no CPU for {percent:.0}% of its time, which overstates speedups; is the machine busy?"
                ));
            }
        }
        doubts.extend(worst(&self.runs, |run| run.efficiency, 1.0).map(|Run { speedup, cores, .. }| {
            format!("a speedup of {speedup:.2} is more than its {cores} cores can give, so the sequential search was not the best one")
        }));
        doubts.extend(worst(&self.runs, |run| run.starved_share, TOLERATED_STARVATION).map(|run| {
            let (workers, percent) = (run.workers, 100.0 * run.starved_share);
            format!("{workers} workers had no CPU for {percent:.0}% of their time, which understates their speedup; is the machine busy?")
        }));
        let lateness =
            |run: &Run| run.achieved_latency_us.map_or(0.0, |mean| (mean - WAKE_UP_US) / run.latency_us as f64);
        doubts.extend(worst(&self.runs, lateness, TOLERATED_DELAY).map(|run| {
            let [asked, achieved] = [run.latency_us, run.achieved_latency_us.unwrap_or(0.0) as u64].map(latency_name);
            format!("a latency of {asked} was achieved as {achieved}, on {} workers", run.workers)
        }));
        let off_pace: usize = self.runs.iter().map(|run| run.runs_off_pace).sum();
        if off_pace > 0 {
            doubts.push(format!(
                "pacing could not be kept in {off_pace} runs, whose speedup is understated; is the machine busy?"
            ));
        }
        doubts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starved_late_and_superlinear_runs_are_each_named() {
        let sweep = Sweep { workers: vec![2], ..Sweep::simulated(vec!["draughts:start".into()], 11) };
        let mut results = sweep.run(tempfile::tempdir().unwrap().path(), false, &Default::default(), |_| ()).unwrap();
        assert_eq!(results.warnings, [""; 0]);
        results.baselines[0].cpu_seconds = Some(results.baseline.seconds / 2.0);
        let run = &mut results.runs[0];
        (run.efficiency, run.starved_share, run.achieved_latency_us) = (1.1, 0.55, Some(2500.0));
        let doubts = results.doubts(&Hosts::of(&sweep).unwrap()).join("\n");
        for words in
            ["no CPU for 50% of its", "than its 2 cores", "no CPU for 55% of their", "100 µs was achieved as 2.5 ms"]
        {
            assert!(doubts.contains(words), "{doubts}");
        }
    }
}

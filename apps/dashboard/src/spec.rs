//! From a request to a job's specification. Nothing here reads a file: a `gdl:` position is only a label.

use plygrid_game::MAX_DEPTH;
use plygrid_proto::job_spec::Calculation;
use plygrid_proto::{JobSpec, Latency, Player, StoreMode, Traffic, ValueRequest};
use plygrid_search::SetupError;
use serde::Deserialize;

use crate::fields::{Delay, Micros, Named, Number};

/// The largest whole number that every reader of JSON keeps exact.
const MAX_COUNT: u64 = (1 << 53) - 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PositionRequest {
    position: String,
    rules: String,
    moves: String,
    first: Option<Named<Player>>,
    misere: bool,
}

impl PositionRequest {
    pub(crate) fn spec(self) -> Result<JobSpec, SetupError> {
        let PositionRequest { position, rules, moves, first, misere } = self;
        SetupError::unless(!position.trim().is_empty(), "position", "a position is needed, such as draughts:start")?;
        Ok(JobSpec { position, rules, moves, first: first.map(|first| first.0.into()), misere, ..JobSpec::default() })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LatencyRequest {
    latency: Option<Delay>,
    jitter: Delay,
    latency_on: Named<Traffic>,
}

impl LatencyRequest {
    pub(crate) fn latency(self) -> Result<Option<Latency>, SetupError> {
        let delay_us = self.latency.unwrap_or_default().0;
        let latency = Latency { delay_us, jitter_us: self.jitter.0, on: self.latency_on.0.into() };
        latency.check().map(|()| self.latency.is_some().then_some(latency))
    }
}

/// It repeats the fields of those two, since serde loses the place of an error in a flattened struct.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobRequest {
    position: String,
    rules: String,
    moves: String,
    first: Option<Named<Player>>,
    misere: bool,
    latency: Option<Delay>,
    jitter: Delay,
    latency_on: Named<Traffic>,
    name: String,
    key: String,
    eval: String,
    draw_rules: String,
    depth: Option<Number<0, { MAX_DEPTH as u64 }>>,
    time: Option<Micros>,
    nodes: Option<Number<1, MAX_COUNT>>,
    exact: bool,
    all_moves: bool,
    lines: Option<Number<1, { u16::MAX as u64 }>>,
    value: bool,
    compared_with: String,
    enumerate: bool,
    cold: bool,
    store: Named<StoreMode>,
    scheduler: Option<Named<&'static str>>,
    priority: Option<Number<1, 100>>,
    max_workers: Option<Number<1, { u32::MAX as u64 }>>,
}

impl JobRequest {
    pub(crate) fn spec(self) -> Result<JobSpec, SetupError> {
        let JobRequest { position, rules, moves, first, misere, latency, jitter, latency_on, .. } = self;
        let position = PositionRequest { position, rules, moves, first, misere }.spec()?;
        let is_value = self.value || !self.compared_with.is_empty();
        let request = ValueRequest { compared_with: self.compared_with, ..ValueRequest::default() };
        Ok(JobSpec {
            calculation: is_value.then_some(Calculation::Value(request)),
            lines: self.lines.map_or(0, |lines| lines.0 as u32),
            name: self.name,
            salt: if self.cold { plygrid_run::cold_salt(&self.key) } else { 0 },
            key: self.key,
            max_workers: self.max_workers.map_or(0, |workers| workers.0 as u32),
            eval: self.eval,
            draw_rules: self.draw_rules,
            depth: self.depth.map(|depth| depth.0 as u32),
            time_us: self.time.map(|time| time.0),
            nodes: self.nodes.map(|nodes| nodes.0),
            exact: self.exact,
            all_moves: self.all_moves,
            enumerate: self.enumerate,
            store: self.store.0.into(),
            priority: self.priority.map_or(0, |priority| priority.0 as u32),
            latency: LatencyRequest { latency, jitter, latency_on }.latency()?,
            timeline: true,
            ..position.with_scheduler(self.scheduler.map_or("adaptive", |scheduler| scheduler.0))
        })
    }
}

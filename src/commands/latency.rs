//! `plygrid latency`

use std::time::Duration;

use clap::Args;
use plygrid_lab::speedup::latency_name;
use plygrid_proto::{Latency, Traffic};
use plygrid_run::block_on;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::{self, ClusterOptions, TRAFFIC, micros};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// The one-way delay to add to each hop, such as 100us or 0; it reaches running jobs, and outlasts a restart
    #[arg(value_name = "DURATION", value_parser = options::duration)]
    delay: Option<Duration>,
    /// Vary each delay evenly by up to this much either way
    #[arg(long, value_name = "DURATION", value_parser = options::duration, requires = "delay")]
    jitter: Option<Duration>,
    /// Which traffic is delayed
    #[arg(long, value_name = "TRAFFIC", value_parser = options::choice(TRAFFIC), ignore_case = true, default_value = "both", requires = "delay")]
    latency_on: Traffic,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let jitter_us = options.jitter.map_or(0, micros);
    let wanted =
        options.delay.map(|delay| Latency { delay_us: micros(delay), jitter_us, on: options.latency_on.into() });
    wanted.as_ref().map_or(Ok(()), Latency::check)?;
    let status = block_on(async {
        let client = options.cluster.client()?;
        Ok(match wanted {
            Some(latency) => client.set_latency(latency).await?,
            None => client.status().await?,
        })
    })?;
    let latency = status.latency.unwrap_or_default();
    output.print(&to_json(latency), &in_words(latency))
}

pub(super) fn to_json(latency: Latency) -> Value {
    let traffic = TRAFFIC.iter().find(|choice| choice.1 == latency.on()).map(|choice| choice.0);
    json!({ "latency_us": latency.delay_us, "jitter_us": latency.jitter_us, "latency_on": traffic })
}

pub(super) fn in_words(latency: Latency) -> String {
    if latency.delay_us == 0 {
        return "no latency is added".into();
    }
    let jitter = if latency.jitter_us > 0 { format!(" ± {}", latency_name(latency.jitter_us)) } else { String::new() };
    let traffic = match latency.on() {
        Traffic::Both => "",
        Traffic::Store => " of store traffic",
        Traffic::Tasks => " of task traffic",
    };
    format!("{}{jitter} is added to each hop{traffic}", latency_name(latency.delay_us))
}

//! The sweeps behind the manual's figures, as defaults of the other options.

use clap::{Arg, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Preset {
    /// Speedup against latency, short enough to run by the wall clock
    Latency,
    /// The README's figures
    Headline,
    /// The paper's own experiment: a static split, and a blocking store with the latency on it alone
    Paper,
    /// Every built-in scheduler against latency
    Schedulers,
}

/// A preset, an option, and its value there.
const DEFAULTS: &[(&str, &str, &str)] = &[
    ("latency", "depth", "16"),
    ("latency", "latency", "0us,100us,1ms,10ms"),
    ("latency", "skip_one_worker", "true"),
    ("headline", "depth", "18"),
    ("headline", "workers", "4,8,16"),
    ("headline", "latency", "100us,1ms"),
    ("headline", "skip_one_worker", "true"),
    ("paper", "depth", "12"),
    ("paper", "latency", "10us,100us,1ms"),
    ("paper", "latency_on", "store"),
    ("paper", "scheduler", "static"),
    ("paper", "store", "blocking"),
    ("paper", "blocking_depth", "6"),
    ("schedulers", "depth", "14"),
    ("schedulers", "workers", "16"),
    ("schedulers", "latency", "10us,100us,1ms,10ms"),
    ("schedulers", "scheduler", "adaptive,static,pvsplit,ybwc,aphid,lazy"),
    ("schedulers", "skip_one_worker", "true"),
];

/// With no options, a sweep has few enough to end within two minutes.
const RANDOM_POSITIONS: &str = "10";

pub(super) fn set_defaults(option: Arg) -> Arg {
    let name = option.get_id().clone();
    let own = DEFAULTS.iter().filter(|default| name == default.1);
    let option = if name == "random" { option.default_value(RANDOM_POSITIONS) } else { option };
    own.fold(option, |option, &(preset, _, value)| option.default_value_if("preset", preset, value))
}

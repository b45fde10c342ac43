//! `plygrid bench`

use std::ops::ControlFlow;
use std::sync::Arc;

use clap::Args;
use plygrid_game::MAX_DEPTH;
use plygrid_proto::JobSpec;
use plygrid_run::solve_sequentially;
use plygrid_search::Table;
use serde_json::json;

use crate::failure::Failure;
use crate::output::{Output, short_count};

/// The start, two openings, the Woldouby position, a race to crown and an ending with kings.
const WORKLOAD: [(&str, &str); 6] = [
    ("draughts:start", ""),
    ("draughts:start", "32-28 19-23 28x19 14x23 37-32 10-14 41-37 5-10"),
    ("draughts:start", "33-29 17-22 39-33 11-17 44-39 6-11 50-44 1-6"),
    ("W:W25,27,28,30,32,33,34,35,37,38:B12,13,14,16,18,19,21,23,24,26", ""),
    ("W:W16,24,33,39,42:B4,8,12,26,35", ""),
    ("W:WK47,36,40:BK3,15", ""),
];
const TABLE_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub(crate) struct Options {
    /// The depth of every search; the signature is that of the default
    #[arg(long, value_name = "N", default_value_t = 14, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_DEPTH)))]
    depth: u32,
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let (mut nodes, mut seconds) = (0, 0.0);
    for (position, moves) in WORKLOAD {
        let (position, moves, eval) = (position.into(), moves.into(), "placement".into());
        let spec = JobSpec { position, moves, eval, depth: Some(options.depth), exact: true, ..JobSpec::default() };
        let _claim = plygrid_memory::Claim::holding(TABLE_BYTES as usize).map_err(Failure::failed)?;
        let table = Table::new(TABLE_BYTES).map_err(Failure::failed)?;
        let statistics =
            solve_sequentially(&spec, Arc::new(table), |_| ControlFlow::Continue(()))?.statistics.unwrap_or_default();
        nodes += statistics.nodes;
        seconds += statistics.seconds;
    }
    let rate = nodes as f64 / seconds;
    let text = format!("signature {nodes}\n{seconds:.3} s, {} nodes a second on one thread", short_count(rate));
    output.print(&json!({ "signature": nodes, "nodes": nodes, "seconds": seconds, "nodes_per_second": rate }), &text)
}

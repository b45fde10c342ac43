//! A sweep's results for a terminal.

use bytesize::ByteSize;
use plygrid_lab::speedup::{Curve, Results, Run, bandwidth_name, depth_name, latency_name};
use plygrid_run::describe::counted;

use crate::output::short_count;

fn size(run: &Run) -> String {
    if run.threads == 1 { format!("p={}", run.workers) } else { format!("p={}x{}", run.workers, run.threads) }
}

/// With the workers used, if some were not.
fn cell(run: &Run) -> String {
    let used = if run.workers_used < run.workers { format!(" [{}]", run.workers_used) } else { String::new() };
    format!("{:>8.2}{used:<5}", run.speedup)
}

fn exponents(fit: &Curve) -> String {
    let interval = fit.q_low.zip(fit.q_high).map_or(String::new(), |(low, high)| format!("({low:.2} to {high:.2})"));
    let [over_one, slope] = [fit.q_over_one_worker, fit.slope].map(|q| q.map_or("-".into(), |q| format!("{q:.2}")));
    format!("{:>7.2} {interval:<16}{over_one:>8}{slope:>7}", fit.q)
}

pub(super) fn of(results: &Results) -> String {
    let (mode, positions) = (results.mode, results.positions.len());
    let mut text =
        format!("Mode {mode}, {}. Speedup is against the sequential search.\n", counted(positions, "position"));
    if let Some(own) = results.own_latency_us() {
        text += &format!("Latencies are added to the network's own {}.\n", latency_name(own));
    }
    if results.runs.iter().any(|run| run.workers_used < run.workers) {
        text += "In brackets are the workers used, where jobs were too short for all of them.\n";
    }
    for baseline in &results.baselines {
        let (depth, nodes, table) =
            (depth_name(baseline.depth), short_count(baseline.nodes as f64), ByteSize(baseline.table_bytes));
        text += &format!(
            "\nAt {depth}: sequential {nodes} nodes in {:.3} s, with a table of up to {table}\n",
            baseline.seconds
        );
        let runs = Vec::from_iter(results.runs.iter().filter(|run| run.depth == baseline.depth));
        let lines = runs.chunk_by(|one, next| (one.threads, one.workers) < (next.threads, next.workers));
        for (number, line) in lines.enumerate() {
            if number == 0 {
                let heads = String::from_iter(line.iter().map(|run| format!("{:>8}     ", size(run))));
                text += &format!("{:>30}{heads}      q (95% interval)   q vs p=1  slope\n", "latency");
            }
            let Run { scheduler, store, latency_us, bandwidth, .. } = line[0];
            let speedups = String::from_iter(line.iter().map(|run| cell(run)));
            let fit = results.fits.iter().find(|fit| fit.covers(line[0])).map(exponents).unwrap_or_default();
            let links = bandwidth.map(|bits| format!("  at {}", bandwidth_name(bits))).unwrap_or_default();
            text += &format!("{scheduler:<9}{store:<12}{latency_us:>7}us{speedups}{fit}{links}\n");
        }
    }
    text
}

//! Several sweeps in one figure, such as a real one beside a simulated one.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use plygrid_run::RunError;
use plygrid_run::text::read_text;
use serde::Deserialize;

use super::factors::{Factor, namer};
use super::figures::{SPEEDUP_LABEL, guides, label, speedup};
use super::{Run, depth_name};
use crate::plot::{self, Axis, Series};

const MOST_SUMMARY_BYTES: u64 = 64 << 20;
/// No figure has room for a speedup or an interval's end beyond these.
const SPEEDUPS: std::ops::RangeInclusive<f64> = 1e-9..=1e9;

/// What speedup is drawn against.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Against {
    Latency,
    Cores,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
struct Summary {
    runs: Vec<Run>,
}

/// The runs at the greatest depth and bandwidth, from a sweep's folder or its `summary.json`.
fn read(path: &Path) -> Result<Vec<Run>, RunError> {
    let file = if path.is_dir() { path.join("summary.json") } else { path.into() };
    let bad = |cause: String| RunError::BadInput(format!("{} is not a sweep's summary: {cause}", file.display()));
    // A run's names are static, so the text that they borrow is kept for good.
    let text: &'static str = read_text(&file, MOST_SUMMARY_BYTES, Default::default())?.leak();
    let Summary { mut runs } = serde_json::from_str(text).map_err(|error| bad(error.to_string()))?;
    for (place, run) in runs.iter_mut().enumerate() {
        let mut speedups = [Some(run.speedup), run.speedup_low, run.speedup_high].into_iter().flatten();
        if run.workers == 0 || !speedups.all(|speedup| SPEEDUPS.contains(&speedup)) {
            return Err(bad(format!("run {} lacks its workers or a speedup that can be drawn", place + 1)));
        }
        // The first release had workers of one thread, and did not say so.
        run.threads = run.threads.max(1);
        run.cores = run.cores.max(run.workers);
    }
    let greatest =
        runs.iter().map(|run| (run.depth, run.bandwidth)).max().ok_or_else(|| bad("it has no runs".into()))?;
    runs.retain(|run| (run.depth, run.bandwidth) == greatest);
    Ok(runs)
}

/// The SVG of the sweeps in these folders. A line is named by its mode, and by its folder where modes do not suffice.
pub fn compare(folders: &[PathBuf], against: Against) -> Result<String, RunError> {
    let sweeps: Vec<_> = folders.iter().map(|folder| read(folder)).try_collect()?;
    let all = Vec::from_iter(sweeps.iter().flatten());
    let first = all.first().ok_or_else(|| RunError::bad("name at least one sweep"))?;
    let across = if against == Against::Latency { Factor::Latency } else { Factor::Cores };
    let setting = namer(&all, Some(across));
    let modes_differ = sweeps.iter().map(|runs| runs[0].mode).all_unique();
    let mut series = Vec::new();
    for (number, (folder, runs)) in folders.iter().zip(&sweeps).enumerate() {
        let mode = label(runs[0].mode);
        let sweep = if modes_differ { mode.into() } else { format!("{} ({mode})", folder.display()) };
        let lines = across.series(&Vec::from_iter(runs), |run| format!("{sweep}, {}", setting(run)), speedup);
        series.extend(lines.into_iter().map(|line| Series { is_hollow: number % 2 == 1, ..line }));
    }
    let x = across.axis(&all);
    let y = match against {
        Against::Latency => Axis::even(SPEEDUP_LABEL, plot::heights(&series)),
        Against::Cores => {
            series.extend(guides(&x, &[("perfect", 1.0)]));
            Axis::doubling(SPEEDUP_LABEL, plot::heights(&series))
        }
    };
    let depth = if Factor::Depth.varies(&all) { String::new() } else { format!(", {}", depth_name(first.depth)) };
    Ok(plot::lines(&format!("Speedup{depth}"), &x, &y, &series))
}

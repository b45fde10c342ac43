//! The files that a sweep leaves: JSON, CSV, SVG figures and one HTML page that holds them all.

use std::path::Path;

use itertools::Itertools;
use plygrid_proto::Traffic;
use plygrid_run::RunError;
use plygrid_run::describe::counted;
use plygrid_svg::escape;

use super::figures::Figure;
use super::notebook::Notebook;
use super::tables::{self, BASELINES, FIT_SETTINGS, FITS, RUN_SETTINGS, SPEEDUPS, WORK, WORKERS, to_html};
use super::{Machine, Mode, Results, Sweep, depth_name, latency_name};

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#222;max-width:62rem;margin:2rem auto;padding:0 1rem}\
    svg{width:100%;height:auto;max-width:48rem;display:block}h2{margin:2.2rem 0 .3rem}p{max-width:48rem}.scroll{overflow-x:auto}\
    table{border-collapse:collapse;font-size:14px}td,th{padding:.2rem .5rem;text-align:right;border-bottom:1px solid #ddd}\
    td{white-space:nowrap}.warning{background:#fff3cd;padding:.5rem .8rem}code,pre,p{overflow-wrap:anywhere}pre{white-space:pre-wrap}\
    @media print{section{break-inside:avoid}.scroll{overflow:visible}table{font-size:9px}}";

pub(super) fn save(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    std::fs::write(path, bytes).map_err(|error| RunError::Failed(format!("cannot write {}: {error}", path.display())))
}

pub(super) fn write(folder: &Path, sweep: &Sweep, notebook: &Notebook, results: &Results) -> Result<(), RunError> {
    let save = |name: &str, bytes: &[u8]| save(&folder.join(name), bytes);
    save("summary.json", &serde_json::to_vec_pretty(results).map_err(RunError::failed)?)?;
    save("runs.csv", &results.csv()?)?;
    save("fits.csv", &tables::to_csv(&results.fits)?)?;
    save("trials.csv", &tables::trials(sweep, notebook)?)?;
    let figures = results.figures();
    for Figure { file, svg, .. } in &figures {
        match svg {
            Some(svg) => save(file, svg.as_bytes())?,
            // An earlier sweep's figure must not pass for this one's.
            None => drop(std::fs::remove_file(folder.join(file))),
        }
    }
    save("report.html", page(sweep, results, &figures).as_bytes())
}

impl Sweep {
    /// The contents of `report.html`, for results of this sweep.
    pub fn report(&self, results: &Results) -> String {
        page(self, results, &results.figures())
    }
}

fn method(sweep: &Sweep, results: &Results) -> String {
    let layout = &sweep.layout;
    let how = match &sweep.mode {
        Mode::Real => {
            "These are <b>real</b> wall-clock times of worker processes on this machine, speaking gRPC over loopback."
        }
        Mode::Cluster(..) => {
            "These are <b>real</b> wall-clock times on a running cluster. The sequential search ran on one of its threads."
        }
        Mode::Paced => {
            "These times are <b>paced</b>: real processes and gRPC in slow motion, with latency stretched to match and times \
             scaled back. Each process is charged for its work with the costs listed at the end."
        }
        Mode::Sim => {
            "These times are <b>simulated</b>: the production search, scheduler and replication ran under a virtual clock, \
             charged with the costs listed at the end."
        }
    };
    let traffic = match sweep.latency_on {
        Traffic::Both => "all traffic",
        Traffic::Store => "store traffic only",
        Traffic::Tasks => "task traffic only",
    };
    let positions = match results.positions.len() {
        1 => "one position".into(),
        count => format!("{count} positions"),
    };
    let repeats = if sweep.repeats == 1 { "once".into() } else { format!("{} times", sweep.repeats) };
    let eval = escape(&sweep.template.eval);
    let (manner, agreement) = match sweep.template.exact {
        true => ("exactly", "and every value equalled the sequential search's"),
        false => ("selectively", "so these are times to a depth, and scores may differ"),
    };
    let levels = |(name, cell): &tables::Column<_>| {
        let levels = results.runs.iter().map(cell).unique().join(", ");
        (levels != "–").then(|| format!("{name} {}", escape(&levels)))
    };
    let mut text = format!(
        "<p>{how} Each setting searched {positions} {manner} ({repeats} each, evaluation <code>{eval}</code>) \
         from a cold store, {agreement}. Latency is one way, on each hop between a worker and the coordinator, for {traffic}.</p>\n\
         <p>The settings: {}.",
        RUN_SETTINGS.iter().filter_map(levels).join("; ")
    );
    if let Some(own) = results.own_latency_us() {
        text += &format!(
            " These latencies are added to the network's own {}, which is half its round trip.",
            latency_name(own)
        );
    }
    if !layout.speeds.is_empty() {
        text += &format!(" The workers have the speeds {} in turn.", layout.speeds.iter().join(", "));
    }
    if layout.rack_size > 0 {
        let (size, more) = (layout.rack_size, latency_name(layout.rack_latency_us));
        text += &format!(" A rack has {size} workers, and those outside the coordinator's are {more} further from it.");
    }
    text + "</p>\n"
}

fn provenance(Results { command, version, commit, machine, seed, order_seed, .. }: &Results) -> String {
    let commit = commit.map_or(String::new(), |commit| format!(" (commit {})", escape(commit)));
    let command = if command.is_empty() { String::new() } else { format!(", by <code>{}</code>", escape(command)) };
    let seed = seed.map_or("were not drawn at random".into(), |seed| format!("are from seed {seed}"));
    let Machine { cpu, cores, kernel, date } = machine;
    let [cpu, kernel] = [cpu, kernel].map(|text| escape(text));
    format!(
        "<p>Made on {date} with plygrid {version}{commit}{command}, on {cores} cores of {cpu} under {kernel}. The positions {seed}, \
         and are listed at the end. The runs were made in an order shuffled with seed {order_seed}.</p>\n"
    )
}

fn page(sweep: &Sweep, results: &Results, figures: &[Figure]) -> String {
    let (Results { runs, fits, baselines, warnings, positions, .. }, label) = (results, results.label());
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>plygrid speedup ({label})</title><style>{STYLE}</style>\n<h1>Speedup against latency ({label})</h1>\n"
    );
    if !results.complete {
        page += &format!(
            "<p>This sweep is unfinished. It has {} of {} positions.</p>\n",
            positions.len(),
            sweep.positions.len()
        );
    }
    page.extend(warnings.iter().map(|warning| format!("<p class=\"warning\">Warning: {}</p>\n", escape(warning))));
    if let Some(best) = runs.iter().max_by(|one, other| one.speedup.total_cmp(&other.speedup)) {
        let (speedup, cores, latency, depth) =
            (best.speedup, best.cores, latency_name(best.latency_us), depth_name(best.depth));
        page += &format!(
            "<p>The best speedup was <b>{speedup:.2}</b>, on {} at a latency of {latency} and {depth}.</p>\n",
            counted(cores, "core")
        );
    }
    page += &(method(sweep, results) + &provenance(results));
    for Figure { heading, caption, svg, .. } in figures {
        page.extend(svg.iter().map(|svg| format!("<section><h2>{heading}</h2>\n<p>{caption}</p>\n{svg}</section>")));
    }
    let sections = [
        ("The sequential search", "Its figures are totals over the positions.", to_html(&[], &BASELINES, baselines)),
        (
            "Fits",
            "q is fitted through the origin, to speedup = cores^q. That misleads if one core is far slower than the sequential \
             search, so speedup = a · cores^slope is fitted too, and r² is that fit's goodness.",
            to_html(&FIT_SETTINGS, &FITS, fits),
        ),
        (
            "Speedups",
            "The least and the greatest are those of single positions. The workers used are those that searched, in the median \
             job.",
            to_html(&RUN_SETTINGS, &SPEEDUPS, runs),
        ),
        (
            "Work",
            "Work is the time of all the cores, which in a real run is their CPU time. The critical path is the work along the \
             longest chain of tasks that waited for each other. Hits are the nodes answered from a table; remote is the share of \
             those that another worker supplied. Shared is the entries sent, per node. Unless its size is named, a simulated table \
             is cut to four times what its run can fill.",
            to_html(&RUN_SETTINGS, &WORK, runs),
        ),
    ];
    for (heading, caption, table) in sections {
        page += &format!("<section><h2>{heading} ({label})</h2>\n<p>{caption}</p>\n{table}</section>");
    }
    if !results.workers.is_empty() {
        let caption = "A run uses the first of these. Round trips are without the injected latency.";
        let table = to_html(&[], &WORKERS, &results.workers);
        page += &format!("<section><h2>The workers</h2>\n<p>{caption}</p>\n{table}</section>");
    }
    if let Some(profile) = results.profile.as_ref().and_then(|profile| serde_json::to_string(profile).ok()) {
        page += &format!(
            "<h2>The costs charged</h2>\n<p>In nanoseconds of one core.</p>\n<pre>{}</pre>\n",
            escape(&profile)
        );
    }
    page += "<details><summary>The positions</summary><ol>\n";
    page.extend(positions.iter().map(|position| format!("<li><code>{}</code></li>\n", escape(position))));
    page + "</ol></details></html>\n"
}

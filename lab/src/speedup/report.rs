//! The files that a sweep leaves: JSON, CSV, SVG figures and one HTML page that holds them all.

use std::path::Path;

use plygrid_proto::Traffic;
use plygrid_run::RunError;
use plygrid_svg::escape;

use super::plot::{self, Axis, Series};
use super::{Fit, Mode, Run, Summary, Sweep, depth_name};

/// A timeline with more rows than this cannot be read.
const TIMELINE_WORKERS: usize = 64;

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#222;max-width:62rem;margin:2rem auto;padding:0 1rem}\
    svg{max-width:48rem;display:block}h2{margin:2.2rem 0 .3rem}p{max-width:48rem}.scroll{overflow-x:auto}\
    table{border-collapse:collapse;font-size:14px}td,th{padding:.2rem .6rem;text-align:right;border-bottom:1px solid #ddd}\
    td{white-space:nowrap}.warning{background:#fff3cd;padding:.5rem .8rem}code{overflow-wrap:anywhere}";

struct Figure {
    file: &'static str,
    heading: &'static str,
    caption: &'static str,
    svg: String,
}

pub(super) fn write(folder: &Path, sweep: &Sweep, summary: &Summary) -> Result<(), RunError> {
    let save = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        std::fs::write(&path, bytes)
            .map_err(|error| RunError::Failed(format!("cannot write {}: {error}", path.display())))
    };
    save("summary.json", &serde_json::to_vec_pretty(summary).map_err(RunError::failed)?)?;
    save("runs.csv", &summary.csv()?)?;
    save("fits.csv", &to_csv(&summary.fits)?)?;
    let figures = Report { sweep, summary }.figures();
    figures.iter().try_for_each(|figure| save(figure.file, figure.svg.as_bytes()))?;
    save("report.html", Report { sweep, summary }.page(&figures).as_bytes())
}

impl Summary {
    /// The contents of `runs.csv`.
    pub fn csv(&self) -> Result<Vec<u8>, RunError> {
        to_csv(&self.runs)
    }
}

fn to_csv(rows: &[impl serde::Serialize]) -> Result<Vec<u8>, RunError> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row)).map_err(RunError::failed)?;
    writer.into_inner().map_err(RunError::failed)
}

fn latency_name(micros: u64) -> String {
    if micros >= 1000 { format!("{} ms", micros as f64 / 1e3) } else { format!("{micros} µs") }
}

/// A heading, and the text of a row's cell.
type Column<T> = (&'static str, fn(&T) -> String);

const FIT_COLUMNS: [Column<Fit>; 7] = [
    ("depth", |fit| fit.depth.to_string()),
    ("scheduler", |fit| fit.scheduler.into()),
    ("store", |fit| fit.store.into()),
    ("latency", |fit| latency_name(fit.latency_us)),
    ("q", |fit| format!("{:.2}", fit.q)),
    ("95% interval", |fit| format!("{:.2} to {:.2}", fit.q_low, fit.q_high)),
    ("q against one worker", |fit| optional(fit.q_over_one_worker)),
];

const RUN_COLUMNS: [Column<Run>; 14] = [
    ("depth", |run| run.depth.to_string()),
    ("scheduler", |run| run.scheduler.into()),
    ("store", |run| run.store.into()),
    ("latency", |run| latency_name(run.latency_us)),
    ("workers", |run| run.workers.to_string()),
    ("seconds", |run| format!("{:.3}", run.seconds)),
    ("speedup", |run| format!("{:.2}{}", run.speedup, if run.runs_off_pace > 0 { " (off pace)" } else { "" })),
    ("over one worker", |run| optional(run.speedup_over_one_worker)),
    ("nodes ÷ sequential", |run| format!("{:.2}", run.node_ratio)),
    ("tasks", |run| run.tasks.to_string()),
    ("hits", |run| format!("{:.1}%", 100.0 * run.hits_per_node)),
    ("remote", |run| format!("{:.1}%", 100.0 * run.remote_hit_share)),
    ("shared", |run| format!("{:.3}%", 100.0 * run.shared_per_node)),
    ("smallest table", |run| mebibytes(run.smallest_table_bytes)),
];

fn optional(figure: Option<f64>) -> String {
    figure.map_or("–".into(), |figure| format!("{figure:.2}"))
}

fn mebibytes(bytes: u64) -> String {
    if bytes == 0 { "–".into() } else { format!("{} MiB", bytes >> 20) }
}

fn table<T>(columns: &[Column<T>], rows: &[T]) -> String {
    let head = String::from_iter(columns.iter().map(|(heading, _)| format!("<th>{heading}</th>")));
    let cells = |row| String::from_iter(columns.iter().map(|(_, cell)| format!("<td>{}</td>", escape(&cell(row)))));
    let rows = String::from_iter(rows.iter().map(|row| format!("<tr>{}</tr>\n", cells(row))));
    format!("<div class=\"scroll\"><table><tr>{head}</tr>\n{rows}</table></div>\n")
}

struct Report<'a> {
    sweep: &'a Sweep,
    summary: &'a Summary,
}

impl Report<'_> {
    fn label(&self) -> &'static str {
        if self.summary.mode == "sim" { "simulated" } else { self.summary.mode }
    }

    /// `name`, followed by the scheduler and the store where the sweep varies them.
    fn series_name(&self, name: String, scheduler: &str, store: &str) -> String {
        let varied = [(self.sweep.numbered_schedulers().count(), scheduler), (self.sweep.stores.len(), store)];
        varied.iter().filter(|(choices, _)| *choices > 1).fold(name, |name, (_, choice)| format!("{name}, {choice}"))
    }

    /// The runs that `keep` accepts, a slice for each line of a plot against workers.
    fn lines(&self, keep: impl Fn(&Run) -> bool) -> impl Iterator<Item = &[Run]> {
        self.summary.runs.chunk_by(|one, next| one.workers < next.workers).filter(move |line| keep(&line[0]))
    }

    fn workers_axis(&self) -> Axis {
        let mut workers: Vec<usize> = self.sweep.workers.iter().copied().chain([1]).collect();
        workers.sort_unstable();
        workers.dedup();
        Axis {
            label: "workers".into(),
            ticks: workers.iter().map(|&count| (count as f64, count.to_string())).collect(),
            is_logarithmic: true,
        }
    }

    fn figures(&self) -> Vec<Figure> {
        let mut figures = vec![self.speedup(), self.time()];
        figures.extend(self.exponents());
        figures.push(self.losses());
        figures.extend(self.timeline());
        figures
    }

    fn speedup(&self) -> Figure {
        let (depth, x) = (self.summary.baseline.depth, self.workers_axis());
        let line = |runs: &[Run]| Series {
            name: self.series_name(latency_name(runs[0].latency_us), runs[0].scheduler, runs[0].store),
            points: runs.iter().map(|run| (run.workers as f64, run.speedup)).collect(),
            ..Series::default()
        };
        let mut series: Vec<_> = self.lines(|run| run.depth == depth).map(line).collect();
        for (name, q) in [("perfect (q = 1)", 1.0), ("q = 0.7", 0.7)] {
            let points = x.ticks.iter().map(|&(workers, _)| (workers, workers.powf(q))).collect();
            series.push(Series { name: name.into(), points, is_guide: true, ..Series::default() });
        }
        let y = Axis::doubling(
            "speedup over the sequential search",
            series.iter().flat_map(|one| &one.points).map(|point| point.1),
        );
        Figure {
            file: "speedup.svg",
            heading: "Speedup against workers",
            caption: "Speedup is the sequential search's time divided by the cluster's, each summed over the positions. There is a line \
                for each one-way latency. Both axes are logarithmic, so speedup = workers^q is a straight line of slope q.",
            svg: plot::lines(&format!("Speedup by latency, {} ({})", depth_name(depth), self.label()), &x, &y, &series),
        }
    }

    fn time(&self) -> Figure {
        let latency = self.typical_latency();
        let line = |runs: &[Run]| {
            let baseline = self.summary.baselines.iter().find(|baseline| baseline.depth == runs[0].depth);
            let sequential = baseline.filter(|_| runs[0].workers > 1).map(|baseline| (1.0, baseline.seconds));
            Series {
                name: self.series_name(depth_name(runs[0].depth), runs[0].scheduler, runs[0].store),
                points: sequential
                    .into_iter()
                    .chain(runs.iter().map(|run| (run.workers as f64, run.seconds)))
                    .collect(),
                ..Series::default()
            }
        };
        let series: Vec<_> = self.lines(|run| run.latency_us == latency).map(line).collect();
        let y =
            Axis::doubling("seconds for all positions", series.iter().flat_map(|one| &one.points).map(|point| point.1));
        Figure {
            file: "time.svg",
            heading: "Time against workers",
            caption: "The time to finish every position, with a line for each depth. Unless one worker was swept, the point at 1 is the \
                sequential search. Deeper searches usually scale better, because each task outlasts more round trips.",
            svg: plot::lines(
                &format!("Time by depth, latency {} ({})", latency_name(latency), self.label()),
                &self.workers_axis(),
                &y,
                &series,
            ),
        }
    }

    fn latencies(&self) -> Vec<u64> {
        let mut latencies = self.sweep.latencies_us.clone();
        latencies.sort_unstable();
        latencies.dedup();
        latencies
    }

    fn typical_latency(&self) -> u64 {
        let latencies = self.latencies();
        latencies[(latencies.len() - 1) / 2]
    }

    fn exponents(&self) -> Option<Figure> {
        let (fits, latencies) = (&self.summary.fits, self.latencies());
        let ticks =
            latencies.iter().enumerate().map(|(place, &latency)| (place as f64, latency_name(latency))).collect();
        let line = |fits: &[Fit]| Series {
            name: self.series_name(depth_name(fits[0].depth), fits[0].scheduler, fits[0].store),
            points: fits.iter().enumerate().map(|(place, fit)| (place as f64, fit.q)).collect(),
            intervals: fits.iter().map(|fit| (fit.q_low, fit.q_high)).collect(),
            is_guide: false,
        };
        let series: Vec<_> = fits.chunks(latencies.len()).map(line).collect();
        let lowest = (fits.iter().map(|fit| fit.q_low).reduce(f64::min)?.min(0.0) * 5.0).floor() as i32;
        let highest = (fits.iter().map(|fit| fit.q_high).fold(1.0, f64::max) * 5.0).ceil() as i32;
        let step = 1 + (highest - lowest) / 12;
        let y_ticks = (0..=(highest - lowest + step - 1) / step).map(|count| f64::from(lowest + count * step) / 5.0);
        let y =
            Axis { label: "q".into(), ticks: y_ticks.map(|q| (q, format!("{q:.1}"))).collect(), is_logarithmic: false };
        Some(Figure {
            file: "exponent.svg",
            heading: "The exponent q against latency",
            caption: "q is fitted to speedup = workers^q: 1 is perfect, 0.5 means that four times the workers halve the time, and 0 is \
                no gain. The bars are 95% intervals, from resampling the positions.",
            svg: plot::lines(
                &format!("q by latency ({})", self.label()),
                &Axis { label: "one-way latency".into(), ticks, is_logarithmic: false },
                &y,
                &series,
            ),
        })
    }

    /// The deepest runs of the first scheduler and store.
    fn main_runs(&self) -> impl Iterator<Item = &Run> {
        let first = &self.summary.runs[0];
        let is_main = move |run: &&Run| {
            (run.depth, run.scheduler, run.store) == (self.summary.baseline.depth, first.scheduler, first.store)
        };
        self.summary.runs.iter().filter(is_main)
    }

    fn losses(&self) -> Figure {
        let row = |run: &Run| {
            let name = format!("{}, {} workers", latency_name(run.latency_us), run.workers);
            (name, [run.useful_share, run.extra_nodes_share, run.messages_share, run.idle_share])
        };
        let (first, depth) = (&self.summary.runs[0], self.summary.baseline.depth);
        let title =
            format!("Workers' time, {}, {}, {} ({})", depth_name(depth), first.scheduler, first.store, self.label());
        Figure {
            file: "losses.svg",
            heading: "Where the workers' time goes",
            caption: "Useful is the work that the sequential search also does, so speedup is about workers × that share. Extra nodes were \
                searched only because a result or a cut-off came too late. Messages includes applying other workers' results. Idle is \
                waiting for a task, or for a blocking store.",
            svg: plot::shares(
                &title,
                ["useful", "extra nodes", "messages", "idle"],
                &self.main_runs().map(row).collect::<Vec<_>>(),
            ),
        }
    }

    fn timeline(&self) -> Option<Figure> {
        let is_drawable = |run: &&Run| {
            run.latency_us == self.typical_latency() && (1..=TIMELINE_WORKERS).contains(&run.timeline.len())
        };
        let run = self.main_runs().filter(is_drawable).last()?;
        let title =
            format!("{} workers at {}, first position ({})", run.workers, latency_name(run.latency_us), self.label());
        Some(Figure {
            file: "timeline.svg",
            heading: "One job, worker by worker",
            caption: "Each row is a worker, blue while it searches. One worker does the first small depths alone. Gaps across all rows are \
                the ends of passes and depths, when the coordinator waits for the last results.",
            svg: plot::timeline(&title, &run.timeline),
        })
    }

    fn method(&self) -> String {
        let how = match &self.sweep.mode {
            Mode::Real => {
                "These are <b>real</b> wall-clock times of worker processes on this machine, speaking gRPC over loopback."
            }
            Mode::Cluster(..) => {
                "These are <b>real</b> wall-clock times on a running cluster. The sequential search ran on one of its workers."
            }
            Mode::Paced => {
                "These times are <b>paced</b>: real processes and gRPC, each held to the same fraction of a core, with \
                latency stretched to match and times scaled back."
            }
            Mode::Sim(_) => {
                "These times are <b>simulated</b>: the production search, scheduler and replication ran under a virtual clock, \
                charged with the costs listed at the end."
            }
        };
        let traffic = match self.sweep.latency_on {
            Traffic::Both => "all traffic",
            Traffic::Store => "store traffic only",
            Traffic::Tasks => "task traffic only",
        };
        let (positions, repeats, eval) =
            (self.summary.positions.len(), self.sweep.repeats, escape(&self.sweep.template.eval));
        let (manner, agreement) = match self.sweep.template.exact {
            true => ("exactly", "and every value equalled the sequential search's"),
            false => ("selectively", "so these are times to a depth, and scores may differ"),
        };
        format!(
            "<p>{how} Each worker has one thread. Each setting searched {positions} positions {manner} ({repeats} time(s) each, evaluation \
             <code>{eval}</code>) from a cold store, {agreement}. Latency is one way, on each hop \
             between a worker and the coordinator, for {traffic}.</p>\n"
        )
    }

    fn page(&self, figures: &[Figure]) -> String {
        let Summary { runs, fits, warnings, positions, .. } = self.summary;
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
             <title>plygrid speedup ({0})</title><style>{STYLE}</style>\n<h1>Speedup against latency ({0})</h1>\n",
            self.label()
        );
        page.extend(warnings.iter().map(|warning| format!("<p class=\"warning\">Warning: {}</p>\n", escape(warning))));
        if let Some(best) = runs.iter().max_by(|one, other| one.speedup.total_cmp(&other.speedup)) {
            let (speedup, workers, latency, depth) =
                (best.speedup, best.workers, latency_name(best.latency_us), depth_name(best.depth));
            page += &format!(
                "<p>The best speedup was <b>{speedup:.2}</b>, on {workers} workers at a latency of {latency} and {depth}.</p>\n"
            );
        }
        page += &self.method();
        for Figure { heading, caption, svg, .. } in figures {
            page += &format!("<h2>{heading}</h2>\n<p>{caption}</p>\n{svg}");
        }

        page += &format!("<h2>Fits ({})</h2>\n{}", self.label(), table(&FIT_COLUMNS, fits));
        page += &format!(
            "<h2>Runs ({})</h2>\n<p>Hits are the nodes answered from a table; remote is the share of those that another worker supplied. \
             Shared is the entries sent, per node. A simulated table is cut to four times what its run can fill.</p>\n",
            self.label()
        );
        page += &table(&RUN_COLUMNS, runs);
        if let Some(profile) =
            self.summary.profile.as_ref().and_then(|profile| serde_json::to_string_pretty(profile).ok())
        {
            page += &format!(
                "<h2>The simulated machines</h2>\n<p>Costs are nanoseconds of one core.</p>\n<pre>{}</pre>\n",
                escape(&profile)
            );
        }
        page += "<details><summary>The positions</summary><ol>\n";
        page.extend(positions.iter().map(|position| format!("<li><code>{}</code></li>\n", escape(position))));
        page + "</ol></details></html>\n"
    }
}

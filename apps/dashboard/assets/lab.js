// The view that runs speedup sweeps.

import { call, notify, poll, request } from "./api.js";
import { chart, ticks } from "./chart.js";
import { badge, button, canvas, card, empty, fill, h, legend, table } from "./dom.js";
import { micros, plural, sentence } from "./format.js";
import { actions, field, form, input, options, select, storeField, values } from "./forms.js";

export const title = "Lab";

const FIELDS = ["mode", "workers", "latency", "depth", "random", "from", "store", "scheduler"];
const MODES = {
  sim: "Simulated, under a virtual clock",
  paced: "Paced: processes in slow motion",
  real: "Real: processes beside the coordinator",
  cluster: "Real: this cluster's workers",
};
// By the wall clock, a search must be long enough for a cluster.
const USUAL = { sim: ["11", "0, 100us, 1ms"], paced: ["11", "0, 100us, 1ms"], real: ["16", "0, 100us, 1ms, 10ms"] };
const label = ({ mode }) => (mode === "sim" ? "simulated" : mode);
const settingOf = (run) => [run.scheduler, run.depth ? `depth ${run.depth}` : "to the end", micros(run.latency_us)];
const bySetting = ({ runs }) => [...Map.groupBy(runs, (run) => settingOf(run).join()).values()];

// A line's latency, after its scheduler and depth if the sweep has several.
function lineName({ runs }, run) {
  const varies = (part, place) => place === 2 || runs.some((other) => settingOf(other)[place] !== part);
  return settingOf(run).filter(varies).join(", ");
}

// There are eight colours, and later lines are dashed.
const lineKind = (place) => `s${place % 8}${place < 8 ? "" : " again"}`;

function curves({ summary }, width) {
  const powers = (low, high) => {
    const first = Math.floor(Math.log2(low));
    return Array.from({ length: Math.max(Math.ceil(Math.log2(high)) - first, 1) + 1 }, (_, place) => 2 ** (first + place));
  };
  const [most, speedups] = [Math.max(...summary.runs.map((run) => run.cores)), summary.runs.map((run) => run.speedup)];
  const point = (run) => [run.cores, run.speedup,
    `${plural(run.workers, "worker")}, ${lineName(summary, run)}: ${run.speedup.toFixed(2)} (${label(run)})`];
  return chart({
    width, height: 320, label: `Speedup against workers, ${label(summary)}`,
    x: { ticks: powers(1, most), scale: Math.log2, format: String, label: summary.runs.some((run) => run.threads > 1) ? "cores" : "workers" },
    y: {
      ticks: powers(Math.min(1, ...speedups), Math.max(most, ...speedups)), scale: Math.log2,
      format: (tick) => (tick < 1 ? `1/${1 / tick}` : `${tick}×`),
    },
    series: [
      { kind: "ideal", points: [[1, 1], [most, most]] },
      ...bySetting(summary).map((runs, place) => ({ kind: lineKind(place), points: runs.map(point) })),
    ],
  });
}

// Speedup against latency, on a logarithmic axis with 0 set apart, or nothing if the sweep has one latency.
function latencyCurves({ summary }, width) {
  const added = summary.runs.map((run) => run.latency_us);
  if (new Set(added).size < 2) return null;
  const [first, last] = [Math.floor(Math.log10(Math.min(...added.filter(Boolean)))), Math.ceil(Math.log10(Math.max(...added)))];
  const decades = Array.from({ length: last - first + 1 }, (_, place) => 10 ** (first + place));
  const varied = (name) => summary.runs.some((run) => run[name] !== summary.runs[0][name]);
  const name = (run) => [varied("scheduler") && run.scheduler, varied("depth") && `depth ${run.depth}`, plural(run.workers, "worker")];
  const lines = [...Map.groupBy(summary.runs, (run) => name(run).filter(Boolean).join(", "))];
  const point = (run) => [run.latency_us, run.speedup, `${micros(run.latency_us)}: ${run.speedup.toFixed(2)} (${label(run)})`];
  const own = summary.runs[0].round_trip_us;
  return [
    chart({
      width, height: 300, label: `Speedup against latency, ${label(summary)}`,
      x: {
        ticks: added.includes(0) ? [0, ...decades] : decades, scale: (value) => Math.log10(value || decades[0] / 4), format: micros,
        label: `latency added to each hop${own ? ` (the network's own: ${micros(Math.round(own / 2))})` : ""}`,
      },
      y: { ticks: ticks(0, Math.max(...summary.runs.map((run) => run.speedup)), 5), format: (tick) => `${Number(tick.toPrecision(3))}×` },
      series: lines.map(([, runs], place) => ({ kind: lineKind(place), points: runs.map(point) })),
    }),
    legend(lines.map(([name], place) => [lineKind(place), name])),
  ];
}

function numbers({ summary }) {
  const rows = bySetting(summary);
  const speedup = (run) => [run.speedup.toFixed(2), run.workers_used < run.workers && h("small", {}, ` (${run.workers_used} used)`)];
  const exponent = ([run]) => {
    const fit = summary.fits.find((fit) => settingOf(fit).join() === settingOf(run).join());
    const interval = fit?.q_low != null && ` (${fit.q_low.toFixed(2)} to ${fit.q_high.toFixed(2)})`;
    return fit ? [fit.q.toFixed(2), interval && h("small", { class: "optional" }, interval)] : "–";
  };
  const [depths, schedulers] = ["depth", "scheduler"].map((name) => [...new Set(summary.runs.map((run) => run[name]))].join(", "));
  return [
    legend([...rows.map(([run], place) => [lineKind(place), lineName(summary, run)]), ["ideal", "ideal"]]),
    h("div", { class: "scrolls" }, table([
      ["Setting", ([run]) => lineName(summary, run)],
      ...rows[0].map(({ cores }, place) => [`p = ${cores}`, (runs) => speedup(runs[place]), "number"]),
      ["q", exponent, "number"],
    ], rows)),
    h("p", { class: "caption" }, `${sentence(label(summary))} speedup over the sequential search, on `,
      `${plural(summary.positions.length, "position")} ${depths === "0" ? "solved to the end" : `at depth ${depths}`}, `,
      `scheduled by ${schedulers}, with the store ${summary.runs[0].store}. Speedup is about p to the power q, with a 95% interval.`),
    summary.warnings.map((warning) => h("p", { class: "warning" }, sentence(warning))),
  ];
}

function schedulersField() {
  const names = h("span", {});
  // The page's own calls report a coordinator that does not answer.
  call("games").then(({ schedulers }) => fill(names, `Any of ${schedulers.join(", ")}`), () => {});
  return field("Schedulers", input("scheduler", { value: "adaptive" }), names);
}

async function download(id, file) {
  const href = URL.createObjectURL(await (await request(`sweeps/${id}/${file}`)).blob());
  h("a", { href, download: `sweep-${id}.${file.split(".")[1]}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function show(signal, wanted) {
  const [status, figure, details] = [h("div", { class: "tools" }), canvas(signal), h("div", { class: "stack" })];
  const [mode, earlier] = [select("mode", [], { onchange: suggest }), h("div", { class: "chips" })];
  const againstLatency = canvas(signal);
  const [depth, latency] = [input("depth", { value: USUAL.sim[0] }), input("latency", { value: USUAL.sim[1] })];
  // Changes only what the user has left as it was.
  function suggest() {
    [depth, latency].forEach((control, place) => {
      if (Object.values(USUAL).some((usual) => usual[place] === control.value)) control.value = (USUAL[mode.value] ?? USUAL.real)[place];
    });
  }
  let shown = null;
  const tell = (error) => notify(error.message);
  async function start(element) {
    wanted = (await call("sweeps", values(element, FIELDS))).sweep;
    history.replaceState(null, "", `#/lab/${wanted}`);
    refresh();
  }

  const refresh = poll(signal, async () => {
    const { sweeps, modes } = await call("sweeps");
    if (mode.length === 0) {
      const hasWorkers = modes.includes("cluster") && (await call("cluster")).workers.length > 0;
      mode.append(...options(modes.map((name) => [name, MODES[name]])));
      if (hasWorkers) mode.value = "cluster";
      suggest();
    }
    shown = sweeps.find(({ sweep }) => sweep === wanted) ?? sweeps[0];
    const isRunning = shown?.state === "running";
    fill(status, shown && [
      h("strong", {}, `Sweep ${shown.sweep}`), h("span", { class: "badge" }, label(shown)), badge(shown.state),
      isRunning && shown.total > 0 && h("progress", { max: shown.total, value: shown.made, "aria-label": "Runs made" }),
      shown.total > 0 && h("small", {}, `${shown.made} of ${shown.total} runs`),
      h("span", { class: "push" }),
      isRunning && button("Cancel", () => call(`sweeps/${shown.sweep}/cancel`, {}).then(refresh, tell)),
      shown.summary && button("Download report", () => download(shown.sweep, "report.html").catch(tell)),
      shown.summary && button("Download CSV", () => download(shown.sweep, "runs.csv").catch(tell)),
    ]);
    const waiting = isRunning ? "The curves appear when the first position is finished." : "Start a sweep to see its curves.";
    againstLatency.show((width) => shown?.summary && latencyCurves(shown, width));
    figure.show((width) => (shown?.summary ? curves(shown, width) : empty(waiting)));
    fill(details, shown?.error && h("p", { class: "error" }, sentence(shown.error)), shown?.summary && numbers(shown));
    fill(earlier, sweeps.length > 1 && sweeps.map((one) => h("a", { href: `#/lab/${one.sweep}` }, `Sweep ${one.sweep}`)));
    return sweeps[0]?.state === "running";
  });
  return h("div", {}, h("h1", {}, "Lab"), h("div", { class: "columns" },
    card("New sweep", form(start,
      field("Mode", mode),
      h("div", { class: "row" },
        field("Workers", input("workers", { placeholder: "2 to 16, if they fit" })),
        field("Latencies", latency)),
      h("div", { class: "row" },
        field("Depths", depth),
        field("Positions", input("random", { value: 10, inputmode: "numeric" }))),
      field("Reached by random play from", input("from", { value: "draughts:start" })),
      h("div", { class: "row" }, storeField(), schedulersField()),
      actions(h("button", { class: "primary" }, "Start sweep"))), earlier),
    card("Speedup", status, againstLatency, figure, details)));
}

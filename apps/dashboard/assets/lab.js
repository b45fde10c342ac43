// The view that runs speedup sweeps.

import { call, notify, poll, request } from "./api.js";
import { chart } from "./chart.js";
import { badge, button, canvas, card, empty, fill, h, legend, table } from "./dom.js";
import { micros, plural, sentence } from "./format.js";
import { actions, field, form, input, options, select, sharingFields, values } from "./forms.js";

export const title = "Lab";

const FIELDS = ["mode", "workers", "latency", "depth", "random", "from", "store", "scheduler"];
const MODES = {
  sim: "Simulated, under a virtual clock",
  paced: "Paced: processes in slow motion",
  real: "Real: processes beside the coordinator",
  cluster: "Real: this cluster's workers",
};
const label = ({ mode }) => (mode === "sim" ? "simulated" : mode);
const bySetting = ({ runs }) => [...Map.groupBy(runs, (run) => run.latency_us).values()];

function curves({ summary }, width) {
  const powers = (low, high) => {
    const first = Math.floor(Math.log2(low));
    return Array.from({ length: Math.max(Math.ceil(Math.log2(high)) - first, 1) + 1 }, (_, place) => 2 ** (first + place));
  };
  const [most, speedups] = [Math.max(...summary.runs.map((run) => run.workers)), summary.runs.map((run) => run.speedup)];
  const point = (run) => [run.workers, run.speedup,
    `${plural(run.workers, "worker")} at ${micros(run.latency_us)}: ${run.speedup.toFixed(2)} (${label(run)})`];
  return chart({
    width, height: 320, label: `Speedup against workers, ${label(summary)}`,
    x: { ticks: powers(1, most), scale: Math.log2, format: String, label: "workers" },
    y: {
      ticks: powers(Math.min(1, ...speedups), Math.max(most, ...speedups)), scale: Math.log2,
      format: (tick) => (tick < 1 ? `1/${1 / tick}` : `${tick}×`),
    },
    series: [
      { kind: "ideal", points: [[1, 1], [most, most]] },
      ...bySetting(summary).map((runs, place) => ({ kind: `s${place}`, points: runs.map(point) })),
    ],
  });
}

function numbers({ summary }) {
  const rows = bySetting(summary);
  const exponent = ([{ latency_us }]) => {
    const fit = summary.fits.find((fit) => fit.latency_us === latency_us);
    return fit ? [fit.q.toFixed(2), h("small", { class: "optional" }, ` (${fit.q_low.toFixed(2)} to ${fit.q_high.toFixed(2)})`)] : "–";
  };
  const { depth, scheduler, store } = summary.runs[0];
  return [
    legend([...rows.map(([run], place) => [`s${place}`, micros(run.latency_us)]), ["ideal", "ideal"]]),
    h("div", { class: "scrolls" }, table([
      ["Latency", ([run]) => micros(run.latency_us)],
      ...rows[0].map(({ workers }, place) => [`p = ${workers}`, (runs) => runs[place].speedup.toFixed(2), "number"]),
      ["q", exponent, "number"],
    ], rows)),
    h("p", { class: "caption" }, `${sentence(label(summary))} speedup over the sequential search, on `,
      `${plural(summary.positions.length, "position")} ${depth ? `at depth ${depth}` : "solved to the end"}, with the `,
      `${scheduler} scheduler and the store ${store}. Speedup is about p to the power q, with a 95% interval.`),
    summary.warnings.map((warning) => h("p", { class: "warning" }, sentence(warning))),
  ];
}

async function download(id) {
  const href = URL.createObjectURL(await (await request(`sweeps/${id}/runs.csv`)).blob());
  h("a", { href, download: `sweep-${id}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function show(signal, wanted) {
  const [status, figure, details] = [h("div", { class: "tools" }), canvas(signal), h("div", { class: "stack" })];
  const [mode, earlier] = [select("mode", []), h("div", { class: "chips" })];
  let shown = null;
  const tell = (error) => notify(error.message);
  async function start(element) {
    wanted = (await call("sweeps", values(element, FIELDS))).sweep;
    history.replaceState(null, "", `#/lab/${wanted}`);
    refresh();
  }

  const refresh = poll(signal, async () => {
    const { sweeps, modes } = await call("sweeps");
    if (mode.length === 0) mode.append(...options(modes.map((name) => [name, MODES[name]])));
    shown = sweeps.find(({ sweep }) => sweep === wanted) ?? sweeps[0];
    const isRunning = shown?.state === "running";
    fill(status, shown && [
      h("strong", {}, `Sweep ${shown.sweep}`), h("span", { class: "badge" }, label(shown)), badge(shown.state),
      isRunning && shown.total > 0 && h("progress", { max: shown.total, value: shown.made, "aria-label": "Runs made" }),
      shown.total > 0 && h("small", {}, `${shown.made} of ${shown.total} runs`),
      h("span", { class: "push" }),
      isRunning && button("Cancel", () => call(`sweeps/${shown.sweep}/cancel`, {}).then(refresh, tell)),
      shown.summary && button("Download CSV", () => download(shown.sweep).catch(tell)),
    ]);
    const waiting = isRunning ? "The curves appear when the first position is finished." : "Start a sweep to see its curves.";
    figure.show((width) => (shown?.summary ? curves(shown, width) : empty(waiting)));
    fill(details, shown?.error && h("p", { class: "error" }, sentence(shown.error)), shown?.summary && numbers(shown));
    fill(earlier, sweeps.length > 1 && sweeps.map((one) => h("a", { href: `#/lab/${one.sweep}` }, `Sweep ${one.sweep}`)));
    return sweeps[0]?.state === "running";
  });
  return h("div", {}, h("h1", {}, "Lab"), h("div", { class: "columns" },
    card("New sweep", form(start,
      field("Mode", mode),
      h("div", { class: "row" },
        field("Workers", input("workers", { value: "2, 4, 8, 16" })),
        field("Latencies", input("latency", { value: "0, 100us, 1ms" }))),
      h("div", { class: "row" },
        field("Depth", input("depth", { value: 11, inputmode: "numeric" })),
        field("Positions", input("random", { value: 10, inputmode: "numeric" }))),
      field("Reached by random play from", input("from", { value: "draughts:start" })),
      h("div", { class: "row" }, sharingFields()),
      actions(h("button", { class: "primary" }, "Start sweep"))), earlier),
    card("Speedup", status, figure, details)));
}

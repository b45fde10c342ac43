// The view of the workers and the store, with the latency control.

import { call, poll } from "./api.js";
import { chart, ticks } from "./chart.js";
import { badge, button, canvas, card, empty, fill, h, stat, table } from "./dom.js";
import { byId, bytes, count, micros, percent, plural } from "./format.js";
import { actions, field, form, input, trafficField, values } from "./forms.js";
import { jobTable } from "./history.js";

export const title = "Cluster";

const WINDOW_SECONDS = 60;
const PRESETS = ["0", "100us", "1ms", "10ms", "100ms"];
const exactly = (us) => (us % 1000 ? `${us}us` : us ? `${us / 1000}ms` : "0");

// Nodes a second between two readings of a counter, by the coordinator's clock.
function rate(before, after, counter) {
  const [from, to] = [before && counter(before), counter(after)];
  return from == null || to < from ? null : (to - from) / (after.uptime_seconds - before.uptime_seconds);
}

function workerTable(before, now) {
  const speed = ({ id }) => rate(before, now, ({ workers }) => workers.find((worker) => worker.id === id)?.nodes);
  const doing = ({ idle, tasks, threads }) =>
    [badge(idle ? "idle" : "busy"), " ", h("small", {}, idle ?? `${plural(tasks, "task")} on ${plural(threads, "thread")}`)];
  return table([
    ["Worker", (worker) => worker.id, "words"],
    ["Host", (worker) => worker.address ?? "dials out only", "words optional"],
    ["Round trip", (worker) => (worker.round_trip_us === null ? "–" : micros(Math.round(worker.round_trip_us))), "number optional"],
    ["Doing", doing, "grow"],
    ["Nodes/s", (worker) => (speed(worker) === null ? "–" : count(Math.round(speed(worker)))), "number"],
    ["Nodes", (worker) => count(worker.nodes), "number optional"],
    ["Store hits", (worker) => count(worker.hits), "number"],
    ["Remote", (worker) => percent(worker.remote_hits, worker.hits), "number optional"],
    ["Entries behind", (worker) => count(worker.entries_behind), "number optional"],
  ], byId(now.workers));
}

const MOST_LINKS = 24;

// Links that are down or behind come first, since a large cluster has too many to list.
function linkTable(before, now) {
  const links = byId(now.workers).flatMap((worker) => worker.links.map((link) => ({ from: worker.id, ...link })));
  if (!links.length) return empty("None. Workers link up during a job that gains by it; until then the coordinator relays their entries.");
  const sent = ({ from, to }) => ({ workers }) => workers.find(({ id }) => id === from)?.links.find((link) => link.to === to)?.entries;
  const speed = (link) => rate(before, now, sent(link));
  links.sort((one, other) => one.up - other.up || other.threshold - one.threshold);
  const up = links.filter((link) => link.up).length;
  return [
    table([
      ["From", (link) => link.from, "words"],
      ["To", (link) => link.to, "words"],
      ["State", (link) => h("span", { class: `badge ${link.up ? "done" : "failed"}` }, link.up ? "up" : "down"), "grow"],
      ["Entries/s", (link) => (speed(link) === null ? "–" : count(Math.round(speed(link)))), "number"],
      ["Entries", (link) => count(link.entries), "number optional"],
      ["Threshold", (link) => (link.threshold > 1 ? plural(link.threshold, "node") : "none"), "number optional"],
    ], links.slice(0, MOST_LINKS)),
    h("p", { class: "caption" }, `${up} of ${plural(links.length, "link")} up.`, links.length > MOST_LINKS && ` The first ${MOST_LINKS} are shown.`),
  ];
}

function figures({ workers, store, running_jobs, queued_jobs }, speed) {
  const threads = workers.reduce((sum, worker) => sum + worker.threads, 0);
  const behind = Math.max(0, ...workers.map((worker) => worker.entries_behind));
  const memory = `${bytes(store.table_bytes)} in memory`;
  return [
    stat("Workers", workers.length, plural(threads, "thread")),
    stat("Jobs running", running_jobs, `${queued_jobs} queued`),
    stat("Nodes a second", speed === null ? "–" : count(Math.round(speed))),
    store.disk_bytes === null
      ? stat("Coordinator's store", memory)
      : stat("Coordinator's store", bytes(store.disk_bytes), `of ${bytes(store.disk_cap_bytes)} on disk; ${memory}`),
    stat("Entries shared", count(store.entries_shared), "since it started"),
    stat("Replication lag", count(behind), "entries, at the worst worker"),
  ];
}

function speedChart(samples, width) {
  const age = (sample) => sample.at - samples.at(-1).at;
  const changes = samples.filter((sample, place) => place > 0 && sample.latency !== samples[place - 1].latency);
  return chart({
    width, height: 230, label: "Nodes a second over the last minute",
    x: { ticks: [-60, -45, -30, -15, 0], format: (tick) => (tick ? -tick : "now"), label: "seconds ago" },
    y: { ticks: ticks(0, Math.max(...samples.map((sample) => sample.speed)), 4, 1), format: count },
    series: [{ kind: "s0", points: samples.map((sample) => [age(sample), sample.speed]) }],
    marks: changes.map((sample) => [Math.max(age(sample) - 1, -WINDOW_SECONDS), micros(sample.latency)]),
  });
}

export function show(signal) {
  const [stats, workers, jobs] = [h("dl", { class: "stats card" }), h("div", { id: "workers" }), h("div")];
  const [speeds, effect] = [canvas(signal), h("p", { class: "caption", id: "latency" })];
  const links = h("div", { id: "links" });
  let [before, samples] = [null, []];
  const preset = (text) => button(text.replace("us", " µs").replace("ms", " ms"), () => {
    [control.elements.latency.value, control.elements.jitter.value] = [text, ""];
    control.requestSubmit();
  }, { value: text });
  const presets = PRESETS.map(preset);
  const control = form(
    () => call("latency", values(control, ["latency", "jitter", "latency_on"])).then(refresh),
    h("div", { class: "tools" }, presets),
    h("div", { class: "row" },
      field("Each hop", input("latency")), field("Jitter", input("jitter", { placeholder: "0" })), trafficField()),
    actions(h("button", { class: "primary" }, "Apply")), effect);

  function showLatency({ latency: { latency_us, jitter_us, latency_on }, jobs }) {
    const { elements } = control;
    if (!before && !elements.latency.value) {
      [elements.latency.value, elements.jitter.value] = [exactly(latency_us), jitter_us ? exactly(jitter_us) : ""];
      elements.latency_on.value = latency_on;
    }
    presets.forEach((one) => (one.ariaPressed = one.value === exactly(latency_us)));
    const achieved = jobs.filter((job) => job.latency).slice(0, 3).map(({ job, latency }) =>
      ` Job ${job} measures ${micros(latency.median_us)} (median), ${micros(latency.p99_us)} (p99).`);
    fill(effect, `Now ${micros(latency_us)}. A change reaches running jobs at once, and new ones that name none.`, achieved);
  }

  const refresh = poll(signal, async () => {
    const now = await call("cluster");
    if (before && now.uptime_seconds <= before.uptime_seconds) [before, samples] = [null, []];
    const speed = rate(before, now, ({ nodes }) => nodes);
    if (speed !== null) samples.push({ at: now.uptime_seconds, speed, latency: now.latency.latency_us });
    samples = samples.filter((sample) => sample.at >= now.uptime_seconds - WINDOW_SECONDS);
    fill(stats, figures(now, speed));
    fill(workers, now.workers.length ? workerTable(before, now) : empty("No worker is attached."));
    fill(links, linkTable(before, now));
    fill(jobs, now.jobs.length ? jobTable(now.jobs) : empty("None. ", h("a", { href: "#/submit" }, "Submit a job.")));
    speeds.show((width) => (samples.length ? speedChart(samples, width) : empty("Measuring…")));
    showLatency(now);
    before = now;
  });
  return h("div", {}, h("h1", {}, "Cluster"), h("div", { class: "columns" },
    h("div", { class: "wide" }, stats),
    card("Injected latency", control), card("Nodes a second", speeds),
    h("div", { class: "stack wide" }, card("Workers", workers), card("Links between workers", links), card("Running jobs", jobs))));
}

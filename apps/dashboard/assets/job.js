// The view that watches one job.

import { call, notify, poll } from "./api.js";
import { picture } from "./board.js";
import { chart, ticks } from "./chart.js";
import { badge, button, canvas, card, empty, fill, h, legend, stat } from "./dom.js";
import { explorer } from "./explorer.js";
import { count, micros, percent, pieces, plural, seconds, sentence, when } from "./format.js";
import { timeline } from "./timeline.js";
import { splitTree } from "./tree.js";

export const title = "Watch";

// A score this large is a win or a loss, and would flatten the rest of the curve.
const DECISIVE = 9000;
const isLive = (job) => ["queued", "running"].includes(job.state);

// With no id, the oldest running job, or else the newest of all.
function choose(signal) {
  const element = h("div");
  poll(signal, async () => {
    const job = (await call("cluster")).jobs[0] ?? (await call("jobs?limit=1")).jobs[0];
    if (job && !signal.aborted) location.replace(`#/jobs/${job.job}`);
    else fill(element, h("h1", {}, "Watch a job"), empty("There is no job yet. ", h("a", { href: "#/submit" }, "Submit one.")));
  });
  return element;
}

// The board, and the best line to step through on it.
function stepper() {
  let [line, ply] = [null, 0];
  const [board, steps, moves] = [h("div"), h("div", { class: "tools" }), h("div", { class: "chips" })];
  const text = h("p", { class: "caption position" });
  function go(wanted) {
    const last = line.positions.length - 1;
    ply = Math.max(0, Math.min(wanted, last));
    const step = (sign, label, to) => button(sign, () => go(to()), { "aria-label": label, title: label });
    fill(board, picture(line.positions[ply], line.positions[ply - 1]));
    fill(text, line.positions[ply].position);
    fill(steps, last > 0 && [
      step("«", "First position", () => 0), step("‹", "Previous move", () => ply - 1),
      step("›", "Next move", () => ply + 1), step("»", "Last position", () => Infinity),
      h("small", {}, `Best line, ply ${ply} of ${last}`),
    ]);
    fill(moves, line.pv.map((move, place) => button(move, () => go(place + 1), { "aria-pressed": `${place + 1 === ply}` })));
  }
  const onkeydown = ({ key }) => {
    const change = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (change) go(ply + change);
  };
  // A new line keeps the place as far as it agrees with the old one.
  async function follow(job) {
    if (line?.pv.join() === job.pv.join()) return;
    const before = line?.pv ?? [];
    line = await call(`jobs/${job.job}/line`);
    const differs = before.findIndex((move, place) => move !== line.pv[place]);
    go(differs < 0 ? ply : Math.min(ply, differs));
  }
  return { element: h("div", { class: "stack", onkeydown }, board, steps, moves, text), follow };
}

function scores({ depths }, width) {
  const usual = [0, ...depths.map(({ score }) => score).filter((score) => Math.abs(score) < DECISIVE)];
  const marks = ticks(Math.min(...usual), Math.max(...usual), 4, 1);
  const step = marks[1] - marks[0];
  const won = depths.some(({ score }) => score >= DECISIVE) ? marks[marks.push(marks.at(-1) + step) - 1] : null;
  const lost = depths.some(({ score }) => score <= -DECISIVE) ? marks[0] - step : null;
  if (lost !== null) marks.unshift(lost);
  const point = ({ depth, score, nodes, seconds: time }) => [
    depth, score >= DECISIVE ? won : score <= -DECISIVE ? lost : score,
    `Depth ${depth}: ${pieces(score)}, after ${count(nodes)} nodes and ${seconds(time)}`,
  ];
  return chart({
    width, height: 170, label: `Score by depth: ${depths.map(({ depth, score }) => `${pieces(score)} at ${depth}`).join(", ")}`,
    x: { ticks: ticks(0, depths.at(-1).depth, width / 50, 1), format: String, label: "depth in plies" },
    y: { ticks: marks, format: (tick) => (tick === won ? "win" : tick === lost ? "loss" : pieces(tick)) },
    series: [{ kind: "s0", points: depths.map(point) }],
  });
}

function figures(job) {
  const { nodes, store, latency } = job;
  return [
    stat("Time", seconds(job.seconds)),
    stat("Nodes", count(nodes), job.seconds > 0 && `${count(nodes / job.seconds)} a second`),
    stat("Tasks", count(job.tasks), plural(job.workers.length, "worker")),
    stat("Store hits", count(store.hits), `${percent(store.remote_hits, store.hits)} remote`),
    latency && stat("Latency", micros(latency.median_us), `median, for ${micros(latency.requested_us)} asked`),
  ];
}

function outcome(job) {
  const [[, result], ...rows] = job.details;
  const others = rows.filter(([label]) => !label.startsWith("Best"));
  const notes = [
    job.best_move && `Best move ${job.best_move}`,
    job.result === "unknown" && job.depths.length > 0 && (job.selective ? "selective search, which proves nothing" : "not a proof"),
  ];
  const isWaiting = isLive(job) && job.tasks === 0;
  return [
    h("p", { class: "result", id: "result" }, isWaiting ? "Waiting for a worker" : isLive(job) && !job.summary ? "Searching" : sentence(result)),
    h("p", { class: "caption" }, notes.filter(Boolean).join(" · ")),
    isLive(job) && job.progress?.seconds_left != null && h("progress", { value: job.progress.fraction, "aria-label": "Part done" }),
    job.error && h("p", { class: "error" }, sentence(job.error)),
    others.length > 0 && h("dl", { class: "rows" }, others.map(([label, text]) => [h("dt", {}, label), h("dd", {}, text)])),
  ];
}

export function show(signal, id) {
  if (!id) return choose(signal);
  const [heading, result, stats] = [h("div", { class: "heading" }), h("div"), h("dl", { class: "stats" })];
  const [line, curve, tree, busy] = [stepper(), canvas(signal), canvas(signal), canvas(signal)];
  const [curveCard, treeNote] = [card("Score by depth, for the side to move", curve), h("span", { class: "aside" })];
  const key = legend([["task", "running"], ["running", "running below"], ["open", "open"], ["done", "done"], ["cut", "cut"]]);
  const exploring = h("div");
  const body = h("div", { class: "columns", hidden: true },
    h("div", { class: "stack" }, card("Board", line.element), exploring),
    h("div", { class: "stack" }, card("Result", result, stats), curveCard, card("Worker timeline", busy)),
    h("div", { class: "wide" }, card(["Split tree", treeNote], tree, key)));
  const cancel = () => call(`jobs/${id}/cancel`, {}).then(refresh, (error) => notify(error.message));
  let [lastTree, lastDepths] = [null, null];

  function draw(job) {
    document.title = `${job.name ?? `Job ${job.job}`} · plygrid`;
    fill(heading, h("h1", {}, job.name ?? `Job ${job.job}`), badge(job.state),
      h("small", {}, job.name && `Job ${job.job} · `, when(job.submitted_unix_ms)),
      isLive(job) && button("Cancel", cancel, { class: "push" }));
    fill(result, outcome(job));
    fill(stats, figures(job));
    if (job.state === "done" && job.first && !exploring.firstChild) exploring.append(card("Winning line", explorer(job)));
    [body.hidden, curveCard.hidden] = [false, job.depths.length === 0];
    if (job.depths.length > 0 && lastDepths !== JSON.stringify(job.depths)) curve.show((width) => scores(job, width));
    [lastTree, lastDepths] = [job.tree ?? lastTree, JSON.stringify(job.depths)];
    key.hidden = !lastTree;
    fill(treeNote, lastTree && [!job.tree && "as last seen · ", lastTree.depth && `depth ${lastTree.depth} · `,
      `${lastTree.nodes.length} of ${count(lastTree.size)} nodes shown`]);
    const noTree = isLive(job) ? "The search has not been split." : "The tree exists only while a job runs.";
    tree.show((width) => (lastTree ? splitTree(lastTree, width) : empty(noTree)));
    const noSpans = isLive(job) ? "No worker has reported yet." : "No timeline was kept for this job.";
    busy.show((width) => (job.timeline.some(({ spans }) => spans.length) ? timeline(job, width) : empty(noSpans)));
  }

  const refresh = poll(signal, async () => {
    const job = await call(`jobs/${id}/progress`).catch((error) => {
      if (error.status !== 404) throw error;
      fill(heading, h("h1", {}, sentence(error.message)), h("a", { href: "#/history" }, "See the history"));
    });
    if (!job || signal.aborted) return false;
    draw(job);
    await line.follow(job);
    return isLive(job);
  });
  return h("div", {}, heading, body);
}

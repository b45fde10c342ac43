// The view that lists jobs.

import { call, poll } from "./api.js";
import { badge, empty, fill, h, table } from "./dom.js";
import { count, seconds, when } from "./format.js";

export const title = "History";

const PAGE = 25;

export const jobTable = (jobs) => table([
  ["Job", (job) => job.job, "number optional"],
  ["Name and position", (job) => [
    h("a", { href: `#/jobs/${job.job}` }, job.name ?? `Job ${job.job}`),
    h("small", { class: "position clipped" }, job.input.slice(0, 200)),
  ], "grow"],
  ["State", (job) => badge(job.state)],
  ["Result", (job) => job.error ?? job.summary ?? "–", "words"],
  ["Nodes", (job) => count(job.nodes), "number optional"],
  ["Time", (job) => seconds(job.seconds), "number optional"],
  ["Submitted", (job) => when(job.submitted_unix_ms), "number optional"],
], jobs);

export function show(signal, before) {
  const list = h("section", { class: "card" });
  poll(signal, async () => {
    const { jobs } = await call(`jobs?limit=${PAGE + 1}&before=${before ?? ""}`);
    const links = [
      before && h("a", { href: "#/history" }, "Newest"),
      jobs.length > PAGE && h("a", { href: `#/history/${jobs[PAGE - 1].job}`, class: "push" }, "Older jobs"),
    ].filter(Boolean);
    const none = empty("There is no job yet. ", h("a", { href: "#/submit" }, "Submit one."));
    fill(list, jobs.length ? jobTable(jobs.slice(0, PAGE)) : none, links.length > 0 && h("div", { class: "tools" }, links));
  });
  return h("div", {}, h("h1", {}, "History"), list);
}

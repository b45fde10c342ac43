// When each worker was busy with a job.

import { ticks } from "./chart.js";
import { svg } from "./dom.js";
import { byId, count, percent, seconds } from "./format.js";

const ROW = 22;
const AXIS = 18;

export function timeline(job, width) {
  const isWide = width > 480;
  const [left, right, letters] = isWide ? [130, width - 90, 19] : [74, width - 40, 10];
  const across = (time) => left + (right - left) * Math.min(time / job.seconds, 1);
  const row = ({ id, spans, nodes }, place) => {
    const top = place * ROW;
    let [bars, busy] = ["", 0];
    for (let at = 0; at < spans.length; at += 2) {
      bars += `M${across(spans[at]).toFixed(1)} ${top + 3}H${across(spans[at + 1]).toFixed(1)}v14H${across(spans[at]).toFixed(1)}z`;
      busy += spans[at + 1] - spans[at];
    }
    const share = percent(Math.min(busy, job.seconds), job.seconds);
    return svg("g", {},
      svg("title", {}, `${id}: busy for ${share} of the time, ${count(nodes)} nodes`),
      svg("text", { x: 0, y: top + 14 }, id.length > letters ? `…${id.slice(1 - letters)}` : id),
      svg("rect", { class: "track", x: left, y: top + 3, width: right - left, height: 14 }),
      svg("path", { class: "task", d: bars }),
      svg("text", { x: width, y: top + 14, "text-anchor": "end" }, isWide ? `${count(nodes)} · ${share}` : share));
  };
  const height = job.timeline.length * ROW + AXIS;
  const times = ticks(0, job.seconds, (right - left) / 90).filter((time) => time <= job.seconds);
  return svg("svg", { width, height, role: "img", "aria-label": "When each worker was busy" },
    byId(job.timeline.map((worker, place) => ({ ...job.workers[place], ...worker }))).map(row),
    times.map((time) => svg("text", { x: across(time), y: height - 3, "text-anchor": "middle" }, seconds(time))));
}

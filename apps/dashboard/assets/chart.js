// Line charts.

import { svg } from "./dom.js";

const MARGIN = { left: 46, right: 20, top: 12, bottom: 38 };

// About `count` round values that cover the range.
export function ticks(low, high, count, least = 0) {
  const rough = Math.max((high - low) / count, least) || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, place) => (first + place) * step);
}

// An axis has `ticks`, a `format`, and perhaps a `label` and a `scale`. A series has a `kind`, and `points` of x, y
// and a tooltip; one with a tooltip gets a dot. A mark is an x and its label.
export function chart({ width, height = 200, label, x, y, series, marks = [] }) {
  const placer = ({ ticks, scale = (value) => value }, from, to) => (value) =>
    from + ((to - from) * (scale(value) - scale(ticks[0]))) / (scale(ticks.at(-1)) - scale(ticks[0]));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const [across, up] = [placer(x, MARGIN.left, right), placer(y, bottom, MARGIN.top)];
  const text = (left, top, anchor, words) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const curve = ({ kind, points }) => svg("g", { class: `series ${kind}` },
    svg("polyline", { points: points.map(([a, b]) => `${across(a)},${up(b)}`).join(" ") }),
    points.map(([a, b, tip]) => tip && svg("circle", { cx: across(a), cy: up(b), r: 3 }, svg("title", {}, tip))));
  const mark = ([at, words]) => [
    svg("path", { class: "mark", d: `M${across(at)} ${MARGIN.top}V${bottom}` }),
    text(across(at) - 5, bottom - 6, "end", words),
  ];
  return svg("svg", { width, height, role: "img", "aria-label": label },
    svg("path", { class: "rule", d: y.ticks.map((tick) => `M${MARGIN.left} ${Math.round(up(tick)) + 0.5}H${right}`).join("") }),
    y.ticks.map((tick) => text(MARGIN.left - 8, up(tick) + 4, "end", y.format(tick))),
    x.ticks.map((tick) => text(across(tick), bottom + 17, "middle", x.format(tick))),
    text((MARGIN.left + right) / 2, height - 3, "middle", x.label),
    marks.map(mark), series.map(curve));
}

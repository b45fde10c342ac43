// The split tree as stacked bars: each node lies below its parent and within its width.

import { h, svg } from "./dom.js";
import { count } from "./format.js";

export const STATES = ["open", "running", "cut", "done"];
const HEIGHT = 208;
const LOWEST_ROW = 14;
// The ways to the running tasks have at least this part of their parent's width, however deep they go.
const BUSY_PART = 0.8;
const TALLEST_ROW = 26;
const LETTER_WIDTH = 6.6;
// A running task is drawn wider than other leaves, so that it can be seen and named.
const RUNNING_WEIGHT = 60;

function layOut(nodes, width) {
  const boxes = nodes.map((node) => ({ ...node, weight: node.worker ? RUNNING_WEIGHT : 1, shares: 0, busyShares: 0, used: 0 }));
  for (const box of boxes.slice(1).reverse()) {
    box.share = box.weight ** 0.7;
    boxes[box.parent].weight += box.weight;
    boxes[box.parent][box.state === "running" ? "busyShares" : "shares"] += box.share;
  }
  Object.assign(boxes[0], { row: 0, left: 0, width, line: [] });
  for (const box of boxes.slice(1)) {
    const parent = boxes[box.parent];
    const line = box.move ? [...parent.line, box.move] : parent.line;
    Object.assign(box, { row: parent.row + 1, left: parent.left + parent.used, line });
    const busyPart = !parent.busyShares ? 0 : !parent.shares ? 1 : BUSY_PART ** (4 / (box.row + 3));
    const part = box.state === "running" ? busyPart / parent.busyShares : (1 - busyPart) / parent.shares;
    box.width = parent.width * box.share * part;
    parent.used += box.width;
  }
  return boxes;
}

function describe({ line, row, depth, state, worker, nodes, hidden }) {
  const place = row ? line.join(" ") || `ply ${row}` : "root";
  const facts = [worker ? `running on ${worker}` : state, depth != null && `depth ${depth}`, nodes && `${count(nodes)} nodes`];
  return `${place}: ${[...facts, hidden && `${hidden} more below`].filter(Boolean).join(", ")}`;
}

export function splitTree({ nodes }, width) {
  const boxes = layOut(nodes, width);
  const rows = Math.max(...boxes.map((box) => box.row)) + 1;
  const pitch = Math.max(LOWEST_ROW, Math.min(TALLEST_ROW, HEIGHT / rows));
  const bar = (box) => {
    const inner = box.width > 3 ? box.width - 1 : box.width;
    return `M${box.left.toFixed(1)} ${(box.row * pitch).toFixed(1)}h${inner.toFixed(1)}v${pitch - 1}h-${inner.toFixed(1)}z`;
  };
  const label = (box) => {
    const name = box.row ? box.move ?? (box.depth != null && `depth ${box.depth}`) : "root";
    const names = [box.worker && name && `${name} · ${box.worker}`, box.worker, name && box.nodes > 0 && `${name} · ${count(box.nodes)}`, name];
    const words = pitch >= 12 && names.find((text) => text && text.length * LETTER_WIDTH < box.width - 2);
    const at = { x: box.left + box.width / 2, y: (box.row + 0.5) * pitch + 3.5, "text-anchor": "middle" };
    return words ? svg("text", { ...at, class: `on-${box.worker ? "task" : box.state}` }, words) : null;
  };
  const layer = (kind, wanted) => svg("path", { class: kind, d: boxes.filter(wanted).map(bar).join("") });
  const running = boxes.filter((box) => box.worker).slice(0, 2).map(describe).join("; ");
  const caption = h("p", { class: "caption" }, running || "Point at a node to read it.");
  const onpointermove = ({ offsetX, offsetY }) => {
    const isUnder = (box) => box.row === Math.floor(offsetY / pitch) && offsetX >= box.left && offsetX < box.left + box.width;
    const box = boxes.find(isUnder);
    if (box) caption.textContent = describe(box);
  };
  const tally = STATES.map((state) => `${boxes.filter((box) => box.state === state).length} ${state}`).join(", ");
  return [
    svg("svg", { class: "tree", width, height: Math.max(HEIGHT, rows * pitch), role: "img", "aria-label": `Split tree: ${tally}`, onpointermove },
      STATES.map((state) => layer(state, (box) => box.state === state && !box.worker)),
      layer("task", (box) => box.worker),
      boxes.map(label)),
    caption,
  ];
}

// Playing through a solved game: the solver names a winning move, and any other move can be tried.

import { call, notify } from "./api.js";
import { picture } from "./board.js";
import { button, fill, h } from "./dom.js";
import { sentence } from "./format.js";

/**
 * @typedef {{ job: string, first: string, outcome: ?string, result: string, best_move: ?string, summary: ?string }} Job
 * @typedef {{ position: string, diagram: string, mover: string, moves: string[], job: Job }} Stand
 */

/** @param {Stand} stand */
function verdict({ mover, moves, job }) {
  if (moves.length === 0) return `${sentence(mover)} has no move: a ${job.result} for ${sentence(mover)}.`;
  if (job.result === "unknown") return `${sentence(mover)} to move. It was not solved in the time allowed.`;
  return `${sentence(job.summary)}. ${job.best_move ? `The best move is ${job.best_move}.` : "Try any move."}`;
}

/** @param {Job} job */
export function explorer(job) {
  const element = h("div", { class: "stack", id: "explorer" });
  /** @type {Map<string, Stand>} */
  const known = new Map();
  let latest = null;

  /** @param {string} first @param {string[]} line */
  async function go(first, line) {
    const name = (moves) => [first, ...moves].join(" ");
    latest = name(line);
    if (!known.has(latest)) {
      element.ariaBusy = "true";
      known.set(name(line), await call(`jobs/${job.job}/explore`, { first, moves: line.join(" ") }));
    }
    if (latest === name(line)) draw(first, line, known.get(latest), line.length ? known.get(name(line.slice(0, -1))) : undefined);
  }

  /** @param {string} first @param {string[]} line @param {Stand} stand @param {Stand} [before] */
  function draw(first, line, stand, before) {
    const link = (label, to, attributes, starter = first) =>
      button(label, () => go(starter, to).catch((error) => notify(error.message)), attributes);
    const next = stand.job.best_move ?? stand.moves[0];
    const other = first === "left" ? "right" : "left";
    element.ariaBusy = "false";
    // Each button holds its own line, so none of the old ones may stay.
    element.replaceChildren();
    fill(element, picture(stand, before),
      h("div", { class: "tools" },
        link("«", [], { "aria-label": "First position", disabled: line.length === 0 }),
        link("‹", line.slice(0, -1), { "aria-label": "Previous move", disabled: line.length === 0 }),
        link("›", [...line, next], { "aria-label": "Next move", disabled: !next, id: "next" }),
        job.outcome && link(`Let ${sentence(other)} start`, [], {}, other)),
      h("div", { class: "chips" }, line.map((move, place) => link(move, line.slice(0, place + 1)))),
      h("p", { role: "status" }, verdict(stand)),
      h("div", { class: "chips", role: "group", "aria-label": "Legal moves" },
        stand.moves.map((move) => link(move, [...line, move], { "aria-pressed": `${move === stand.job.best_move}` }))));
    element.querySelector("#next")?.focus({ preventScroll: true });
  }

  fill(element, button("Play through it", () => go(job.first, []).catch((error) => notify(error.message))));
  return element;
}

// The view that sets up a position and submits it.

import { call, poll } from "./api.js";
import { editor, picture } from "./board.js";
import { button, card, empty, fill, h } from "./dom.js";
import {
  actions, checkbox, clearErrors, field, form, input, options, select, sharingFields, showError, trafficField, values,
} from "./forms.js";
import { readBoard } from "./notation.js";
import { upload } from "./upload.js";

export const title = "Submit";

const TYPING_MS = 250;
const SHOWN_MOVES = 60;
const POSITION = ["position", "moves", "rules", "first", "misere"];
const JOB = [...POSITION, "name", "depth", "time", "nodes", "exact", "eval", "all_moves", "lines", "enumerate", "latency",
  "jitter", "latency_on", "store", "scheduler", "priority"];

// The page is built once, so that it is as it was left when its user comes back from a job.
let page;

export function show(signal) {
  page ??= build();
  poll(signal, page.load);
  return page.element;
}

function build() {
  let [games, typing, latest] = [[], null, 0];
  const [board, legal, syntax] = [h("div", { class: "stack" }), h("div", { class: "chips" }), h("span")];
  const only = (family, ...children) => h("div", { class: "row", "data-family": family }, children);
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(check, TYPING_MS);
  };
  const element = form(run, h("h1", {}, "Submit a job"), h("div", { class: "columns" },
    card("Board", board, legal),
    h("div", { class: "stack" },
      card("Position",
        field("Game", select("game", [], { onchange: chooseGame })),
        field("Position", h("textarea", { name: "position", rows: 2, spellcheck: "false", oninput }), syntax),
        only("general", field("Rules", h("textarea", { name: "rules", rows: 8, spellcheck: "false", oninput }))),
        field("Moves to play first", input("moves", { oninput })),
        upload(set, fail)),
      card("Search",
        h("div", { class: "row" },
          field("Time limit", input("time", { value: "10s", placeholder: "none" })),
          field("Depth limit", input("depth", { inputmode: "numeric", placeholder: "none" })),
          field("Node limit", input("nodes", { inputmode: "numeric", placeholder: "none" })),
          field("Latency", input("latency", { placeholder: "the cluster's" }))),
        field("Name", input("name", { placeholder: "optional" })),
        only("board", field("Exact: plain minimax, with no selective pruning", checkbox("exact")),
          field("Best lines", input("lines", { inputmode: "numeric", placeholder: "1" }))),
        only("combinatorial",
          field("Who starts", select("first", [["", "either"], "left", "right"], { oninput })),
          field("Misère", checkbox("misere")),
          field("Every winning move", checkbox("all_moves"))),
        only("general", field("Enumerate every state", checkbox("enumerate"))),
        h("details", {}, h("summary", {}, "More settings"),
          h("div", { class: "row" }, sharingFields(), field("Priority", input("priority", { placeholder: "10" }))),
          h("div", { class: "row" }, field("Jitter", input("jitter", { placeholder: "0" })), trafficField()),
          only("board", field("Evaluation", select("eval",
            [["", "the strongest"], "material", "placement", "structure", "learned"])))),
        actions(h("button", { class: "primary" }, "Run"))))));
  const { game, position, moves, rules } = element.elements;

  async function run() {
    clearTimeout(typing);
    followGame();
    latest++;
    location.hash = `#/jobs/${(await call("jobs", values(element, JOB))).job}`;
  }

  function fail(error) {
    clearErrors(element);
    showError(element, error);
  }

  function set(chosen) {
    [position.value, moves.value, rules.value] = [chosen.position, chosen.moves ?? "", chosen.rules ?? rules.value];
    check();
  }

  function chooseGame() {
    const { name, family, example } = games.find(({ name }) => name === game.value);
    set({ position: { board: `${name}:start`, general: "gdl:rules" }[family] ?? example });
  }

  // Shows the fields that suit the game which the position's text names.
  function followGame() {
    const named = position.value.split(":")[0].trim().toLowerCase().replace(/^octal\/.*/, "octal/CODE");
    const listed = games.find(({ name }) => name === named) ?? games[0];
    if (!listed) return;
    const family = ["board", "general"].includes(listed.family) ? listed.family : "combinatorial";
    game.value = listed.name;
    syntax.textContent = `After the colon: ${family === "general" ? "any name for the rules" : listed.syntax}.`;
    for (const row of element.querySelectorAll("[data-family]")) row.hidden = row.dataset.family !== family;
  }

  function edited(text) {
    [position.value, moves.value] = [text, ""];
    check({ keepsBoard: true });
  }

  async function check({ keepsBoard } = {}) {
    const turn = ++latest;
    followGame();
    const found = await call("position", values(element, POSITION)).catch((error) => ({ error }));
    if (turn !== latest) return;
    clearErrors(element);
    if (found.error) {
      legal.replaceChildren();
      if (game.value !== "gdl") return fail(found.error);
      fill(board, empty("Open a file of rules, or paste them."));
      return rules.value && fail(found.error);
    }
    const drawn = readBoard(found.position);
    if (!keepsBoard) board.replaceChildren(...(drawn ? editor(drawn, edited) : [picture(found)]));
    const play = (move) => () => set({ position: position.value, moves: `${moves.value} ${move}`.trim() });
    const more = found.moves.length - SHOWN_MOVES;
    fill(legal, h("small", {}, found.moves.length ? "Play a move" : "There is no legal move."),
      found.moves.slice(0, SHOWN_MOVES).map((move) => button(move, play(move))),
      more > 0 && h("small", {}, `and ${more} more`));
  }

  async function load() {
    const isNew = games.length === 0;
    ({ games } = await call("games"));
    if (!isNew) return false;
    game.append(...Object.entries(Object.groupBy(games, ({ family }) => family)).map(([label, members]) =>
      h("optgroup", { label }, options(members.map(({ name }) => name)))));
    if (position.value) check();
    else chooseGame();
    return false;
  }
  return { element, load };
}

// Files from the user's disk: recorded games, from which a position is picked, and rules in GDL.

import { call } from "./api.js";
import { h } from "./dom.js";
import { field, input, options, select } from "./forms.js";

const MAX_RECORD_BYTES = 8 << 20;
const MAX_RULES_BYTES = 900 << 10;

// UTF-16 with a byte-order mark, UTF-8, or else Latin-1.
function decode(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[new Uint8Array(bytes.slice(0, 2)).join()];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: !marked }).decode(bytes);
  } catch {
    return new TextDecoder("latin1").decode(bytes);
  }
}

const seemsRules = (name, text) =>
  !/\.p[dg]n$/i.test(name) && (/\.(kif|gdl|pl|lisp)$/i.test(name) || /\(\s*role\s|\brole\s*\(/i.test(text));

// `chosen` is given a position, with its moves or its rules. `failed` is given an error.
export function upload(chosen, failed) {
  let games = [];
  const game = select("record", [], { onchange: () => pickGame() });
  const ply = input("ply", { type: "range", min: 0, oninput: () => pickPly() });
  const [note, place] = [h("span"), h("span")];
  const picker = h("div", { class: "stack", hidden: true }, field("Game in the file", game, note), field("Ply", ply, place));

  function pickGame() {
    ply.max = games[game.value].moves.length;
    ply.value = ply.max;
    pickPly();
  }
  function pickPly() {
    const [{ position, moves, error }, plies] = [games[game.value], ply.valueAsNumber];
    const after = plies ? `After ${moves[plies - 1]}, ply ${plies} of ${moves.length}.` : "The first position.";
    place.textContent = error ? `${after} The record has a fault: ${error}` : after;
    if (position) chosen({ position, moves: moves.slice(0, plies).join(" ") });
  }
  async function read(file) {
    picker.hidden = true;
    if (file.size > MAX_RECORD_BYTES) throw new Error("the file is larger than the limit of 8 MiB");
    const bytes = await file.arrayBuffer();
    const text = decode(bytes);
    if (seemsRules(file.name, text)) {
      if (text.length > MAX_RULES_BYTES) throw new Error("the rules are larger than the limit of 900 KiB");
      return chosen({ position: `gdl:${file.name}`, rules: text.replaceAll("\x1a", "") });
    }
    const found = await call("records", bytes);
    games = found.games;
    game.replaceChildren(...options(games.map(({ number, caption }, index) => [index, `${number}. ${caption}`])));
    note.textContent = found.more ? `Only the first ${games.length} games are listed.` : "";
    picker.hidden = false;
    pickGame();
  }
  const onchange = ({ target: { files: [file] } }) =>
    file && read(file).catch((error) => failed({ message: error.message, field: "file" }));
  const hint = "Draughts games in PDN, chess games in PGN, or rules in GDL.";
  return [field("Or open a file", input("file", { type: "file", onchange }), hint), picker];
}

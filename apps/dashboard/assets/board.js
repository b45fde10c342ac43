// Drawing a board, to look at or to edit.

import { button, h } from "./dom.js";
import { readBoard } from "./notation.js";

const DISCS = {
  w: ["white", "white man"], W: ["white king", "white king"], b: ["black", "black man"], B: ["black king", "black king"],
  X: ["left", "Left"], O: ["right", "Right"], "#": ["blocked", "blocked"],
};
const CHESSMEN = {
  k: ["♚", "king"], q: ["♛", "queen"], r: ["♜", "rook"], b: ["♝", "bishop"], n: ["♞", "knight"], p: ["♟\ufe0e", "pawn"],
};
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// A piece's picture and its name.
function piece(board, letter) {
  if (letter === ".") return [null, "empty"];
  if (board.kind !== "chess") {
    const [kind, name] = DISCS[letter];
    return [h("i", { class: `piece ${kind}` }, /[XO]/.test(letter) && letter), name];
  }
  const [[glyph, name], colour] = [CHESSMEN[letter.toLowerCase()], letter < "a" ? "white" : "black"];
  return [h("i", { class: `chessman ${colour}` }, glyph), `${colour} ${name}`];
}

function frame(board, attributes, drawCell) {
  const rows = board.rows.map((row, number) => {
    const element = h("div", {}, row.map((cell) => (cell.name ? drawCell(cell) : h("span", { class: "cell" }))));
    element.style.setProperty("--row", number);
    return element;
  });
  const element = h("div", { class: `board ${board.kind} ${board.shape ?? ""}`, ...attributes }, rows);
  const slant = board.shape === "rhombus" ? (rows.length - 1) / 2 : 0;
  element.style.setProperty("--columns", board.rows.at(-1).length + slant);
  return element;
}

const contents = (board, cell) => [h("small", {}, cell.name), piece(board, cell.piece)[0]];
const shade = (cell) => (cell.isDark ? "cell dark" : "cell");

// Marks the cells that differ from `before`. A game with no board gets its diagram.
export function picture({ position, diagram }, before) {
  const board = readBoard(position);
  if (!board) return h("pre", { class: "diagram" }, diagram || position);
  const earlier = new Map(readBoard(before?.position ?? "")?.rows.flat().map((cell) => [cell.name, cell.piece]));
  const mark = (cell) => (earlier.size && earlier.get(cell.name) !== cell.piece ? " changed" : "");
  return frame(board, { role: "img", "aria-label": position }, (cell) =>
    h("span", { class: shade(cell) + mark(cell) }, contents(board, cell)));
}

// The board is one stop for the Tab key, and the arrows move within it. `press` changes a cell's piece.
function editable(board, press) {
  const buttons = new Map();
  function paint(cell) {
    buttons.get(cell).replaceChildren(...contents(board, cell).filter(Boolean));
    buttons.get(cell).ariaLabel = `${cell.name}, ${piece(board, cell.piece)[1]}`;
  }
  function step(event, cell) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const row = board.rows.findIndex((cells) => cells.includes(cell));
    const [column, cells] = [board.rows[row].indexOf(cell), board.rows[row + down] ?? []];
    const tries = down ? [column, column ^ 1, column - 1] : [column + right, column + 2 * right];
    tries.map((place) => buttons.get(cells[place])).find(Boolean)?.focus();
  }
  return frame(board, { role: "group", "aria-label": "Board" }, (cell) => {
    const click = () => {
      press(cell);
      paint(cell);
    };
    buttons.set(cell, button(null, click, {
      class: shade(cell),
      tabindex: buttons.size ? -1 : 0,
      onkeydown: (event) => step(event, cell),
      onfocus: () => buttons.forEach((element, other) => (element.tabIndex = other === cell ? 0 : -1)),
    }));
    paint(cell);
    return buttons.get(cell);
  });
}

// A board with its tools. `changed` is given the new position's text.
export function editor(board, changed) {
  let brush = board.brushes[0];
  const surface = h("div");
  const tell = () => changed(board.write(board));
  const draw = () => surface.replaceChildren(editable(board, (cell) => {
    cell.piece = cell.piece === brush ? "." : brush;
    tell();
  }));
  const brushes = [...board.brushes].map((letter) => {
    const [icon, name] = piece(board, letter);
    const choose = ({ currentTarget }) => {
      brush = letter;
      brushes.forEach((other) => (other.ariaPressed = other === currentTarget));
    };
    const label = icon ? `Place: ${name}` : "Erase";
    const attributes = { class: icon && "brush", title: label, "aria-label": label, "aria-pressed": `${letter === brush}` };
    return button(icon ?? "Erase", choose, attributes);
  });
  const clear = button("Clear", () => {
    board.rows.flat().filter((cell) => cell.name).forEach((cell) => (cell.piece = "."));
    draw();
    tell();
  });
  const mover = () => `${board.turn === "W" ? "White" : "Black"} to move`;
  const turn = board.turn && button(mover(), () => {
    board.turn = board.turn === "W" ? "B" : "W";
    turn.textContent = mover();
    tell();
  }, { title: "Give the move to the other side" });
  draw();
  return [surface, h("div", { class: "tools" }, brushes, clear, turn)];
}

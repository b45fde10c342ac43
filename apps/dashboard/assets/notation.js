// Between a position's text, as the API writes it, and a board: rows of cells, each with a `name` and a `piece`.

const FILES = "abcdefghijklmnopqrstuvwxyz";
const MAX_COLUMNS = 16;
const range = (length, make) => Array.from({ length }, (_, place) => make(place));

function draughts(game, fen) {
  const size = game === "draughts" ? 10 : 8;
  const isAlgebraic = /russian|brazilian/.test(game);
  const [turn, ...lists] = fen.split(":");
  const pieces = new Map(lists.flatMap((list) => list.slice(1).split(",").map((square) =>
    square.startsWith("K") ? [square.slice(1), list[0]] : [square, list[0].toLowerCase()])));
  const rows = range(size, (row) => range(size, (column) => {
    if ((row + column) % 2 === 0) return {};
    const name = isAlgebraic ? FILES[column] + (size - row) : String(((row * size + column) >> 1) + 1);
    return { name, isDark: true, piece: pieces.get(name) ?? "." };
  }));
  const list = (colour) => colour + rows.flat().filter(({ piece }) => piece?.toUpperCase() === colour)
    .map(({ name, piece }) => (piece === colour ? `K${name}` : name)).join(",");
  const write = (board) => `${game}:${board.turn}:${list("W")}:${list("B")}`;
  return { kind: "draughts", rows, turn, brushes: "wWbB.", write };
}

function chess(fen) {
  const [placement, turn, castling] = fen.split(" ");
  const rows = placement.split("/").map((rank, row) => [...rank.replace(/\d/g, (run) => ".".repeat(run))]
    .map((piece, column) => ({ name: FILES[column] + (8 - row), isDark: (row + column) % 2 === 1, piece })));
  const holds = (name, piece) => rows.flat().some((cell) => cell.name === name && cell.piece === piece);
  const isHome = (right) => {
    const [rank, king, rook] = right < "a" ? [1, "K", "R"] : [8, "k", "r"];
    return holds(`e${rank}`, king) && holds(`${right === king ? "h" : "a"}${rank}`, rook);
  };
  const write = (board) => {
    const ranks = rows.map((row) => row.map((cell) => cell.piece).join("").replace(/\.+/g, (run) => run.length));
    return `chess:${ranks.join("/")} ${board.turn.toLowerCase()} ${[...castling].filter(isHome).join("") || "-"} - 0 1`;
  };
  return { kind: "chess", rows, turn: turn.toUpperCase(), brushes: "KQRBNPkqrbnp.", write };
}

function grid(game, cells, settings) {
  const rows = cells.split("|").map((line, row) =>
    [...line].map((piece, column) => ({ name: FILES[column] + (row + 1), piece })));
  if (rows.some((row) => row.length > MAX_COLUMNS)) return null;
  const write = () => `${game}:${rows.map((row) => row.map((cell) => cell.piece).join("")).join("|")}${settings}`;
  const shape = /^(hex|adjex|whex)/.test(game) ? "rhombus" : /^y\b/.test(game) ? "triangle" : null;
  return { kind: "grid", shape, rows, brushes: /^(cram|domineering)/.test(game) ? "#." : "XO#.", write };
}

// Null if the game has no board that this page can draw.
export function readBoard(position) {
  const [, game, text] = position.match(/^([^:]*):(.*)$/s) ?? [];
  if (game?.startsWith("draughts")) return draughts(game, text);
  if (game === "chess") return chess(text);
  const [, cells, settings = ""] = text?.match(/^([.XO#|]+)(;[^+]*)?$/) ?? [];
  return cells ? grid(game, cells, settings) : null;
}

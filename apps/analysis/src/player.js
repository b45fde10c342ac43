// A board for each game, which steps through the moves that move_tree.rs has written.

const BUTTONS = [
  ["Home", "«", "First position"],
  ["ArrowLeft", "‹", "Previous move"],
  ["ArrowRight", "›", "Next move"],
  ["End", "»", "End of the line"],
  ["f", "⇅", "Turn the board round"],
];

function draw(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  parent.appendChild(element).textContent = text;
  return element;
}

// A square is two units wide, and White plays up the board unless it is flipped.
function drawBoard(svg, letters, hasNames, isFlipped) {
  const width = Math.sqrt(2 * letters.length);
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${2 * width} ${2 * width}`);
  draw(svg, "rect", { width: "100%", height: "100%", fill: "url(#squares)" });
  for (const [index, letter] of [...letters].entries()) {
    const row = Math.floor(index / (width / 2));
    const file = 2 * (index % (width / 2)) + ((row + 1) % 2);
    const [cx, cy] = [file, row].map((line) => 2 * (isFlipped ? width - 1 - line : line) + 1);
    const square = hasNames ? `${"abcdefgh"[file]}${width - row}` : index + 1;
    const side = { w: "white", b: "black" }[letter.toLowerCase()];
    if (side) draw(svg, "circle", { class: side, cx, cy, r: 0.72, "data-square": square });
    if ("WB".includes(letter)) draw(svg, "circle", { class: "crown", cx, cy, r: 0.36 });
    draw(svg, "text", { x: cx - 0.97, y: cy - 0.6 }, square);
  }
}

function attach(player) {
  const moves = [player, ...player.querySelectorAll("[data-after]")];
  const before = (move) => moves[move.dataset.after] ?? player;
  const after = (move) => moves.filter((other) => other !== player && before(other) === move);
  const beside = (move, step) => after(before(move))[after(before(move)).indexOf(move) + step];
  const last = (move) => (after(move).length ? last(after(move)[0]) : move);
  let isFlipped = false;
  const steps = {
    ArrowLeft: before,
    ArrowRight: (move) => after(move)[0],
    ArrowDown: (move) => beside(move, 1),
    ArrowUp: (move) => beside(move, -1),
    Home: () => player,
    End: last,
    f: (move) => {
      isFlipped = !isFlipped;
      return move;
    },
  };

  const figure = player.insertBefore(document.createElement("figure"), player.firstChild);
  const svg = draw(figure, "svg", { role: "img", "aria-label": "The board" });
  const caption = figure.appendChild(document.createElement("figcaption"));
  caption.setAttribute("aria-live", "polite");
  let current = player;
  const show = (move) => {
    current.removeAttribute("aria-current");
    current = move ?? current;
    if (current !== player) current.setAttribute("aria-current", "step");
    caption.textContent = `${current.dataset.label ?? "Start"} ${current.title}`;
    drawBoard(svg, current.dataset.board, player.dataset.squares === "names", isFlipped);
  };
  for (const [key, sign, label] of BUTTONS) {
    const button = figure.insertBefore(document.createElement("button"), caption);
    Object.assign(button, { type: "button", textContent: sign, title: label, ariaLabel: label });
    button.addEventListener("click", () => show(steps[key](current)));
  }
  player.addEventListener("click", (event) => show(event.target.closest("[data-after]")));
  player.addEventListener("keydown", (event) => {
    if (!steps[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(steps[event.key](current));
  });
  show(player);
}

for (const player of document.querySelectorAll(".player")) attach(player);

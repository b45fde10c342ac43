// Building elements. Text only ever becomes text nodes.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Replaces an element's contents if they differ, and keeps the keyboard's place among links and buttons.
export function fill(element, ...children) {
  const fresh = build(element.cloneNode(false), {}, children);
  if (fresh.isEqualNode(element)) return;
  const controls = () => [...element.querySelectorAll("a, button")];
  const place = controls().indexOf(document.activeElement);
  const link = document.activeElement?.getAttribute("href");
  element.replaceChildren(...fresh.childNodes);
  if (place < 0) return;
  const same = controls().find((control) => link && control.getAttribute("href") === link);
  (same ?? controls()[place])?.focus({ preventScroll: true });
}

export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);

export const badge = (state) => h("span", { class: `badge ${state}` }, state);

export const empty = (...text) => h("p", { class: "empty" }, text);

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const stat = (label, value, note) =>
  h("div", { class: "stat" }, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note)));

export const legend = (entries) =>
  h("ul", { class: "legend" }, entries.map(([kind, label]) => h("li", {}, h("i", { class: kind }), label)));

// A column is its heading, the cell for a row, and a class.
export function table(columns, rows) {
  const line = (row) => h("tr", {}, columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))));
  const headings = columns.map(([heading, , kind]) => h("th", { class: kind, scope: "col" }, heading));
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows.map(line)));
}

// A box whose `show` takes a function from its width to its contents, and calls that again when the width changes.
export function canvas(signal) {
  const element = h("div", { class: "figure" });
  let [draw, width] = [() => null, 0];
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (Math.floor(contentRect.width) === width) return;
    width = Math.floor(contentRect.width);
    requestAnimationFrame(() => element.show(draw));
  });
  element.show = (next) => {
    draw = next;
    if (width > 0) element.replaceChildren(...present([draw(width)]));
  };
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  return element;
}

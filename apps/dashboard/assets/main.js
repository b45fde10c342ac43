// Chooses the view from the address, and asks for the token when the API wants one.

import { call, notify, token } from "./api.js";
import { card, h } from "./dom.js";
import { actions, field, form, input } from "./forms.js";
import * as cluster from "./cluster.js";
import * as history from "./history.js";
import * as jobs from "./job.js";
import * as lab from "./lab.js";
import * as submit from "./submit.js";

const VIEWS = new Map(Object.entries({ submit, jobs, cluster, lab, history }));
const main = document.querySelector("main");
const forget = document.getElementById("forget");
let leaving = new AbortController();

function open(view, argument) {
  leaving.abort();
  leaving = new AbortController();
  notify("");
  forget.hidden = !token.get();
  document.title = `${view.title} · plygrid`;
  main.replaceChildren(view.show(leaving.signal, argument));
}

function route() {
  const [, wanted, argument] = location.hash.split("/");
  const name = VIEWS.has(wanted) ? wanted : "submit";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  open(VIEWS.get(name), argument);
}

async function signIn({ elements }) {
  const text = elements.token.value.trim();
  try {
    token.set(/^[!-~]+$/.test(text) ? text : null);
    await call("games");
    route();
  } catch (error) {
    token.set(null);
    throw Object.assign(error, { field: "token" });
  }
}

const gate = {
  title: "Token",
  show: () =>
    h("div", { class: "gate" }, card("This cluster needs its client token", form(signIn,
      field("Token", input("token", { type: "password" }), "It is kept in this browser until you forget it."),
      actions(h("button", { class: "primary" }, "Continue")),
      h("small", {}, "Under Docker Compose, this prints it:"),
      h("pre", {}, 'docker cp "$(docker compose ps -q coordinator)":/data/client-token - | tar xO')))),
};

addEventListener("unauthorized", () => {
  if (main.querySelector(".gate")) return;
  token.set(null);
  open(gate);
  main.querySelector("input").focus();
});
addEventListener("hashchange", () => {
  route();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
forget.addEventListener("click", () => {
  token.set(null);
  route();
});
route();

// Inputs that are named after the API's fields, so that each error can be shown beside its cause.

import { call } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";

export function field(label, control, hint) {
  const id = `field-${control.name}`;
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-error`);
  const parts = [h("label", { for: id }, label), control];
  const isSwitch = control.type === "checkbox";
  return h("div", { class: isSwitch ? "field switch" : "field" },
    isSwitch ? parts.reverse() : parts,
    hint && h("small", {}, hint),
    h("p", { class: "error", id: `${id}-error`, role: "alert" }));
}

export const input = (name, attributes = {}) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

export const checkbox = (name) => input(name, { type: "checkbox" });

// An option is its value, or its value and its label.
export const options = (choices) =>
  choices.map((choice) => [choice].flat()).map(([value, label = value]) => h("option", { value }, label));

export const select = (name, choices, attributes = {}) => h("select", { name, ...attributes }, options(choices));

export const storeField = () => field("Store", select("store", ["replicated", "blocking", "off"]));

export function sharingFields() {
  const builtIn = ["adaptive", "static"];
  const scheduler = select("scheduler", builtIn);
  const add = ({ schedulers }) => scheduler.append(...options(schedulers.filter((name) => !builtIn.includes(name))));
  // The page's own calls report a coordinator that does not answer.
  call("games").then(add, () => {});
  return [storeField(), field("Scheduler", scheduler)];
}

export const trafficField = () =>
  field("Delayed traffic", select("latency_on", [["both", "all"], ["store", "store only"], ["tasks", "tasks only"]]));

// The visible fields of these names.
export function values(form, names) {
  const controls = names.map((name) => form.elements.namedItem(name)).filter((one) => !one.closest("[hidden]"));
  return Object.fromEntries(controls.map((one) => [one.name, one.type === "checkbox" ? one.checked : one.value]));
}

export function clearErrors(form) {
  for (const message of form.querySelectorAll(".error")) message.textContent = "";
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

// Returns the control at fault, if the form shows it.
export function showError(form, error) {
  const named = error.field && form.elements.namedItem(error.field);
  const control = named && !named.closest("[hidden]") ? named : null;
  control?.setAttribute("aria-invalid", "true");
  control?.closest("details")?.setAttribute("open", "");
  const message = control ? control.parentNode.querySelector(".error") : form.querySelector(".error.general");
  message.textContent = /^\S*[:.]\S/.test(error.message) ? error.message : sentence(error.message);
  return control;
}

export const actions = (...buttons) =>
  h("div", { class: "actions" }, buttons, h("p", { class: "error general", role: "alert" }));

export function form(send, ...children) {
  let isSending = false;
  const element = h("form", { novalidate: true, onsubmit: submit }, children);
  async function submit(event) {
    event.preventDefault();
    if (isSending) return;
    clearErrors(element);
    element.ariaBusy = isSending = true;
    await send(element).catch((error) => showError(element, error)?.focus());
    element.ariaBusy = isSending = false;
  }
  return element;
}

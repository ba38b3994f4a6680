// Shows the state of the run, errors and notes beside their fields, and notices.

import { byId, element, unfold } from "./dom.js";
import { form } from "./form.js";

const progress = byId("progress");
const problems = byId("problems");
const notice = byId("notice");
const close = notice.querySelector("button");

export const state = () => document.body.dataset.state;

// setStatus takes one of the states running, done, invalid and stopped.
export function setStatus(now, text) {
  document.body.dataset.state = now;
  byId("status").textContent = text;
  progress.hidden = byId("stop").hidden = now !== "running";
  byId("again").hidden = now !== "stopped";
  progress.removeAttribute("value");
}

export function setProgress(share) {
  progress.value = share;
}

function clear(selector) {
  for (const line of form.querySelectorAll(selector)) {
    line.hidden = true;
    line.textContent = "";
  }
}

function append(line, message) {
  line.textContent += `${message} `;
  line.hidden = false;
}

export function showNotes(notes) {
  clear(".note");
  for (const { control, message } of notes) append(byId(`${control}-note`), message);
}

export function showErrors(errors) {
  clear(".error");
  form.querySelectorAll("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
  problems.hidden = errors.length === 0;
  problems.replaceChildren(...errors.map(placeError));
}

// placeError puts an error beside its control, and returns a line that leads there.
function placeError({ control, message }) {
  const input = control && byId(control);
  if (!input) return element("p", {}, message);
  append(byId(`${control}-error`), message);
  if (input.tagName !== "FIELDSET") input.setAttribute("aria-invalid", "true");
  unfold(input);
  const link = element("button", { type: "button", class: "link" }, labelOf(input));
  link.onclick = () => (byId(control).labels ? byId(control) : input.querySelector(":checked, input")).focus();
  return element("p", {}, link, ": ", message);
}

// labelOf adds the engine, GPU or workload to a label that several fields have.
function labelOf(input) {
  const label = input.labels?.[0].textContent ?? input.getAttribute("aria-label") ?? input.querySelector("legend").textContent;
  const owner = input.closest("[data-name]")?.dataset.name;
  return owner ? `${label.trim()} (${owner})` : label.trim();
}

// notify shows a message until it is closed or replaced. An empty one closes it.
export function notify(message) {
  notice.firstElementChild.textContent = message;
  close.hidden = message === "";
}

close.addEventListener("click", () => notify(""));

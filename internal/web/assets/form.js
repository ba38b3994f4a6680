// Reads and sets the form's values, and shows only the fields that apply.

import { byId, unfold } from "./dom.js";

export const form = byId("form");

// formValues is what a run is asked for: the values of the fields in view.
export const formValues = () => new URLSearchParams(new FormData(form));

const controlsIn = (part) => [...part.querySelectorAll("[name]:not([name=form])")];

// settings returns every control's value by its name, in view or not.
function settings() {
  const all = new Map();
  for (const control of controlsIn(form)) {
    if (control.type === "checkbox") all.set(control.name, control.checked ? "on" : "off");
    else if (control.type !== "radio" || control.checked) all.set(control.name, control.value);
  }
  return all;
}

const opening = settings();

// changedSettings lists the names and values that differ from the scenario's.
export const changedSettings = () => [...settings()].filter(([name, value]) => value !== opening.get(name));

// setValue returns the control that took the value, or nothing if none can.
function setValue(name, value) {
  const named = controlsIn(form).filter((control) => control.name === name);
  const control = named.find((one) => one.type !== "radio" || one.value === value);
  if (!control) return null;
  if (control.options && ![...control.options].some((option) => option.value === value)) return null;
  if (control.type === "checkbox") control.checked = value === "on";
  else if (control.type === "radio") control.checked = true;
  else control.value = value;
  return control;
}

// restore sets some values, and reports whether the form took them all.
export function restore(values) {
  const controls = values.map(([name, value]) => setValue(name, value));
  controls.filter(Boolean).forEach(unfold);
  reveal();
  return controls.every(Boolean);
}

// resetPart gives the controls in a part of the form the scenario's values, and reports whether any had another.
export function resetPart(part) {
  const names = new Set(controlsIn(part).map((control) => control.name));
  const changed = changedSettings().filter(([name]) => names.has(name));
  for (const [name] of changed) setValue(name, opening.get(name));
  reveal();
  return changed.length > 0;
}

// reveal shows the fields of the chosen traffic, of the ticked engines and of their GPUs.
export function reveal() {
  const values = settings();
  for (const group of form.querySelectorAll("[data-when]")) {
    const value = values.get(group.dataset.when);
    group.hidden = group.disabled = "is" in group.dataset ? value !== group.dataset.is : value === "";
  }
  const gpus = [...form.querySelectorAll("[data-gpus]:checked:enabled")].flatMap((box) => box.dataset.gpus.split("\n"));
  for (const group of form.querySelectorAll("[data-price]")) group.hidden = !gpus.includes(group.dataset.price);
  for (const option of byId("today.engine")?.options ?? []) {
    option.hidden = option.value !== "" && values.get(option.value) !== "on";
  }
}

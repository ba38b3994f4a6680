// Keeps the settings and the pin in the page's address, and the last result in its history entry.

import { changedSettings, form, restore } from "./form.js";
import { notify } from "./messages.js";

// Besides the names of controls, an address has these.
const pinKey = "pinned";
const scenarioKey = "for";

let pinned = "";

export const pinnedResult = () => pinned;

export function pin(id) {
  pinned = id;
  saveAddress(history.state);
}

// saveAddress takes what a reload may show without a run, or null.
export function saveAddress(finished) {
  const query = new URLSearchParams(changedSettings());
  if (query.size > 0) query.set(scenarioKey, form.dataset.scenario);
  if (pinned) query.set(pinKey, pinned);
  history.replaceState(finished, "", query.size > 0 ? `/?${query}` : "/");
}

// loadAddress sets the form. Anyone can write an address, so it can set only what a reader could type or tick.
export function loadAddress() {
  const query = new URLSearchParams(location.search);
  const isOurs = (query.get(scenarioKey) ?? form.dataset.scenario) === form.dataset.scenario;
  pinned = query.get(pinKey) ?? "";
  query.delete(pinKey);
  query.delete(scenarioKey);
  const fits = restore([...query]);
  if (!isOurs) notify("This address was made for another scenario, or before this one changed. Check the settings.");
  else if (!fits) notify("The address has settings that this page does not have. They were left out.");
}

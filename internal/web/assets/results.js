// Shows the result that the server renders, and draws its charts for their width.

import { pinnedResult } from "./address.js";
import { byId, onResize } from "./dom.js";
import { ask } from "./server.js";
import { Timeline } from "./timeline.js";

export const results = byId("results");

let showings = 0; // so that a slow answer never replaces a later one
let timelines = new Map();

export const shownResult = () => byId("result")?.dataset.id;

export const isFinished = () => byId("result")?.hasAttribute("data-finished");

// setStale marks a result that no longer answers the form. It stays readable, and can be pinned and downloaded.
export function setStale(stale) {
  results.classList.toggle("stale", stale);
}

export function cancelShowing() {
  showings++;
}

// show reports whether the result was still wanted when it came.
export async function show(id) {
  const turn = ++showings;
  const html = await (await ask(`/results/${id}?pinned=${encodeURIComponent(pinnedResult())}`)).text();
  if (turn !== showings) return false;
  const focused = results.contains(document.activeElement) && document.activeElement.id;
  const open = [...results.querySelectorAll("details[open]")].map((fold) => fold.id);
  const images = new Map([...results.querySelectorAll("img")].map((image) => [image.dataset.key, image]));
  results.innerHTML = html; // the server's template has escaped every name
  open.forEach((name) => byId(name)?.setAttribute("open", ""));
  for (const image of results.querySelectorAll("img")) loadChart(image, images.get(image.dataset.key));
  const redrawn = (figure) => [figure.dataset.key, new Timeline(figure, timelines.get(figure.dataset.key))];
  timelines = new Map([...results.querySelectorAll(".timeline")].map(redrawn));
  if (focused) (byId(focused) ?? byId("pin")).focus({ preventScroll: true });
  return true;
}

// loadChart leaves the earlier chart in place, faded, until the new one is drawn, so that the page does not jump.
function loadChart(fresh, earlier) {
  const image = earlier ?? fresh;
  const path = fresh.dataset.src;
  if (earlier) fresh.replaceWith(earlier);
  image.alt = fresh.alt;
  image.onload = image.onerror = () => image.classList.remove("loading");
  onResize(image.parentElement, (width) => {
    const source = `${path}?width=${width}`;
    if (image.getAttribute("src") === source) return;
    image.classList.add("loading");
    image.src = source;
  });
}

// headline is for the bar, which stays in view when the results do not.
export function headline() {
  const figure = results.querySelector(".now .figure");
  return figure ? `: ${figure.textContent}` : "";
}

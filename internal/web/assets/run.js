// Runs what the form asks for, one run at a time.

import { saveAddress } from "./address.js";
import { formValues } from "./form.js";
import { setProgress, setStatus, showErrors, showNotes } from "./messages.js";
import { cancelShowing, headline, isFinished, setStale, show, shownResult } from "./results.js";
import { ask, eventsOf, messageOf, unreachable } from "./server.js";
import { uploadsEnded } from "./uploads.js";

let timer;
let current = null; // the AbortController of the run in progress
let asked = null; // the form as it was last sent

export const isAsked = () => formValues().toString() === asked;

// supersede cancels the run in progress: the server stops when its request does.
export function supersede() {
  clearTimeout(timer);
  cancelShowing();
  current?.abort();
  current = new AbortController();
  return current.signal;
}

// begin marks the result shown as that of earlier settings.
export function begin(status) {
  asked = null;
  setStale(true);
  setStatus("running", status);
  saveAddress(null);
  return supersede();
}

export function runAfter(milliseconds) {
  begin("Starting…");
  timer = setTimeout(run, milliseconds);
}

export function fail(errors) {
  showErrors(errors);
  const status = shownResult() ? "Not run. The last result is kept." : "Not run. See the message.";
  setStatus(errors.some((error) => error.control) ? "invalid" : "stopped", status);
}

function finish(notes) {
  saveAddress({ result: shownResult(), notes });
  setStatus("done", `Up to date${headline()}`);
}

export async function run() {
  const signal = begin("Starting…");
  await uploadsEnded();
  if (signal.aborted) return;
  const body = formValues();
  asked = body.toString();
  try {
    await follow(await ask("/runs", { method: "POST", body, signal }), signal);
  } catch (error) {
    if (!signal.aborted) fail([{ message: messageOf(error) }]);
  }
}

async function follow(reply, signal) {
  let notes = [];
  showNotes(notes);
  for await (const event of eventsOf(reply)) {
    if (signal.aborted) return;
    if (event.faults) return fail(event.faults);
    if (event.done) return finish(notes);
    if (event.notes) showNotes((notes = event.notes));
    if (event.progress) setProgress(event.progress);
    if (event.progress || event.result) showErrors([]);
    if (event.result) await showNew(event.result, signal);
    if (event.status && !signal.aborted) setStatus("running", `${event.status}…`);
  }
  throw new Error(unreachable);
}

// showNew asks again if a pin came between.
async function showNew(id, signal) {
  while (!signal.aborted) {
    if (await show(id)) return setStale(false);
  }
}

// resume shows the result from before a reload if the server still has it, and otherwise runs.
export async function resume() {
  const saved = history.state;
  const isShown = saved?.result && (await show(saved.result).catch(() => false));
  if (!isShown || !isFinished()) return run();
  showNotes(saved.notes);
  finish(saved.notes);
}

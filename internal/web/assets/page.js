// Ties the page's parts to what the reader does. The server works out every figure.

import { loadAddress, pin } from "./address.js";
import { byId, unfold } from "./dom.js";
import { download } from "./downloads.js";
import { form, resetPart, reveal } from "./form.js";
import { notify, setStatus, state } from "./messages.js";
import { results, show, shownResult } from "./results.js";
import { begin, fail, isAsked, resume, run, runAfter, supersede } from "./run.js";
import { messageOf } from "./server.js";
import { describeFiles, setFile } from "./uploads.js";

const typingPause = 350; // milliseconds

async function changeFile(box, file) {
  const input = box.querySelector("[type=file]");
  begin(file ? `Uploading ${file.name}…` : "Starting…");
  try {
    await setFile(box, file);
    run();
  } catch (error) {
    supersede();
    fail([{ control: input.id, message: messageOf(error) }]);
  }
  input.value = ""; // so that the same file can be chosen again
}

form.addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  reveal();
  if (!isAsked()) runAfter(target.type === "text" ? typingPause : 0);
});

form.addEventListener("change", ({ target }) => {
  if (target.files?.length) changeFile(target.closest(".file"), target.files[0]);
});

form.addEventListener("click", ({ target }) => {
  if (!target.matches(".remove")) return;
  const box = target.closest(".file");
  box.querySelector("[type=file]").focus();
  changeFile(box, null);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const hadFocus = document.activeElement === byId("again");
  if (!isAsked() || state() === "stopped") run();
  if (hadFocus) byId("stop").focus();
});

form.addEventListener("reset", (event) => {
  event.preventDefault(); // the browser's own would keep the uploads
  resetPart(form);
  describeFiles();
  run();
});

byId("stop").addEventListener("click", () => {
  supersede();
  setStatus("stopped", "Stopped");
  byId("again").focus();
});

results.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("a[download]")) {
    event.preventDefault();
    download(target);
  } else if (target.matches("[data-pin]")) {
    pin(target.dataset.pin);
    show(shownResult()).catch((error) => notify(messageOf(error)));
  }
});

// A link within the page adds nothing to the history, or Back would bring an address with older settings.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  const place = byId(link.hash.slice(1));
  unfold(place);
  (place.querySelector(":scope > summary") ?? place).focus({ preventScroll: true });
  place.scrollIntoView();
});

// Leaving the page ended its run.
addEventListener("pageshow", ({ persisted }) => persisted && state() !== "done" && run());

loadAddress();
setStatus("running", "Starting…");
await describeFiles();
await resume();

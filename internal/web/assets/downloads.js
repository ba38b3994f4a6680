// Saves a file, or says why it cannot. A plain link would fail in silence.

import { element } from "./dom.js";
import { notify } from "./messages.js";
import { ask, messageOf } from "./server.js";

const keepFor = 60_000; // milliseconds in which the browser can save it

function nameOf(reply) {
  const [, encoded, quoted, plain] = reply.headers.get("Content-Disposition").match(/filename(?:\*=utf-8''(.*)|="(.*)"|=(.*))/);
  return encoded ? decodeURIComponent(encoded) : quoted ?? plain;
}

export async function download(link) {
  const isStale = link.closest(".stale") !== null;
  notify("Preparing the download…");
  try {
    const reply = await ask(link.href);
    const name = nameOf(reply);
    const href = URL.createObjectURL(await reply.blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), keepFor);
    notify(isStale ? `${name} is of the result shown, and not of the settings as they are now.` : "");
  } catch (error) {
    notify(`Not downloaded. ${messageOf(error)}`);
  }
}

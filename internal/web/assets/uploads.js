// Uploads files, and shows their names and columns.

import { element } from "./dom.js";
import { form, resetPart, reveal } from "./form.js";
import { notify } from "./messages.js";
import { ask } from "./server.js";

const idOf = (box) => box.querySelector("[type=hidden]");
const answersOf = (box) => form.querySelector(`[data-answers="${idOf(box).name}"]`);
const typedColumns = new Map([...form.querySelectorAll("[data-column]")].map((input) => [input.id, input]));
const latest = new Map(); // the last upload to each box, until it ends

// uploadsEnded waits, since a run needs the files that are on their way.
export async function uploadsEnded() {
  while (latest.size > 0) await Promise.allSettled(latest.values());
}

// setFile uploads a box's new file, or with none empties the box.
export function setFile(box, file) {
  const isLatest = () => latest.get(box) === upload;
  const upload = save(file).then((id) => isLatest() && adopt(box, id)).finally(() => isLatest() && latest.delete(box));
  latest.set(box, upload);
  return upload;
}

async function save(file) {
  if (!file) return "";
  if (file.size > Number(form.dataset.maxUpload)) throw new Error(form.dataset.tooLarge);
  return (await ask(`/uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file })).text();
}

// adopt clears the answers about the file before, since they would change how this one is read.
async function adopt(box, id) {
  idOf(box).value = id;
  if (answersOf(box) && resetPart(answersOf(box)) && id) {
    notify("The new file is read afresh. Your answers about the earlier one were cleared.");
  }
  reveal();
  await Promise.all([box, ...(answersOf(box)?.querySelectorAll(".file") ?? [])].map(describe));
}

export const describeFiles = () => Promise.all([...form.querySelectorAll(".file")].map(describe));

async function describe(box) {
  const id = idOf(box).value;
  const chosen = box.querySelector(".chosen");
  let file = { name: chosen.dataset.none, columns: [] };
  if (id) {
    const query = new URLSearchParams("traffic" in box.dataset ? { id, columns: "" } : { id });
    // The run says so if the server has lost the file.
    file = await ask(`/uploads?${query}`).then((reply) => reply.json()).catch(() => file);
  }
  if (id !== idOf(box).value) return;
  chosen.textContent = file.name;
  box.querySelector(".remove").hidden = id === "";
  showColumns(box.querySelector(".preview"), file.columns);
  for (const control of answersOf(box)?.querySelectorAll("[data-column]") ?? []) offerColumns(control, file.columns);
}

function showColumns(preview, columns) {
  const row = (column) =>
    element("tr", {}, element("th", { scope: "row" }, column.header || column.value), element("td", {}, column.cells.join(" · ")));
  preview.hidden = columns.length === 0;
  preview.querySelector("tbody").replaceChildren(...columns.map(row));
}

// offerColumns makes a field a menu of the file's columns, or if it has none a field to type in.
function offerColumns(control, columns) {
  const { id, value } = control;
  let next = typedColumns.get(id);
  if (columns.length > 0) {
    const choices = new Map([["", next.placeholder], ...columns.map((column) => [column.value, column.header || column.value])]);
    if (id.endsWith(".column")) choices.set("*", "all of them, summed");
    if (!choices.has(value)) choices.set(value, value);
    const attributes = { id, name: id, "data-column": "", "aria-describedby": next.getAttribute("aria-describedby") };
    next = element("select", attributes, ...[...choices].map(([choice, label]) => new Option(label, choice)));
  }
  next.value = value;
  control.replaceWith(next);
}

// Uses the page as a reader would, and tells the test how that went.

const find = (selector) => document.querySelector(selector);

async function until(what, test) {
  for (let tries = 0; !test(); tries++) {
    if (tries === 2400) throw new Error(`${what} never came, in:\n${document.body.innerText}`);
    await new Promise((resume) => setTimeout(resume, 50));
  }
}

const shows = (selector, text) =>
  until(text, () => document.body.dataset.state === "done" && find(selector)?.innerText.includes(text));

async function smoke() {
  await shows(".now", "$157,680"); // at the address's price

  find("[name=workload0][value=upload]").click();
  const chosen = new DataTransfer();
  chosen.items.add(new File(["timestamp,input_tokens,output_tokens\n0,100,10\n300,100,10\n600,100,10\n"], "monday.csv"));
  const input = document.getElementById("workload0.file");
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
  await shows(".lead", "3 requests over 10 min");
  await shows(".preview", "input_tokens");
  await until("the upload's place in the address", () => location.search.includes("workload0.file="));

  await until("a chart", () => find(".chart img").naturalWidth > 0);
  await shows(".stretch", "00:00:00 to 00:10:00");
  for (const key of ["Home", "ArrowRight", "+"]) find(".plot").dispatchEvent(new KeyboardEvent("keydown", { key }));
  await shows(".stretch", "00:00:00 to 00:02:00");
  await until("a reading", () => find(".plot").getAttribute("aria-valuetext").startsWith("00:00:15: 3 ready"));
}

const report = (body) => fetch("/verdict", { method: "POST", body });
addEventListener("error", (event) => report(`a script failed: ${event.message}`));
smoke().then(() => report("passed"), (error) => report(error.message));

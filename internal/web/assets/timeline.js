// A chart over time that can be read and zoomed with a mouse, a finger or the keyboard.

import { onResize } from "./dom.js";
import { ask, messageOf } from "./server.js";
import { Plot, readout, spoken } from "./timeline-plot.js";

const shortestDrag = 6; // pixels
const reach = 4; // pixels by which a click may miss a thin mark
const zoomFactor = 3;
const markMargin = 900; // seconds on each side of a mark, to see the fleet at rest

export class Timeline {
  #figure;
  #area; // that takes the pointer and the keys
  #plot = null;
  #stretch = null;
  #view = [0, 0]; // the times that were last asked for
  #time = null; // of the cursor
  #dragFrom = null;
  #requests = 0;

  // earlier is the same chart of the result before. Its view is kept, so that a change can be seen where it matters.
  constructor(figure, earlier) {
    this.#figure = figure;
    this.#area = figure.querySelector(".plot");
    this.#time = earlier?.#time ?? null;
    if (earlier?.#stretch) this.#draw(earlier.#stretch);
    if (this.#isZoomed()) this.#view = earlier.#view;
    onResize(this.#area, () => this.#load(...this.#view));
    const listen = (type, handle) => this.#area.addEventListener(type, (event) => this.#plot && handle.call(this, event));
    listen("pointerdown", this.#press);
    listen("pointermove", this.#move);
    listen("pointerup", this.#release);
    listen("keydown", this.#key);
    figure.querySelector(".zoom").addEventListener("click", ({ target }) => this.#plot && this.#zoom(target.dataset.zoom));
  }

  #isZoomed() {
    return this.#stretch && (this.#stretch.from > 0 || this.#stretch.to < this.#stretch.span);
  }

  // load shows the stretch between two times, or without them the whole.
  async #load(from = 0, to = 0) {
    const turn = ++this.#requests;
    this.#view = [from, to];
    const query = new URLSearchParams({ from, to, width: this.#area.clientWidth });
    try {
      const stretch = await (await ask(`${this.#figure.dataset.src}?${query}`)).json();
      if (turn === this.#requests) this.#draw(stretch);
    } catch (error) {
      this.#figure.querySelector(".stretch").textContent = messageOf(error);
    }
  }

  #draw(stretch) {
    this.#stretch = stretch;
    this.#plot = new Plot(stretch, this.#figure.dataset.unit, this.#area.clientWidth, this.#area.clientHeight);
    this.#area.replaceChildren(this.#plot.svg);
    this.#area.ariaValueMax = stretch.times.length - 1;
    this.#figure.querySelector(".stretch").textContent = stretch.caption;
    const isInView = this.#time !== null && this.#time >= stretch.from && this.#time < stretch.to;
    this.#read(isInView ? this.#time : this.#plot.peakTime());
  }

  #read(time) {
    const { from, to, step, times } = this.#stretch;
    this.#time = Math.min(Math.max(time, from), to - 0.001);
    const bin = Math.min(Math.floor((this.#time - from) / step), times.length - 1);
    this.#plot.setCursor(bin);
    this.#figure.querySelector(".readout").replaceChildren(...readout(this.#stretch, bin));
    this.#area.ariaValueNow = bin;
    this.#area.ariaValueText = spoken(this.#stretch, bin);
  }

  #xOf(event) {
    return event.clientX - this.#area.getBoundingClientRect().left;
  }

  #press(event) {
    this.#read(this.#plot.timeAt(this.#xOf(event)));
    if (event.pointerType === "touch" || event.button !== 0) return; // a finger drags to read
    this.#dragFrom = this.#xOf(event);
    this.#area.setPointerCapture(event.pointerId);
  }

  #move(event) {
    this.#read(this.#plot.timeAt(this.#xOf(event)));
    if (this.#dragFrom !== null) this.#plot.setSelection(this.#dragFrom, this.#xOf(event));
  }

  #release(event) {
    if (this.#dragFrom === null) return;
    const [left, right] = [this.#dragFrom, this.#xOf(event)].sort((a, b) => a - b);
    this.#dragFrom = null;
    this.#plot.setSelection(0, 0);
    if (right - left >= shortestDrag) return this.#load(this.#plot.timeAt(left), this.#plot.timeAt(right));
    const isHit = ([start, end]) => start <= this.#plot.timeAt(right + reach) && end >= this.#plot.timeAt(left - reach);
    this.#showMark(this.#marks().find(isHit));
  }

  #key(event) {
    const { from, to, step } = this.#stretch;
    const page = (to - from) / 10;
    const stride = event.shiftKey ? page : step;
    const move = { ArrowLeft: -stride, ArrowRight: stride, PageDown: -page, PageUp: page, Home: -Infinity, End: Infinity }[event.key];
    const zoom = { "+": "in", "=": "in", Enter: "in", "-": "out", Escape: "all" }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || zoom)) return;
    event.preventDefault();
    if (zoom) this.#zoom(zoom);
    else this.#read(this.#time + move);
  }

  #marks() {
    return this.#stretch.marks ?? [];
  }

  #zoom(how) {
    const { from, to } = this.#stretch;
    const around = (seconds) => this.#load(this.#time - seconds / 2, this.#time + seconds / 2);
    const after = this.#isZoomed() ? this.#time : -1;
    if (how === "in") around((to - from) / zoomFactor);
    if (how === "out") around((to - from) * zoomFactor);
    if (how === "all") this.#load();
    if (how === "worst") this.#showMark(this.#marks()[this.#figure.dataset.worst]);
    if (how === "next") this.#showMark(this.#marks().find(([start]) => start > after) ?? this.#marks()[0]);
  }

  #showMark(mark) {
    if (!mark) return;
    const [start, end] = mark;
    const margin = Math.max(markMargin, (end - start) / 2);
    this.#time = (start + end) / 2;
    this.#load(start - margin, end + margin);
  }
}

// Draws a stretch of a timeline, as the server's summary.Stretch describes it.

import { element, shape } from "./dom.js";

const inset = { left: 36, right: 8, top: 22, bottom: 22 }; // pixels around the plot
const number = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

// roundStep returns 1, 2 or 5 times a power of ten that divides a height into up to six parts.
function roundStep(height) {
  const power = 10 ** Math.floor(Math.log10(height / 6));
  return Math.max(1, [1, 2, 5, 10].map((factor) => factor * power).find((step) => height / step <= 6));
}

// stacked gives each series that has a height its upper edge, and an area its lower edge too.
function stacked(all) {
  let below = null;
  return all.filter(({ style }) => ["area", "line", "limit"].includes(style)).map((series) => {
    if (series.style !== "area") return { ...series, tops: series.values };
    const bottoms = below ?? series.values.map(() => 0);
    below = series.values.map((value, bin) => value + bottoms[bin]);
    return { ...series, bottoms, tops: below };
  });
}

export class Plot {
  #stretch;
  #width;
  #floor; // the place of zero
  #highest;
  #layers;
  #cursor = shape("line", { class: "cursor", y1: inset.top });
  #selection = shape("rect", { class: "selection", y: inset.top });

  constructor(stretch, unit, width, height) {
    this.#stretch = stretch;
    this.#width = Math.max(1, width - inset.left - inset.right);
    this.#floor = Math.max(inset.top, height - inset.bottom);
    this.#layers = stacked(stretch.series);
    this.#highest = 1.06 * Math.max(1, ...this.#layers.map(({ tops }) => Math.max(...tops)));
    this.#cursor.setAttribute("y2", this.#floor);
    this.#selection.setAttribute("height", this.#floor - inset.top);
    this.svg = shape("svg", { width, height, "aria-hidden": "true" },
      shape("text", { x: 0, y: 11 }, unit), ...this.#marks(), ...this.#grid(), ...this.#ticks(),
      ...this.#areas(), ...this.#lines(), ...this.#alarms(), this.#selection, this.#cursor);
  }

  #x(time) {
    const { from, to } = this.#stretch;
    return inset.left + (this.#width * (Math.min(Math.max(time, from), to) - from)) / (to - from);
  }

  #edge(bin) {
    return this.#x(this.#stretch.from + bin * this.#stretch.step);
  }

  #y(value) {
    return this.#floor - ((this.#floor - inset.top) * value) / this.#highest;
  }

  timeAt(x) {
    const { from, to } = this.#stretch;
    return from + (to - from) * Math.min(Math.max((x - inset.left) / this.#width, 0), 1);
  }

  // peakTime is where the first line is highest, or else the areas are.
  peakTime() {
    const { tops } = this.#layers.find(({ style }) => style === "line") ?? this.#layers.findLast(({ style }) => style === "area") ?? this.#layers[0];
    return this.#stretch.from + (tops.indexOf(Math.max(...tops)) + 0.5) * this.#stretch.step;
  }

  setCursor(bin) {
    const middle = (this.#edge(bin) + this.#edge(bin + 1)) / 2;
    this.#cursor.setAttribute("x1", middle);
    this.#cursor.setAttribute("x2", middle);
  }

  setSelection(one, other) {
    this.#selection.setAttribute("x", Math.min(one, other));
    this.#selection.setAttribute("width", Math.abs(other - one));
  }

  #marks() {
    const { from, to, marks } = this.#stretch;
    return (marks ?? []).filter(([start, end]) => end > from && start < to).map(([start, end]) => shape("rect", {
      class: "mark", x: this.#x(start), y: inset.top,
      width: Math.max(1, this.#x(end) - this.#x(start)), height: this.#floor - inset.top,
    }));
  }

  #grid() {
    const parts = [];
    for (let value = 0; value <= this.#highest; value += roundStep(this.#highest)) {
      const y = this.#y(value);
      parts.push(shape("line", { class: "grid", x1: inset.left, x2: inset.left + this.#width, y1: y, y2: y }));
      parts.push(shape("text", { x: inset.left - 5, y: y + 4, "text-anchor": "end" }, number.format(value)));
    }
    return parts;
  }

  #ticks() {
    const room = 30; // half of a label
    return (this.#stretch.ticks ?? []).flatMap(({ at, label }) => {
      const x = this.#x(at);
      const anchor = x > inset.left + this.#width - room ? "end" : "middle";
      return [
        shape("line", { class: "tick", x1: x, x2: x, y1: this.#floor, y2: this.#floor + 4 }),
        shape("text", { x, y: this.#floor + 17, "text-anchor": anchor }, label),
      ];
    });
  }

  // steps is a path that holds each value for its bin.
  #steps(values) {
    return `M${inset.left},${this.#y(values[0])}` +
      values.map((value, bin) => `V${this.#y(value).toFixed(1)}H${this.#edge(bin + 1).toFixed(1)}`).join("");
  }

  #areas() {
    const under = (values) => `${this.#steps(values)}V${this.#floor}H${inset.left}Z`;
    return this.#layers.filter(({ style }) => style === "area").map(({ bottoms, tops, colour }) =>
      shape("path", { class: "area", fill: colour, d: under(tops) + under(bottoms) }));
  }

  #lines() {
    return this.#layers.filter(({ style }) => style !== "area").map(({ tops, colour, style }) =>
      shape("path", { class: style, stroke: colour, d: this.#steps(tops) }));
  }

  #alarms() {
    return this.#stretch.series.filter(({ style }) => style === "alarm").map(({ values, colour }) => {
      const box = (bin) => `M${this.#edge(bin)},${inset.top - 6}H${this.#edge(bin + 1)}v5H${this.#edge(bin)}Z`;
      return shape("path", { fill: colour, d: values.map((value, bin) => (value > 0 ? box(bin) : "")).join("") });
    });
  }
}

function swatch({ style, colour }) {
  const attributes = { class: style, fill: colour, stroke: colour, d: { area: "M0,1h14v10H0Z", alarm: "M0,4h14v5H0Z" }[style] ?? "M0,6h14" };
  return colour ? [shape("svg", { width: 14, height: 12 }, shape("path", attributes))] : [];
}

// readout is the legend, with each series' value in a bin.
export function readout({ times, series }, bin) {
  const entry = (one) => element("span", {}, ...swatch(one), element("strong", {}, number.format(one.values[bin])), ` ${one.name}`);
  return [element("strong", { class: "time" }, times[bin]), ...series.map(entry)];
}

export const spoken = ({ times, series }, bin) =>
  `${times[bin]}: ${series.map(({ name, values }) => `${number.format(values[bin])} ${name}`).join(", ")}`;

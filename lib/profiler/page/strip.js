// The strip of a continuous folder. The server draws it; this reads out the column under the pointer, and turns a
// drag into the form's span.

import { find } from "./dom.js";

const track = find("track", HTMLElement);
const pointed = find("pointed", HTMLElement);
/** @type {{ edges: string[], values: string[][] }} */
const { edges, values } = JSON.parse(track.dataset.columns ?? "");
const size = edges.length - 1;
const readouts = [find("shown", HTMLElement), ...document.querySelectorAll("#titles output")];
const resting = readouts.map((readout) => readout.textContent);
/** The column in which a drag began. @type {number | undefined} */
let anchor;

/** @param {PointerEvent} event */
function columnAt(event) {
  const { left, width } = track.getBoundingClientRect();
  return Math.max(0, Math.min(size - 1, Math.floor(((event.clientX - left) / width) * size)));
}

/** The first and the last edge of what is pointed at or dragged over. @param {number} column */
function edgesOf(column) {
  return [Math.min(column, anchor ?? column), Math.max(column, anchor ?? column) + 1];
}

/** @param {PointerEvent} event */
function point(event) {
  const column = columnAt(event);
  const [from, to] = edgesOf(column);
  pointed.hidden = false;
  pointed.style.left = `${(100 * from) / size}%`;
  pointed.style.right = `${100 - (100 * to) / size}%`;
  const texts = [`${edges[from].slice(0, 19)} to ${edges[to].slice(11, 19)}`, ...values.map((lane) => lane[column])];
  readouts.forEach((readout, at) => (readout.textContent = texts[at]));
}

function rest() {
  anchor = undefined;
  pointed.hidden = true;
  readouts.forEach((readout, at) => (readout.textContent = resting[at]));
}

track.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  anchor = columnAt(event);
  track.setPointerCapture(event.pointerId);
  point(event);
});
track.addEventListener("pointerup", (event) => {
  if (anchor === undefined) return;
  const [from, to] = edgesOf(columnAt(event));
  anchor = undefined;
  find("at", HTMLInputElement).value = `${edges[from]}..${edges[to]}`;
  const compare = find("compare", HTMLButtonElement);
  find("choice", HTMLFormElement).requestSubmit(compare.hasAttribute("aria-current") ? compare : null);
});
track.addEventListener("pointermove", point);
track.addEventListener("pointerleave", rest);
track.addEventListener("pointercancel", rest);
addEventListener("keydown", (event) => event.key === "Escape" && rest());

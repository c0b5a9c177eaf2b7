// One lane for each thread, showing what state it was in. Dragging over a range filters the rest of the page.

import { Memo } from "./analysis.js";
import { blankCanvas, element, fill, find, hideTooltip, refill, showTooltip, swatch } from "./dom.js";
import { amount, percent } from "./format.js";
import { LANE_HEIGHT, LANE_STATES, measureLanes } from "./lanes.js";
import { SIZE_ROWS, SIZE_SERIES, SizeLane } from "./sizes.js";
import { spanLanes } from "./spans.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { SpanLane } from "./spans.js" */

const TICK_SPACING = 110;
const SHORTEST_DRAG = 3;

/**
 * Steps of 1, 2 or 5 times a power of ten.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class Timeline {
  #memo = new Memo();
  #track = find("track", HTMLElement);
  /** @type {Lane[]} */
  #lanes = [];
  /** @type {SpanLane[]} */
  #spanLanes = [];
  /** @type {SizeLane | undefined} */
  #sizeLane;
  /** @type {number | undefined} */
  #anchor;

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const track = this.#track;
    find("timeline", HTMLElement).hidden = false;
    fill(
      find("states", HTMLElement),
      LANE_STATES.map(({ key, colour }) => element("span", {}, swatch(colour), this.#stateName(key))),
    );
    new ResizeObserver(() => this.render()).observe(track);
    track.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#anchor = this.#xOf(event);
      track.setPointerCapture(event.pointerId);
    });
    track.addEventListener("pointermove", (event) => this.#move(event));
    track.addEventListener("pointerup", (event) => {
      if (this.#anchor !== undefined) this.#choose(this.#dragged(this.#anchor, event));
      this.#anchor = undefined;
    });
    track.addEventListener("pointercancel", () => {
      this.#anchor = undefined;
      this.render();
    });
    track.addEventListener("pointerleave", hideTooltip);
    track.addEventListener("keydown", (event) => this.#press(event));
  }

  render() {
    const { state, model, store } = this.analysis;
    const width = this.#track.clientWidth;
    if (width === 0) return;
    this.#memo.get("lanes", [width, state.idle, state.thread, JSON.stringify(state.label)], () => {
      this.#lanes = measureLanes(model, state, width);
      this.#spanLanes = spanLanes(model, state, width);
      const lanes = [...this.#lanes, ...this.#spanLanes];
      const [{ sizes }] = model.sides;
      this.#sizeLane = sizes.length > 1 ? new SizeLane(sizes, width, model.duration) : undefined;
      const rows = this.#firstRow + lanes.length;
      const context = blankCanvas(find("lanes", HTMLCanvasElement), width, rows * LANE_HEIGHT);
      this.#sizeLane?.draw(context);
      lanes.forEach((lane, at) => lane.draw(context, (this.#firstRow + at) * LANE_HEIGHT));
      this.#drawAxis(width);
    });
    this.#memo.get("names", [this.#lanes], () =>
      refill(find("threads", HTMLElement), [
        ...(this.#sizeLane ? SIZE_SERIES : []).map(({ name, colour }) =>
          element("p", { className: "size" }, swatch(colour), name),
        ),
        ...this.#lanes.map(({ key }) =>
          element(
            "button",
            {
              title: key,
              ariaPressed: String(key === state.thread),
              onclick: () => store.set({ thread: key === store.state.thread ? "" : key }),
            },
            key,
          ),
        ),
        ...this.#spanLanes.map(({ kind }) => element("p", { className: "kind" }, kind)),
      ]),
    );
    this.#showRange(state.range);
  }

  /** That of the threads. The process's size comes before them, where no scrolling hides it. */
  get #firstRow() {
    return this.#sizeLane ? SIZE_ROWS : 0;
  }

  /** @param {string} key */
  #stateName(key) {
    return new Map(this.analysis.model.rules.states).get(key) ?? key;
  }

  /** @param {number} width */
  #drawAxis(width) {
    const { duration } = this.analysis.model;
    const step = roundStep((duration * TICK_SPACING) / width);
    fill(
      find("axis", HTMLElement),
      Array.from({ length: Math.ceil(duration / step) }, (_, tick) => {
        const label = element("span", {}, amount(tick * step, "microseconds"));
        label.style.left = `${((tick * step) / duration) * width}px`;
        return label;
      }),
    );
  }

  /** @param {number[]} range */
  #showRange([from, to]) {
    const { duration } = this.analysis.model;
    const marker = find("range", HTMLElement);
    marker.hidden = from === undefined;
    marker.style.left = `${(100 * from) / duration}%`;
    marker.style.width = `${(100 * (to - from)) / duration}%`;
  }

  /** @param {number[]} range */
  #choose(range) {
    const { state, store } = this.analysis;
    store.set(state.view === "time" ? { range, zoom: [], span: [] } : { range });
  }

  /** @param {PointerEvent} event */
  #xOf(event) {
    return Math.max(0, Math.min(this.#track.clientWidth, event.clientX - this.#track.getBoundingClientRect().left));
  }

  /**
   * A click is the empty range.
   * @param {number} anchor @param {PointerEvent} event
   */
  #dragged(anchor, event) {
    const x = this.#xOf(event);
    if (Math.abs(x - anchor) < SHORTEST_DRAG) return [];
    const perPixel = this.analysis.model.duration / this.#track.clientWidth;
    return [Math.floor(Math.min(x, anchor) * perPixel), Math.floor(Math.max(x, anchor) * perPixel)];
  }

  /** @param {PointerEvent} event */
  #move(event) {
    hideTooltip();
    if (this.#anchor !== undefined) {
      const range = this.#dragged(this.#anchor, event);
      this.#showRange(range);
      if (range.length > 0) showTooltip(event.clientX, event.clientY, [amount(range[1] - range[0], "microseconds")]);
      return;
    }
    const x = Math.floor(this.#xOf(event));
    const row = Math.floor((event.clientY - this.#track.getBoundingClientRect().top) / LANE_HEIGHT) - this.#firstRow;
    const span = this.#spanLanes[row - this.#lanes.length]?.at(x);
    if (span) {
      const [length, start] = [span.length, span.start].map((time) => amount(time, "microseconds"));
      showTooltip(event.clientX, event.clientY, [
        element("strong", {}, span.name),
        element("p", {}, `${length}, at ${start}`),
      ]);
    }
    if (this.#sizeLane && row < 0) {
      const sizes = this.#sizeLane
        .at(x)
        .flatMap(({ name, colour, bytes }) => [
          element("dt", {}, swatch(colour), name),
          element("dd", {}, amount(bytes, "bytes")),
        ]);
      const time = (x * this.analysis.model.duration) / this.#track.clientWidth;
      showTooltip(event.clientX, event.clientY, [
        element("p", {}, `at ${amount(time, "microseconds")}`),
        element("dl", {}, ...sizes),
      ]);
    }
    const lane = this.#lanes[row];
    if (!lane) return;
    const states = lane
      .at(x)
      .flatMap(({ key, colour, share }) => [
        element("dt", {}, swatch(colour), this.#stateName(key)),
        element("dd", {}, percent(share, 1)),
      ]);
    showTooltip(event.clientX, event.clientY, [
      element("strong", {}, lane.key),
      element("p", {}, `at ${amount(x * lane.perPixel, "microseconds")}`),
      element("dl", {}, ...states),
    ]);
  }

  /**
   * Left and right move the range, and with Shift its end. The first press selects the first tenth.
   * @param {KeyboardEvent} event
   */
  #press(event) {
    const direction = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (direction === 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    const {
      model: { duration },
      state: { range },
    } = this.analysis;
    const [from, to] = range;
    const step = direction * Math.ceil((to - from) / 2);
    const shift = Math.max(-from, Math.min(duration - to, step));
    if (range.length === 0) this.#choose([0, Math.ceil(duration / 10)]);
    else if (event.shiftKey) this.#choose([from, Math.max(from + 1, Math.min(duration, to + step))]);
    else this.#choose([from + shift, to + shift]);
  }
}

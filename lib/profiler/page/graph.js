// The flame graph, the bottom-up graph and the time-order chart: what is in view, and how the user moves through it.

import { Memo } from "./analysis.js";
import { boxTooltip } from "./caption.js";
import { blankCanvas, find, hideTooltip, showTooltip } from "./dom.js";
import { layOut } from "./layout.js";
import { paint, ROW_HEIGHT } from "./painter.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Box, Row } from "./layout.js" */
/** @import { TreeNode } from "./trees.js" */

/** Rows are laid out in batches, as scrolling nears them. */
const ROW_BATCH = 128;
const CONTEXT_ROWS = 3;
const SMALLEST_SPAN = 1e-7;
const DRAG_THRESHOLD = 4;

export class Graph {
  #memo = new Memo();
  #scroller = find("graph", HTMLElement);
  #canvas = find("frames", HTMLCanvasElement);
  /** @type {Row[]} */
  #rows = [];
  /** @type {TreeNode | undefined} */
  #cursor;
  /** @type {{x: number, moved: boolean} | undefined} */
  #drag;

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const canvas = this.#canvas;
    new ResizeObserver(() => this.render()).observe(this.#scroller);
    this.#scroller.addEventListener("scroll", () => this.render());
    this.#scroller.addEventListener("keydown", (event) => this.#press(event));
    this.#scroller.addEventListener("blur", () => this.#point(undefined));
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#drag = { x: event.offsetX, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => {
      if (this.#drag && !this.#drag.moved) this.#zoomTo(this.#boxAt(event));
      this.#drag = undefined;
    });
    canvas.addEventListener("pointercancel", () => (this.#drag = undefined));
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  render() {
    const scroller = this.#scroller;
    const { clientWidth: width, clientHeight: height } = scroller;
    if (width === 0) return;
    const { zoomed } = this.analysis;
    this.#layOut(zoomed, scroller.scrollTop + height);
    this.#memo.get("scrolled", [zoomed], () => this.#scrollTo(zoomed));

    find("nothing", HTMLElement).hidden = this.#rows.length > 0;
    const view = { top: scroller.scrollTop, height, zoomed, cursor: this.#boxOf(this.#cursor) };
    paint(blankCanvas(this.#canvas, width, height), this.analysis, this.#rows, view);
  }

  /** @param {TreeNode} zoomed @param {number} bottom The lowest pixel in view. */
  #layOut(zoomed, bottom) {
    const { tree, state, matches, model } = this.analysis;
    const [start, end] = this.#span;
    const viewport = {
      from: zoomed.start + zoomed.width * start,
      to: zoomed.start + zoomed.width * end,
      width: this.#scroller.clientWidth,
      rows: (Math.ceil(Math.max(bottom / ROW_HEIGHT, zoomed.depth) / ROW_BATCH) + 1) * ROW_BATCH,
    };
    const inputs = [tree, zoomed, matches, state.chains, ...Object.values(viewport)];
    this.#rows = this.#memo.get("rows", inputs, () => {
      // Zooming to a chain opens it, and what the search finds is never hidden in one.
      const opened = new Set();
      for (let node = zoomed; node && model.methods[node.method].isLibrary; node = node.children[0]) opened.add(node);
      /** @param {TreeNode} node */
      const links = (node) =>
        state.chains &&
        node.depth > (state.view === "bottom-up" ? 1 : 0) &&
        Boolean(model.methods[node.method].isLibrary) &&
        !opened.has(node) &&
        !matches?.[node.method];
      return layOut(tree, viewport, { ...model.rules, links });
    });
    find("extent", HTMLElement).style.height = `${(this.#rows.length + 1) * ROW_HEIGHT}px`;
  }

  get #span() {
    const { span } = this.analysis.state;
    return span.length > 0 ? span : [0, 1];
  }

  /**
   * Leaves a frame where it is unless that hides most of what it calls.
   * @param {TreeNode} node
   */
  #scrollTo(node) {
    const scroller = this.#scroller;
    const y = (this.#boxOf(node)?.row ?? 0) * ROW_HEIGHT;
    if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight / 2) {
      scroller.scrollTop = y - CONTEXT_ROWS * ROW_HEIGHT;
    }
  }

  /** @param {TreeNode | undefined} node */
  #boxOf(node) {
    return (
      node &&
      this.#rows
        .slice(0, node.depth + 1)
        .flatMap(({ boxes }) => boxes)
        .find(({ chain }) => chain.includes(node))
    );
  }

  /** @param {MouseEvent} event */
  #boxAt({ offsetX: x, offsetY: y }) {
    const row = this.#rows[Math.floor((y + this.#scroller.scrollTop) / ROW_HEIGHT)];
    return row?.boxes.find(({ left, right }) => left <= x && x < right);
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    hideTooltip();
    if (!box) return;
    const { model, store } = this.analysis;
    const { method, parent } = box.node;
    const marked = parent && model.methods[method].kind === "jit";
    store.set({ zoom: box.node.path(), span: [], method: marked ? parent.method : method });
  }

  /**
   * @param {number} factor Below 1 zooms in.
   * @param {number} around The fraction of the canvas that stays where it is.
   * @param {number} shift In canvas widths.
   */
  #reframe(factor, around, shift) {
    const { tree, zoomed, store } = this.analysis;
    if (tree.width === 0) return;
    const [start, end] = this.#span.map((part) => (zoomed.start + zoomed.width * part - tree.start) / tree.width);
    const size = Math.min(1, Math.max(SMALLEST_SPAN, (end - start) * factor));
    const from = Math.max(0, Math.min(1 - size, start + (end - start - size) * around + shift * size));
    hideTooltip();
    // The span is now of the whole tree, yet the rows in view must not jump to its root.
    this.#memo.get("scrolled", [tree], () => undefined);
    store.adjust({ zoom: [], span: size < 1 ? [from, Math.min(1, from + size)] : [] }, "zoom");
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const drag = this.#drag;
    if (drag && (drag.moved || Math.abs(event.offsetX - drag.x) > DRAG_THRESHOLD)) {
      this.#reframe(1, 0, (drag.x - event.offsetX) / this.#canvas.clientWidth);
      this.#drag = { x: event.offsetX, moved: true };
      return;
    }
    const box = this.#boxAt(event);
    this.#canvas.style.cursor = box ? "pointer" : "";
    if (box) showTooltip(event.clientX, event.clientY, boxTooltip(this.analysis, box));
    else hideTooltip();
  }

  /**
   * A trackpad's pinch arrives as a wheel with Ctrl held.
   * @param {WheelEvent} event
   */
  #wheel(event) {
    const width = this.#canvas.clientWidth;
    hideTooltip();
    if (event.ctrlKey || event.metaKey)
      this.#reframe(2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 60)), event.offsetX / width, 0);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#reframe(1, 0, event.deltaX / width);
    else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const zoomed = this.#boxOf(this.analysis.zoomed);
    const box = this.#boxOf(this.#cursor) ?? zoomed;
    if (!box || event.ctrlKey || event.metaKey || event.altKey) return;
    const { boxes } = this.#rows[box.row];
    /** @param {Box} from @param {number} step */
    const across = (from, step) =>
      this.#rows[from.row + step]?.boxes.find(
        ({ left, right }) => Math.min(right, from.right) - Math.max(left, from.left) > 0.5,
      ) ?? from;
    /** @param {number} step */
    const along = (step) =>
      event.shiftKey ? this.#reframe(1, 0, step / 5) : this.#point(boxes[boxes.indexOf(box) + step] ?? box);
    /** @param {number} factor */
    const scale = (factor) => this.#reframe(factor, (box.left + box.right) / 2 / this.#canvas.clientWidth, 0);

    const action = new Map(
      Object.entries({
        ArrowUp: () => this.#point(across(box, -1)),
        ArrowDown: () => this.#point(across(box, 1)),
        ArrowLeft: () => along(-1),
        ArrowRight: () => along(1),
        Enter: () => this.#zoomTo(box),
        Backspace: () => this.#zoomTo(zoomed && across(zoomed, -1)),
        "+": () => scale(0.5),
        "=": () => scale(0.5),
        "-": () => scale(2),
      }),
    ).get(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  }

  /**
   * Moves the keyboard's cursor.
   * @param {Box | undefined} box
   */
  #point(box) {
    const scroller = this.#scroller;
    this.#cursor = box?.node;
    hideTooltip();
    if (box) {
      const y = box.row * ROW_HEIGHT;
      scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y + 2 * ROW_HEIGHT - scroller.clientHeight));
      const { left, top } = this.#canvas.getBoundingClientRect();
      showTooltip(left + box.left, top + y - scroller.scrollTop + ROW_HEIGHT / 2, boxTooltip(this.analysis, box));
    }
    this.render();
  }
}

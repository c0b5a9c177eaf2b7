// The tabs, switches and search box, and the chips that show which filters are on.

import { element, find, refill } from "./dom.js";
import { amount, percent } from "./format.js";
import { NO_METHOD } from "./model.js";
import { focusView } from "./shortcuts.js";
import { labelFilters, viewId } from "./state.js";
/** @import { Analysis } from "./analysis.js" */

const SWITCHES = /** @type {const} */ (["app", "ruby", "chains", "idle", "shares", "before"]);

export class Controls {
  #search = find("search", HTMLInputElement);
  #tabs = [...find("views", HTMLElement).querySelectorAll("button")];

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const { model, store } = analysis;
    for (const tab of this.#tabs) {
      tab.hidden =
        (tab.value === "time" && model.events.count === 0) || (tab.value === "events" && model.eventKinds.length === 0);
      tab.onclick = () => store.set({ view: tab.value, zoom: [], span: [] });
    }
    const offered = {
      app: model.methods.some(({ foldedByApp }) => foldedByApp),
      ruby: model.methods.some(({ foldedByRuby }) => foldedByRuby),
      chains: model.methods.some(({ isLibrary }) => isLibrary),
      idle: model.rows.idle.includes(1),
      shares: model.isDiff,
      before: model.isDiff,
    };
    for (const key of SWITCHES) {
      const box = find(key, HTMLInputElement);
      box.onchange = () => store.set({ [key]: box.checked, ...this.#lastingZoom() });
      for (const label of box.labels ?? []) label.hidden = !offered[key];
    }
    this.#search.oninput = () => store.adjust({ search: this.#search.value, method: NO_METHOD }, "search");
    this.#search.onblur = () => store.endGesture();
    this.#search.onkeydown = (event) => {
      if (event.key === "Enter") this.#selectNextMatch();
    };
    find("theme", HTMLElement).onclick = () => store.set({ theme: analysis.palette.dark ? "light" : "dark" });
    find("ask", HTMLElement).onclick = () => find("help", HTMLDialogElement).showModal();
  }

  render() {
    const { state, store, weights, matches, side } = this.analysis;
    for (const tab of this.#tabs) tab.ariaPressed = String(tab.value === state.view);
    if (this.#search.value !== state.search) this.#search.value = state.search;
    const matched = this.analysis.matched[side];
    const size = weights.estimated ? this.analysis.estimate(this.analysis.matched) : this.analysis.amount(matched);
    find("matched", HTMLElement).textContent = matches ? `${size} (${percent(matched, weights.total[side])})` : "";

    for (const key of SWITCHES) find(key, HTMLInputElement).checked = state[key];
    find("aside", HTMLElement).textContent =
      weights.idle > 0 ? `(${this.analysis.amount(weights.idle)} set aside)` : "";
    if (refill(find("chips", HTMLElement), this.#chips())) focusView(store);
  }

  /** In time order a switch changes the frames, so what it keeps is the stretch of time in view. */
  #lastingZoom() {
    const { analysis } = this;
    if (analysis.state.view !== "time" || !analysis.zoomed.parent) return {};
    const { tree, zoomed } = analysis;
    return { zoom: [], span: [0, zoomed.width].map((end) => (zoomed.start + end - tree.start) / tree.width) };
  }

  #chips() {
    const { state, store, model } = this.analysis;
    /** @param {string} text @param {() => void} remove */
    const chip = (text, remove) =>
      element("button", { className: "chip", title: `Remove: ${text}`, onclick: remove }, element("span", {}, text));
    const [from, to] = state.range.map((time) => amount(time, "microseconds"));
    const graphed = viewId(state) === "graph";
    return [
      ...[...labelFilters(state)].map(([key, text]) =>
        chip(`${key} = ${text || model.rules.none}`, () => store.filter(key, undefined)),
      ),
      state.range.length > 0 && chip(`${from} to ${to}`, () => store.set({ range: [] })),
      graphed &&
        state.view !== "time" &&
        state.focus !== NO_METHOD &&
        chip(`${state.view === "flame" ? "Callees" : "Callers"} of ${model.methods[state.focus].name}`, () =>
          store.set({ focus: NO_METHOD, zoom: [], span: [] }),
        ),
      graphed &&
        this.analysis.zoomed.depth + state.span.length > 0 &&
        chip("Zoomed", () => store.set({ zoom: [], span: [] })),
    ];
  }

  #selectNextMatch() {
    const { matches, methodTotals, state, store } = this.analysis;
    const found = methodTotals.filter(({ key }) => matches?.[key]).sort((a, b) => b.total.value - a.total.value);
    if (found.length > 0)
      store.set({ method: found[(found.findIndex(({ key }) => key === state.method) + 1) % found.length].key });
  }
}

// The tabs, pickers, switches and search box, and the chips that show which filters are on.

import { isLibrary, Memo } from "./analysis.js";
import { element, fill, find } from "./dom.js";
import { amount, percent } from "./format.js";
import { NO_METHOD } from "./model.js";
import { labelFilters } from "./state.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Model } from "./model.js" */

const SWITCHES = /** @type {const} */ (["app", "ruby", "chains", "idle", "shares", "before"]);
const MOST_CHOICES = 200;

const TYPE_NAMES = new Map([
  ["wall", "Wall time"],
  ["cpu", "CPU time"],
  ["samples", "Samples"],
  ["alloc_objects", "Allocated objects"],
  ["alloc_space", "Allocated bytes"],
  ["inuse_objects", "Live objects"],
  ["inuse_space", "Live bytes"],
]);

/**
 * The threads and the labels' values, heaviest first, under one sample type and no filter.
 * @param {Model} model @param {string} type
 */
function pickerChoices({ rows, types, labelSets, threadKeys, sides }, type) {
  const values = rows.values[types.findIndex(({ name }) => name === type)];
  const weights = new Float64Array(labelSets.length);
  const used = new Uint8Array(labelSets.length);
  for (let row = 0; row < rows.count; row++) {
    if (values[row] > 0) used[rows.labels[row]] = 1;
    if (row < sides[0].rows) weights[rows.labels[row]] += values[row];
  }

  /** @type {Map<string, number>} */
  const threads = new Map();
  /** @type {Map<string, Map<string, number>>} */
  const labels = new Map();
  /** @param {Map<string, number>} sums @param {string} key @param {number} set */
  const add = (sums, key, set) => sums.set(key, (sums.get(key) ?? 0) + weights[set]);
  for (let set = 0; set < used.length; set++) {
    if (!used[set]) continue;
    if (threadKeys[set] !== "") add(threads, threadKeys[set], set);
    for (const [key, text] of labelSets[set]) {
      if (!key.startsWith("thread_")) labels.set(key, add(labels.get(key) ?? new Map(), text, set));
    }
  }
  /** @param {Map<string, number>} sums */
  const ranked = (sums) => [...sums].sort((a, b) => b[1] - a[1]);
  return {
    threads: ranked(threads),
    labels: [...labels].map(([key, sums]) => ({ key, choices: ranked(sums).slice(0, MOST_CHOICES) })),
  };
}

export class Controls {
  #memo = new Memo();
  #type = find("type", HTMLSelectElement);
  #thread = find("thread", HTMLSelectElement);
  #label = find("label", HTMLSelectElement);
  #search = find("search", HTMLInputElement);
  #tabs = [...find("views", HTMLElement).querySelectorAll("button")];

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const { model, store } = analysis;
    for (const tab of this.#tabs) {
      tab.hidden = tab.value === "time" && model.events.count === 0;
      tab.onclick = () => store.set({ view: tab.value, zoom: [], span: [] });
    }
    for (const key of SWITCHES) {
      const box = find(key, HTMLInputElement);
      box.onchange = () => store.set({ [key]: box.checked });
    }
    fill(
      this.#type,
      model.types.map(({ name }) => new Option(TYPE_NAMES.get(name) ?? name, name)),
    );
    this.#type.onchange = () => store.set({ type: this.#type.value });
    this.#thread.onchange = () => store.set({ thread: this.#thread.value });
    this.#label.onchange = () => {
      const [key, text] = JSON.parse(this.#label.value);
      this.#label.value = "";
      store.filter(key, text);
    };
    this.#search.oninput = () => store.adjust({ search: this.#search.value, method: NO_METHOD });
    this.#search.onkeydown = (event) => {
      if (event.key === "Enter") this.#selectNextMatch();
    };
    find("theme", HTMLElement).onclick = () => store.set({ theme: analysis.palette.dark ? "light" : "dark" });
    find("ask", HTMLElement).onclick = () => find("help", HTMLDialogElement).showModal();
  }

  render() {
    const { state, model, weights, matches, side } = this.analysis;
    for (const tab of this.#tabs) tab.ariaPressed = String(tab.value === state.view);
    this.#memo.get("pickers", [state.type], () => this.#fillPickers());
    this.#type.value = state.type;
    this.#thread.value = state.thread;
    if (this.#search.value !== state.search) this.#search.value = state.search;
    const matched = this.analysis.matched[side];
    find("matched", HTMLElement).textContent = matches
      ? `${this.analysis.amount(matched)} (${percent(matched, weights.total[side])})`
      : "";

    const offered = this.#memo.get("offered", [], () => ({
      app: model.methods.some(isLibrary),
      ruby: model.methods.some(({ kind }) => kind === "native" || kind === "kernel"),
      chains: model.methods.some(isLibrary),
      idle: model.rows.idle.includes(1),
      shares: model.isDiff,
      before: model.isDiff,
    }));
    for (const key of SWITCHES) {
      const box = find(key, HTMLInputElement);
      box.checked = state[key];
      for (const label of box.labels ?? []) label.hidden = !offered[key];
    }
    find("aside", HTMLElement).textContent =
      weights.idle > 0 ? `(${this.analysis.amount(weights.idle)} set aside)` : "";
    fill(find("chips", HTMLElement), this.#chips());
  }

  #fillPickers() {
    const { analysis } = this;
    const { threads, labels } = pickerChoices(analysis.model, analysis.state.type);
    /** @param {string | undefined} name @param {number} weight @param {string} value */
    const option = (name, weight, value) => new Option(`${name} — ${analysis.amount(weight)}`, value);
    fill(this.#thread, [
      new Option("All threads", ""),
      ...threads.map(([key, weight]) => option(analysis.model.threadNames.get(key), weight, key)),
    ]);
    fill(this.#label, [
      element("option", { value: "", hidden: true, selected: true }, "Filter by label"),
      ...labels.map(({ key, choices }) =>
        element(
          "optgroup",
          { label: key },
          ...choices.map(([text, weight]) => option(text, weight, JSON.stringify([key, text]))),
        ),
      ),
    ]);
    this.#thread.hidden = threads.length === 0 && analysis.state.thread === "";
    this.#label.hidden = labels.length === 0;
  }

  #chips() {
    const { state, store, model } = this.analysis;
    /** @param {string} text @param {() => void} remove */
    const chip = (text, remove) =>
      element("button", { className: "chip", title: `Remove: ${text}`, onclick: remove }, element("span", {}, text));
    const [from, to] = state.range.map((time) => amount(time, "microseconds"));
    const graphed = state.view !== "methods";
    return [
      ...[...labelFilters(state)].map(([key, text]) => chip(`${key} = ${text}`, () => store.filter(key, undefined))),
      state.range.length > 0 && chip(`${from} to ${to}`, () => store.set({ range: [] })),
      graphed &&
        state.view !== "time" &&
        state.focus !== NO_METHOD &&
        chip(`${state.view === "flame" ? "Callees" : "Callers"} of ${model.methods[state.focus].name}`, () =>
          store.set({ focus: NO_METHOD, zoom: [], span: [] }),
        ),
      graphed && state.zoom.length + state.span.length > 0 && chip("Zoomed", () => store.set({ zoom: [], span: [] })),
    ];
  }

  #selectNextMatch() {
    const { matches, methodTotals, state, store } = this.analysis;
    const found = methodTotals.filter(({ key }) => matches?.[key]).sort((a, b) => b.total.value - a.total.value);
    if (found.length > 0)
      store.set({ method: found[(found.findIndex(({ key }) => key === state.method) + 1) % found.length].key });
  }
}

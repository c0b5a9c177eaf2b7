// The pickers of the sample type, the thread and a label. Each choice shows the total that choosing it would give.

import { Memo } from "./analysis.js";
import { element, fill, find } from "./dom.js";
import { labelFilters } from "./state.js";
import { labelKeys, sumSets, Weights } from "./weights.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Pair } from "./weights.js" */

const MOST_CHOICES = 200;

const TYPE_NAMES = new Map([
  ["wall", "Wall time"],
  ["cpu", "CPU time"],
  ["samples", "Samples"],
  ["alloc_objects", "Allocated objects"],
  ["alloc_space", "Allocated bytes"],
  ["inuse_objects", "Live objects"],
  ["inuse_space", "Live bytes"],
  ["retained_objects", "Held objects"],
  ["retained_space", "Held bytes"],
  ["event_count", "Event count"],
  ["event_time", "Event time"],
]);

/**
 * Heaviest first, without the samples that have no such name.
 * @param {Map<string, Pair>} sums
 */
function rankedChoices(sums) {
  return [...sums].filter(([name]) => name !== "").sort(([, a], [, b]) => b.value - a.value);
}

export class Pickers {
  #memo = new Memo();
  #type = find("type", HTMLSelectElement);
  #thread = find("thread", HTMLSelectElement);
  #label = find("label", HTMLSelectElement);

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const { model, store } = analysis;
    fill(
      this.#type,
      model.types.map(({ name }) => new Option(TYPE_NAMES.get(name) ?? name, name)),
    );
    this.#type.onchange = () => store.set({ type: this.#type.value });
    this.#thread.onchange = () => store.set({ thread: this.#thread.value });
    this.#listenForLabel();
  }

  render() {
    const { state, weights } = this.analysis;
    this.#memo.get("choices", [weights, state.view === "time"], () => {
      this.#fillThreads();
      this.#fillLabels();
    });
    this.#type.value = state.type;
    this.#type.disabled = state.view === "time";
    this.#thread.value = state.thread;
  }

  /** A closed picker changes at every arrow or letter. This one starts over once it has fired, so it waits for Enter. */
  #listenForLabel() {
    const picker = this.#label;
    let browsing = false;
    const choose = () => {
      if (picker.value === "") return;
      const [key, text] = JSON.parse(picker.value);
      picker.value = "";
      this.analysis.store.filter(key, text);
    };
    picker.onkeydown = (event) => {
      if (event.key === "Enter" && picker.value !== "") {
        event.preventDefault();
        return choose();
      }
      browsing = true;
      setTimeout(() => (browsing = false));
    };
    picker.onchange = () => browsing || choose();
    picker.onblur = () => (picker.value = "");
  }

  /** @param {string} name @param {Pair} weight @param {string} value */
  #option(name, weight, value) {
    return new Option(`${name} — ${this.analysis.estimate(weight)}`, value);
  }

  #fillThreads() {
    const { model, state } = this.analysis;
    const sets = new Weights(model, { ...state, thread: "", idle: true, shares: false }).bySet();
    const sums = sumSets(sets, (set) => model.threads[set]);
    if (!sums.has(state.thread)) sums.set(state.thread, { value: 0, beside: 0 });
    const threads = rankedChoices(sums);
    fill(this.#thread, [
      element("option", { value: "", disabled: state.view === "time" }, "All threads"),
      ...threads.map(([name, weight]) => this.#option(name, weight, name)),
    ]);
    this.#thread.hidden = threads.length === 0;
  }

  #fillLabels() {
    const { model, state, weights } = this.analysis;
    const filters = labelFilters(state);
    const chosen = weights.bySet();
    const groups = [...new Set([...labelKeys(model, chosen), ...filters.keys()])].sort().map((key) => {
      // Another value takes the place of the one that a label is filtered by.
      const label = [...filters].filter(([other]) => other !== key).flat();
      const sets = filters.has(key) ? new Weights(model, { ...state, label }).bySet() : chosen;
      const choices = rankedChoices(sumSets(sets, (set) => model.labelSets[set].get(key) ?? "")).slice(0, MOST_CHOICES);
      return element(
        "optgroup",
        { label: key },
        ...choices.map(([text, weight]) => this.#option(text, weight, JSON.stringify([key, text]))),
      );
    });
    fill(this.#label, [element("option", { value: "", hidden: true, selected: true }, "Filter by label"), ...groups]);
    this.#label.hidden = groups.length === 0;
  }
}

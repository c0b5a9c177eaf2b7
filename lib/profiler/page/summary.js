// What the page says about the profile as a whole: the line that adds up, the notices and the legend.

import { Memo } from "./analysis.js";
import { element, fill, find, swatch } from "./dom.js";
import { amount, change, growth, isTime, percent, plural } from "./format.js";
import { NO_METHOD } from "./model.js";
import { KINDS, STATES } from "./palette.js";
import { isTimed, Weights } from "./weights.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Side } from "./payload.js" */

/** @param {Side} side */
function recordingFacts({ time, duration, stats }) {
  /** @param {string} name @param {unknown} start @param {unknown} end */
  const sizes = (name, start, end) =>
    typeof start === "number" &&
    typeof end === "number" &&
    `${name} ${amount(start, "bytes")} → ${amount(end, "bytes")}`;
  return [
    time > 0 && new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }),
    duration > 0 && `${amount(duration, "microseconds")} recorded`,
    typeof stats.samples === "number" && plural(stats.samples, "sample"),
    stats.ruby !== undefined && `Ruby ${stats.ruby}`,
    sizes("RSS", stats.rss_start, stats.rss_end),
    sizes("Ruby heap", stats.heap_start, stats.heap_end),
  ]
    .filter(Boolean)
    .join(" · ");
}

export class Summary {
  #memo = new Memo();

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const { title, sides, isDiff } = analysis.model;
    const facts = sides.map(recordingFacts);
    document.title = find("title", HTMLElement).textContent = title;
    fill(
      find("facts", HTMLElement),
      isDiff ? [facts[1] && `Before: ${facts[1]}\n`, facts[0] && `After: ${facts[0]}`] : facts,
    );
  }

  render() {
    const { weights, palette, model, state } = this.analysis;
    this.#memo.get("summary", [weights, palette], () => {
      fill(find("total", HTMLElement), model.isDiff ? this.#comparison() : this.#sum());
      fill(
        find("legend", HTMLElement),
        this.#legend().map(([colour, label]) => element("span", {}, swatch(colour), label)),
      );
      const unranged = state.range.length > 0 && !isTimed(state.type);
      const notices = [...model.notices, ...(unranged ? [`The time range does not apply to ${state.type}.`] : [])];
      fill(
        find("notices", HTMLElement),
        notices.map((notice) => element("p", {}, notice)),
      );
    });
  }

  #sum() {
    const { analysis } = this;
    const { weights, totals, state } = analysis;
    const states = isTime(analysis.unit) ? totals.labels(NO_METHOD).get("state") : undefined;
    const parts = [...STATES].flatMap(([key, { label, colour }]) => {
      const value = states?.get(key)?.value;
      const name = key === "running" || key === "blocked" ? label.toLowerCase() : label;
      return value ? [element("span", {}, swatch(colour), `${analysis.amount(value)} ${name}`)] : [];
    });
    const marks = Uint8Array.from(analysis.model.methods, ({ name }) => Number(name === "(waiting for CPU)"));
    const waits = state.type === "wall" && marks.includes(1) ? analysis.model.trie.outermost(marks) : [];
    const starved = waits.reduce((sum, node) => sum + weights.nodes.value[node], 0);
    const compiled = this.#compiledShare();
    return [
      element("strong", {}, `${analysis.amount(weights.total.value)} ${state.type}`),
      ...parts.flatMap((part, at) => [at === 0 ? " = " : " + ", part]),
      starved > 0 && ` (${analysis.amount(starved)} of the blocked time was waiting for CPU)`,
      compiled > 0 && ` · ${percent(compiled, 1)} of CPU time in JIT code`,
    ];
  }

  /** Of CPU time outside GC, as in the report. */
  #compiledShare() {
    const { model, state } = this.analysis;
    const marks = Uint8Array.from(model.methods, ({ kind }) => Number(kind === "jit"));
    if (!isTimed(state.type) || !marks.includes(1) || !model.types.some(({ name }) => name === "cpu")) return 0;
    const { rows, nodes } = new Weights(model, { ...state, type: "cpu" });
    const collecting = model.labelSets.map((labels) => labels.get("state") === "gc");
    const whole = rows.value.reduce((sum, value, row) => (collecting[model.rows.labels[row]] ? sum : sum + value), 0);
    return model.trie.outermost(marks).reduce((sum, node) => sum + nodes.value[node], 0) / whole;
  }

  #comparison() {
    const { analysis } = this;
    const { value, beside } = analysis.weights.total;
    if (analysis.state.shares) {
      return [
        element("strong", {}, `${analysis.amount(value)} ${analysis.state.type}`),
        " with the older profile scaled to match",
      ];
    }
    return [
      element("strong", {}, `${analysis.amount(beside)} → ${analysis.amount(value)} ${analysis.state.type}`),
      ` ${change(value - beside, analysis.unit)} (${growth(value, beside)})`,
    ];
  }

  /** @returns {[string, string][]} */
  #legend() {
    const { model, palette } = this.analysis;
    if (model.isDiff) {
      return [
        [palette.change(-1), "Much less"],
        [palette.change(-0.25), "Less"],
        [palette.change(0), "Same"],
        [palette.change(0.25), "More"],
        [palette.change(1), "Much more, or new"],
      ];
    }
    const present = new Set(model.methods.slice(1).map(({ kind }) => kind));
    if (model.waiting.includes(true)) present.add("waiting");
    return Object.entries(KINDS)
      .filter(([kind]) => present.has(kind))
      .map(([kind, { label }]) => [palette.kind(kind), label]);
  }
}

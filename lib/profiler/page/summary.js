// What the page says about the profile as a whole: the line that adds up, the notices and the legend.

import { Memo } from "./analysis.js";
import { element, fill, find, swatch } from "./dom.js";
import { change, equation, growth, marginWidth, percent } from "./format.js";
import { HIDDEN_METHOD } from "./model.js";
import { KINDS, STATE_COLOURS } from "./palette.js";
import { isTimed, sumSets, Weights } from "./weights.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Method } from "./model.js" */

export class Summary {
  #memo = new Memo();

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    const { title, sides, isDiff } = analysis.model;
    document.title = find("title", HTMLElement).textContent = title;
    const lines = sides.map(({ facts, notes }, at) =>
      [facts.join(" · "), ...notes]
        .filter((line) => line !== "")
        .map((line) => element("p", {}, isDiff && `${["After", "Before"][at]}: `, line)),
    );
    fill(find("facts", HTMLElement), lines.reverse().flat());
  }

  render() {
    const { weights, palette, model, state } = this.analysis;
    this.#memo.get("summary", [weights, palette], () => {
      fill(find("total", HTMLElement), [
        ...(model.isDiff ? this.#comparison() : this.#sum()),
        state.thread !== "" && ` · in ${state.thread}`,
      ]);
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

  /** The report's first line. */
  #sum() {
    const { analysis } = this;
    const { weights, model, state } = analysis;
    const { noun = "", terms } = model.types.find(({ name }) => name === state.type) ?? {};
    if (!terms) {
      // As in the report, a total with no samples may hide a few.
      const unseen = Math.ceil(model.rules.deviations ** 2 * weights.grain);
      const margin =
        analysis.margin(weights.total) ||
        (weights.total.value === 0 && unseen > 0 ? `± ${analysis.amount(unseen)}` : "");
      const clause = margin && ` (${margin}, with ${model.rules.confidence}% confidence)`;
      return [element("strong", {}, analysis.amount(weights.total.value)), ` ${noun}${clause}`];
    }

    const sums = sumSets(weights.bySet(), (set) => terms[model.states[set]]);
    const shown = model.rules.states.filter(([key]) => terms[key] === key);
    const written = equation(
      shown.map(([key]) => sums.get(key)?.value ?? 0),
      analysis.unit,
    );
    const starved = state.type === "wall" ? this.#through(weights, ({ isCpuWait }) => isCpuWait) : 0;
    const compiled = this.#compiledShare();
    return [
      element("strong", {}, written.total),
      ...shown.flatMap(([key, name], at) => [
        at === 0 ? " = " : " + ",
        element("span", {}, swatch(STATE_COLOURS.get(key) ?? ""), `${written.terms[at]} ${name}`),
      ]),
      starved > 0 && ` (${analysis.amount(starved)} ${model.rules.cpuWait})`,
      compiled > 0 && ` · ${percent(compiled, 1)} of CPU time in JIT code`,
    ];
  }

  /** @param {Weights} weights @param {(method: Method) => unknown} wanted */
  #through(weights, wanted) {
    return weights.through(Uint8Array.from(this.analysis.model.methods, (method) => (wanted(method) ? 1 : 0))).value;
  }

  /** Of CPU time outside GC. */
  #compiledShare() {
    const { model, state } = this.analysis;
    if (!model.methods.some(({ kind }) => kind === "jit")) return 0;
    const cpu = new Weights(model, state, "cpu");
    cpu.rows.value.forEach((_, row) => model.states[model.rows.labels[row]] === "gc" && (cpu.rows.value[row] = 0));
    return this.#through(cpu, ({ kind }) => kind === "jit") / cpu.nodes.value[0];
  }

  /** The diff's first line. */
  #comparison() {
    const { analysis } = this;
    const { state, unit } = analysis;
    const { value, beside } = analysis.weights.total;
    if (state.shares) {
      return [
        element("strong", {}, `${state.type}: ${analysis.amount(value)}`),
        " with the older profile scaled to match",
      ];
    }
    const { variance } = analysis.weights;
    const { rules, noise } = analysis.model;
    const margin = Math.hypot(marginWidth(value, variance.value, rules), marginWidth(beside, variance.beside, rules));
    const judged =
      noise?.type === state.type && [beside, value].every((sum, at) => Math.abs(sum - noise.totals[at]) < 1);
    const clauses = [change(value - beside, unit), growth(value, beside)];
    if (margin > 0) clauses.push(`± ${analysis.amount(Math.ceil(margin))}`);
    if (judged) clauses.push(noise.text);
    return [
      element("strong", {}, `${state.type}: ${analysis.amount(beside)} → ${analysis.amount(value)}`),
      ` (${clauses.join(", ")})`,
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
    const present = new Set(model.methods.slice(HIDDEN_METHOD + 1).map(({ kind }) => kind));
    if (model.waiting.includes(true)) present.add("waiting");
    return Object.entries(KINDS)
      .filter(([kind]) => present.has(kind))
      .map(([kind, { label }]) => [palette.kind(kind), label]);
  }
}

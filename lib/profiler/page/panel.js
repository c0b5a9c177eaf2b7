// The side panel: an overview of the profile, or all about the selected method.

import { Memo } from "./analysis.js";
import { origin } from "./caption.js";
import { element, fill, find, swatch } from "./dom.js";
import { change, growth, percent } from "./format.js";
import { NO_METHOD } from "./model.js";
import { labelSections, methodSection, rankedSection } from "./sections.js";
import { sourceSection } from "./source.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Pair } from "./weights.js" */

export class Panel {
  #memo = new Memo();
  #holder = find("panel", HTMLElement);

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
  }

  render() {
    const { totals, matches, palette, state } = this.analysis;
    this.#memo.get("panel", [totals, matches, palette, state.method], () => {
      const focused = this.#holder.contains(document.activeElement);
      this.#holder.scrollTop = 0;
      fill(this.#holder, state.method === NO_METHOD ? this.#overview() : this.#details(state.method));
      if (focused) this.#holder.focus();
    });
  }

  #overview() {
    const { analysis } = this;
    const { methodTotals, matches, model, palette, totals } = analysis;
    const found = methodTotals.filter(({ key }) => matches?.[key]);
    const whole = this.#memo.get("overview", [totals, palette], () => {
      /** @param {string} by */
      const grouped = (by) =>
        rankedSection(
          analysis,
          `By ${by}`,
          totals
            .groups(by)
            .map(({ name, method, self }) => ({ name, weight: self, colour: palette.kind(method.kind) })),
        );
      const selves = methodTotals.map(({ key, self }) => ({ key, total: self }));
      return [
        methodSection(analysis, model.isDiff ? "Largest changes, by self" : "Heaviest methods, by self", selves),
        grouped("gem"),
        model.methods.some(({ foldedByRuby }) => foldedByRuby) && grouped("library"),
        ...labelSections(analysis, NO_METHOD),
      ];
    });
    return [methodSection(analysis, "Matches, by total", found), ...whole];
  }

  /** @param {number} id */
  #details(id) {
    const { analysis } = this;
    const { model, palette, totals, store } = analysis;
    const method = model.methods[id];
    const entry = analysis.methodTotals.find(({ key }) => key === id);
    /** @param {string} view @param {string} text */
    const focusButton = (view, text) =>
      element(
        "button",
        { className: "plain", onclick: () => store.set({ view, focus: id, zoom: [], span: [] }) },
        text,
      );
    const heading = element(
      "header",
      {},
      element("button", { className: "more", onclick: () => store.set({ method: NO_METHOD }) }, "← Overview"),
      element("h2", {}, method.name),
      element("p", {}, swatch(palette.kind(method.kind)), origin(method)),
      element("p", { title: method.isRuby ? method.file : "" }, method.place),
    );
    if (!entry) return [heading, element("p", { className: "empty" }, "Nothing here with these filters and switches.")];

    heading.append(
      element("dl", {}, ...this.#figure("Total", entry.total), ...this.#figure("Self", entry.self)),
      focusButton("flame", "Graph its callees"),
      focusButton("bottom-up", "Graph its callers"),
    );
    return [
      heading,
      sourceSection(analysis, id),
      methodSection(analysis, "Callers", totals.callers(id)),
      methodSection(analysis, "Callees", totals.callees(id)),
      ...labelSections(analysis, id),
    ];
  }

  /** @param {string} name @param {Pair} weight */
  #figure(name, { value, beside }) {
    const { analysis } = this;
    const text = analysis.model.isDiff
      ? `${analysis.amount(beside)} → ${analysis.amount(value)}, ${change(value - beside, analysis.unit)} (${growth(value, beside)})`
      : `${analysis.estimate({ value, beside })} (${percent(value, analysis.weights.total.value)})`;
    return [element("dt", {}, name), element("dd", {}, text)];
  }
}

// The pieces that the side panel is made of.

import { nameParts } from "./caption.js";
import { element, swatch, withBar } from "./dom.js";
import { change, percent } from "./format.js";
import { STATE_COLOURS } from "./palette.js";
import { labelKeys, sumSets } from "./weights.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Method } from "./model.js" */
/** @import { Sum } from "./totals.js" */
/** @import { Pair } from "./weights.js" */

/** @typedef {{name: string, weight: Pair, colour?: string, method?: Method, choose?: () => void}} Item */

const FIRST_ITEMS = 8;
const MOST_ITEMS = 200;
const MOST_LABELS = 8;

/** They identify or link, rather than describe. */
const UNLISTED_LABELS = ["span_id", "local_root_span_id", "event_within"];

/**
 * What a list ranks by: the weight, or in a diff its change.
 * @param {Analysis} analysis @param {Pair} weight
 */
function importance({ model }, { value, beside }) {
  return model.isDiff ? Math.abs(value - beside) : value;
}

/** @param {Analysis} analysis @param {Pair} weight */
function figureText(analysis, { value, beside }) {
  return analysis.model.isDiff ? change(value - beside, analysis.unit) : analysis.amount(value);
}

/**
 * The heaviest items, each with its share of the whole profile.
 * @param {Analysis} analysis @param {string} title @param {Item[]} items
 */
export function rankedSection(analysis, title, items) {
  const {
    model,
    weights: { total },
  } = analysis;
  const whole = model.isDiff ? total.beside || total.value : total.value;
  const ranked = items
    .filter(({ weight }) => importance(analysis, weight) > 0)
    .sort((a, b) => importance(analysis, b.weight) - importance(analysis, a.weight))
    .slice(0, MOST_ITEMS);
  if (ranked.length === 0) return undefined;

  /** @param {Item} item */
  const line = ({ name, weight, colour, method, choose }) => {
    const size = importance(analysis, weight);
    const trend = weight.value > weight.beside ? "grew" : "shrank";
    return withBar(
      element(
        choose ? "button" : "div",
        {
          className: `item ${model.isDiff ? trend : ""}`,
          title: `${name}\n${method?.place ?? ""}`.trimEnd(),
          onclick: choose ?? null,
        },
        colour !== undefined && swatch(colour),
        element("span", { className: "name" }, element("bdi", {}, ...(method ? nameParts(method) : [name]))),
        element("span", {}, figureText(analysis, weight)),
        analysis.weights.estimated && element("small", { className: "margin" }, analysis.margin(weight)),
        element("small", {}, percent(size, whole)),
      ),
      size / whole,
    );
  };
  const rest = ranked.slice(FIRST_ITEMS);
  const more = element(
    "button",
    {
      className: "more",
      onclick() {
        const lines = rest.map(line);
        more.replaceWith(...lines);
        lines[0].focus();
      },
    },
    "More…",
  );
  return element(
    "section",
    { ariaLabel: title },
    element("h3", {}, title),
    ...ranked.slice(0, FIRST_ITEMS).map(line),
    rest.length > 0 && more,
  );
}

/** @param {Analysis} analysis @param {string} title @param {Sum[]} sums By method. */
export function methodSection(analysis, title, sums) {
  const { model, palette, store } = analysis;
  const items = sums.map(({ key, total }) => ({
    name: model.methods[key].name,
    method: model.methods[key],
    weight: total,
    colour: palette.kind(model.methods[key].kind),
    choose: () => store.set({ method: key }),
  }));
  return rankedSection(analysis, title, items);
}

/**
 * A section for each label that tells the samples apart. Choosing a value filters by it.
 * @param {Analysis} analysis @param {number} method
 */
export function labelSections(analysis, method) {
  const { model, store, totals } = analysis;
  const sets = totals.sets(method);
  const labels = labelKeys(model, sets)
    .filter((key) => !UNLISTED_LABELS.includes(key))
    .map((key) => ({ key, values: sumSets(sets, (set) => model.labelSets[set].get(key) ?? "") }))
    .filter(({ key, values }) => values.size > 1 || ["class", "endpoint"].includes(key));
  return labels.slice(0, MOST_LABELS).map(({ key, values }) =>
    rankedSection(
      analysis,
      `By ${key}`,
      [...values].map(([text, weight]) => ({
        name: text || model.rules.none,
        weight,
        colour: key === "state" ? STATE_COLOURS.get(text) : undefined,
        choose: () => store.filter(key, text),
      })),
    ),
  );
}

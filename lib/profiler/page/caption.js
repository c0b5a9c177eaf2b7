// The words for one box of the graph: on it, and in its tooltip.

import { element, swatch } from "./dom.js";
import { amount, change, growth, percent, plural } from "./format.js";
import { NO_METHOD } from "./model.js";
import { KINDS } from "./palette.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Box } from "./layout.js" */
/** @import { Method } from "./model.js" */
/** @import { Pair } from "./weights.js" */

const CHAIN_PREVIEW = 8;

/** @param {Method} method */
export function origin({ kind, owner }) {
  return owner ?? KINDS[kind].label;
}

/**
 * Its name, and what tells it from others of that name.
 * @param {Method} method
 */
export function nameParts({ name, hint }) {
  return [name, hint !== "" && element("small", { className: "hint" }, hint)];
}

/** @param {Analysis} analysis @param {Box} box */
export function boxName({ model }, { node, chain }) {
  if (!node.parent && node.method === NO_METHOD) return node.title;
  if (chain.length === 1) return model.methods[node.method].name;
  const methods = chain.map(({ method }) => model.methods[method]);
  const named = methods.filter(({ owner }) => owner);
  return `⋯ ${plural(chain.length, "frame")} in ${[...new Set((named.length > 0 ? named : methods).map(origin))].join(", ")}`;
}

/** @param {Analysis} analysis @param {Box} box @returns {[string, string][]} */
function boxFigures(analysis, { node, chain }) {
  const { model, state, weights } = analysis;
  const timed = state.view === "time";
  const unit = timed ? "microseconds" : analysis.unit;
  const whole = timed ? analysis.tree.value : weights.total.value;
  /** @param {number} value @param {number} of */
  const share = (value, of) => `${amount(value, unit)} (${percent(value, of)})`;
  if (model.isDiff) {
    return [
      ["Before", share(node.beside, weights.total.beside)],
      ["After", share(node.value, whole)],
      ["Change", `${change(node.value - node.beside, unit)} (${growth(node.value, node.beside)})`],
    ];
  }

  /** @param {Pair} weight */
  const figure = (weight) =>
    weights.estimated ? `${analysis.estimate(weight)} (${percent(weight.value, whole)})` : share(weight.value, whole);
  const upward = state.view === "bottom-up";
  /** @type {[string, string][]} */
  const figures = [[upward && node.depth === 1 && !state.focus ? "Self" : "Total", figure(node)]];
  if (!upward && chain.length === 1) {
    const callees = node.children.filter(({ method }) => model.methods[method].kind !== "jit");
    const self = node.value - callees.reduce((sum, { value }) => sum + value, 0);
    const beside = node.beside - callees.reduce((sum, callee) => sum + callee.beside, 0);
    figures.push(["Self", figure({ value: self < 0.5 ? 0 : self, beside: Math.max(beside, 0) })]);
  }
  if (node.beside > 0 && !weights.estimated) figures.push(["Waiting", share(node.beside, whole)]);
  if (timed) figures.push(["At", amount(node.start, unit)]);
  return figures;
}

/** @param {Analysis} analysis @param {Box} box */
export function boxTooltip(analysis, box) {
  const { node, chain } = box;
  const method = analysis.model.methods[node.method];
  const single = chain.length === 1 && node.method !== NO_METHOD;
  const names = chain.slice(0, CHAIN_PREVIEW).map((link) => analysis.model.methods[link.method].name);
  return [
    element("strong", {}, boxName(analysis, box)),
    single && element("p", {}, swatch(analysis.palette.kind(method.kind)), origin(method)),
    single && method.place !== "" && element("p", {}, method.place),
    chain.length > 1 && element("p", {}, `${names.join("\n")}${chain.length > names.length ? "\n…" : ""}`),
    element(
      "dl",
      {},
      ...boxFigures(analysis, box).flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]),
    ),
  ];
}

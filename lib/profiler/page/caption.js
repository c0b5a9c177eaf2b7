// The words for one box of the graph: on it, and in its tooltip.

import { element, swatch } from "./dom.js";
import { amount, change, growth, percent, plural } from "./format.js";
import { NO_METHOD } from "./model.js";
import { KINDS } from "./palette.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Box } from "./layout.js" */
/** @import { Method } from "./model.js" */

const CHAIN_PREVIEW = 8;
const PATH_PARTS = 4;
const TEMPLATE = /(?<=^|\/)(?:[^/]+\/)?[^/]+\.(erb|haml|slim|jbuilder|builder)$/;
const FILE_BODY = "<top (required)>";

/** @param {Method} method */
export function origin({ kind, library }) {
  return library || KINDS[kind].label;
}

/** @param {Method} method */
export function place({ file, line }) {
  if (file === "<cfunc>") return "";
  return file && line > 0 ? `${file}:${line}` : file;
}

/**
 * The end of a long path, which is the part that tells files apart.
 * @param {Method} method
 */
export function shortPlace(method) {
  const parts = place(method).split("/");
  return parts.length > PATH_PARTS + 1 ? ["…", ...parts.slice(-PATH_PARTS)].join("/") : parts.join("/");
}

/** @param {Analysis} analysis @param {Box} box */
function boxName({ model }, { node, chain }) {
  if (!node.parent && node.method === NO_METHOD) return node.title;
  if (chain.length === 1) return model.methods[node.method].name;
  const methods = chain.map(({ method }) => model.methods[method]);
  const named = methods.filter(({ library }) => library !== "");
  return `⋯ ${plural(chain.length, "frame")} in ${[...new Set((named.length > 0 ? named : methods).map(origin))].join(", ")}`;
}

/**
 * A template's method has a generated name, and every required file has the same one. The file says more.
 * @param {Analysis} analysis @param {Box} box
 */
export function boxLabel(analysis, box) {
  const { name, file, kind } = analysis.model.methods[box.node.method];
  const plain = box.chain.length === 1 && kind !== "jit";
  // A diff pairs methods by name, so there one box stands for many files.
  if (plain && file && !analysis.model.isDiff && name.endsWith(FILE_BODY)) {
    return name.slice(0, -FILE_BODY.length) + file.split("/").slice(-2).join("/");
  }
  const template = plain && TEMPLATE.exec(file);
  return template && name.includes(`_${template[1]}`)
    ? `${name.startsWith("block ") ? "block in " : ""}${template[0]}`
    : boxName(analysis, box);
}

/** @param {Analysis} analysis @param {Box} box @returns {[string, string][]} */
function boxFigures(analysis, { node, chain }) {
  const { model, state, weights } = analysis;
  const timed = state.view === "time";
  const unit = timed ? "microseconds" : analysis.unit;
  const whole = timed ? analysis.tree.width : weights.total.value;
  /** @param {number} value @param {number} of */
  const share = (value, of) => `${amount(value, unit)} (${percent(value, of)})`;
  if (model.isDiff) {
    return [
      ["Before", share(node.beside, weights.total.beside)],
      ["After", share(node.value, whole)],
      ["Change", `${change(node.value - node.beside, unit)} (${growth(node.value, node.beside)})`],
    ];
  }

  const upward = state.view === "bottom-up";
  /** @type {[string, string][]} */
  const figures = [[upward && node.depth === 1 && !state.focus ? "Self" : "Total", share(node.value, whole)]];
  if (!upward && chain.length === 1) {
    const callees = node.children.filter(({ method }) => model.methods[method].kind !== "jit");
    const self = node.value - callees.reduce((sum, { value }) => sum + value, 0);
    figures.push(["Self", share(self < 0.5 ? 0 : self, whole)]);
  }
  if (node.beside > 0) figures.push(["Waiting", share(node.beside, whole)]);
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
    single && place(method) !== "" && element("p", {}, shortPlace(method)),
    chain.length > 1 && element("p", {}, `${names.join("\n")}${chain.length > names.length ? "\n…" : ""}`),
    element(
      "dl",
      {},
      ...boxFigures(analysis, box).flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]),
    ),
  ];
}

// A method's source lines, each with its self and its total, as `report --source` has them.

import { element, withBar } from "./dom.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Pair } from "./weights.js" */

/** @param {Analysis} analysis @param {number} id */
export function sourceSection(analysis, id) {
  const { model, totals } = analysis;
  // Line numbers of two versions of a file do not line up.
  if (model.isDiff) return undefined;
  const { source, line: start, isRuby } = model.methods[id];
  const entries = new Map(totals.lines(id).map((entry) => [entry.key, entry]));
  const sampled = [...entries.keys()].filter((number) => number > 0);
  if (sampled.length === 0 && !isRuby) return undefined;

  const [first, last] = [Math.min(start || Infinity, ...sampled), Math.max(start, ...sampled) + 1];
  const texts = new Map(source.filter(([number]) => number >= first && number <= last));
  const indent = Math.min(...[...texts.values()].map((text) => text.search(/\S/)).filter((column) => column >= 0));
  const numbers = [...new Set([...texts.keys(), ...sampled])].sort((a, b) => a - b);
  if (entries.has(0)) numbers.push(0);

  const heaviest = Math.max(...[...entries.values()].map(({ total }) => total.value));
  /** @param {Pair | undefined} weight @param {string} className */
  const figure = (weight, className) =>
    withBar(element("td", { className }, weight && analysis.estimate(weight)), (weight?.value ?? 0) / heaviest);
  const rows = numbers.map((number, at) => {
    const entry = entries.get(number);
    return element(
      "tr",
      { className: at > 0 && numbers[at - 1] !== number - 1 ? "gap" : "" },
      figure(entry?.self, ""),
      figure(entry?.total, "quiet"),
      element("th", {}, number > 0 && String(number)),
      element("td", {}, number > 0 ? texts.get(number)?.slice(indent) : model.rules.lineless),
    );
  });
  const head = element(
    "tr",
    {},
    element("th", { title: "The line's own time, with the C methods that it calls and its waits" }, "self"),
    element("th", { title: "With all that it calls" }, "total"),
  );
  return element(
    "section",
    { ariaLabel: "Source" },
    element("h3", {}, texts.size > 0 ? "Source" : "Lines"),
    element(
      "div",
      { className: "source" },
      element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows)),
    ),
  );
}

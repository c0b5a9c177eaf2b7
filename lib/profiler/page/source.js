// A method's source lines, each with the weight of the stacks that passed through it.

import { element, withBar } from "./dom.js";
import { figureText, importance, rankedSection } from "./sections.js";
/** @import { Analysis } from "./analysis.js" */

/** @param {Analysis} analysis @param {number} id */
export function sourceSection(analysis, id) {
  // Line numbers of two versions of a file do not line up.
  if (analysis.model.isDiff) return undefined;
  const { source, line: start } = analysis.model.methods[id];
  const weights = new Map(
    analysis.totals
      .lines(id)
      .filter(({ key }) => key > 0)
      .map(({ key, total }) => [key, total]),
  );
  const numbers = [...weights.keys()];
  const first = Math.min(start || Infinity, ...numbers);
  const last = Math.max(start, ...numbers) + 1;
  const lines = source.filter(([number]) => number >= first && number <= last);
  if (!lines.some(([number]) => weights.has(number))) {
    return rankedSection(
      analysis,
      "Lines",
      [...weights].map(([number, weight]) => ({ name: `line ${number}`, weight })),
    );
  }

  const indent = Math.min(...lines.map(([, text]) => text.search(/\S/)).filter((column) => column >= 0));
  const heaviest = Math.max(...[...weights.values()].map((weight) => importance(analysis, weight)));
  const rows = lines.map(([number, text], at) => {
    const weight = weights.get(number);
    return element(
      "tr",
      { className: at > 0 && lines[at - 1][0] < number - 1 ? "gap" : "" },
      weight ? withBar(element("td", {}, figureText(analysis, weight)), weight.value / heaviest) : element("td"),
      element("th", {}, String(number)),
      element("td", {}, text.slice(indent)),
    );
  });
  return element(
    "section",
    { ariaLabel: "Source" },
    element("h3", {}, "Source"),
    element("div", { className: "source" }, element("table", {}, ...rows)),
  );
}

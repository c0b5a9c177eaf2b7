// The sortable table of methods.

import { Memo } from "./analysis.js";
import { nameParts, origin } from "./caption.js";
import { element, fill, find, swatch, withBar } from "./dom.js";
import { change, growth, percent, plural } from "./format.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Entry } from "./totals.js" */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(entry: Entry) => number | string} rank Numbers sort from the largest, and text from A.
 * @property {(entry: Entry) => HTMLElement} cell
 */

const PAGE_OF_ROWS = 200;

/** @param {Analysis} analysis @returns {Column[]} */
function numberColumns(analysis) {
  const {
    model,
    weights: { total: all, estimated },
  } = analysis;
  /** @param {string} text @param {string} aside @param {number} fraction */
  const figure = (text, aside, fraction) =>
    withBar(element("td", { className: "number" }, element("span", {}, text), element("small", {}, aside)), fraction);
  /** @param {string} key @param {string} title @param {(entry: Entry) => number} rank @param {number} whole */
  const plain = (key, title, rank, whole) => ({
    key,
    title,
    rank,
    cell: (/** @type {Entry} */ entry) =>
      figure(analysis.amount(rank(entry)), rank(entry) > 0 ? percent(rank(entry), whole) : "", rank(entry) / whole),
  });
  /** @param {"self" | "total"} key @param {string} title */
  const changed = (key, title) => ({
    key,
    title,
    rank: (/** @type {Entry} */ entry) => entry[key].value - entry[key].beside,
    cell(/** @type {Entry} */ entry) {
      const { value, beside } = entry[key];
      const cell = figure(
        change(value - beside, analysis.unit),
        growth(value, beside),
        (value - beside) / Math.max(all.value, all.beside),
      );
      cell.classList.add(value > beside ? "grew" : "shrank");
      return cell;
    },
  });

  if (model.isDiff) {
    return [
      changed("self", "Self change"),
      changed("total", "Total change"),
      plain("before", "Total before", ({ total }) => total.beside, all.beside),
      plain("after", "Total after", ({ total }) => total.value, all.value),
    ];
  }
  /** @param {"self" | "total"} key */
  const margin = (key) => ({
    key: `${key}-margin`,
    title: "Margin",
    rank: (/** @type {Entry} */ entry) => entry[key].beside,
    cell: (/** @type {Entry} */ entry) => element("td", { className: "number quiet" }, analysis.margin(entry[key])),
  });
  const [self, total] = [
    plain("self", "Self", (entry) => entry.self.value, all.value),
    plain("total", "Total", (entry) => entry.total.value, all.value),
  ];
  if (estimated) return [self, margin("self"), total, margin("total")];
  return [
    self,
    total,
    ...(all.beside > 0 ? [plain("waiting", "Total waiting", (entry) => entry.total.beside, all.value)] : []),
  ];
}

/** @param {Analysis} analysis @returns {Column[]} */
function textColumns({ model: { methods }, palette }) {
  return [
    {
      key: "name",
      title: "Method",
      rank: ({ key }) => methods[key].name,
      cell: ({ key }) =>
        element(
          "td",
          { title: methods[key].name },
          swatch(palette.kind(methods[key].kind)),
          ...nameParts(methods[key]),
        ),
    },
    {
      key: "origin",
      title: "From",
      rank: ({ key }) => origin(methods[key]),
      cell: ({ key }) => element("td", { title: methods[key].place, className: "quiet" }, origin(methods[key])),
    },
  ];
}

/** @param {Entry[]} entries @param {Column} column @param {boolean} reversed */
function sortedBy(entries, { rank }, reversed) {
  const collator = new Intl.Collator("en");
  return [...entries].sort((first, second) => {
    const [a, b] = [rank(first), rank(second)];
    const order = typeof a === "number" ? Number(b) - a : collator.compare(a, String(b));
    return (reversed ? -order : order) || second.total.value - first.total.value;
  });
}

export class MethodTable {
  #memo = new Memo();
  #holder = find("methods", HTMLElement);
  #limit = PAGE_OF_ROWS;

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
    this.#holder.addEventListener("keydown", (event) => {
      const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
      if (step === 0) return;
      event.preventDefault();
      const next = this.#bodyRows().findIndex(({ ariaSelected }) => ariaSelected === "true") + step;
      if (next === this.#limit) this.#showMore();
      const row = this.#bodyRows()[next];
      if (row) analysis.store.adjust({ method: Number(row.dataset.method) }, "arrows");
      row?.scrollIntoView({ block: "nearest" });
    });
  }

  render() {
    const { methodTotals, matches, palette, state } = this.analysis;
    this.#memo.get("table", [methodTotals, matches, palette, state.sort, this.#limit], () => this.#build());
    for (const row of this.#bodyRows()) row.ariaSelected = String(row.dataset.method === String(state.method));
  }

  #showMore() {
    this.#limit *= 5;
    this.render();
    this.#holder.focus({ preventScroll: true });
  }

  #bodyRows() {
    return [...(this.#holder.querySelector("tbody")?.rows ?? [])];
  }

  #build() {
    const { methodTotals, matches, state, store } = this.analysis;
    const texts = textColumns(this.analysis);
    const columns = [...numberColumns(this.analysis), ...texts];
    const reversed = state.sort.startsWith("-");
    const sorting = columns.find(({ key }) => key === state.sort.slice(Number(reversed))) ?? columns[0];
    const entries = sortedBy(
      methodTotals.filter(({ key }) => !matches || matches[key]),
      sorting,
      reversed,
    );

    // The selected method stays in the table, however it was chosen.
    while (entries.findIndex(({ key }) => key === state.method) >= this.#limit) this.#limit *= 5;

    const head = columns.map((column) =>
      element(
        "th",
        {
          className: column.key,
          ariaSort: column === sorting ? (reversed === texts.includes(column) ? "descending" : "ascending") : null,
        },
        element(
          "button",
          {
            onclick: () => {
              store.set({ sort: column === sorting && !reversed ? `-${column.key}` : column.key });
              this.#holder.querySelectorAll("button")[columns.indexOf(column)].focus();
            },
          },
          column.title,
        ),
      ),
    );
    const body = entries.slice(0, this.#limit).map((entry) => {
      const row = element(
        "tr",
        { onclick: () => store.set({ method: entry.key }) },
        ...columns.map(({ cell }) => cell(entry)),
      );
      columns.forEach(({ key }, at) => row.cells[at].classList.add(key));
      row.dataset.method = String(entry.key);
      return row;
    });
    fill(this.#holder, [
      element(
        "table",
        { role: "grid" },
        element("thead", {}, element("tr", {}, ...head)),
        element("tbody", {}, ...body),
      ),
      entries.length === 0 && element("p", { className: "empty" }, "No method matches."),
      entries.length > body.length &&
        element(
          "button",
          { className: "more", onclick: () => this.#showMore() },
          `${plural(entries.length - body.length, "more method")}…`,
        ),
    ]);
  }
}

// The findings and the table of events. Both are of the whole profile, and lead to the stacks behind them.

import { element, fill, find, withBar } from "./dom.js";
import { amount } from "./format.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { EventKind, EventRow, Lead } from "./payload.js" */

const FIRST_ROWS = 12;

/**
 * Shows the flame graph of an event's calling stacks, with the source of the app's line beside it.
 * @param {Analysis} analysis @param {Lead} lead
 */
function follow({ model, store }, { label, method }) {
  const type = label.length > 0 ? "event_count" : model.start.type;
  store.set({ view: "flame", type, label, method, thread: "", range: [], focus: 0, zoom: [], span: [] });
}

/** @param {Analysis} analysis */
export function showFindings(analysis) {
  const { findings } = analysis.model;
  const holder = find("findings", HTMLElement);
  holder.hidden = findings.length === 0;
  fill(
    holder,
    findings.map((finding) => {
      const leads = finding.label.length + finding.method > 0;
      return element(
        leads ? "button" : "div",
        { className: "finding", title: finding.message, onclick: leads ? () => follow(analysis, finding) : null },
        element("strong", {}, finding.message),
        element("span", {}, amount(finding.total, "nanoseconds")),
        element("span", { className: "place" }, finding.place ?? ""),
        element("small", {}, finding.advice),
      );
    }),
  );
}

export class EventTable {
  #holder = find("events", HTMLElement);

  /** @param {Analysis} analysis */
  constructor(analysis) {
    this.analysis = analysis;
  }

  render() {
    if (this.#holder.childElementCount > 0) return;
    fill(this.#holder, [
      element("p", { className: "quiet" }, "Every event of the profile. Choose one to see the stacks that led to it."),
      ...this.analysis.model.eventKinds.map((kind) => this.#section(kind)),
    ]);
  }

  /** @param {EventKind} kind */
  #section({ kind, count, total, rows, more }) {
    /** @param {EventRow} row */
    const line = (row) =>
      element(
        "button",
        { className: "event", title: row.name, onclick: () => follow(this.analysis, row) },
        element("span", { className: "number" }, `${amount(row.count, "count")}×`),
        withBar(element("span", { className: "number" }, amount(row.total, "nanoseconds")), row.total / total),
        element("span", { className: "name" }, row.name),
        element("small", {}, row.place ?? ""),
      );
    const rest = element(
      "button",
      {
        className: "more",
        onclick() {
          const lines = rows.slice(FIRST_ROWS).map(line);
          rest.replaceWith(...lines, more > 0 ? `… and ${more} more, which profiler report --events lists` : "");
          lines[0].focus();
        },
      },
      "More…",
    );
    return element(
      "section",
      { ariaLabel: kind },
      element(
        "h2",
        {},
        `${kind} `,
        element("small", {}, `${amount(count, "count")} in ${amount(total, "nanoseconds")}`),
      ),
      ...rows.slice(0, FIRST_ROWS).map(line),
      rows.length > FIRST_ROWS && rest,
    );
  }
}

// Whatever follows from the profile and the user's choices. Each part is worked out when first asked for, and again
// only once something that it rests on has changed.

import { chartedThread, timeTree } from "./chart.js";
import { amount, marginWidth } from "./format.js";
import { HIDDEN_METHOD } from "./model.js";
import { Palette } from "./palette.js";
import { Totals } from "./totals.js";
import { bottomUpTree, topDownTree } from "./trees.js";
import { Weights } from "./weights.js";
/** @import { Model } from "./model.js" */
/** @import { State, Store } from "./state.js" */
/** @import { Pair } from "./weights.js" */

/** Remembers the last result under each name. */
export class Memo {
  /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
  #last = new Map();

  /**
   * @template Result
   * @param {string} name @param {unknown[]} inputs @param {() => Result} compute
   */
  get(name, inputs, compute) {
    let last = this.#last.get(name);
    if (!last?.inputs.every((input, at) => input === inputs[at])) {
      this.#last.set(name, (last = { inputs, result: compute() }));
    }
    return /** @type {Result} */ (last.result);
  }
}

/**
 * Text is looked for as it is, and /text/ as a regular expression. Neither minds case.
 * @param {string} search @returns {(text: string) => boolean}
 */
function matcher(search) {
  const source = /^\/(.+)\/$/.exec(search)?.[1];
  if (source) {
    try {
      const pattern = new RegExp(source, "i");
      return (text) => pattern.test(text);
    } catch {
      // Half-typed, or a path that was never meant as a pattern.
    }
  }
  const lower = search.toLowerCase();
  return (text) => text.toLowerCase().includes(lower);
}

export class Analysis {
  #memo = new Memo();

  /** @param {Model} model @param {Store} store @param {MediaQueryList} prefersDark */
  constructor(model, store, prefersDark) {
    this.model = model;
    this.store = store;
    this.prefersDark = prefersDark;
  }

  /** Time order draws the timeline of one thread, so there every figure is of that. @returns {State} */
  get state() {
    const { model } = this;
    const { state } = this.store;
    if (state.view !== "time") return state;
    const thread = this.#memo.get("charted", [state.thread, JSON.stringify(state.label)], () =>
      chartedThread(model, state),
    );
    return { ...state, thread, type: ["wall", "cpu"].find((type) => model.valuesOf(type)) ?? state.type };
  }

  get unit() {
    return this.model.types.find(({ name }) => name === this.state.type)?.unit ?? "";
  }

  /** @returns {"value" | "beside"} The half of each weight that widths come from. */
  get side() {
    return this.state.before ? "beside" : "value";
  }

  /** @param {number} value */
  amount(value) {
    return amount(value, this.unit);
  }

  /**
   * "± 2 MiB" for an estimate, and otherwise nothing.
   * @param {Pair} weight
   */
  margin({ value, beside }) {
    const width = this.weights.estimated ? marginWidth(value, beside, this.model.rules) : 0;
    return width > 0 ? `± ${this.amount(width)}` : "";
  }

  /**
   * An amount, with its margin if it has one.
   * @param {Pair} weight
   */
  estimate(weight) {
    return `${this.amount(weight.value)} ${this.margin(weight)}`.trimEnd();
  }

  get palette() {
    const dark = this.state.theme ? this.state.theme === "dark" : this.prefersDark.matches;
    return this.#memo.get("palette", [dark], () => new Palette(dark, this.model));
  }

  get weights() {
    const { type, thread, label, range, idle, shares } = this.state;
    const inputs = [type, thread, JSON.stringify(label), String(range), idle, shares];
    return this.#memo.get("weights", inputs, () => new Weights(this.model, this.state));
  }

  get totals() {
    const { weights, owners } = this;
    return this.#memo.get("totals", [weights, owners], () => new Totals(this.model, weights, owners));
  }

  get methodTotals() {
    const { totals } = this;
    return this.#memo.get("methodTotals", [totals], () => totals.methods());
  }

  /** A JIT mark's time is its method's own, so only the graphs that run from caller to callee show the marks. */
  get owners() {
    const hidden = this.#hidden(false);
    return this.#memo.get("owners", [hidden], () => this.model.trie.owners(hidden));
  }

  get tree() {
    const { model, weights, state } = this;
    const hidden = this.#hiddenInView;
    return this.#memo.get("tree", [weights, hidden, state.view, state.focus, state.before], () => {
      if (state.view === "time") return timeTree(model, state, hidden);
      const shape = { model, weights, focus: state.focus, widths: this.side };
      return state.view === "bottom-up" ? bottomUpTree(shape, this.owners) : topDownTree(shape, hidden);
    });
  }

  /** The node that the graph is zoomed to. Switches fold frames into and out of the path to it. */
  get zoomed() {
    const { tree, state, model } = this;
    const hidden = this.#hiddenInView;
    return this.#memo.get("zoomed", [tree, String(state.zoom)], () => {
      const exact = tree.follow(state.zoom);
      if (exact.depth === state.zoom.length || state.view === "time") return exact;
      return tree.search(
        state.zoom.filter((id) => !hidden[id]),
        (id) => Boolean(model.methods[id].foldedByApp),
      );
    });
  }

  /** For each method, whether it is shown and the search finds it in what is shown of it. Undefined with no search. */
  get matches() {
    const search = this.state.search.trim();
    const hidden = this.#hiddenInView;
    return this.#memo.get("matches", [search, hidden], () => {
      if (search === "") return undefined;
      const finds = matcher(search);
      return Uint8Array.from(this.model.methods, ({ name, place }, id) =>
        Number(id > 0 && !hidden[id] && (finds(name) || finds(place))),
      );
    });
  }

  /** The weight of the stacks that hold a match. */
  get matched() {
    const { matches, weights } = this;
    return this.#memo.get("matched", [matches, weights], () => weights.through(matches ?? new Uint8Array()));
  }

  get #hiddenInView() {
    return this.#hidden(["flame", "time"].includes(this.state.view));
  }

  /** @param {boolean} showsMarks */
  #hidden(showsMarks) {
    const { app, ruby } = this.state;
    return this.#memo.get(`hidden ${showsMarks}`, [app, ruby], () =>
      Uint8Array.from(this.model.methods, ({ kind, foldedByApp = false, foldedByRuby = false }, id) =>
        Number(
          id === HIDDEN_METHOD || (kind === "jit" && !showsMarks) || (app && foldedByApp) || (ruby && foldedByRuby),
        ),
      ),
    );
  }
}

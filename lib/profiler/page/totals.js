// Sums by method, library, caller, callee, line and label. A stack counts once towards each, however often it recurses.

import { NO_METHOD } from "./model.js";
/** @import { Model } from "./model.js" */
/** @import { Pair, Weights } from "./weights.js" */

/** @typedef {{key: number, self: Pair, total: Pair}} Entry */

const SKIP = -1;

/** Entries under small integer keys. */
class Tally {
  /** @type {(Entry & {coveredTo: number})[]} */
  #entries = [];

  /** @param {number} key */
  at(key) {
    return (this.#entries[key] ??= {
      key,
      self: { value: 0, beside: 0 },
      total: { value: 0, beside: 0 },
      coveredTo: 0,
    });
  }

  /** @returns {Entry[]} */
  list() {
    return Object.values(this.#entries);
  }
}

export class Totals {
  /** @param {Model} model @param {Weights} weights @param {Uint32Array} owners See Trie#owners. */
  constructor(model, weights, owners) {
    this.model = model;
    this.weights = weights;
    this.owners = owners;
  }

  methods() {
    const { method } = this.model.trie;
    return this.#tally((node) => method[node]);
  }

  /**
   * Self only. A C method counts towards its caller's group, since it does not say whose it is.
   * @param {Uint32Array} groups A group's number for each method.
   */
  groups(groups) {
    const { trie, rows, methods } = this.model;
    const { owners } = this;
    const tally = new Tally();
    for (let row = 0; row < rows.count; row++) {
      let node = owners[rows.stack[row]];
      while (methods[trie.method[node]].kind === "c" && owners[trie.parent[node]] !== 0)
        node = owners[trie.parent[node]];
      this.#addRow(tally, groups[trie.method[node]], row);
    }
    return tally.list();
  }

  /** @param {number} id */
  callers(id) {
    const { method, parent } = this.model.trie;
    const { owners } = this;
    return this.#tally((node) => (method[node] === id ? method[owners[parent[node]]] : SKIP)).filter(
      ({ key }) => key !== NO_METHOD,
    );
  }

  /** @param {number} id */
  callees(id) {
    const { method, parent } = this.model.trie;
    const { owners } = this;
    return this.#tally((node) => (method[owners[parent[node]]] === id ? method[node] : SKIP));
  }

  /** @param {number} id */
  lines(id) {
    const { method, line } = this.model.trie;
    return this.#tally((node) => (method[node] === id ? line[node] : SKIP));
  }

  /**
   * The weight of each label's values.
   * @param {number} id Only under this method, unless it is NO_METHOD.
   */
  labels(id) {
    const { rows, trie, labelSets } = this.model;
    const under = new Uint8Array(id === NO_METHOD ? 0 : trie.size);
    for (let node = 1; node < under.length; node++) {
      if (trie.method[node] !== id) continue;
      under.fill(1, node, trie.end[node]);
      node = trie.end[node] - 1;
    }
    const sets = new Tally();
    for (let row = 0; row < rows.count; row++) {
      if (id === NO_METHOD || under[rows.stack[row]]) this.#addRow(sets, rows.labels[row], row);
    }

    /** @type {Map<string, Map<string, Pair>>} */
    const found = new Map();
    for (const { key: set, self } of sets.list()) {
      for (const [key, text] of labelSets[set]) {
        const values = found.get(key) ?? new Map();
        const { value = 0, beside = 0 } = values.get(text) ?? {};
        found.set(key, values.set(text, { value: value + self.value, beside: beside + self.beside }));
      }
    }
    return found;
  }

  /** @param {(node: number) => number} keyOf Is asked only about nodes that are shown. */
  #tally(keyOf) {
    const {
      trie: { end, size },
      rows,
    } = this.model;
    const { value, beside } = this.weights.nodes;
    const { owners } = this;
    const tally = new Tally();
    for (let node = 1; node < size; node++) {
      const key = owners[node] === node ? keyOf(node) : SKIP;
      if (key === SKIP || (value[node] === 0 && beside[node] === 0)) continue;
      const entry = tally.at(key);
      if (node < entry.coveredTo) continue;
      entry.coveredTo = end[node];
      entry.total.value += value[node];
      entry.total.beside += beside[node];
    }
    for (let row = 0; row < rows.count; row++) {
      const key = keyOf(owners[rows.stack[row]]);
      if (key !== SKIP) this.#addRow(tally, key, row);
    }
    // Time with no frame left to show has no node of its own.
    return tally
      .list()
      .map((entry) => (entry.total.value + entry.total.beside > 0 ? entry : { ...entry, total: entry.self }));
  }

  /** @param {Tally} tally @param {number} key @param {number} row */
  #addRow(tally, key, row) {
    const { value, beside } = this.weights.rows;
    if (value[row] === 0 && beside[row] === 0) return;
    const { self } = tally.at(key);
    self.value += value[row];
    self.beside += beside[row];
  }
}

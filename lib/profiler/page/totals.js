// Sums by method, library, caller, callee, line and label. A stack counts once towards each, however often it recurses.

import { NO_METHOD } from "./model.js";
/** @import { Model } from "./model.js" */
/** @import { Pair, Weights } from "./weights.js" */

/**
 * @typedef {{key: number, total: Pair}} Sum
 * @typedef {Sum & {self: Pair}} Entry
 */

export class Totals {
  /** @param {Model} model @param {Weights} weights @param {Uint32Array} owners See Trie#owners. */
  constructor(model, weights, owners) {
    this.model = model;
    this.weights = weights;
    this.owners = owners;
  }

  /** @returns {Entry[]} */
  methods() {
    const {
      trie: { method, end, size },
      rows,
      methods,
    } = this.model;
    const { value, beside } = this.weights.nodes;
    const { owners } = this;
    const [values, besides] = [0, 1].map(() => new Float64Array(methods.length));
    const coveredTo = new Uint32Array(methods.length);
    for (let node = 1; node < size; node++) {
      const id = method[node];
      if (owners[node] !== node || node < coveredTo[id]) continue;
      coveredTo[id] = end[node];
      values[id] += value[node];
      besides[id] += beside[node];
    }

    const selves = this.#sumRows(methods.length, (row) => method[owners[rows.stack[row]]]);
    return selves
      .map((self, key) => ({
        key,
        self,
        total: key === NO_METHOD ? self : { value: values[key], beside: besides[key] },
      }))
      .filter(({ total }) => total.value + total.beside > 0);
  }

  /**
   * Each group's self. A C method counts towards its caller's group, since it does not say whose it is.
   * @param {Uint32Array} groups A group's number for each method.
   * @param {number} count
   */
  groups(groups, count) {
    const { trie, rows, methods } = this.model;
    const { owners } = this;
    return this.#sumRows(count, (row) => {
      let node = owners[rows.stack[row]];
      while (methods[trie.method[node]].kind === "c" && owners[trie.parent[node]] !== 0) {
        node = owners[trie.parent[node]];
      }
      return groups[trie.method[node]];
    });
  }

  /** @param {number} id */
  callers(id) {
    const { trie } = this.model;
    const sums = this.#sumNodes(trie.nodesOf(id), (node) => trie.method[this.owners[trie.parent[node]]]);
    return sums.filter(({ key }) => key !== NO_METHOD);
  }

  /** @param {number} id */
  callees(id) {
    const { trie } = this.model;
    const called = [];
    for (const call of trie.nodesOf(id)) {
      for (let node = call + 1; node < trie.end[call]; node = this.owners[node] === node ? trie.end[node] : node + 1) {
        if (this.owners[node] === node) called.push(node);
      }
    }
    return this.#sumNodes(Uint32Array.from(called).sort(), (node) => trie.method[node]);
  }

  /** @param {number} id */
  lines(id) {
    const { trie } = this.model;
    return this.#sumNodes(trie.nodesOf(id), (node) => trie.line[node]);
  }

  /**
   * The weight of each label's values.
   * @param {number} id Only under this method, unless it is NO_METHOD.
   */
  labels(id) {
    const { rows, trie, labelSets } = this.model;
    const under = new Uint8Array(trie.size);
    for (const node of id === NO_METHOD ? [0] : trie.nodesOf(id)) if (!under[node]) under.fill(1, node, trie.end[node]);
    // Rows that are not under it go to one more set, which is never read.
    const sets = this.#sumRows(labelSets.length + 1, (row) =>
      under[rows.stack[row]] ? rows.labels[row] : labelSets.length,
    );

    /** @type {Map<string, Map<string, Pair>>} */
    const found = new Map();
    labelSets.forEach((labels, set) => {
      if (sets[set].value + sets[set].beside === 0) return;
      for (const [key, text] of labels) {
        const values = found.get(key) ?? new Map();
        const { value = 0, beside = 0 } = values.get(text) ?? {};
        found.set(key, values.set(text, { value: value + sets[set].value, beside: beside + sets[set].beside }));
      }
    });
    return found;
  }

  /**
   * The totals of some nodes, leaving out each that is under another with the same key.
   * @param {Iterable<number>} nodes In order.
   * @param {(node: number) => number} keyOf
   * @returns {Sum[]}
   */
  #sumNodes(nodes, keyOf) {
    const { value, beside } = this.weights.nodes;
    /** @type {Map<number, Sum & {coveredTo: number}>} */
    const sums = new Map();
    for (const node of nodes) {
      if (value[node] + beside[node] === 0) continue;
      const key = keyOf(node);
      const sum = sums.get(key) ?? { key, total: { value: 0, beside: 0 }, coveredTo: 0 };
      if (node < sum.coveredTo) continue;
      sum.coveredTo = this.model.trie.end[node];
      sum.total.value += value[node];
      sum.total.beside += beside[node];
      sums.set(key, sum);
    }
    return [...sums.values()];
  }

  /** @param {number} count @param {(row: number) => number} keyOf Returns a number below `count`. @returns {Pair[]} */
  #sumRows(count, keyOf) {
    const { value, beside } = this.weights.rows;
    const [values, besides] = [0, 1].map(() => new Float64Array(count));
    for (let row = 0; row < value.length; row++) {
      const key = keyOf(row);
      values[key] += value[row];
      besides[key] += beside[row];
    }
    return Array.from(values, (sum, key) => ({ value: sum, beside: besides[key] }));
  }
}

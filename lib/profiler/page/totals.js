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

    const selves = this.weights.sumBy(methods.length, (row) => method[owners[rows.stack[row]]]);
    return selves
      .map((self, key) => ({
        key,
        self,
        total: key === NO_METHOD ? self : { value: values[key], beside: besides[key] },
      }))
      .filter(({ total }) => total.value + total.beside > 0);
  }

  /**
   * The self of each gem or library, with a method of it.
   * @param {string} by A key of a method's groups.
   */
  groups(by) {
    const { trie, rows, methods } = this.model;
    /** @type {Map<string | undefined, number>} */
    const firsts = new Map([[undefined, NO_METHOD]]);
    const leaders = methods.map(({ groups }, id) => firsts.get(groups[by]) ?? (firsts.set(groups[by], id), id));
    const leaf = (/** @type {number} */ row) => this.#nearest(rows.stack[row], (id) => leaders[id] !== NO_METHOD);
    const sums = this.weights.sumBy(methods.length, (row) => leaders[trie.method[leaf(row)]]);
    return [...firsts].map(([name, id]) => ({ name: name ?? methods[id].name, method: methods[id], self: sums[id] }));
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

  /**
   * The lines of a method, and of the blocks in it that it called. A line's self takes in its C and its waits.
   * @param {number} id @returns {Entry[]}
   */
  lines(id) {
    const { trie, rows, methods } = this.model;
    const under = this.#under(id);
    /** @type {(method: number | undefined) => boolean} */
    const isOwn = (method) => method !== undefined && (method === id || isOwn(methods[method].within));
    const own = methods.map((_, method) => isOwn(method));
    const value = this.weights.rows.value.map((weight, row) => under[rows.stack[row]] * weight);

    /** @type {Map<number, number>} */
    const selves = new Map();
    value.forEach((weight, row) => {
      const node = weight && this.#nearest(rows.stack[row], (method) => own[method] || Boolean(methods[method].isRuby));
      if (own[trie.method[node]]) selves.set(trie.line[node], (selves.get(trie.line[node]) ?? 0) + weight);
    });

    /** @type {number[]} */
    const nodes = [];
    for (let node = 1; node < trie.size; node++) if (own[trie.method[node]]) nodes.push(node);
    const totals = trie.totals(rows.stack, value);
    return this.#sumNodes(nodes, (node) => trie.line[node], { value: totals, beside: totals }).map(
      ({ key, total }) => ({
        key,
        self: { value: selves.get(key) ?? 0, beside: 0 },
        total: { value: total.value, beside: 0 },
      }),
    );
  }

  /**
   * The weight of each label set.
   * @param {number} id Only under this method, unless it is NO_METHOD.
   */
  sets(id) {
    if (id === NO_METHOD) return this.weights.bySet();
    const { rows, labelSets } = this.model;
    const under = this.#under(id);
    const outside = labelSets.length;
    return this.weights.sumBy(outside + 1, (row) => (under[rows.stack[row]] ? rows.labels[row] : outside)).slice(0, -1);
  }

  /**
   * For each node, whether it is at or under a call of the method.
   * @param {number} id
   */
  #under(id) {
    const { trie } = this.model;
    const under = new Uint8Array(trie.size);
    for (const node of trie.nodesOf(id)) if (!under[node]) under.fill(1, node, trie.end[node]);
    return under;
  }

  /**
   * The first node from this one up that is shown and whose method is wanted, or the root.
   * @param {number} from @param {(method: number) => boolean} wanted
   */
  #nearest(from, wanted) {
    const { trie } = this.model;
    let node = this.owners[from];
    while (node !== 0 && !wanted(trie.method[node])) node = this.owners[trie.parent[node]];
    return node;
  }

  /**
   * The totals of some nodes, leaving out each that is under another with the same key.
   * @param {Iterable<number>} nodes In order.
   * @param {(node: number) => number} keyOf
   * @returns {Sum[]}
   */
  #sumNodes(nodes, keyOf, { value, beside } = this.weights.nodes) {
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
}

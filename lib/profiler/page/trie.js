// Every stack of the profile, as one tree in flat arrays.
//
// Nodes are numbered depth first from the root, 0. So the nodes under `n` are exactly n + 1 ... end[n] - 1, and every
// total, however deep or recursive the stacks, is one pass with no recursion.

export class Trie {
  /** @type {{id: number, nodes: number[]}} */
  #asked = { id: -1, nodes: [] };

  /**
   * Renumbers a tree in which each parent comes before its children.
   * @param {Uint32Array} parents @param {Uint32Array} frames
   * @param {Uint32Array} frameMethods @param {Uint32Array} frameLines
   */
  constructor(parents, frames, frameMethods, frameLines) {
    const size = parents.length;
    const room = new Uint32Array(size).fill(1);
    for (let old = size - 1; old > 0; old--) room[parents[old]] += room[old];

    const [renumbered, parent, end, method, line] = Array.from({ length: 5 }, () => new Uint32Array(size));
    end[0] = size;
    // Once a node is placed, its entry in `room` is the number that its next child gets.
    room[0] = 1;
    for (let old = 1; old < size; old++) {
      const node = room[parents[old]];
      end[node] = room[parents[old]] += room[old];
      room[old] = node + 1;
      renumbered[old] = node;
      parent[node] = renumbered[parents[old]];
      method[node] = frameMethods[frames[old]];
      line[node] = frameLines[frames[old]];
    }
    this.size = size;
    this.renumbered = renumbered;
    this.parent = parent;
    this.end = end;
    this.method = method;
    this.line = line;
  }

  /**
   * The weight at and under each node.
   * @param {Uint32Array} leaves @param {Float64Array} weights
   */
  totals(leaves, weights) {
    const { parent } = this;
    const totals = new Float64Array(this.size);
    for (let row = 0; row < leaves.length; row++) totals[leaves[row]] += weights[row];
    for (let node = this.size - 1; node > 0; node--) {
      if (totals[node] !== 0) totals[parent[node]] += totals[node];
    }
    return totals;
  }

  /**
   * For each node, the nearest one at or above it that is not hidden, or the root.
   * @param {Uint8Array} hidden By method.
   */
  owners(hidden) {
    const { parent, method } = this;
    const owners = new Uint32Array(this.size);
    for (let node = 1; node < owners.length; node++) owners[node] = hidden[method[node]] ? owners[parent[node]] : node;
    return owners;
  }

  /**
   * The last answer is kept, since a method's details ask several times.
   * @param {number} id A method.
   */
  nodesOf(id) {
    if (this.#asked.id !== id) {
      const nodes = [];
      for (let node = 0; (node = this.method.indexOf(id, node + 1)) > 0;) nodes.push(node);
      this.#asked = { id, nodes };
    }
    return this.#asked.nodes;
  }

  /**
   * The nodes of the chosen methods that have no such node above them.
   * @param {Uint8Array} chosen By method.
   */
  outermost(chosen) {
    const { method, end, size } = this;
    const found = [];
    for (let node = 1; node < size; node = chosen[method[node]] ? end[node] : node + 1) {
      if (chosen[method[node]]) found.push(node);
    }
    return found;
  }
}

// The trees that the graph draws. A node finds its children when first asked, and the graph asks only nodes that are
// wide enough to see, so the cost of a view follows the screen rather than the profile.

import { NO_METHOD } from "./model.js";
/** @import { Model } from "./model.js" */
/** @import { Weights } from "./weights.js" */

export class TreeNode {
  /** @type {TreeNode[] | undefined} */
  #children;
  /**
   * What the tree needs to find the children: trie nodes, rows or events.
   * @type {number[]}
   */
  members = [];
  value = 0;
  beside = 0;
  /** Its place along the graph, in the tree's own unit. */
  start = 0;
  width = 0;
  /** What a root with no method is called. */
  title = "all";

  /**
   * @param {TreeNode | undefined} parent
   * @param {number} method
   * @param {(node: TreeNode) => TreeNode[]} expand Returns the children, placed, from left to right.
   */
  constructor(parent, method, expand) {
    this.parent = parent;
    this.method = method;
    this.expand = expand;
    /** Tells it from its siblings. */
    this.key = method;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get children() {
    return (this.#children ??= this.expand(this));
  }

  /** @param {number} member @param {number} value @param {number} beside */
  add(member, value, beside) {
    this.members.push(member);
    this.value += value;
    this.beside += beside;
  }

  path() {
    const keys = [];
    for (let node = /** @type {TreeNode} */ (this); node.parent; node = node.parent) keys.push(node.key);
    return keys.reverse();
  }

  /**
   * The deepest node along a path that this tree has.
   * @param {number[]} keys
   */
  follow(keys) {
    let node = /** @type {TreeNode} */ (this);
    for (const key of keys) {
      const child = node.children.find((candidate) => candidate.key === key);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /**
   * Like `follow`, where other frames may lie between those of the path. Of several ways, it takes the widest.
   * @param {number[]} methods @param {(method: number) => boolean} skips Whether a frame may lie between.
   */
  search(methods, skips) {
    let reached = [/** @type {TreeNode} */ (this)];
    for (const method of methods) {
      const found = [];
      const pending = reached.flatMap(({ children }) => children);
      for (const node of pending) {
        if (node.method === method) found.push(node);
        else if (skips(node.method)) for (const child of node.children) pending.push(child);
      }
      if (found.length === 0) break;
      reached = found;
    }
    return reached.reduce((widest, node) => (node.width > widest.width ? node : widest));
  }
}

/**
 * @typedef {object} Shape What decides a merged tree.
 * @property {Model} model
 * @property {Weights} weights
 * @property {number} focus
 * @property {"value" | "beside"} widths
 */

/** The children of one node, merged by method. */
class Siblings {
  /** @type {Map<number, TreeNode>} */
  #byMethod = new Map();

  /** @param {TreeNode} parent */
  constructor(parent) {
    this.parent = parent;
  }

  /** @param {number} method */
  of(method) {
    let node = this.#byMethod.get(method);
    if (!node) this.#byMethod.set(method, (node = new TreeNode(this.parent, method, this.parent.expand)));
    return node;
  }

  /**
   * Heaviest first.
   * @param {Shape["widths"]} widths
   */
  placed(widths) {
    const nodes = [...this.#byMethod.values()].filter((node) => node[widths] > 0);
    nodes.sort((a, b) => b[widths] - a[widths] || a.method - b.method);
    let { start } = this.parent;
    for (const node of nodes) {
      node.start = start;
      node.width = node[widths];
      start += node.width;
    }
    return nodes;
  }
}

/**
 * A root that stands for the whole profile, or for every outermost call of the method in focus.
 * @param {Shape} shape @param {TreeNode["expand"]} expand
 */
function mergedRoot({ model, weights, focus, widths }, expand) {
  const root = new TreeNode(undefined, focus, expand);
  const chosen = new Uint8Array(model.methods.length).fill(1, focus, focus + 1);
  for (const node of focus === NO_METHOD ? [0] : model.trie.outermost(chosen)) {
    root.add(node, weights.nodes.value[node], weights.nodes.beside[node]);
  }
  root.width = root[widths];
  return root;
}

/**
 * Callers above callees.
 * @param {Shape} shape @param {Uint8Array} hidden By method.
 */
export function topDownTree(shape, hidden) {
  const { end, method } = shape.model.trie;
  const { value, beside } = shape.weights.nodes;
  return mergedRoot(shape, (parent) => {
    const siblings = new Siblings(parent);
    for (const member of parent.members) {
      for (let node = member + 1; node < end[member];) {
        const weighs = value[node] > 0 || beside[node] > 0;
        const shown = weighs && !hidden[method[node]];
        if (shown) siblings.of(method[node]).add(node, value[node], beside[node]);
        node = weighs && !shown ? node + 1 : end[node];
      }
    }
    return siblings.placed(shape.widths);
  });
}

/**
 * Each method's own time, above its callers. Members come in pairs: the trie node reached, and what carries the weight.
 * @param {Shape} shape @param {Uint32Array} owners See Trie#owners.
 */
export function bottomUpTree(shape, owners) {
  const {
    trie: { parent: above, method },
    rows,
  } = shape.model;
  const whole = shape.focus === NO_METHOD;
  const { value, beside } = whole ? shape.weights.rows : shape.weights.nodes;
  return mergedRoot(shape, (parent) => {
    const siblings = new Siblings(parent);
    /** @param {number} node @param {number} carrier */
    const reach = (node, carrier) => {
      if (value[carrier] === 0 && beside[carrier] === 0) return;
      const sibling = siblings.of(method[node]);
      sibling.members.push(node);
      sibling.add(carrier, value[carrier], beside[carrier]);
    };
    const { members } = parent;
    if (!parent.parent && whole) {
      for (let row = 0; row < rows.count; row++) reach(owners[rows.stack[row]], row);
    } else {
      const step = parent.parent ? 2 : 1;
      for (let at = 0; at < members.length; at += step) {
        const caller = owners[above[members[at]]];
        if (caller !== 0) reach(caller, members[at + step - 1]);
      }
    }
    return siblings.placed(shape.widths);
  });
}

// Turns the part of a tree that is in view into rows of boxes.

/** @import { Rules } from "./payload.js" */
/** @import { TreeNode } from "./trees.js" */

/**
 * @typedef {object} Box
 * @property {TreeNode} node
 * @property {TreeNode[]} chain The nodes that it stands for: its own, or a whole run when that is drawn as one.
 * @property {number} row
 * @property {number} left In pixels, within the canvas.
 * @property {number} right
 *
 * @typedef {object} Row
 * @property {Box[]} boxes From left to right.
 * @property {[number, number][]} dust Stretches of frames that are too narrow to draw.
 *
 * @typedef {object} Viewport
 * @property {number} from In the tree's unit.
 * @property {number} to
 * @property {number} width In pixels.
 * @property {number} rows How many to lay out at most.
 */

const NARROWEST = 1.5;

/** @typedef {Rules & {links: (node: TreeNode) => boolean}} Chaining `links` says whether a node may be in a chain. */

/** @param {TreeNode} first @param {Chaining} chaining */
function chainFrom(first, { links, unbranched, shortestChain }) {
  const chain = [];
  for (let node = first; links(node);) {
    const next = node.children.find((child) => child.width >= first.width * unbranched);
    if (!next) break;
    chain.push(node);
    node = next;
  }
  return chain.length >= shortestChain ? chain : [first];
}

/** @param {TreeNode[]} chain */
function childrenOf(chain) {
  if (chain.length === 1) return chain[0].children;
  return chain
    .flatMap((link, at) => link.children.filter((child) => child !== chain[at + 1]))
    .sort((a, b) => a.start - b.start);
}

/** @param {TreeNode} root @param {Viewport} viewport @param {Chaining} chaining */
export function layOut(root, { from, to, width, rows: limit }, chaining) {
  const scale = width / (to - from);
  /** @type {Row[]} */
  const rows = [];
  let nodes = root.width > 0 ? [root] : [];
  while (nodes.length > 0 && rows.length < limit) {
    /** @type {Row} */
    const row = { boxes: [], dust: [] };
    for (const node of nodes) {
      const left = Math.max(0, (node.start - from) * scale);
      const right = Math.min(width, (node.start + node.width - from) * scale);
      const dust = row.dust.at(-1);
      if (right - left < 1e-6) continue;
      if (right - left >= NARROWEST)
        row.boxes.push({ node, chain: chainFrom(node, chaining), row: rows.length, left, right });
      else if (dust && left - dust[1] < 0.5) dust[1] = right;
      else row.dust.push([left, right]);
    }
    rows.push(row);
    nodes = row.boxes.flatMap(({ chain }) => childrenOf(chain));
  }
  return rows;
}

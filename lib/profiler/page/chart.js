// One thread's stacks in the order they happened. Places are microseconds, and members are events.

import { amount } from "./format.js";
import { NO_METHOD } from "./model.js";
import { TreeNode } from "./trees.js";
import { passingSets } from "./weights.js";
/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */

/** Events this close, in microseconds, are one call: clocks and rounding leave small gaps. */
const LARGEST_GAP = 200;

/**
 * The chosen thread, or else the one that ran for longest. Only where none ran does waiting count.
 * @param {Model} model @param {State} state
 */
export function chartedThread(model, state) {
  const { events, rows, threads, waiting } = model;
  const passing = passingSets(model, state);
  /** @type {Map<string, {ran: number, waited: number}>} */
  const times = new Map();
  for (let event = 0; event < events.count; event++) {
    const row = events.row[event];
    const set = rows.labels[row];
    if (!passing[set]) continue;
    const time = times.get(threads[set]) ?? { ran: 0, waited: 0 };
    if (!rows.idle[row]) time[waiting[set] ? "waited" : "ran"] += events.length[event];
    times.set(threads[set], time);
  }
  return state.thread || ([...times].sort(([, a], [, b]) => b.ran - a.ran || b.waited - a.waited)[0]?.[0] ?? "");
}

/** @param {Model} model @param {State} state With one thread chosen. @param {Uint8Array} hidden By method. */
export function timeTree(model, state, hidden) {
  const { events, rows, trie } = model;
  const [from, to] = state.range.length > 0 ? state.range : [0, model.duration];
  const passing = passingSets(model, state);

  /** @type {Map<number, number[]>} */
  const paths = new Map();
  /** @param {number} event */
  const pathOf = (event) => {
    const leaf = rows.stack[events.row[event]];
    let path = paths.get(leaf);
    if (!path) {
      path = [];
      for (let node = leaf; node !== 0; node = trie.parent[node]) {
        if (!hidden[trie.method[node]]) path.push(trie.method[node]);
      }
      paths.set(leaf, path.reverse());
    }
    return path;
  };

  // One thread's events can overlap a little. Each is drawn from where the one before it ended.
  const starts = new Float64Array(events.count);
  const ends = new Float64Array(events.count);

  const root = new TreeNode(undefined, NO_METHOD, (parent) => {
    /** @type {TreeNode[]} */
    const children = [];
    /** @type {TreeNode | undefined} */
    let open;
    for (const event of parent.members) {
      const method = pathOf(event).at(parent.depth);
      if (open && (open.method !== method || starts[event] - open.start - open.width > LARGEST_GAP)) open = undefined;
      if (method === undefined) continue;
      if (!open) {
        open = Object.assign(new TreeNode(parent, method, parent.expand), { key: event, start: starts[event] });
        children.push(open);
      }
      addEvent(open, event);
      open.width = ends[event] - open.start;
    }
    return children;
  });

  /** @param {TreeNode} node @param {number} event */
  function addEvent(node, event) {
    const length = ends[event] - starts[event];
    node.add(event, length, model.waiting[rows.labels[events.row[event]]] ? length : 0);
  }

  for (let event = 0, reached = from; event < events.count; event++) {
    const labels = rows.labels[events.row[event]];
    if (!passing[labels]) continue;
    starts[event] = Math.max(reached, events.start[event]);
    ends[event] = Math.min(to, events.start[event] + events.length[event]);
    if (ends[event] <= starts[event]) continue;
    reached = ends[event];
    addEvent(root, event);
  }
  root.title = `${state.thread || "all"}, ${amount(from, "microseconds")} to ${amount(to, "microseconds")}`;
  return Object.assign(root, { start: from, width: root.members.length > 0 ? to - from : 0 });
}

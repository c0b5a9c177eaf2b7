// What each row and each stack weighs under the chosen sample type and filters.
//
// Every weight is a pair. `value` is the sample type's. `beside` is the older profile's in a diff, and otherwise the
// part of `value` that was spent waiting.

import { labelFilters } from "./state.js";
/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */

/** @typedef {{value: number, beside: number}} Pair */

const TIMED_TYPES = ["wall", "cpu", "samples"];

/**
 * Memory is not on the timeline, so a range does not apply to it.
 * @param {string} type
 */
export function isTimed(type) {
  return TIMED_TYPES.includes(type);
}

/**
 * For each label set, whether it passes the thread and label filters.
 * @param {Model} model @param {State} state
 */
export function passingSets(model, state) {
  const filters = [...labelFilters(state)];
  return model.labelSets.map(
    (labels, id) =>
      (state.thread === "" || model.threadKeys[id] === state.thread) &&
      filters.every(([key, value]) => labels.get(key) === value),
  );
}

/**
 * For each row, the fraction of its time that lies in the range.
 * @param {Model} model @param {number[]} range
 */
function fractionsIn({ events, rows, types }, [from, to]) {
  const inside = new Float64Array(rows.count);
  const whole = new Float64Array(rows.count);
  for (let event = 0; event < events.count; event++) {
    const start = events.start[event];
    const length = events.length[event] || 1;
    whole[events.row[event]] += length;
    inside[events.row[event]] += Math.max(0, Math.min(to, start + length) - Math.max(from, start));
  }
  // A timeline that ran out of room covers less than the row's time, and the rest belongs to no range.
  const wall = rows.values[types.findIndex(({ name }) => name === "wall")];
  return inside.map((time, row) => time && time / Math.max(whole[row], wall ? wall[row] / 1000 : 0));
}

/** @param {Float64Array} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

export class Weights {
  /** @param {Model} model @param {State} state */
  constructor(model, state) {
    const { rows, trie } = model;
    const values = rows.values[model.types.findIndex(({ name }) => name === state.type)];
    const passing = passingSets(model, state);
    const fractions = state.range.length > 0 && isTimed(state.type) ? fractionsIn(model, state.range) : undefined;
    const keepsIdle = state.idle || state.thread !== "" || state.type !== "wall";

    const value = new Float64Array(rows.count);
    let beside = new Float64Array(rows.count);
    /** The weight that was left out as idle. */
    this.idle = 0;
    for (let row = 0; row < rows.count; row++) {
      if (!passing[rows.labels[row]]) continue;
      const weight = fractions ? values[row] * fractions[row] : values[row];
      if (rows.idle[row] && !keepsIdle) this.idle += weight;
      else if (row >= model.sides[0].rows) beside[row] = weight;
      else value[row] = weight;
      if (!model.isDiff && model.waiting[rows.labels[row]]) beside[row] = value[row];
    }
    if (state.shares && sum(value) > 0) {
      const scale = sum(value) / (sum(beside) || 1);
      beside = beside.map((weight) => weight * scale);
    }

    this.rows = { value, beside };
    this.nodes = { value: trie.totals(rows.stack, value), beside: trie.totals(rows.stack, beside) };
    /** @type {Pair} */
    this.total = { value: this.nodes.value[0], beside: this.nodes.beside[0] };
  }
}

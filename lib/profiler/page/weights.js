// What each row and each stack weighs under the chosen sample type and filters.
//
// Every weight is a pair. `value` is the sample type's. `beside` is the older profile's in a diff. Otherwise it
// is the variance of a `value` that is an estimate, and of any other the part that was spent waiting.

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
      (state.thread === "" || model.threads[id] === state.thread) &&
      filters.every(([key, value]) => (labels.get(key) ?? "") === value),
  );
}

/**
 * For each row, the fraction of its time that lies in the range.
 * @param {Model} model @param {number[]} range
 */
function fractionsIn(model, [from, to]) {
  const { events, rows } = model;
  const inside = new Float64Array(rows.count);
  const whole = new Float64Array(rows.count);
  for (let event = 0; event < events.count; event++) {
    const start = events.start[event];
    const length = events.length[event] || 1;
    whole[events.row[event]] += length;
    inside[events.row[event]] += Math.max(0, Math.min(to, start + length) - Math.max(from, start));
  }
  // A timeline that ran out of room covers less than the row's time, and the rest belongs to no range.
  const wall = model.valuesOf("wall");
  return inside.map((time, row) => time && time / Math.max(whole[row], wall ? wall[row] / 1000 : 0));
}

/** @param {Float64Array} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

export class Weights {
  /** @type {{value: Float64Array, beside: Float64Array} | undefined} */
  #nodes;

  /**
   * @param {Model} model @param {State} state
   * @param {string} type What to weigh the rows by that the state chooses.
   */
  constructor(model, state, type = state.type) {
    const { rows, sides } = model;
    const values = model.valuesOf(type) ?? new Float64Array(rows.count);
    const variances = rows.variances.get(type);
    const passing = passingSets(model, state);
    const fractions = state.range.length > 0 && isTimed(state.type) ? fractionsIn(model, state.range) : undefined;
    const own = model.valuesOf(state.type) ?? values;
    const keepsIdle = state.idle || state.thread !== "" || state.type !== "wall";

    const value = new Float64Array(rows.count);
    let beside = new Float64Array(rows.count);
    /** The weight that was left out as idle. */
    this.idle = 0;
    /** @type {Pair} The variance of each side's total. */
    this.variance = { value: 0, beside: 0 };
    /** @param {number} from @param {number} to @param {Float64Array} into */
    const weigh = (from, to, into) => {
      // As in the report, nothing is set aside if nothing else would be left.
      let busy = false;
      for (let row = from; row < to && !busy; row++)
        busy = passing[rows.labels[row]] && !rows.idle[row] && own[row] > 0;
      for (let row = from; row < to; row++) {
        if (!passing[rows.labels[row]]) continue;
        const weight = fractions ? values[row] * fractions[row] : values[row];
        if (!rows.idle[row] || keepsIdle || !busy) into[row] = weight;
        else if (into === value) this.idle += weight;
        if (variances) this.variance[into === value ? "value" : "beside"] += variances[row];
        if (model.isDiff) continue;
        if (variances) beside[row] = variances[row];
        else if (model.waiting[rows.labels[row]]) beside[row] = value[row];
      }
    };
    weigh(0, sides[0].rows, value);
    weigh(sides[0].rows, rows.count, beside);
    if (state.shares && sum(value) > 0) {
      const scale = sum(value) / (sum(beside) || 1);
      beside = beside.map((weight) => weight * scale);
    }

    this.model = model;
    /** What one sample of an estimate usually stands for. */
    this.grain = variances ? sum(variances) / (sum(values) || 1) : 0;
    /** Whether `beside` is a variance. */
    this.estimated = variances !== undefined && !model.isDiff;
    this.rows = { value, beside };
    /** @type {Pair} */
    this.total = { value: sum(value), beside: sum(beside) };
  }

  /** By trie node. */
  get nodes() {
    const { trie, rows } = this.model;
    return (this.#nodes ??= {
      value: trie.totals(rows.stack, this.rows.value),
      beside: trie.totals(rows.stack, this.rows.beside),
    });
  }

  /**
   * The weight of the stacks that hold one of some methods.
   * @param {Uint8Array} chosen By method.
   * @returns {Pair}
   */
  through(chosen) {
    const found = chosen.includes(1) ? this.model.trie.outermost(chosen) : [];
    /** @param {keyof Pair} side */
    const add = (side) => found.reduce((total, node) => total + this.nodes[side][node], 0);
    return { value: add("value"), beside: add("beside") };
  }

  /**
   * The rows' weights, summed by a key.
   * @param {number} count @param {(row: number) => number} keyOf Returns a number below `count`.
   * @returns {Pair[]}
   */
  sumBy(count, keyOf) {
    const { value, beside } = this.rows;
    const [values, besides] = [0, 1].map(() => new Float64Array(count));
    for (let row = 0; row < value.length; row++) {
      const key = keyOf(row);
      values[key] += value[row];
      besides[key] += beside[row];
    }
    return Array.from(values, (total, key) => ({ value: total, beside: besides[key] }));
  }

  /** By label set. */
  bySet() {
    const { rows, labelSets } = this.model;
    return this.sumBy(labelSets.length, (row) => rows.labels[row]);
  }
}

/**
 * Sums the weights of label sets by a name for each, leaving out what weighs nothing.
 * @param {Pair[]} sets @param {(set: number) => string} nameOf
 */
export function sumSets(sets, nameOf) {
  /** @type {Map<string, Pair>} */
  const sums = new Map();
  sets.forEach((weight, set) => {
    if (weight.value + weight.beside === 0) return;
    const { value = 0, beside = 0 } = sums.get(nameOf(set)) ?? {};
    sums.set(nameOf(set), { value: value + weight.value, beside: beside + weight.beside });
  });
  return sums;
}

/**
 * The keys of the labels that have any weight.
 * @param {Model} model @param {Pair[]} sets
 */
export function labelKeys({ labelSets }, sets) {
  return [...new Set(sets.flatMap(({ value, beside }, set) => (value + beside > 0 ? [...labelSets[set].keys()] : [])))];
}

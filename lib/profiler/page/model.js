// The profile, or the two of a diff, as the rest of the page reads it. Never changes once built.

import { Trie } from "./trie.js";
/** @import { Columns, Names, Traits } from "./payload.js" */

/**
 * @typedef {object} Located
 * @property {string} file
 * @property {[number, string][]} source The lines of its file that were kept.
 * @property {string} hint What tells it from other methods of its name, if there are any.
 *
 * @typedef {Traits & Located} Method
 */

/** The id of the root, and the owner of time whose frames are all folded away. */
export const NO_METHOD = 0;

/** The id of every frame that is never shown. */
export const HIDDEN_METHOD = 1;

/** @param {Names} names @returns {Method[]} */
function readMethods({ methods, rest, files, sources }) {
  /** @type {Map<string, number>} */
  const namesakes = new Map();
  for (const { name } of methods) namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
  const nothing = { name: rest, place: "", line: 0, kind: "other", groups: {}, file: "", source: [], hint: "" };
  return [
    nothing,
    nothing,
    ...methods.map((method) => ({
      ...method,
      file: files[method.file],
      source: sources[method.file],
      hint: namesakes.get(method.name) === 1 ? "" : method.place.slice(method.place.lastIndexOf("/") + 1),
    })),
  ];
}

/**
 * Entries of the timeline, in order of their start. Times are microseconds.
 * @param {Columns} columns @param {number} count
 */
function readEntries(columns, count) {
  const [start, length, row] = [new Float64Array(count), new Uint32Array(count), new Uint32Array(count)];
  for (const column of [start, length, row]) columns.read(column, 0, count);
  let end = 0;
  for (let entry = 0; entry < count; entry++) {
    if (entry > 0) start[entry] += start[entry - 1];
    end = Math.max(end, start[entry] + length[entry]);
  }
  return { count, start, length, row, end };
}

export class Model {
  /** @param {Names} names @param {Columns} columns */
  constructor(names, columns) {
    this.title = names.title;
    this.types = names.types;
    this.start = names.start;
    this.rules = names.rules;
    this.notices = names.notices;
    this.noise = names.noise;
    this.findings = names.findings;
    this.eventKinds = names.eventKinds;
    this.sides = names.sides;
    this.isDiff = names.sides.length > 1;
    this.methods = readMethods(names);

    // Each of these is by label set. A thread is known by its title, which is empty for samples that have none.
    const sets = names.labelSets.length > 0 ? names.labelSets : [{ thread: "", state: "", labels: [] }];
    this.labelSets = sets.map(({ labels }) => new Map(labels));
    this.threads = sets.map(({ thread }) => thread);
    this.states = sets.map(({ state }) => state);
    this.waiting = this.states.map((state) => names.rules.waitingStates.includes(state));

    const rows = this.#count("rows");
    this.rows = {
      count: rows,
      stack: new Uint32Array(rows),
      labels: new Uint32Array(rows),
      idle: new Uint32Array(rows),
      values: names.types.map(() => new Float64Array(rows)),
      variances: new Map(names.types.flatMap((type) => (type.estimated ? [[type.name, new Float64Array(rows)]] : []))),
    };
    this.trie = this.#readSides(columns);

    const [side] = names.sides;
    /** What the threads did. */
    this.events = readEntries(columns, this.isDiff ? 0 : side.events);
    /** Queries and other such events, which lie over that. */
    this.spans = readEntries(columns, this.isDiff ? 0 : side.spans);
    this.duration = Math.max(side.duration, this.events.end, this.spans.end);
  }

  /** @param {string} type @returns {Float64Array | undefined} By row. */
  valuesOf(type) {
    return this.rows.values[this.types.findIndex(({ name }) => name === type)];
  }

  /** @param {"frames" | "stacks" | "rows"} table */
  #count(table) {
    return this.sides.reduce((sum, side) => sum + side[table], 0);
  }

  /**
   * Lays the sides' tables end to end under one root.
   * @param {Columns} columns
   */
  #readSides(columns) {
    const { rows } = this;
    const [methods, lines] = [0, 1].map(() => new Uint32Array(this.#count("frames") + 1));
    const [parents, frames] = [0, 1].map(() => new Uint32Array(this.#count("stacks") + 1));
    let [frame, stack, row] = [0, 0, 0];
    for (const side of this.sides) {
      columns.read(methods, frame + 1, side.frames);
      columns.read(lines, frame + 1, side.frames);
      columns.read(parents, stack + 1, side.stacks);
      columns.read(frames, stack + 1, side.stacks);
      for (let node = stack + 1; node <= stack + side.stacks; node++) {
        const parent = node - parents[node];
        parents[node] = parent === stack ? 0 : parent;
        frames[node] += frame;
      }
      columns.read(rows.stack, row, side.rows);
      for (let at = row; at < row + side.rows; at++) if (rows.stack[at] !== 0) rows.stack[at] += stack;
      for (const column of [rows.labels, rows.idle, ...rows.values, ...rows.variances.values()]) {
        columns.read(column, row, side.rows);
      }
      frame += side.frames;
      stack += side.stacks;
      row += side.rows;
    }
    const trie = new Trie(parents, frames, methods, lines);
    rows.stack = rows.stack.map((old) => trie.renumbered[old]);
    return trie;
  }
}

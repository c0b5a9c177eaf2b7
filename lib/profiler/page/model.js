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

export class Model {
  /** @param {Names} names @param {Columns} columns */
  constructor(names, columns) {
    this.title = names.title;
    this.types = names.types;
    this.start = names.start;
    this.rules = names.rules;
    this.notices = names.notices;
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
    };
    this.trie = this.#readSides(columns);

    const events = this.isDiff ? 0 : this.#count("events");
    /** In order of their start. Times are microseconds. */
    this.events = {
      count: events,
      start: new Float64Array(events),
      length: new Uint32Array(events),
      row: new Uint32Array(events),
    };
    this.duration = this.#readEvents(columns);
  }

  /** @param {string} type @returns {Float64Array | undefined} By row. */
  valuesOf(type) {
    return this.rows.values[this.types.findIndex(({ name }) => name === type)];
  }

  /** @param {"frames" | "stacks" | "rows" | "events"} table */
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
      for (const column of [rows.labels, rows.idle, ...rows.values]) columns.read(column, row, side.rows);
      frame += side.frames;
      stack += side.stacks;
      row += side.rows;
    }
    const trie = new Trie(parents, frames, methods, lines);
    rows.stack = rows.stack.map((old) => trie.renumbered[old]);
    return trie;
  }

  /**
   * Returns how long the timeline is.
   * @param {Columns} columns
   */
  #readEvents(columns) {
    const { count, start, length, row } = this.events;
    for (const column of [start, length, row]) columns.read(column, 0, count);
    let last = this.sides[0].duration;
    for (let event = 0; event < count; event++) {
      if (event > 0) start[event] += start[event - 1];
      last = Math.max(last, start[event] + length[event]);
    }
    return last;
  }
}

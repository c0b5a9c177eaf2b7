// The profile, or the two of a diff, as the rest of the page reads it. Never changes once built.

import { Trie } from "./trie.js";
/** @import { Columns, Names, Side } from "./payload.js" */

/**
 * @typedef {object} Method
 * @property {string} name
 * @property {string} file
 * @property {number} line
 * @property {string} kind A key of KINDS in palette.js.
 * @property {string} library The gem or binary that it belongs to, if any.
 * @property {[number, string][]} source The lines of its file that were kept.
 *
 * @typedef {Map<string, string>} Labels
 */

/** The id of the root, and the owner of time whose frames are all folded away. */
export const NO_METHOD = 0;

const WAITING_STATES = ["blocked", "gvl_wait"];

/** @param {Labels} labels */
function threadOf(labels) {
  const id = labels.get("thread_id") ?? labels.get("thread_name");
  if (id === undefined) return { key: "", name: "(no thread)" };
  const name = labels.get("thread_name") || `thread ${id}`;
  const pid = labels.get("pid");
  return pid ? { key: `${pid}:${id}`, name: `${name} (pid ${pid})` } : { key: id, name };
}

export class Model {
  /** @param {Names} names @param {Columns} columns */
  constructor(names, columns) {
    this.title = names.title;
    this.types = names.types;
    this.defaultType = names.defaultType;
    this.notices = names.notices;
    this.sides = names.sides;
    this.isDiff = names.sides.length > 1;

    /** @type {Method[]} */
    this.methods = [{ name: "(no frame shown)", file: "", line: 0, kind: "other", library: "", source: [] }];
    for (const [name, file, line, kind, library] of names.methods) {
      this.methods.push({ name, file: names.files[file], line, kind, library, source: names.sources[file] });
    }

    this.labelSets = names.labelSets.map((pairs) => new Map(pairs));
    // Ids differ from run to run, so a diff pairs threads by name.
    if (this.isDiff) for (const labels of this.labelSets) for (const key of ["thread_id", "pid"]) labels.delete(key);
    this.waiting = this.labelSets.map((labels) => WAITING_STATES.includes(labels.get("state") ?? ""));
    const threads = this.labelSets.map(threadOf);
    this.threadKeys = threads.map(({ key }) => key);
    this.threadNames = new Map(threads.map(({ key, name }) => [key, name]));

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

// Reads what formats/html/payload.rb wrote: JSON for the names, and columns of numbers for the big tables.

import { find } from "./dom.js";

/**
 * @typedef {object} Side One profile. A diff has two, the newer first.
 * @property {number} frames
 * @property {number} stacks
 * @property {number} rows
 * @property {number} events
 * @property {number} time When it began, in milliseconds since 1970, or 0.
 * @property {number} duration In microseconds.
 * @property {Record<string, string | number | boolean>} stats
 *
 * @typedef {object} Names
 * @property {string} title
 * @property {{name: string, unit: string}[]} types
 * @property {string} defaultType
 * @property {[string, number, number, string, string][]} methods Name, file, line, kind and library, from id 1.
 * @property {string[]} files
 * @property {[number, string][][]} sources For each file, the lines that were kept.
 * @property {[string, string][][]} labelSets
 * @property {string[]} notices
 * @property {Side[]} sides
 */

/** Columns of little-endian numbers, end to end: amounts and times are doubles, and the rest 32-bit integers. */
export class Columns {
  #at = 0;

  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.buffer = buffer;
  }

  /**
   * Reads the next column into `into`, from `start` on.
   * @param {Uint32Array | Float64Array} into @param {number} start @param {number} count
   */
  read(into, start, count) {
    const size = into.BYTES_PER_ELEMENT;
    if (this.#at + count * size > this.buffer.byteLength) throw new Error("its data is cut short");
    new Uint8Array(into.buffer).set(new Uint8Array(this.buffer, this.#at, count * size), start * size);
    this.#at += count * size;
  }
}

/** @param {string} id */
function inflate(id) {
  const holder = find(id, HTMLScriptElement);
  const text = atob(holder.text);
  holder.remove();
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  return new Response(stream.pipeThrough(new DecompressionStream("deflate")));
}

export async function readPayload() {
  /** @type {[Names, ArrayBuffer]} */
  const [names, buffer] = await Promise.all([inflate("names").json(), inflate("columns").arrayBuffer()]);
  return { names, columns: new Columns(buffer) };
}

// Reads what formats/html/payload.rb wrote: JSON for the names, and one stream of integers for the big tables.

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

/** Unsigned integers in base 128, most significant digit first, as Ruby's pack("w") writes them. */
export class Integers {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /**
   * Reads the next `count` into `into` from `start` on, adding `offset` to each.
   * @param {Uint8Array | Uint32Array | Float64Array} into @param {number} start @param {number} count
   */
  read(into, start, count, offset = 0) {
    const { bytes } = this;
    let { at } = this;
    for (let index = start; index < start + count; index++) {
      let value = 0;
      while (bytes[at] >= 128) value = (value + bytes[at++] - 128) * 128;
      into[index] = value + bytes[at++] + offset;
    }
    if (at > bytes.length) throw new Error("its data is cut short");
    this.at = at;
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
  const [names, buffer] = await Promise.all([inflate("names").json(), inflate("integers").arrayBuffer()]);
  return { names, integers: new Integers(new Uint8Array(buffer)) };
}

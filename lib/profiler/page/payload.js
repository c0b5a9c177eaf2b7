// Reads what formats/html/payload.rb wrote: JSON for the names, and columns of numbers for the big tables.

import { find } from "./dom.js";

/**
 * @typedef {object} Side One profile. A diff has two, the newer first.
 * @property {number} frames
 * @property {number} stacks
 * @property {number} rows
 * @property {number} events The timeline's entries of samples.
 * @property {number} spans Its entries of events, such as queries.
 * @property {number} duration In microseconds.
 * @property {string[]} facts When and how it was recorded.
 * @property {string[]} notes
 * @property {number[][]} sizes Beside a timeline, in order: microseconds, RSS and Ruby's heap. 0 is unknown.
 *
 * @typedef {object} SampleType
 * @property {string} name
 * @property {string} unit
 * @property {string} noun What follows its total.
 * @property {Record<string, string> | null} terms If its total is written as a sum: the term that each state goes to.
 * @property {boolean} estimated Whether its values have variances.
 *
 * @typedef {object} Traits What the report would do with a method.
 * @property {string} name
 * @property {string} place Its file and line, in short.
 * @property {number} line
 * @property {string} kind A key of KINDS in palette.js.
 * @property {string} [owner] The gem or binary that it belongs to.
 * @property {Record<string, string>} groups Its row by "gem" and by "library". With none, it is charged to its caller.
 * @property {number} [within] The method that a block is written in.
 * @property {boolean} [foldedByApp]
 * @property {boolean} [foldedByRuby]
 * @property {boolean} [isRuby]
 * @property {boolean} [isLibrary]
 * @property {boolean} [isCpuWait]
 *
 * @typedef {object} Rules The report's words and numbers.
 * @property {Record<string, [string, number, number][]>} scales By unit: a name, its size and its least value.
 * @property {[string, string][]} states Each with its name.
 * @property {string[]} waitingStates
 * @property {string} none The value of a label that a sample lacks.
 * @property {string} cpuWait
 * @property {string} lineless
 * @property {number} deviations How many standard deviations make a margin.
 * @property {number} confidence How many times in 100 a margin covers the truth.
 * @property {number} shortestChain
 * @property {number} unbranched A frame is a link in a chain while one callee keeps this much of the first link.
 *
 * @typedef {object} Lead The way to the stacks behind a finding or an event.
 * @property {string[]} label Filters, as the state has them.
 * @property {number} method The method of the app's line, or 0.
 *
 * @typedef {Lead & {message: string, advice: string, total: number, place: string | null}} Finding
 * @typedef {Lead & {name: string, count: number, total: number, place: string | null}} EventRow
 * @typedef {{kind: string, count: number, total: number, rows: EventRow[], more: number}} EventKind
 *
 * @typedef {object} Names
 * @property {string} title
 * @property {SampleType[]} types
 * @property {{type: string, app: boolean, ruby: boolean, idle: boolean, chains: boolean}} start The choices to open with.
 * @property {Rules} rules
 * @property {(Traits & {file: number})[]} methods From id 2.
 * @property {string} rest The name for time whose frames are all folded away.
 * @property {string[]} files
 * @property {[number, string][][]} sources For each file, the lines that were kept.
 * @property {{thread: string, state: string, labels: [string, string][]}[]} labelSets
 * @property {string[]} notices
 * @property {{type: string, totals: number[], text: string} | null} noise A diff's totals, if they may not differ.
 * @property {Side[]} sides
 * @property {Finding[]} findings
 * @property {EventKind[]} eventKinds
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

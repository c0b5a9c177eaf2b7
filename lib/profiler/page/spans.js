// The timeline's lanes of events, such as queries: one for each kind.

import { LANE_HEIGHT } from "./lanes.js";
import { passingSets } from "./weights.js";
/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */

/** See-through, so that an event inside another is darker. */
const SPAN_COLOUR = "#1f9d7a99";

export class SpanLane {
  /** @type {{start: number, length: number, name: string}[]} In order of their start. */
  spans = [];

  /** @param {string} kind @param {number} perPixel */
  constructor(kind, perPixel) {
    this.kind = kind;
    this.perPixel = perPixel;
  }

  /**
   * The event under a pixel that began last, which is the innermost.
   * @param {number} x
   */
  at(x) {
    const [from, to] = [x * this.perPixel, (x + 1) * this.perPixel];
    return this.spans.filter(({ start, length }) => start < to && start + length >= from).at(-1);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} top */
  draw(context, top) {
    context.fillStyle = SPAN_COLOUR;
    for (const { start, length } of this.spans) {
      context.fillRect(start / this.perPixel, top + 4, Math.max(1, length / this.perPixel), LANE_HEIGHT - 8);
    }
  }
}

/** @param {Model} model @param {State} state @param {number} width */
export function spanLanes(model, state, width) {
  const { spans, rows, labelSets, eventKinds, duration } = model;
  if (spans.count === 0) return [];
  const lanes = new Map(eventKinds.map(({ kind }) => [kind, new SpanLane(kind, duration / width)]));
  const passing = passingSets(model, state);
  for (let span = 0; span < spans.count; span++) {
    const set = rows.labels[spans.row[span]];
    if (!passing[set]) continue;
    const kind = labelSets[set].get("event") ?? "";
    const name = labelSets[set].get("event_name") ?? labelSets[set].get(kind) ?? "";
    lanes.get(kind)?.spans.push({ start: spans.start[span], length: spans.length[span], name });
  }
  return [...lanes.values()];
}

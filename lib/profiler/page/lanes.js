// What state each thread was in under each pixel of the timeline.

import { STATE_COLOURS } from "./palette.js";
import { passingSets } from "./weights.js";
/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */

export const LANE_HEIGHT = 20;

/** Waiting for work is drawn fainter than waiting within it. */
export const LANE_STATES = [...STATE_COLOURS, ["idle", "#8b93a11f"]].map(([key, colour]) => ({ key, colour }));

/** More would pass the largest canvas that a browser allows. The thread picker reaches the others. */
const MOST_LANES = 200;

const STATE_KEYS = [...STATE_COLOURS.keys()];

export class Lane {
  /** @param {string} key The thread's. @param {number} width @param {number} duration */
  constructor(key, width, duration) {
    this.key = key;
    this.width = width;
    this.perPixel = duration / width;
    this.times = new Float32Array(width * LANE_STATES.length);
  }

  /** @param {number} from @param {number} to @param {number} state An index into LANE_STATES. */
  add(from, to, state) {
    const { perPixel } = this;
    for (let x = Math.floor(from / perPixel); x * perPixel < to && x < this.width; x++) {
      this.times[x * LANE_STATES.length + state] += Math.min(to, (x + 1) * perPixel) - Math.max(from, x * perPixel);
    }
  }

  /**
   * The states under a pixel, each with the fraction of the pixel's time that it had.
   * @param {number} x
   */
  at(x) {
    const times = this.times.subarray(x * LANE_STATES.length, (x + 1) * LANE_STATES.length);
    const covered = times.reduce((sum, time) => sum + time, 0);
    const whole = Math.max(this.perPixel, covered);
    return LANE_STATES.flatMap((state, at) => (times[at] > 0 ? [{ ...state, share: times[at] / whole }] : []));
  }

  /** @param {CanvasRenderingContext2D} context @param {number} top */
  draw(context, top) {
    for (let x = 0; x < this.width; x++) {
      let y = top + LANE_HEIGHT - 2;
      for (const { colour, share } of this.at(x)) {
        const height = share * (LANE_HEIGHT - 4);
        context.fillStyle = colour;
        context.fillRect(x, (y -= height), 1, height);
      }
    }
  }
}

/**
 * The thread that ran for longest comes first.
 * @param {Model} model @param {State} state @param {number} width
 */
export function measureLanes(model, state, width) {
  const { events, rows, threads } = model;
  /** @type {Map<string, number>} */
  const running = new Map();
  for (let event = 0; event < events.count; event++) {
    const labels = rows.labels[events.row[event]];
    const key = threads[labels];
    if (rows.idle[events.row[event]] && !state.idle && key !== state.thread) continue;
    running.set(key, (running.get(key) ?? 0) + (model.waiting[labels] ? 0 : events.length[event]));
  }
  const ranked = [...running]
    .sort((a, b) => b[1] - a[1])
    .filter(([key], at) => at < MOST_LANES || key === state.thread);
  const lanes = new Map(ranked.map(([key]) => [key, new Lane(key, width, model.duration)]));

  const passing = passingSets(model, { ...state, thread: "" });
  const states = model.states.map((key) => STATE_KEYS.indexOf(key));
  for (let event = 0; event < events.count; event++) {
    const row = events.row[event];
    const labels = rows.labels[row];
    if (!passing[labels]) continue;
    const start = events.start[event];
    lanes
      .get(threads[labels])
      ?.add(start, start + events.length[event], rows.idle[row] ? STATE_KEYS.length : states[labels]);
  }
  return [...lanes.values()];
}

// The timeline's lane of the process's size: RSS, and Ruby's heap within it.

import { LANE_HEIGHT } from "./lanes.js";

export const SIZE_SERIES = [
  { name: "RSS", colour: "#7c6fd066" },
  { name: "Ruby heap", colour: "#7c6fd0" },
];

/** It is as high as this many lanes, one for each name. */
export const SIZE_ROWS = SIZE_SERIES.length;

export class SizeLane {
  /** @param {number[][]} readings @param {number} width @param {number} duration */
  constructor(readings, width, duration) {
    this.peak = Math.max(...readings.flatMap(([, ...sizes]) => sizes));
    /** Under each pixel, the largest of its readings, or else the last one before it. */
    this.pixels = /** @type {number[][]} */ ([]);
    let next = 0;
    for (let x = 0; x < width; x++) {
      const from = next;
      while (next < readings.length && readings[next][0] <= ((x + 1) * duration) / width) next++;
      const own = next > from ? readings.slice(from, next) : [readings[Math.max(next - 1, 0)]];
      this.pixels.push(own.reduce((most, reading) => (reading[1] >= most[1] ? reading : most)).slice(1));
    }
  }

  /** @param {number} x */
  at(x) {
    const sizes = this.pixels[Math.min(x, this.pixels.length - 1)];
    return SIZE_SERIES.flatMap((series, at) => (sizes[at] > 0 ? [{ ...series, bytes: sizes[at] }] : []));
  }

  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    for (let x = 0; x < this.pixels.length; x++) {
      for (const { colour, bytes } of this.at(x)) {
        const height = (bytes / this.peak) * (SIZE_ROWS * LANE_HEIGHT - 4);
        context.fillStyle = colour;
        context.fillRect(x, SIZE_ROWS * LANE_HEIGHT - 2 - height, 1, height);
      }
    }
  }
}

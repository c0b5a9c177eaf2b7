// Draws rows of boxes on the graph's canvas.

import { boxLabel } from "./caption.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Box, Row } from "./layout.js" */
/** @import { TreeNode } from "./trees.js" */

export const ROW_HEIGHT = 20;

const PADDING = 5;
const NARROWEST_LABEL = 26;

/** No screen has room for more characters, and measuring a huge name is slow. */
const LONGEST_LABEL = 600;

/** The fewest characters of a name that are worth showing. */
const SHORTEST_STUB = 3;

/**
 * The longest start of `head` that fits before an ellipsis and `tail`.
 * @param {string} head @param {string} tail @param {(text: string) => boolean} fits
 */
function cut(head, tail, fits) {
  let [low, high] = [0, head.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(`${head.slice(0, middle)}…${tail}`)) low = middle;
    else high = middle - 1;
  }
  return low >= SHORTEST_STUB ? `${head.slice(0, low)}…${tail}` : undefined;
}

/**
 * As much of a name as fits. The namespaces go first, then the end of the class, then the end of the method.
 * @param {CanvasRenderingContext2D} context @param {string} name @param {number} room
 */
function fitted(context, name, room) {
  /** @param {string} text */
  const fits = (text) => context.measureText(text).width <= room;
  const whole = name.slice(0, LONGEST_LABEL);
  const short = whole.replace(/\b(?:[A-Z]\w*::)+/g, "").replace(/^block \(\d+ levels\)/, "block");
  const [, owner = "", method = short] = /^((?:block in )?[A-Z]\w*)([#.].*)$/.exec(short) ?? [];
  return [whole, short].find(fits) ?? cut(owner, method, fits) ?? [method].find(fits) ?? cut(method, "", fits) ?? "";
}

/**
 * @param {CanvasRenderingContext2D} context @param {Analysis} analysis @param {Row[]} rows
 * @param {{top: number, height: number, zoomed: TreeNode, cursor: Box | undefined}} view
 */
export function paint(context, analysis, rows, { top, height, zoomed, cursor }) {
  const { palette, matches, model, state } = analysis;
  const last = Math.min(rows.length, Math.ceil((top + height) / ROW_HEIGHT));
  for (let index = Math.max(0, Math.floor(top / ROW_HEIGHT)); index < last; index++) {
    const y = index * ROW_HEIGHT - top;
    context.globalAlpha = 1;
    context.fillStyle = palette.faint;
    for (const [left, right] of rows[index].dust)
      context.fillRect(left, y, Math.max(0.5, right - left), ROW_HEIGHT - 1);

    for (const box of rows[index].boxes) {
      const { node, left } = box;
      const width = box.right - left - (box.right - left > 3 ? 1 : 0.5);
      const muted = matches ? !matches[node.method] : node.depth < zoomed.depth;
      context.globalAlpha = (muted ? 0.3 : 1) * (box.chain.length > 1 ? 0.6 : 1);
      context.fillStyle = palette.frame(model.methods[node.method], node);
      context.fillRect(left, y, width, ROW_HEIGHT - 1);

      context.globalAlpha = muted ? 0.6 : 1;
      context.fillStyle = context.strokeStyle = palette.text;
      if (width >= NARROWEST_LABEL) {
        context.fillText(
          fitted(context, boxLabel(analysis, box), width - 2 * PADDING),
          left + PADDING,
          y + ROW_HEIGHT / 2,
        );
      }
      if (box === cursor || (state.method > 0 && node.method === state.method)) {
        const line = (context.lineWidth = box === cursor ? 2 : 1);
        context.strokeRect(left + line / 2, y + line / 2, width - line, ROW_HEIGHT - 1 - line);
      }
    }
  }
}

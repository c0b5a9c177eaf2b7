// Draws rows of boxes on the graph's canvas.

import { boxName } from "./caption.js";
import { fitLabel } from "./labels.js";
/** @import { Analysis } from "./analysis.js" */
/** @import { Box, Row } from "./layout.js" */
/** @import { TreeNode } from "./trees.js" */

export const ROW_HEIGHT = 20;

const PADDING = 5;
const NARROWEST_LABEL = 34;

/**
 * @param {CanvasRenderingContext2D} context @param {Analysis} analysis @param {Row[]} rows
 * @param {{top: number, height: number, zoomed: TreeNode, cursor: Box | undefined}} view
 */
export function paint(context, analysis, rows, { top, height, zoomed, cursor }) {
  const { palette, matches, model, state, weights } = analysis;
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
      context.fillStyle = palette.frame(
        model.methods[node.method],
        weights.estimated ? { value: node.value, beside: 0 } : node,
      );
      context.fillRect(left, y, width, ROW_HEIGHT - 1);

      context.globalAlpha = muted ? 0.6 : 1;
      context.fillStyle = context.strokeStyle = palette.text;
      if (width >= NARROWEST_LABEL) {
        const hint = box.chain.length === 1 ? model.methods[node.method].hint : "";
        const label = fitLabel(context, boxName(analysis, box), hint, width - 2 * PADDING);
        context.fillText(label, left + PADDING, y + ROW_HEIGHT / 2);
      }
      if (box === cursor || (state.method > 0 && node.method === state.method)) {
        const line = (context.lineWidth = box === cursor ? 2 : 1);
        context.strokeRect(left + line / 2, y + line / 2, width - line, ROW_HEIGHT - 1 - line);
      }
    }
  }
}

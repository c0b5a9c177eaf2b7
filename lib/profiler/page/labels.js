// Shortens a frame's name to fit its box.

/** No screen has room for more characters. */
const LONGEST_LABEL = 600;

/** The fewest characters of a name that are worth showing. */
const SHORTEST_STUB = 3;

/**
 * Asking the canvas about every name would take most of a redraw, so it is asked once about each character.
 * @type {Map<string, number>}
 */
const characterWidths = new Map();

/** @param {CanvasRenderingContext2D} context @param {string} text */
function textWidth(context, text) {
  let sum = 0;
  for (const character of text) {
    let width = characterWidths.get(character);
    if (width === undefined) characterWidths.set(character, (width = context.measureText(character).width));
    sum += width;
  }
  return sum;
}

/**
 * The longest start of `head` that fits before an ellipsis and `tail`.
 * @param {CanvasRenderingContext2D} context @param {string} head @param {string} tail @param {number} room
 */
function cutLabel(context, head, tail, room) {
  let left = room - textWidth(context, `…${tail}`);
  let kept = "";
  for (const character of head) {
    if ((left -= textWidth(context, character)) < 0) break;
    kept += character;
  }
  return kept.length >= SHORTEST_STUB ? `${kept}…${tail}` : undefined;
}

/**
 * The hint goes first, then the namespaces, the end of the class and the end of the method. Of a block, whose name says
 * little, the hint stays longest.
 * @param {CanvasRenderingContext2D} context @param {string} name @param {string} hint @param {number} room
 */
export function fitLabel(context, name, hint, room) {
  /** @param {string} text */
  const fitting = (text) => (textWidth(context, text) <= room ? text : undefined);
  const whole = name.slice(0, LONGEST_LABEL);
  const brief = hint !== "" && /^(?:block |<)/.test(name) ? fitting(hint) : undefined;
  const fitted = fitting(`${whole} ${hint}`.trimEnd()) ?? brief ?? fitting(whole);
  if (fitted) return fitted;
  const short = whole.replace(/\b(?:[A-Z]\w*::)+/g, "").replace(/^block \(\d+ levels\)/, "block");
  const [, owner = "", method = short] = /^((?:block in )?[A-Z]\w*)([#.].*)$/.exec(short) ?? [];
  return (
    fitting(short) ??
    cutLabel(context, owner, method.replace(/^\./, ""), room) ??
    fitting(method) ??
    cutLabel(context, method, "", room) ??
    ""
  );
}

// The only way that the page makes elements. Strings become text nodes, so nothing in a profile is parsed as markup.

/** @typedef {Node | string | false | undefined} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Content} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, children);
  return made;
}

/** @param {Element} parent @param {Content[]} children */
export function fill(parent, children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * Like `fill`, for a row of buttons. The keyboard's focus stays on the one with its title, or else in its place.
 * Returns whether there was a focus and nothing to keep it on.
 * @param {Element} parent @param {Content[]} children
 */
export function refill(parent, children) {
  const focused = document.activeElement;
  const place = [...parent.children].findIndex((child) => child === focused);
  fill(parent, children);
  if (place < 0) return false;
  const buttons = [...parent.querySelectorAll("button")];
  const heir =
    buttons.find(({ title }) => title === focused?.getAttribute("title")) ?? buttons[place] ?? buttons.at(-1);
  heir?.focus();
  return !heir;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} colour */
export function swatch(colour) {
  const made = element("i", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/**
 * Paints a bar behind an element's text.
 * @template {HTMLElement} Target
 * @param {Target} target
 * @param {number} fraction
 */
export function withBar(target, fraction) {
  target.classList.add("bar");
  target.style.setProperty("--share", `${Math.min(100, Math.abs(fraction) * 100 || 0)}%`);
  return target;
}

/**
 * Clears a canvas, sizes it for this screen and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function blankCanvas(canvas, width, height) {
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/** @param {number} x @param {number} y @param {Content[]} children */
export function showTooltip(x, y, children) {
  const tooltip = find("tooltip", HTMLElement);
  fill(tooltip, children);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const top = y + 16 + height > innerHeight ? y - height - 20 : y + 16;
  tooltip.style.translate = `${Math.max(4, Math.min(x + 12, innerWidth - width - 4))}px ${Math.max(4, top)}px`;
}

export function hideTooltip() {
  find("tooltip", HTMLElement).hidden = true;
}

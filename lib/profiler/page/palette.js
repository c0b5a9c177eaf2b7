// What each colour means.

/** @import { Method, Model } from "./model.js" */
/** @import { Pair } from "./weights.js" */

/** @typedef {{label: string, hue: number, saturation: number, light: number, dark: number}} Tint */

/** @type {Record<string, Tint>} */
export const KINDS = {
  app: { label: "App", hue: 36, saturation: 96, light: 68, dark: 33 },
  gem: { label: "Gems", hue: 213, saturation: 72, light: 82, dark: 34 },
  stdlib: { label: "Standard library", hue: 180, saturation: 44, light: 76, dark: 27 },
  c: { label: "C methods", hue: 262, saturation: 62, light: 85, dark: 43 },
  jit: { label: "JIT code", hue: 125, saturation: 52, light: 72, dark: 30 },
  native: { label: "Native", hue: 68, saturation: 48, light: 69, dark: 26 },
  kernel: { label: "Kernel", hue: 318, saturation: 52, light: 78, dark: 36 },
  gc: { label: "GC", hue: 2, saturation: 82, light: 77, dark: 40 },
  waiting: { label: "Waiting", hue: 220, saturation: 8, light: 77, dark: 36 },
  other: { label: "Other", hue: 35, saturation: 14, light: 88, dark: 24 },
};

/** The states of a thread, in the order that a lane stacks them. */
export const STATE_COLOURS = new Map([
  ["running", "#3f8fe0"],
  ["gc", "#e5544b"],
  ["gvl_wait", "#c661d6"],
  ["blocked", "#8b93a159"],
]);

/** A C method that waits for this much of its time is drawn as a wait: it is the sleep or the read itself. */
const MOSTLY = 0.9;

/** @param {string} text */
function jitter(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) % 9973;
  return (hash % 7) - 3;
}

export class Palette {
  /** @param {boolean} dark @param {Model} model */
  constructor(dark, { isDiff }) {
    this.dark = dark;
    this.isDiff = isDiff;
    this.text = dark ? "#f2f4f7" : "#14181f";
    this.faint = "#8b93a138";
  }

  /** @param {string} kind @param {number} shade */
  kind(kind, shade = 0) {
    const { hue, saturation, light, dark } = KINDS[kind];
    return `hsl(${hue} ${this.dark ? saturation * 0.75 : saturation}% ${(this.dark ? dark : light) + shade}%)`;
  }

  /**
   * Red for growth and blue for shrinkage.
   * @param {number} fraction From -1, gone, to 1, new.
   */
  change(fraction) {
    const strength = Math.min(1, Math.abs(fraction) * 1.5);
    const lightness = this.dark ? 25 + strength * 17 : 90 - strength * 23;
    return `hsl(${fraction > 0 ? 4 : 213} ${Math.sqrt(strength) * (this.dark ? 68 : 88)}% ${lightness}%)`;
  }

  /** @param {Method} method @param {Pair} weight */
  frame({ kind, owner, file }, { value, beside }) {
    if (this.isDiff) return this.change((value - beside) / (Math.max(value, beside) || 1));
    if (kind === "c" && beside >= value * MOSTLY) return this.kind("waiting");
    return this.kind(kind, jitter(owner ?? file));
  }
}

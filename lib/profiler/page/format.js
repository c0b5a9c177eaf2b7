// Numbers as people read them, and as reporter/amounts.rb writes them.

/** @import { Rules } from "./payload.js" */

/** @type {Map<string, [string, number, number][]>} */
let scales = new Map();

/** @param {Rules} rules */
export function useScales(rules) {
  scales = new Map(Object.entries(rules.scales));
}

/**
 * The unit's name and size, and how many decimals give about three digits.
 * @param {number} value @param {string} unit
 */
function scaleOf(value, unit) {
  const [name, size] = scales.get(unit)?.find(([, , least]) => value >= least) ?? [unit === "count" ? "" : unit, 1];
  return { name, size, digits: size === 1 ? 0 : [9.995, 99.95].filter((bound) => value < bound * size).length };
}

/** @param {number} value @param {string} unit */
export function amount(value, unit) {
  const whole = Math.round(value);
  if (whole === 0) return "0";
  const { name, size, digits } = scaleOf(whole, unit);
  const number = (Math.round((whole * 10 ** digits) / size) / 10 ** digits).toFixed(digits);
  return `${number.replace(/\d{5,}/, (all) => all.replace(/\B(?=(?:\d{3})+$)/g, ","))} ${name}`.trim();
}

/**
 * A total and its parts in one unit, rounded so that they do add up.
 * @param {number[]} parts @param {string} unit
 */
export function equation(parts, unit) {
  /** @param {number[]} numbers */
  const add = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
  const { name, size, digits } = scaleOf(Math.round(add(parts)), unit);
  const scaled = parts.map((part) => Math.round(part) * 10 ** digits);
  const steps = scaled.map((part) => Math.floor(part / size));
  const total = Math.round(add(scaled) / size);
  const losers = [...scaled.keys()].sort((a, b) => (scaled[b] % size) - (scaled[a] % size));
  for (const at of losers.slice(0, total - add(steps))) steps[at]++;
  const [sum, ...terms] = [total, ...steps].map((count) => (count / 10 ** digits).toFixed(digits));
  return { total: `${sum} ${name}`.trim(), terms };
}

/**
 * How far an estimate may be from the truth, as reporter/margins.rb has it.
 * @param {number} value @param {number} variance @param {Rules} rules
 */
export function marginWidth(value, variance, { deviations }) {
  if (value <= 0) return 0;
  const half = (deviations ** 2 * variance) / value / 2;
  return Math.ceil(half + Math.sqrt(deviations ** 2 * variance + half ** 2));
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} difference @param {string} unit */
export function change(difference, unit) {
  if (Math.abs(difference) < 0.5) return "0";
  return (difference > 0 ? "+" : "-") + amount(Math.abs(difference), unit);
}

/** @param {number} after @param {number} before */
export function growth(after, before) {
  if (before === 0) return after === 0 ? "+0.0%" : "new";
  return `${after < before ? "-" : "+"}${((100 * Math.abs(after - before)) / before).toFixed(1)}%`;
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${amount(count, "count")} ${noun}${count === 1 ? "" : "s"}`;
}

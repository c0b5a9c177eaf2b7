// Numbers as people read them.

/** @type {Map<string, number>} */
const NANOSECONDS_IN = new Map([
  ["nanoseconds", 1],
  ["microseconds", 1e3],
  ["milliseconds", 1e6],
  ["seconds", 1e9],
]);

/** @type {[number, string][]} */
const TIME_STEPS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

/** @type {[number, string][]} */
const SIZE_STEPS = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
  [1, "B"],
];

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value @param {[number, string][]} steps */
function scaled(value, steps) {
  const [size, name] = steps.find(([step]) => value >= step) ?? steps[steps.length - 1];
  const number = value / size;
  return `${number >= 100 ? WHOLE.format(number) : Number(number.toPrecision(3))} ${name}`;
}

/** @param {string} unit */
export function isTime(unit) {
  return NANOSECONDS_IN.has(unit);
}

/** @param {number} value @param {string} unit */
export function amount(value, unit) {
  if (value === 0) return "0";
  const nanoseconds = NANOSECONDS_IN.get(unit);
  if (nanoseconds) return scaled(value * nanoseconds, TIME_STEPS);
  if (unit === "bytes") return scaled(value, SIZE_STEPS);
  return unit === "count" || unit === "" ? WHOLE.format(value) : `${WHOLE.format(value)} ${unit}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} difference @param {string} unit */
export function change(difference, unit) {
  if (Math.abs(difference) < 0.5) return "0";
  return (difference > 0 ? "+" : "−") + amount(Math.abs(difference), unit);
}

/** @param {number} after @param {number} before */
export function growth(after, before) {
  if (before === 0) return after === 0 ? "0.0%" : "new";
  if (after === 0) return "gone";
  return (after < before ? "−" : "+") + percent(Math.abs(after - before), before);
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// Everything that the user has chosen. It lives in the URL's hash, so it survives a reload, a link and the back button.

import { HIDDEN_METHOD } from "./model.js";
/** @import { Model } from "./model.js" */

/**
 * @typedef {object} State
 * @property {string} view "flame", "bottom-up", "time", "methods" or "events".
 * @property {string} type The sample type's name.
 * @property {string} thread A thread's title, or "" for all.
 * @property {string[]} label Filters: a key, then its value, then the next key.
 * @property {string} search
 * @property {boolean} app Fold away all but the app's code.
 * @property {boolean} ruby Fold away native and kernel frames.
 * @property {boolean} chains Draw a run of library frames that does not branch as one.
 * @property {boolean} idle Include idle threads.
 * @property {boolean} shares In a diff, scale the older profile to the newer one's total.
 * @property {boolean} before In a diff, take widths from the older profile.
 * @property {number[]} range Microseconds: empty, or a start and an end.
 * @property {number[]} zoom The keys of the nodes from the root to the zoomed one.
 * @property {number[]} span The part of the zoomed node in view: empty, or two fractions.
 * @property {number} focus The method that the graph is rooted at, or 0.
 * @property {number} method The selected method, or 0.
 * @property {string} sort A column of the table; a leading "-" reverses it.
 * @property {string} theme "light", "dark", or "" to follow the system.
 */

/** Browsers refuse to change the URL at the rate of a drag. */
const SAVE_DELAY_MS = 150;

/** @param {Model} model @returns {State} */
function defaultState(model) {
  return {
    ...model.start,
    view: "flame",
    thread: "",
    label: [],
    search: "",
    shares: false,
    before: false,
    range: [],
    zoom: [],
    span: [],
    focus: 0,
    method: 0,
    sort: "self",
    theme: "",
  };
}

/** @param {number[]} pair @param {number} limit */
function isInterval(pair, limit) {
  return pair.length === 2 && pair[0] >= 0 && pair[0] < pair[1] && pair[1] <= limit;
}

/**
 * A hash may be mistyped or come from another profile: whatever does not fit this one keeps its default.
 * @param {string} hash @param {Model} model @returns {State}
 */
function parseState(hash, model) {
  const given = new URLSearchParams(hash.slice(1));
  const defaults = defaultState(model);
  /** @param {"view" | "type" | "thread" | "theme"} key @param {string[]} allowed */
  const choice = (key, allowed) => allowed.find((value) => value === given.get(key)) ?? defaults[key];
  /** @param {"app" | "ruby" | "chains" | "idle" | "shares" | "before"} key */
  const flag = (key) => (given.has(key) ? given.get(key) === "1" : defaults[key]);
  /** @param {string} key */
  const numbers = (key) => given.get(key)?.split("_").map(Number) ?? [];
  /** @param {string} key */
  const method = (key) => numbers(key).find((id) => id > HIDDEN_METHOD && model.methods[id]) ?? 0;
  const timed = model.events.count > 0;

  return {
    view: choice("view", [
      "bottom-up",
      "methods",
      ...(timed ? ["time"] : []),
      ...(model.eventKinds.length > 0 ? ["events"] : []),
    ]),
    type: choice(
      "type",
      model.types.map(({ name }) => name),
    ),
    thread: choice("thread", model.threads),
    theme: choice("theme", ["light", "dark"]),
    label: given.getAll("label").length % 2 === 0 ? given.getAll("label") : [],
    search: given.get("search") ?? "",
    sort: given.get("sort") ?? defaults.sort,
    app: flag("app"),
    ruby: flag("ruby"),
    chains: flag("chains"),
    idle: flag("idle"),
    shares: model.isDiff && flag("shares"),
    before: model.isDiff && flag("before"),
    range: timed && isInterval(numbers("range"), model.duration) ? numbers("range") : [],
    span: isInterval(numbers("span"), 1) ? numbers("span") : [],
    zoom: numbers("zoom"),
    focus: method("focus"),
    method: method("method"),
  };
}

/** @param {State} state @param {Model} model */
function stateHash(state, model) {
  const defaults = new Map(Object.entries(defaultState(model)));
  const hash = new URLSearchParams();
  for (const [key, value] of Object.entries(state)) {
    if (String(value) === String(defaults.get(key))) continue;
    if (key === "label") for (const word of state.label) hash.append(key, word);
    else if (Array.isArray(value)) hash.set(key, value.join("_"));
    else hash.set(key, String(typeof value === "boolean" ? Number(value) : value));
  }
  return `#${hash}`;
}

/** @param {State} state */
export function labelFilters(state) {
  return new Map(state.label.flatMap((key, at) => (at % 2 === 0 ? [[key, state.label[at + 1]]] : [])));
}

/**
 * The element that shows the chosen view.
 * @param {State} state
 */
export function viewId({ view }) {
  return view === "methods" || view === "events" ? view : "graph";
}

export class Store {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pending;
  /** The gesture that made the last step of the history, while it goes on. */
  #gesture = "";

  /** @param {Model} model @param {() => void} changed */
  constructor(model, changed) {
    this.model = model;
    this.changed = changed;
    this.state = parseState(location.hash, model);
    addEventListener("popstate", () => {
      clearTimeout(this.#pending);
      this.#pending = undefined;
      this.#gesture = "";
      this.state = parseState(location.hash, model);
      changed();
    });
  }

  /**
   * One step that the back button undoes.
   * @param {Partial<State>} changes
   */
  set(changes) {
    this.#step(changes, "");
  }

  /**
   * One of the many small changes of a gesture, such as a drag or typing. The back button undoes them all at once.
   * @param {Partial<State>} changes @param {string} gesture
   */
  adjust(changes, gesture) {
    if (gesture !== this.#gesture) return this.#step(changes, gesture);
    this.state = { ...this.state, ...changes };
    clearTimeout(this.#pending);
    this.#pending = setTimeout(() => this.#save(), SAVE_DELAY_MS);
    this.changed();
  }

  endGesture() {
    this.#gesture = "";
  }

  /** @param {string} key @param {string | undefined} value Undefined removes the filter. */
  filter(key, value) {
    const filters = labelFilters(this.state);
    if (value === undefined) filters.delete(key);
    else filters.set(key, value);
    this.set({ label: [...filters].flat() });
  }

  /** @param {Partial<State>} changes @param {string} gesture */
  #step(changes, gesture) {
    this.#save();
    const before = stateHash(this.state, this.model);
    this.state = { ...this.state, ...changes };
    const hash = stateHash(this.state, this.model);
    if (hash !== before) history.pushState(null, "", hash);
    this.#gesture = hash === before ? "" : gesture;
    this.changed();
  }

  #save() {
    if (this.#pending === undefined) return;
    clearTimeout(this.#pending);
    this.#pending = undefined;
    history.replaceState(null, "", stateHash(this.state, this.model));
  }
}

// The keys that work anywhere on the page. A control names its own key in aria-keyshortcuts.

import { find } from "./dom.js";
import { NO_METHOD } from "./model.js";
import { viewId } from "./state.js";
/** @import { Store } from "./state.js" */

/** @param {Store} store */
export function focusView(store) {
  find(viewId(store.state), HTMLElement).focus({ preventScroll: true });
}

/**
 * Each press undoes one thing, the most fleeting first.
 * @param {Store} store @param {boolean} searching
 */
function stepBack(store, searching) {
  const { search, zoom, span, method, focus, range } = store.state;
  if (!searching && zoom.length + span.length + method > 0) store.set({ zoom: [], span: [], method: NO_METHOD });
  else if (searching || search !== "") store.set({ search: "" });
  else if (focus !== NO_METHOD) store.set({ focus: NO_METHOD });
  else if (range.length > 0) store.set({ range: [] });
  focusView(store);
}

/** @param {Store} store */
export function listenForShortcuts(store) {
  const search = find("search", HTMLInputElement);
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    document.body.classList.add("keyed");
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (find("help", HTMLDialogElement).open) return;

    if (key === "Escape") {
      stepBack(store, target === search);
    } else if (modified ? key === "f" && target !== search : key === "/" && target !== search) {
      search.focus();
      search.select();
    } else {
      if (modified || target === search || target instanceof HTMLSelectElement) return;
      const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
      if (!(control instanceof HTMLElement) || control.closest("[hidden]")) return;
      control.click();
      if (control.closest("#views")) focusView(store);
    }
    event.preventDefault();
  });
}

// Reads the profile and keeps every part of the page in step with the user's choices.

import { Analysis } from "./analysis.js";
import { Controls } from "./controls.js";
import { find, hideTooltip } from "./dom.js";
import { EventTable, showFindings } from "./events.js";
import { useScales } from "./format.js";
import { Graph } from "./graph.js";
import { Model } from "./model.js";
import { Panel } from "./panel.js";
import { readPayload } from "./payload.js";
import { Pickers } from "./pickers.js";
import { focusView, listenForShortcuts } from "./shortcuts.js";
import { Store, viewId } from "./state.js";
import { Summary } from "./summary.js";
import { MethodTable } from "./table.js";
import { Timeline } from "./timeline.js";

async function openPage() {
  const { names, columns } = await readPayload();
  useScales(names.rules);
  const model = new Model(names, columns);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const store = new Store(model, render);
  const analysis = new Analysis(model, store, prefersDark);
  const parts = [
    new Summary(analysis),
    new Controls(analysis),
    new Pickers(analysis),
    ...(model.events.count > 0 ? [new Timeline(analysis)] : []),
  ];
  const [graph, table, panel] = [new Graph(analysis), new MethodTable(analysis), new Panel(analysis)];
  const views = { graph, methods: table, events: new EventTable(analysis) };
  const aside = find("panel", HTMLElement);

  function render() {
    const shown = viewId(store.state);
    const viewing = document.activeElement?.closest("#graph, #methods, #events");
    document.documentElement.style.colorScheme = analysis.palette.dark ? "dark" : "light";
    for (const id of Object.keys(views)) find(id, HTMLElement).hidden = id !== shown;
    if (viewing?.matches("[hidden]")) focusView(store);
    hideTooltip();
    for (const part of [...parts, views[shown]]) part.render();

    // The panel reads the whole profile, so it waits until the graph is on the screen.
    if (aside.ariaBusy === "true") return;
    aside.ariaBusy = "true";
    requestAnimationFrame(() =>
      setTimeout(() => {
        aside.ariaBusy = "false";
        panel.render();
      }),
    );
  }

  find("loading", HTMLElement).hidden = true;
  find("page", HTMLElement).hidden = false;
  showFindings(analysis);
  render();
  prefersDark.addEventListener("change", render);
  listenForShortcuts(store);
  focusView(store);
}

openPage().catch((error) => {
  const message = find("loading", HTMLElement);
  message.textContent = `This profile cannot be shown: ${error.message}`;
  message.hidden = false;
  throw error;
});

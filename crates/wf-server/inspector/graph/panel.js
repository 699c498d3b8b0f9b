// A version's graph, one flow at a time, with its controls.

import { fill, h } from "../../widget/chat/dom.js";
import { graphOf } from "../api.js";
import { button } from "../parts/controls.js";
import { fail, loading } from "../parts/states.js";
import { paint } from "./paint.js";
import { Viewport } from "./viewport.js";

/** The flow that most sessions have entered. @param {Traffic | undefined} traffic */
function busiest(traffic) {
  const entered = Object.entries(traffic?.flows ?? {}).map(([flow, states]) => ({
    flow,
    most: Math.max(...Object.values(states).map((it) => it.entered)),
  }));
  return entered.sort((a, b) => b.most - a.most)[0]?.flow;
}

/** Whether the way has gone along an edge or to a state that is not drawn. @param {Flow} flow @param {Way | undefined} way */
const leaves = (flow, way) =>
  way?.hops.some(
    (hop) =>
      hop.flow === flow.flow &&
      !(hop.exit
        ? flow.edges.some((it) => it.from === hop.index && it.exit === hop.exit)
        : flow.states.some((it) => it.index === hop.index)),
  );

export class GraphPanel {
  #viewport = new Viewport();
  /** @type {HTMLSelectElement} */
  #flows = h("select", { "aria-label": "Flow", onchange: () => this.#draw(this.#flows.value) });
  #all = h("input", { type: "checkbox", onchange: () => this.#draw(this.#flows.value) });
  #about = h("span", "quiet about");
  #caption = h("p", { class: "caption", role: "status" });
  #cover = h("div", "cover", loading());
  element = h(
    "section",
    { class: "pane graph", "aria-label": "Graph" },
    h("header", "", this.#flows, this.#about, h("label", "check", this.#all, "All edges")),
    h(
      "div",
      "canvas",
      this.#viewport.element,
      this.#caption,
      h(
        "div",
        "zoom",
        button("Zoom in", () => this.#viewport.zoom(1.25), { icon: "plus", look: "bare" }),
        button("Zoom out", () => this.#viewport.zoom(0.8), { icon: "minus", look: "bare" }),
        button("Fit the graph", () => this.#viewport.fit(), { icon: "fit", look: "bare" }),
      ),
      this.#cover,
    ),
  );
  /** @type {{workflow: string, version: string, overlay: Overlay}} */
  #wanted = { workflow: "", version: "", overlay: {} };
  /** @type {Flow | undefined} */
  #shown;
  #draws = 0;

  /** It turns to the flow that the overlay is about. @param {string} workflow @param {string} version @param {Overlay} overlay */
  show(workflow, version, overlay = {}) {
    this.#wanted = { workflow, version, overlay };
    return this.#draw(
      overlay.focus?.flow ?? overlay.way?.at.at(-1)?.flow ?? busiest(overlay.traffic) ?? this.#flows.value,
    );
  }

  /** @param {string} name */
  async #draw(name) {
    const [{ workflow, version, overlay }, draw] = [this.#wanted, ++this.#draws];
    /** @param {Graph} graph */
    const chosen = ({ flows }) =>
      flows.find((it) => it.flow === name) ??
      flows.find((it) => it.flow === workflow) ??
      flows.find((it) => it.for_users) ??
      flows[0];
    try {
      let graph = await graphOf(workflow, version, this.#all.checked);
      if (leaves(chosen(graph), overlay.way)) graph = await graphOf(workflow, version, true);
      if (draw === this.#draws) this.#put(graph, chosen(graph), overlay);
    } catch (error) {
      if (draw === this.#draws) fail(this.#cover, error, () => this.#draw(name));
    }
  }

  /** @param {Graph} graph @param {Flow} flow @param {Overlay} overlay */
  #put(graph, flow, overlay) {
    const { way, focus } = overlay;
    const place = [focus, ...(way?.at ?? []).toReversed()].find((it) => it?.flow === flow.flow);
    const isNew = flow !== this.#shown;
    this.#shown = flow;
    fill(this.#cover);
    fill(
      this.#flows,
      graph.flows.map((it) => h("option", { value: it.flow, selected: it === flow }, it.flow)),
    );
    fill(this.#about, flow.about);
    const verb = overlay.breaks ? "Breaks the rule at " : way?.ended ? "Ended at " : "At ";
    const crumbs = way?.at.map((it, index) => [
      index ? " › " : verb,
      h("button", { type: "button", class: "link", onclick: () => this.#draw(it.flow) }, `${it.flow}.${it.state}`),
    ]);
    fill(this.#caption, crumbs);
    fill(this.#viewport.stage, paint(flow, overlay));
    this.#viewport.show(
      flow,
      flow.states.find((it) => it.index === place?.index)?.bounds ?? (isNew ? flow.start : undefined),
      isNew,
    );
  }
}

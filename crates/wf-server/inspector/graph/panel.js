// A version's graph, with its controls: the way that a turn took, or else one whole flow.

import { fill, h, svg } from "../../widget/chat/dom.js";
import { graphOf } from "../api.js";
import { button, segments } from "../parts/controls.js";
import { fail, loading } from "../parts/states.js";
import { paint } from "./paint.js";
import { tags } from "./tags.js";
import { trail } from "./trail.js";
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

const VIEWS = [
  ["turn", "This turn"],
  ["flow", "Whole flow"],
];

export class GraphPanel {
  #tags = svg("g");
  #viewport = new Viewport((scale) => fill(this.#tags, this.#shown && tags(this.#shown, this.#wanted.overlay, scale)));
  #trail = h("div", { class: "trail", tabindex: 0, role: "group", "aria-label": "This turn's way", hidden: true });
  #views = segments("Graph shows", VIEWS, "turn", (view) => this.#switchTo(view));
  /** @type {HTMLSelectElement} */
  #flows = h("select", { "aria-label": "Flow", onchange: () => this.#draw(this.#flows.value) });
  #all = h("input", { type: "checkbox", onchange: () => this.#draw(this.#flows.value) });
  #about = h("span", "quiet about");
  #choice = h("div", "choice", this.#flows, this.#about, h("label", "check", this.#all, "All edges"));
  #caption = h("p", { class: "caption", role: "status" });
  #zoom = h(
    "div",
    "zoom",
    button("Zoom out", () => this.#viewport.zoom(0.8), { icon: "minus", look: "bare" }),
    button("Zoom in", () => this.#viewport.zoom(1.25), { icon: "plus", look: "bare" }),
    button("Fit the graph", () => this.#viewport.fit(), { icon: "fit", look: "bare" }),
  );
  #cover = h("div", "cover", loading());
  element = h(
    "section",
    { class: "pane graph", "aria-label": "Graph" },
    h("header", "", this.#views, this.#choice),
    h("div", "canvas", this.#viewport.element, this.#trail, this.#cover),
    h("footer", "", this.#caption, this.#zoom),
  );
  /** @type {{workflow: string, version: string, overlay: Overlay}} */
  #wanted = { workflow: "", version: "", overlay: {} };
  /** @type {Flow | undefined} */
  #shown;
  #view = "turn";
  #draws = 0;

  constructor() {
    this.#views.hidden = true;
    new ResizeObserver(() => this.#revealCurrent()).observe(this.#trail);
  }

  /** It turns to the flow that the overlay is about. @param {string} workflow @param {string} version @param {Overlay} overlay */
  show(workflow, version, overlay = {}) {
    this.#wanted = { workflow, version, overlay };
    return this.#switchTo(this.#view);
  }

  /** @param {string} view @param {Place} [place] to turn to */
  #switchTo(view, place) {
    const { focus, way, traffic } = this.#wanted.overlay;
    this.#view = view;
    VIEWS.forEach(([name], index) => (this.#views.children[index].ariaPressed = String(name === view)));
    return this.#draw((place ?? focus ?? way?.at.at(-1))?.flow ?? busiest(traffic) ?? this.#flows.value, place);
  }

  /** @param {string} name @param {Place} [place] */
  async #draw(name, place) {
    const [{ workflow, version, overlay }, draw] = [this.#wanted, ++this.#draws];
    const isTrail = this.#view === "turn" && overlay.passages !== undefined;
    /** @param {Graph} graph */
    const chosen = ({ flows }) =>
      flows.find((it) => it.flow === name) ??
      flows.find((it) => it.flow === workflow) ??
      flows.find((it) => it.for_users) ??
      flows[0];
    try {
      let graph = await graphOf(workflow, version, isTrail || this.#all.checked);
      if (leaves(chosen(graph), overlay.way)) graph = await graphOf(workflow, version, true);
      if (draw !== this.#draws) return;
      this.#frame(overlay, isTrail);
      if (isTrail) this.#putTrail(graph, overlay);
      else this.#putFlow(graph, chosen(graph), overlay, place);
    } catch (error) {
      if (draw === this.#draws) fail(this.#cover, error, () => this.#draw(name, place));
    }
  }

  /** What surrounds the picture. @param {Overlay} overlay @param {boolean} isTrail */
  #frame({ way, breaks, passages }, isTrail) {
    const hadFocus = this.#trail.contains(document.activeElement);
    for (const it of [this.#cover, this.#trail, this.#viewport.stage]) fill(it);
    for (const it of [this.#choice, this.#zoom, this.#viewport.element]) it.hidden = isTrail;
    [this.#trail.hidden, this.#views.hidden] = [!isTrail, !passages];
    if (hadFocus) (isTrail ? this.#trail : this.#viewport.element).focus();
    const verb = breaks ? "Breaks the rule at " : way?.ended ? "Ended at " : "At ";
    const crumbs = way?.at.map((it, index) => [
      index ? " › " : verb,
      h(
        "button",
        { type: "button", class: "link", onclick: () => this.#switchTo("flow", it) },
        `${it.flow}.${it.title}`,
      ),
    ]);
    fill(this.#caption, crumbs);
  }

  /** @param {Graph} graph @param {Overlay} overlay */
  #putTrail(graph, overlay) {
    this.#shown = undefined;
    fill(
      this.#trail,
      trail(graph, overlay, (place) => this.#switchTo("flow", place)),
    );
    this.#revealCurrent();
  }

  /** The trail ends with it. */
  #revealCurrent() {
    this.#trail.scrollTop = this.#trail.scrollHeight;
  }

  /** @param {Graph} graph @param {Flow} flow @param {Overlay} overlay @param {Place | undefined} wanted */
  #putFlow(graph, flow, overlay, wanted) {
    const { way, focus } = overlay;
    const place = [wanted, focus, ...(way?.at ?? []).toReversed()].find((it) => it?.flow === flow.flow);
    const isNew = flow !== this.#shown;
    this.#shown = flow;
    fill(
      this.#flows,
      graph.flows.map((it) => h("option", { value: it.flow, selected: it === flow }, it.flow)),
    );
    fill(this.#about, flow.about);
    fill(this.#viewport.stage, paint(flow, overlay), this.#tags);
    this.#viewport.show(
      flow,
      flow.states.find((it) => it.index === place?.index)?.bounds ?? (isNew ? flow.start : undefined),
      isNew,
    );
  }
}

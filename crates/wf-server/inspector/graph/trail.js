// The way that one turn took, state by state and across sub-flows. The ways that it did not take are folded.

import { classes, h } from "../../widget/chat/dom.js";
import { words } from "../../widget/chat/values.js";
import { count } from "../parts/format.js";

/** @typedef {{place: Place, exit: string | null, drawn: DrawnState | undefined}} Stop `exit` is null if it was not left. */
/** @typedef {{name: string, flow: Flow | undefined, depth: number, stops: Stop[]}} Leg Stops in a row within one flow. */

/** @param {Place | undefined} one @param {Place} other */
const isSame = (one, other) => one?.flow === other.flow && one.index === other.index;

/** Ends where the session is, even if the turn did not run that state. @param {Graph} graph @param {Overlay} overlay */
function stopsOf({ flows }, { passages = [], way }) {
  /** @type {Stop[]} */
  const stops = [];
  /** @param {Place} place @param {string | null} exit */
  const add = (place, exit) => {
    const last = stops.at(-1);
    // A state that waits for a call or a reader comes again with each answer.
    if (last && last.exit === null && isSame(last.place, place)) return void (last.exit = exit);
    // Nothing, if the turn moved the session to another version.
    const states = flows.find((it) => it.flow === place.flow)?.states;
    stops.push({ place, exit, drawn: states?.find((it) => it.index === place.index && it.name === place.state) });
  };
  for (const it of passages) add(it, it.edge_label);
  const current = way?.at.at(-1);
  if (current && !isSame(stops.at(-1)?.place, current)) add(current, null);
  return stops;
}

/** How much deeper the flow of a stop lies than that of the one before. @param {Stop | undefined} before @param {Stop} stop */
function descent(before, stop) {
  if (before?.drawn?.shape === "subflow" && before.exit === null) return 1;
  return before?.drawn?.shape === "ending" && stop.drawn?.shape === "subflow" && stop.exit !== null ? -1 : 0;
}

/** @param {Graph} graph @param {Stop[]} stops */
function legsOf({ flows }, stops) {
  /** @type {Leg[]} */
  const legs = [];
  stops.forEach((stop, index) => {
    const [name, before, last] = [stop.place.flow, stops[index - 1], legs.at(-1)];
    if (last?.name === name && before.drawn?.shape !== "ending") return void last.stops.push(stop);
    const step = descent(before, stop);
    const known = step > 0 ? undefined : legs.findLast((it) => it.name === name);
    const depth = known?.depth ?? (last?.depth ?? 0) + step;
    legs.push({ name, flow: flows.find((it) => it.flow === name), depth, stops: [stop] });
  });
  return legs;
}

/** A state that only sets or says something, and goes on. @param {Stop} stop */
const isPlain = ({ drawn, exit }) => drawn?.shape === "step" && exit === "next";

/** Plain states in a row share a line. @param {Stop[]} stops */
function stretches(stops) {
  /** @type {Stop[][]} */
  const all = [];
  for (const stop of stops) {
    const last = all.at(-1);
    if (last && isPlain(last[0]) && isPlain(stop)) last.push(stop);
    else all.push([stop]);
  }
  return all;
}

/** @param {Flow | undefined} flow @param {Stop} stop @param {Overlay} overlay */
function untaken(flow, { place, exit, drawn }, { way, turn }) {
  if (!flow || !drawn) return null;
  const taken = way?.hops.filter((it) => it.flow === place.flow && it.index === place.index && it.turn === turn);
  const edges = flow.edges.filter((edge) => edge.from === place.index && !taken?.some((it) => it.exit === edge.exit));
  /** @param {DrawnEdge} edge */
  const line = ({ tooltip, to }) => h("li", "", `${tooltip} → ${flow.states.find((it) => it.index === to)?.title}`);
  const summary = exit === null ? `${count(edges.length, "way")} on` : count(edges.length, "other way");
  return edges.length > 0 && h("details", "", h("summary", "", summary), h("ul", "", edges.map(line)));
}

/** @param {Graph} graph with all of its edges @param {Overlay} overlay @param {(place: Place) => unknown} open */
export function trail(graph, overlay, open) {
  const stops = stopsOf(graph, overlay);
  const legs = legsOf(graph, stops);
  const top = Math.min(...legs.map((it) => it.depth));

  /** @param {Stop} stop */
  function state(stop) {
    const { place, drawn } = stop;
    return h(
      "button",
      {
        type: "button",
        class: classes("state taken", drawn?.shape, stop === stops.at(-1) && "current"),
        title: drawn?.tooltip,
        onclick: () => open(place),
      },
      h("span", "name", drawn?.title ?? place.title),
      drawn && !isPlain(stop) && [" ", h("span", "kind", drawn.kind), " ", drawn.details.join(" ")],
    );
  }

  /** @param {Leg} leg */
  function section({ name, flow, depth, stops: own }) {
    const rows = stretches(own).map((stretch) => {
      const last = stretch[stretch.length - 1];
      const states = stretch.map((it) => [state(it), it !== last && h("span", "onward", "→")]);
      const goesOn = last !== own.at(-1) && last.exit !== null;
      return h(
        "li",
        "",
        h("div", "stretch", states, !isPlain(last) && untaken(flow, last, overlay)),
        last !== own.at(-1) && h("p", "exit", goesOn ? last.exit !== "next" && last.exit : "interrupted"),
      );
    });
    const about = flow && flow.about !== words(name) && h("span", "quiet", ` · ${flow.about}`);
    const element = h("section", "leg", h("h2", "", name, about), h("ol", "", rows));
    element.style.setProperty("--depth", String(depth - top));
    return element;
  }

  return [!overlay.passages?.length && h("p", "quiet", "This turn ran no state."), legs.map(section)];
}

// Where users stop or are misunderstood.

import { h } from "../../widget/chat/dom.js";
import { words } from "../../widget/chat/values.js";
import { address } from "../address.js";
import { row, table } from "../parts/controls.js";
import { figure, percent } from "../parts/figures.js";
import { count, number } from "../parts/format.js";
import { empty, notice } from "../parts/states.js";

/** @typedef {{flow: string, state: string, name: Child, here: StateTraffic}} Stop */

/** @param {StateTraffic} it */
const trouble = (it) => it.waiting + it.dropped + it.misses;

/** @param {Traffic} traffic @param {Graph} graph @param {(overlay: Overlay) => unknown} draw @returns {Stop[]} */
function stops(traffic, graph, draw) {
  const drawn = graph.flows.flatMap(({ flow, states }) =>
    states.map(({ name: state, title, index }) => {
      const onclick = () => draw({ traffic, focus: { flow, state, title, index } });
      const name = h(
        "button",
        { type: "button", class: "link", onclick },
        h("code", "", title),
        h("span", "gist", flow),
      );
      return { flow, state, name, here: traffic.flows[flow]?.[index] };
    }),
  );
  const removed = Object.entries(traffic.removed).flatMap(([flow, states]) =>
    Object.entries(states).map(([state, here]) => {
      return { flow, state, here, name: [h("code", "", state), h("span", "gist", `${flow}, since removed`)] };
    }),
  );
  return [...drawn, ...removed].filter((it) => it.here && trouble(it.here) > 0);
}

/** @param {Stop} stop @param {Query} scope */
const line = ({ flow, state, name, here }, scope) =>
  row([
    name,
    number(here.entered),
    here.waiting ? h("a", { href: address("sessions", { ...scope, flow, state }) }, number(here.waiting)) : 0,
    [
      number(here.dropped),
      Object.entries(here.dropped_by).map(([reason, amount], _, all) =>
        h("span", "gist", all.length > 1 && `${number(amount)} `, words(reason)),
      ),
    ],
    number(here.misses),
  ]);

/**
 * @param {Traffic} traffic @param {Graph} graph with all of its states @param {(overlay: Overlay) => unknown} draw
 * @param {string | null} version if only that one is counted
 */
export function trafficTable(traffic, graph, draw, version) {
  if (!traffic.sessions)
    return empty("graph", "No traffic yet", "Once sessions have run, the graph shows where they went.");
  const worst = stops(traffic, graph, draw).sort((a, b) => trouble(b.here) - trouble(a.here));
  /** @param {"waiting" | "dropped" | "misses"} name */
  const total = (name) => number(worst.reduce((sum, it) => sum + it.here[name], 0));
  const lines = worst.map((it) => line(it, { version }));
  const stopped = table(["State", "Came", "Waiting", "Left", "Missed"], h("tbody", "", lines));
  stopped.append(h("tfoot", "", row(["In all", "", total("waiting"), total("dropped"), total("misses")])));
  return [
    h(
      "div",
      "figures",
      figure("sessions", number(traffic.sessions)),
      figure("messages", number(traffic.messages)),
      figure("understood", percent(traffic.messages - traffic.misses, traffic.messages)),
    ),
    traffic.diverging > 0 && notice("warn", `${count(traffic.diverging, "session")} could not be replayed to the end.`),
    h("h2", "", "Where users stop"),
    worst.length
      ? h("div", "counts", stopped)
      : h("p", "quiet", "Nobody has stopped or been misunderstood within a flow."),
    h(
      "p",
      "quiet small",
      `Of the worker's latest 1,000 sessions, on ${version ? "this version" : "all versions"}. Left: the task ended there unfinished, also if it was turned down or handed over. Missed: messages that were not understood.`,
    ),
  ];
}

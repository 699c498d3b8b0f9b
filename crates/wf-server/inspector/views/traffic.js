// Where users stop or are misunderstood.

import { h } from "../../widget/chat/dom.js";
import { address, sessionLink } from "../address.js";
import { row, table } from "../parts/controls.js";
import { count, number, when } from "../parts/format.js";
import { empty, notice } from "../parts/states.js";

/** @param {string} label @param {string} value */
const figure = (label, value) => h("div", "figure", h("strong", "", value), h("span", "quiet", label));

/** @param {Traffic} traffic @param {Graph} graph @param {(overlay: Overlay) => unknown} draw */
export function trafficTable(traffic, graph, draw) {
  if (!traffic.sessions)
    return empty("graph", "No traffic yet", "Once sessions have run on this version, the graph shows where they went.");
  const states = graph.flows.flatMap(({ flow, states }) =>
    states.map(({ name, index }) => ({ place: { flow, state: name, index }, here: traffic.flows[flow]?.[index] })),
  );
  /** @param {StateTraffic | undefined} it */
  const trouble = (it) => (it ? it.waiting + it.dropped + it.misses : 0);
  const worst = states.filter((it) => trouble(it.here) > 0).sort((a, b) => trouble(b.here) - trouble(a.here));
  const lines = worst.map(({ place, here }) =>
    row([
      h(
        "button",
        { type: "button", class: "link", onclick: () => draw({ traffic, focus: place }) },
        h("code", "", place.state),
        h("span", "gist", place.flow),
      ),
      number(here.entered),
      here.waiting
        ? h(
            "a",
            { href: address("sessions", { flow: place.flow, state: place.state, version: graph.version }) },
            number(here.waiting),
          )
        : 0,
      number(here.dropped),
      number(here.misses),
    ]),
  );
  const understood = traffic.messages
    ? `${Math.floor((100 * (traffic.messages - traffic.misses)) / traffic.messages)}%`
    : "–";
  return [
    h(
      "div",
      "figures",
      figure("sessions", number(traffic.sessions)),
      figure("messages", number(traffic.messages)),
      figure("understood", understood),
    ),
    traffic.diverging > 0 && notice("warn", `${count(traffic.diverging, "session")} could not be replayed to the end.`),
    h("h2", "", "Where users stop"),
    lines.length
      ? h("div", "counts", table(["State", "Came", "Waiting", "Left", "Missed"], h("tbody", "", lines)))
      : h("p", "quiet", "Nobody has stopped or been misunderstood within a flow."),
    h(
      "p",
      "quiet small",
      "Of the worker's latest 1,000 sessions, those on this version. The edges count sessions. Left: cancelled, asked for a person, or timed out. Missed: messages that were not understood.",
    ),
  ];
}

/** @param {Traffic} traffic */
export function missList({ missed, misses, messages }) {
  if (!misses)
    return empty(
      "check",
      messages ? "Every message was understood" : "No messages yet",
      "Messages that a reader makes nothing of appear here, to become examples.",
    );
  return [
    h(
      "p",
      "quiet",
      `${number(misses)} of ${count(messages, "message")}${misses > missed.length ? `; these are the latest ${missed.length}` : ""}.`,
    ),
    h(
      "ul",
      "misses",
      missed.map(({ session, turn, at, text, place }) =>
        h(
          "li",
          "",
          sessionLink(session, turn, h("span", { class: "written", dir: "auto" }, text)),
          h("span", "gist", place ? h("code", "", `${place.flow}.${place.state}`) : "between tasks", " · ", when(at)),
        ),
      ),
    ),
  ];
}

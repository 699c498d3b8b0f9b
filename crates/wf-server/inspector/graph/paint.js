// One flow as SVG, from the worker's layout, with a way or traffic over it.

import { classes, svg } from "../../widget/chat/dom.js";
import { number } from "../parts/format.js";

const [LINE, ASCENT] = [16, 12];
const [PILL_COLUMN, PILL_ROW] = [6.7, 21];

/** @param {Arrow} arrow */
const arrow = ({ line, head }) => [svg("path", { class: "line", d: line }), svg("path", { class: "head", d: head })];

/** @param {Child[]} lines @param {Bounds} bounds @param {number} top */
const centred = (lines, { x, width }, top) =>
  lines.map((line, row) => svg("text", { x: x + width / 2, y: top + row * LINE + ASCENT }, line));

/** @param {string} text */
const pillWidth = (text) => Math.ceil(text.length * PILL_COLUMN) + 12;

/** @param {string} text @param {string} tone @param {number} x @param {number} y its middle */
const pill = (text, tone, x, y) =>
  svg(
    "g",
    `pill ${tone}`,
    svg("rect", { x: x - pillWidth(text) / 2, y: y - 9, width: pillWidth(text), height: 18, rx: 9 }),
    svg("text", { x, y: y + 4 }, text),
  );

/**
 * The sessions that did not go on from a state, and its misses. They lie where no edge does: below an ending, and
 * to the left of any other state.
 * @param {DrawnState} state @param {StateTraffic} traffic
 */
function stops({ bounds, shape }, { misses, dropped, waiting, within, other, ended }) {
  /** @type {[number, string, string][]} */
  const kinds = [
    [misses, "missed", "bad"],
    [dropped, "left", "warn"],
    [waiting, "waiting", "info"],
    [within, "inside", "info"],
    [other, "went back", "neutral"],
    [ended, "ended", "neutral"],
  ];
  const shown = kinds.filter(([amount]) => amount > 0);
  return shown.map(([amount, what, tone], row) => {
    const [text, { x, y, width, height }] = [`${number(amount)} ${what}`, bounds];
    if (shape === "ending") return pill(text, tone, x + width / 2, y + height + 12 + PILL_ROW * row);
    return pill(text, tone, x - pillWidth(text) / 2 - 4, y + height / 2 + PILL_ROW * (row - (shown.length - 1) / 2));
  });
}

/** Just before the label, or else half-way along. @param {DrawnEdge} edge @param {number} amount */
function tally({ label, bounds, arrow }, amount) {
  const [text, line] = [number(amount), svg("path", { d: arrow.line })];
  const { x, y } = label.length
    ? { x: bounds.x - pillWidth(text) / 2, y: bounds.y + LINE / 2 }
    : line.getPointAtLength(line.getTotalLength() * 0.45);
  return pill(text, "flowing", x, y);
}

/** @param {Flow} flow @param {Overlay} overlay */
export function paint(flow, { way, turn, breaks, traffic, focus }) {
  const turns = new Map(
    way?.hops.filter((it) => it.flow === flow.flow).map((it) => [`${it.index} ${it.exit}`, it.turn]),
  );
  const counts = traffic && (traffic.flows[flow.flow] ?? {});
  const busiest = Math.max(1, ...Object.values(counts ?? {}).map((it) => it.entered));
  const lit = [...(way?.at ?? []), focus].filter((it) => it?.flow === flow.flow).map((it) => it?.index);
  /** @param {number} index @param {string | null} exit @param {number | undefined} amount */
  const marks = (index, exit, amount) => {
    const went = turns.get(`${index} ${exit}`);
    return classes(
      went !== undefined && "taken",
      went !== undefined && went === (turn ?? went) && "fresh",
      Boolean(amount) && "busy",
    );
  };
  /** @type {Child[]} Above all else. */
  const pills = [];
  const edges = flow.edges.map((edge) => {
    const amount = counts?.[edge.from]?.left_by[edge.exit];
    const drawn = svg(
      "g",
      { class: `edge ${marks(edge.from, edge.exit, amount)}`, "data-edge": `${edge.from}-${edge.exit}` },
      svg("title", "", edge.tooltip),
      arrow(edge.arrow),
      edge.label.length > 0 && svg("rect", { class: "label", rx: 4, ...edge.bounds }),
      centred(edge.label, edge.bounds, edge.bounds.y),
    );
    if (amount) drawn.style.setProperty("--share", String(amount / busiest));
    if (amount) pills.push(tally(edge, amount));
    return drawn;
  });
  const states = flow.states.map((state) => {
    const [here, isLit] = [counts?.[state.index], lit.includes(state.index)];
    if (here) pills.push(stops(state, here));
    const first = [svg("tspan", "name", state.title), " ", svg("tspan", "kind", state.kind)];
    return svg(
      "g",
      {
        class: classes("state", state.shape, marks(state.index, null, here?.entered), isLit && "current"),
        "data-state": state.name,
      },
      svg("title", "", state.tooltip),
      isLit && svg("path", { class: "halo", d: state.outline }),
      svg("path", { class: "outline", d: state.outline }),
      centred([first, ...state.details], state.bounds, state.text_top),
    );
  });
  const { x, y, width } = flow.start;
  const isUsed = turns.size > 0 || Object.keys(counts ?? {}).length > 0;
  return svg(
    "g",
    classes("flow", isUsed && "used", breaks && "breaks"),
    svg(
      "g",
      classes("edge start", turns.size > 0 && "taken"),
      svg("circle", { class: "head", cx: x + width / 2, cy: y + width / 2, r: width / 2 }),
      arrow(flow.entry),
    ),
    edges,
    states,
    pills,
  );
}

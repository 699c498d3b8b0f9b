// From afar a graph's text is too small to read. Tags then name as many states as there is room for.

import { svg } from "../../widget/chat/dom.js";

/** The scale below which tags are shown. */
const FAR = 0.75;
/** In pixels on the screen. */
const [SIZE, COLUMN, LINE] = [11, 6.7, 13];

/** @param {Bounds} one @param {Bounds} other */
const overlap = (one, other) =>
  Math.abs(one.x - other.x) < (one.width + other.width) / 2 &&
  Math.abs(one.y - other.y) < (one.height + other.height) / 2;

/** The current state comes first, then those that were gone through. @param {Flow} flow @param {Overlay} overlay */
function byInterest({ flow, states }, { way, focus, traffic }) {
  /** @param {DrawnState} state */
  const interest = ({ index }) => {
    /** @param {{flow: string, index: number} | undefined} it */
    const isHere = (it) => it?.flow === flow && it.index === index;
    if (isHere(focus) || way?.at.some(isHere)) return 2;
    return way?.hops.some(isHere) || traffic?.flows[flow]?.[index] ? 1 : 0;
  };
  return states.toSorted((one, other) => interest(other) - interest(one));
}

/** @param {Flow} flow @param {Overlay} overlay @param {number} scale */
export function tags(flow, overlay, scale) {
  if (scale >= FAR) return [];
  /** @type {(Bounds & {title: string})[]} Each by its middle. */
  const placed = [];
  for (const { title, bounds } of byInterest(flow, overlay)) {
    const [x, y] = [bounds.x + bounds.width / 2, bounds.y + bounds.height / 2];
    const tag = { title, x, y, width: ((title.length + 1) * COLUMN) / scale, height: LINE / scale };
    if (!placed.some((it) => overlap(it, tag))) placed.push(tag);
  }
  return placed.map(({ title, x, y }) => svg("text", { class: "tag", x, y, "font-size": SIZE / scale }, title));
}

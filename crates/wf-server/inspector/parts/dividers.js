// Handles that resize the panes beside the graph, by mouse, touch and keyboard. The browser remembers the widths.

import { h } from "../../widget/chat/dom.js";

/** Widths are percentages of the row. */
const [NARROWEST, STEP] = [20, 2];
/** @type {Record<string, number[]>} */
const USUAL = { two: [36], three: [31, 27] };
const SIDES = ["first", "last"];

/** @param {HTMLElement} row @param {string} look @param {[string, HTMLElement][]} named its panes */
export function addDividers(row, look, named) {
  const widths = USUAL[look].map(() => NARROWEST);
  USUAL[look].forEach((usual, side) => {
    const [isFirst, key] = [side === 0, `wf.panes.${look}.${SIDES[side]}`];
    const [name, pane] = named[isFirst ? 0 : named.length - 1];
    const divider = h("div", {
      class: `divider ${SIDES[side]}`,
      role: "separator",
      tabindex: 0,
      title: "Drag to resize, double-click to reset",
      "aria-label": `Width of ${name}`,
      "aria-orientation": "vertical",
    });
    /** @param {number} wanted */
    const apply = (wanted) => {
      const widest = 100 - NARROWEST - (widths[1 - side] ?? 0);
      widths[side] = Math.max(NARROWEST, Math.min(widest, wanted));
      row.style.setProperty(`--${SIDES[side]}`, `${widths[side]}%`);
      divider.ariaValueNow = String(Math.round(widths[side]));
    };
    /** @param {number} wanted */
    const resize = (wanted) => {
      apply(wanted);
      localStorage.setItem(key, String(widths[side]));
    };
    const direction = isFirst ? 1 : -1;
    let grip = { x: 0, width: 0 };
    divider.addEventListener("pointerdown", (event) => {
      // It would begin to select text.
      event.preventDefault();
      divider.setPointerCapture(event.pointerId);
      grip = { x: event.clientX, width: widths[side] };
    });
    divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
      if (divider.hasPointerCapture(pointerId))
        resize(grip.width + (direction * 100 * (clientX - grip.x)) / row.clientWidth);
    });
    divider.addEventListener("dblclick", () => resize(usual));
    divider.addEventListener("keydown", (event) => {
      if (event.altKey || event.metaKey) return;
      if (event.key === "ArrowLeft") resize(widths[side] - direction * STEP);
      else if (event.key === "ArrowRight") resize(widths[side] + direction * STEP);
      else if (event.key === "Enter") resize(usual);
    });
    apply(Number(localStorage.getItem(key)) || usual);
    pane.append(divider);
  });
}

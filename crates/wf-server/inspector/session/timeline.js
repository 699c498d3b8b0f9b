// A slider over a session's turns, with the notable ones marked.

import { fill, h } from "../../widget/chat/dom.js";
import { button } from "../parts/controls.js";
import { number } from "../parts/format.js";
import { hasFailed } from "./describe.js";

/** With more turns than this, only notable ones get a mark. */
const MARKED = 80;

/** @param {Exchange} turn */
function kind({ faults, denied, calls, input }) {
  if (faults || denied || calls?.some(hasFailed)) return "bad";
  if (calls?.some((it) => it.key)) return "write";
  return typeof input === "string" || !(input?.message || input?.typed) ? "act" : "plain";
}

export class Timeline {
  #slider = h("input", { type: "range", min: 1, step: 1, "aria-label": "Turn" });
  #marks = h("div", "ticks");
  #label = h("span", "position");
  #latest;
  element;

  /** @param {(turn: number) => unknown} choose @param {(turn: number) => unknown} drag */
  constructor(choose, drag) {
    /** @param {number} by */
    const step = (by) => void choose(Math.max(1, Math.min(Number(this.#slider.max), this.#slider.valueAsNumber + by)));
    this.#slider.addEventListener("input", () => void drag(this.#slider.valueAsNumber));
    this.#latest = button("Latest", () => step(Infinity));
    this.element = h(
      "div",
      { class: "timeline", hidden: true },
      button("Previous turn", () => step(-1), { icon: "back", look: "bare" }),
      button("Next turn", () => step(1), { icon: "forward", look: "bare" }),
      h("div", "track", this.#marks, this.#slider),
      this.#label,
      this.#latest,
    );
  }

  /** @param {Exchange[]} turns */
  update(turns) {
    [this.element.hidden, this.#slider.max] = [false, String(turns.length)];
    fill(
      this.#marks,
      turns.map((turn, index) => {
        if (turns.length > MARKED && kind(turn) === "plain") return null;
        const mark = h("span", kind(turn));
        mark.style.left = `${(100 * index) / Math.max(1, turns.length - 1)}%`;
        return mark;
      }),
    );
  }

  /** @param {number} turn */
  mark(turn) {
    this.#slider.valueAsNumber = turn;
    this.#label.textContent = `Turn ${number(turn)} of ${number(this.#slider.max)}`;
    this.#latest.ariaPressed = String(turn === Number(this.#slider.max));
  }
}

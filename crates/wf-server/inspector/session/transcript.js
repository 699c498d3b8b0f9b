// What was said, turn by turn.

import { badge } from "../parts/controls.js";
import { classes, h } from "../parts/dom.js";
import { opened, words } from "../parts/format.js";
import { denial, occurrence, pressed } from "./describe.js";

/** @param {string} look @param {string} speaker @param {Child} content */
const bubble = (look, speaker, content) =>
  h("div", `bubble ${look}`, h("span", "unseen", `${speaker}: `), h("div", { dir: "auto" }, content));

/** @param {Exchange} turn @param {Exchange | undefined} before */
function opening({ input }, before) {
  if (!input) return null;
  if (typeof input !== "string" && input.message) return bubble("user", "User", input.message.text);
  if (typeof input !== "string" && input.typed)
    return bubble("user typed", "User", pressed(input.typed, before?.expects));
  return h("p", "occurrence", occurrence(input));
}

/** @param {NonNullable<Exchange["calls"]>} calls */
function callMarks(calls) {
  const labels = calls.map((it) => `${it.tool}${it.outcome === "ok" ? "" : `: ${it.outcome}`}`);
  return [...new Set(labels)].map((label) => {
    const [{ outcome, key }, times] = [calls[labels.indexOf(label)], labels.filter((it) => it === label).length];
    return badge(times > 1 ? `${label} ×${times}` : label, classes("mono", outcome !== "ok" ? "bad" : key && "warn"));
  });
}

/** @param {Exchange} turn @param {Exchange | undefined} before */
function exchange(turn, before) {
  const marks = [
    ...callMarks(turn.calls ?? []),
    ...(turn.denied ?? []).map((it) => badge(denial(it), "bad")),
    // Sub-flows that went well are among the steps.
    ...turn.ended
      .filter((it) => it.outcome !== "done" || (!turn.flow && it === turn.ended.at(-1)))
      .map((it) => badge(`${it.flow}: ${words(it.outcome)}`, it.outcome === "done" ? "good" : undefined)),
  ];
  return h(
    "li",
    { "data-turn": turn.turn },
    opening(turn, before),
    turn.say.map((text) => (turn.from_person ? bubble("person", "Person", text) : bubble("wf", "wf", text))),
    turn.data?.map((data) => bubble("wf data", "wf shows", opened(data))),
    marks.length > 0 && h("div", "marks", marks),
  );
}

export class Transcript {
  #list = h("ol", "transcript");
  element = h("div", { class: "scroll", tabindex: 0, role: "log", "aria-label": "Messages" }, this.#list);
  /** @type {string[]} */
  #shown = [];

  /** @param {(turn: number) => unknown} [choose] */
  constructor(choose) {
    this.#list.classList.toggle("choosable", Boolean(choose));
    this.#list.addEventListener("click", ({ target }) => {
      const turn = target instanceof Element && target.closest("li")?.dataset.turn;
      if (turn && getSelection()?.isCollapsed) choose?.(Number(turn));
    });
    new ResizeObserver(() => this.#reveal()).observe(this.element);
  }

  /** Leaves alone the turns that have not changed, so that a screen reader tells only the news. @param {Exchange[]} turns */
  update(turns) {
    const [items, shown] = [[...this.#list.children], this.#shown];
    this.#shown = turns.map((it) => JSON.stringify(it));
    turns.forEach((turn, index) => {
      if (!items[index]) this.#list.append(exchange(turn, turns[index - 1]));
      else if (shown[index] !== this.#shown[index]) items[index].replaceWith(exchange(turn, turns[index - 1]));
    });
  }

  /** @param {number} turn */
  mark(turn) {
    this.#list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#list.querySelector(`[data-turn="${turn}"]`)?.setAttribute("aria-current", "step");
    this.#reveal();
  }

  #reveal() {
    const current = this.#list.querySelector("[aria-current]");
    if (current?.nextSibling) current.scrollIntoView({ block: "nearest" });
    else this.element.scrollTop = this.element.scrollHeight;
  }
}

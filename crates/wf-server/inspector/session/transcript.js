// What was said, turn by turn.

import { classes, h } from "../../widget/chat/dom.js";
import { ENGLISH } from "../../widget/chat/labels.js";
import { Log } from "../../widget/chat/log.js";
import { replyMessages, userMessage } from "../../widget/chat/messages.js";
import { words } from "../../widget/chat/values.js";
import { badge } from "../parts/controls.js";
import { aboutFlow, denial, hasFailed, occurrence, outcomeOf, pressed } from "./describe.js";

export const LABELS = { ...ENGLISH, you: "User", assistant: "wf", person: "Person", placeholder: "Write as the user…" };
/** @type {Wording} */
const WORDING = { language: "en", labels: LABELS, fields: new Map() };

/** @typedef {import("./describe.js").Context} Context */

/** @param {Exchange} turn @param {Context} context */
function opening({ input }, context) {
  if (!input) return null;
  if (typeof input !== "string" && input.message) return userMessage(input.message.text, false, LABELS);
  if (typeof input !== "string" && input.typed) return userMessage(pressed(input.typed, context), true, LABELS);
  return h("p", "occurrence", occurrence(input));
}

/** @param {MadeCall} call */
function toneOf(call) {
  if (call.in_flight) return "info";
  return hasFailed(call) ? "bad" : call.key && "warn";
}

/** @param {MadeCall[]} calls */
function callMarks(calls) {
  const labels = calls.map((it) => `${it.tool}${it.outcome === "ok" ? "" : `: ${outcomeOf(it)}`}`);
  return [...new Set(labels)].map((label) => {
    const [call, times] = [calls[labels.indexOf(label)], labels.filter((it) => it === label).length];
    return badge(times > 1 ? `${label} ×${times}` : label, classes("mono", toneOf(call)));
  });
}

/** @param {Exchange} turn @param {Context} context @param {boolean} hasButtons */
function exchange(turn, context, hasButtons) {
  const reply = {
    say: turn.say.filter((_, index) => !hasButtons || index !== turn.listing),
    data: turn.data ?? [],
    isPersons: Boolean(turn.from_person),
    asksConsent: turn.expects.kind === "confirm",
  };
  const marks = [
    ...callMarks(turn.calls ?? []),
    ...(turn.denied ?? []).map((it) => badge(denial(it), "bad")),
    // Sub-flows that went well are among the steps.
    ...turn.ended
      .filter((it) => it.outcome !== "done" || (!turn.flow && it === turn.ended.at(-1)))
      .map((it) =>
        badge(`${aboutFlow(it.flow, context.flows)}: ${words(it.outcome)}`, it.outcome === "done" ? "good" : undefined),
      ),
  ];
  return h(
    "li",
    { "data-turn": turn.turn },
    opening(turn, context),
    replyMessages(reply, WORDING),
    marks.length > 0 && h("div", "marks", marks),
  );
}

export class Transcript {
  /** Buttons show the options, so the text that lists them is left out. */
  hasButtons = false;
  #log = new Log(LABELS.messages);
  element = this.#log.element;
  /** @type {HTMLElement | undefined} */
  #current;

  /** @param {(turn: number) => unknown} [choose] */
  constructor(choose) {
    this.#log.list.classList.toggle("choosable", Boolean(choose));
    this.#log.list.addEventListener("click", ({ target, detail }) => {
      // The second click of a double click was meant for a button that has gone.
      if (!(target instanceof Element) || detail > 1 || target.closest("button, label, summary")) return;
      const turn = target.closest("[data-turn]")?.getAttribute("data-turn");
      if (turn && getSelection()?.isCollapsed) choose?.(Number(turn));
    });
    new ResizeObserver(() => this.#reveal()).observe(this.element);
  }

  /** @param {Exchange[]} turns @param {Flow[]} flows which say what each flow is for */
  update(turns, flows = []) {
    this.#log.update(
      turns.map((turn, index) => ({
        key: String(turn.turn),
        content: turn,
        make: () => exchange(turn, { asked: turns[index - 1]?.expects, flows }, this.hasButtons),
      })),
    );
  }

  /** @param {number} turn */
  item(turn) {
    return this.#log.item(String(turn));
  }

  /** Brings the turn's start into view, unless it is marked already. @param {number} turn */
  mark(turn) {
    if (this.item(turn) === this.#current) return;
    this.#current?.removeAttribute("aria-current");
    this.#current = this.item(turn);
    this.#current?.setAttribute("aria-current", "step");
    this.#reveal();
  }

  showEnd() {
    this.#log.reveal();
  }

  #reveal() {
    if (this.#current?.nextSibling) this.#current.scrollIntoView({ block: "nearest" });
    // A message that is on its way comes after the latest turn.
    else this.#log.reveal(this.element.querySelector(".sent > *") ? undefined : this.#current, 0);
  }
}

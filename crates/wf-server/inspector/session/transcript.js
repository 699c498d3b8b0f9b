// What was said, turn by turn.

import { classes, h } from "../../widget/chat/dom.js";
import { ENGLISH } from "../../widget/chat/labels.js";
import { Log } from "../../widget/chat/log.js";
import { replyMessages, userMessage } from "../../widget/chat/messages.js";
import { words } from "../../widget/chat/values.js";
import { badge } from "../parts/controls.js";
import { denial, occurrence, pressed } from "./describe.js";

export const LABELS = { ...ENGLISH, you: "User", assistant: "wf", person: "Person", placeholder: "Write as the user…" };
/** @type {Wording} */
const WORDING = { language: "en", labels: LABELS, fields: new Map() };

/** @param {Exchange} turn @param {Exchange | undefined} before */
function opening({ input }, before) {
  if (!input) return null;
  if (typeof input !== "string" && input.message) return userMessage(input.message.text, false, LABELS);
  if (typeof input !== "string" && input.typed) return userMessage(pressed(input.typed, before?.expects), true, LABELS);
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

/** @param {Exchange} turn @param {Exchange | undefined} before @param {boolean} hasButtons */
function exchange(turn, before, hasButtons) {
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
      .map((it) => badge(`${it.flow}: ${words(it.outcome)}`, it.outcome === "done" ? "good" : undefined)),
  ];
  return h(
    "li",
    { "data-turn": turn.turn },
    opening(turn, before),
    replyMessages(reply, WORDING),
    marks.length > 0 && h("div", "marks", marks),
  );
}

export class Transcript {
  /** Buttons show the options, so the text that lists them is left out. */
  hasButtons = false;
  #log = new Log(LABELS.messages);
  element = this.#log.element;
  #marked = 0;

  /** @param {(turn: number) => unknown} [choose] */
  constructor(choose) {
    this.#log.list.classList.toggle("choosable", Boolean(choose));
    this.#log.list.addEventListener("click", ({ target }) => {
      const turn = target instanceof Element && target.closest("[data-turn]")?.getAttribute("data-turn");
      if (turn && getSelection()?.isCollapsed) choose?.(Number(turn));
    });
    new ResizeObserver(() => this.#reveal()).observe(this.element);
  }

  /** @param {Exchange[]} turns */
  update(turns) {
    this.#log.update(
      turns.map((turn, index) => ({
        key: String(turn.turn),
        content: turn,
        make: () => exchange(turn, turns[index - 1], this.hasButtons),
      })),
    );
  }

  /** @param {number} turn */
  mark(turn) {
    this.#current()?.removeAttribute("aria-current");
    this.#marked = turn;
    this.#current()?.setAttribute("aria-current", "step");
    this.#reveal();
  }

  #current() {
    return this.#log.item(String(this.#marked));
  }

  #reveal() {
    const current = this.#current();
    if (current?.nextSibling) current.scrollIntoView({ block: "nearest" });
    else this.#log.reveal(current);
  }
}

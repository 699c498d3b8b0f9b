// What a session needs from an operator, with the means to give it.

import { DeliberateButtons } from "../../widget/chat/deliberate.js";
import { fill, h } from "../../widget/chat/dom.js";
import { parse, randomId } from "../../widget/chat/wire.js";
import { post, worker } from "../api.js";
import { badge, button } from "../parts/controls.js";
import { opened, when } from "../parts/format.js";
import { notice, toast } from "../parts/states.js";

/** @typedef {(route: string, body: Fills, news: string) => Promise<void>} Act */
/** @typedef {{act: Act, button: typeof button}} Means */

/** @param {string} tone @param {Child} title @param {...Child} content */
const card = (tone, title, ...content) => h("section", `decision ${tone}`, h("h2", "", title), content);
/** @param {string} role */
const notYours = (role) => h("p", "quiet", `This takes ${role}.`);
const noteField = () => h("input", { "aria-label": "Note", placeholder: "Note for the audit trail (optional)" });

/** Nothing stands for null. @param {string} text */
function json(text) {
  try {
    return parse(text.trim() || "null");
  } catch (cause) {
    throw new Error('That is not JSON. Write it like {"id": "R1"}.', { cause });
  }
}

/** @param {Pending} request @param {Means} means */
function approval({ id, tool, args, role = "", deadline }, { act, button }) {
  const note = noteField();
  /** @param {boolean} approve */
  const decide = (approve) =>
    act("approval", { request: id, approve, note: note.value || null }, approve ? "Approved" : "Rejected");
  return card(
    "warn",
    ["Approve ", h("code", "", tool), "?"],
    h("p", "quiet", badge(role), " Expires ", when(deadline)),
    opened(args),
    worker.grants(role)
      ? [
          note,
          h(
            "div",
            "actions",
            button("Approve", () => decide(true), { icon: "check", look: "primary" }),
            button("Reject", () => decide(false), { icon: "cross" }),
          ),
        ]
      : notYours(`the role ${role}`),
  );
}

/** @param {Pending} request @param {Means} means */
function resolution({ id, tool, args, key }, { act, button }) {
  const [note, result] = [noteField(), h("textarea", { rows: 2, spellcheck: "false" })];
  /** @param {boolean} happened */
  const settle = (happened) =>
    act(
      "resolution",
      { request: id, happened, result: happened ? json(result.value) : null, note: note.value || null },
      "Settled",
    );
  return card(
    "bad",
    ["Did ", h("code", "", tool), " happen?"],
    h(
      "p",
      "quiet",
      "It was sent, and no answer came. Look for it in the tool's own records",
      key && [", under the key ", h("code", "", key)],
      ".",
    ),
    opened(args),
    worker.isAdmin
      ? [
          h("label", "field", "If it happened, its result as JSON", result),
          note,
          h(
            "div",
            "actions",
            button("It happened", () => settle(true), { look: "primary" }),
            button("It did not happen", () => settle(false)),
          ),
        ]
      : notYours("an admin"),
  );
}

/** @param {string | undefined} summary @param {Means} means */
function handoff(summary, { act, button }) {
  const [text, reset] = [
    h("textarea", { rows: 2, "aria-label": "Reply", placeholder: "Reply to the user…" }),
    h("input", { type: "checkbox" }),
  ];
  const reply = async () => {
    if (text.value.trim()) await act("reply", { text: text.value }, "Reply sent").then(() => (text.value = ""));
    text.focus();
  };
  return card(
    "warn",
    "With a person",
    h("p", { class: "written", dir: "auto" }, summary),
    worker.grants("handoff")
      ? [
          text,
          h(
            "div",
            "actions",
            button("Reply", reply, { icon: "send", look: "primary" }),
            button("Hand back", () =>
              act("hand-back", { reset_counters: reset.checked }, "Handed back to the workflow"),
            ),
            h("label", "check", reset, "with new tries"),
          ),
        ]
      : notYours("the role handoff"),
  );
}

/** @param {Expects} expects @param {Means} means */
function wait({ signal, deadline }, { act, button }) {
  const payload = h("textarea", { rows: 2, spellcheck: "false" });
  return card(
    "info",
    signal ? ["Waiting for ", h("code", "", signal)] : "Waiting for a time",
    h("p", "quiet", "Its time is up ", when(deadline)),
    signal &&
      worker.isAdmin && [
        h("label", "field", "Its payload as JSON", payload),
        h(
          "div",
          "actions",
          button("Send the signal", () => act("messages", { signal, payload: json(payload.value) }, "Signal sent")),
        ),
      ],
  );
}

/**
 * What a card is about. `content` changes without the matter, as when masked values are revealed.
 * @typedef {{content: string, isRequest: boolean, make: (means: Means) => HTMLElement}} Matter
 */

/** By what identifies each. @param {SessionHistory} history */
function matters({ requests, handoff: summary, turns }) {
  const { expects } = turns.findLast((it) => it.slots) ?? {};
  /** @type {Map<string, Matter>} */
  const all = new Map();
  for (const request of requests) {
    const make = (request.kind === "approval" ? approval : resolution).bind(null, request);
    all.set(`request ${request.id}`, { content: JSON.stringify(request), isRequest: true, make });
  }
  if (expects?.kind === "person")
    all.set("person", { content: summary ?? "", isRequest: false, make: handoff.bind(null, summary) });
  if (expects?.kind === "signal")
    all.set(JSON.stringify(expects), { content: "", isRequest: false, make: wait.bind(null, expects) });
  return all;
}

/**
 * Whoever has read a card may look away before they click. So if the cards change by anything but their own act, no
 * request can be decided until they have said that they saw it.
 */
export class Decisions {
  #warning = h("div", { role: "alert" });
  #list = h("div", "cards");
  element = h("div", "decisions", this.#warning, this.#list);
  #buttons = new DeliberateButtons(this.#list);
  #warningButtons = new DeliberateButtons(this.#warning);
  /** @type {Map<string, Matter & {element: HTMLElement}>} A card stays while its matter does, with what was typed. */
  #cards = new Map();
  /** @type {Set<string>} The matters that were shown, and not acted on here. Some may have gone since. */
  #read = new Set();
  /** @type {Set<string>} Those for which an act is on its way, whose turn can be seen before its answer. */
  #acting = new Set();
  #hasChanged = false;
  #acted;

  /** @param {() => Promise<unknown>} acted */
  constructor(acted) {
    this.#acted = acted;
  }

  /** @param {SessionHistory} history */
  update(history) {
    const wanted = matters(history);
    const stale = [...this.#cards].filter(([name, shown]) => wanted.get(name)?.content !== shown.content);
    const fresh = [...wanted].filter(([name, it]) => this.#cards.get(name)?.content !== it.content);
    if (stale.length === 0 && fresh.length === 0) return;
    const unsettled = [...this.#read].filter((name) => !this.#acting.has(name));
    const hasNews = fresh.some(([name]) => !this.#cards.has(name));
    this.#hasChanged ||= unsettled.some((name) => hasNews || !wanted.has(name));
    for (const [name, { element }] of stale) {
      this.#cards.delete(name);
      element.remove();
    }
    for (const [name, matter] of fresh) {
      /** @type {Means} */
      const means = { act: this.#actor(history.session, name), button: (...it) => this.#buttons.guard(button(...it)) };
      this.#cards.set(name, { ...matter, element: this.#list.appendChild(matter.make(means)) });
      this.#read.add(name);
    }
    this.#guard();
  }

  /** @param {boolean} isHidden */
  hide(isHidden) {
    if (this.element.hidden === isHidden) return;
    this.element.hidden = isHidden;
    this.#guard();
  }

  #guard() {
    const isLocked = this.#hasChanged && [...this.#cards.values()].some((it) => it.isRequest);
    const goOn = () => {
      [this.#hasChanged, this.#read] = [false, new Set(this.#cards.keys())];
      this.#guard();
    };
    fill(
      this.#warning,
      isLocked &&
        notice(
          "bad",
          h("p", "", "What waits here has changed since you opened it. Read it again before you decide."),
          this.#warningButtons.guard(button("I have read it again", goOn)),
        ),
    );
    this.#warningButtons.settle();
    this.#buttons.lock(isLocked);
  }

  /** @param {string} session @param {string} name @returns {Act} */
  #actor(session, name) {
    // An act that got no answer keeps its id, so that trying it again cannot count twice.
    let unanswered = { content: "", id: "" };
    return async (route, body, news) => {
      const content = JSON.stringify([route, body]);
      if (unanswered.content !== content) unanswered = { content, id: randomId(8) };
      this.#acting.add(name);
      try {
        await post(["sessions", session, route], { ...body, id: unanswered.id });
        unanswered.content = "";
        this.#read.delete(name);
        toast(news);
      } catch (error) {
        // It went while the act was on its way, and not by it.
        if (!this.#cards.has(name)) {
          this.#hasChanged = true;
          this.#guard();
        }
        throw error;
      } finally {
        this.#acting.delete(name);
        // After a refusal too: somebody else may have decided.
        await Promise.allSettled([this.#acted(), worker.look()]);
      }
    };
  }
}

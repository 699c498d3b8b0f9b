// What a session needs from an operator, with the means to give it.

import { parse, post, randomId, worker } from "../api.js";
import { badge, button } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { opened, when } from "../parts/format.js";
import { toast } from "../parts/states.js";

/** @typedef {(route: string, body: Fills, news: string) => Promise<void>} Act */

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

/** @param {Pending} request @param {Act} act */
function approval({ id, tool, args, role = "", deadline }, act) {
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

/** @param {Pending} request @param {Act} act */
function resolution({ id, tool, args, key }, act) {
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

/** @param {string | undefined} summary @param {Act} act */
function handoff(summary, act) {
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

/** @param {Expects} expects @param {Act} act */
function wait({ signal, deadline }, act) {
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

export class Decisions {
  element = h("div", "decisions");
  /** @type {Map<string, HTMLElement>} A card stays while its request does, and so keeps what was typed into it. */
  #cards = new Map();
  #acted;

  /** @param {() => Promise<unknown>} acted */
  constructor(acted) {
    this.#acted = acted;
  }

  /** @param {SessionHistory} history */
  update({ session, requests, handoff: summary, turns }) {
    const { expects } = turns.findLast((it) => it.slots) ?? {};
    const act = this.#actor(session);
    /** @type {Map<string, () => HTMLElement>} */
    const wanted = new Map(
      requests.map((it) => [JSON.stringify(it), () => (it.kind === "approval" ? approval : resolution)(it, act)]),
    );
    if (expects?.kind === "person") wanted.set(`person ${summary}`, () => handoff(summary, act));
    if (expects?.kind === "signal") wanted.set(JSON.stringify(expects), () => wait(expects, act));
    for (const [key, shown] of this.#cards) if (!wanted.has(key) && this.#cards.delete(key)) shown.remove();
    for (const [key, make] of wanted) if (!this.#cards.has(key)) this.#cards.set(key, this.element.appendChild(make()));
  }

  /** @param {string} session @returns {Act} */
  #actor(session) {
    // An act that got no answer keeps its id, so that trying it again cannot count twice.
    let unanswered = { content: "", id: "" };
    return async (route, body, news) => {
      const content = JSON.stringify([route, body]);
      if (unanswered.content !== content) unanswered = { content, id: randomId(8) };
      try {
        await post(["sessions", session, route], { ...body, id: unanswered.id });
        unanswered.content = "";
        toast(news);
      } finally {
        // After a refusal too: somebody else may have decided.
        await Promise.allSettled([this.#acted(), worker.look()]);
      }
    };
  }
}

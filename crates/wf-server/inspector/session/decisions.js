// What a session needs from an operator, with the means to give it.

import { DeliberateButtons } from "../../widget/chat/deliberate.js";
import { fill, h } from "../../widget/chat/dom.js";
import { parse } from "../../widget/chat/wire.js";
import { post, worker } from "../api.js";
import { badge, button } from "../parts/controls.js";
import { Drafts } from "../parts/drafts.js";
import { typedForm } from "../parts/form.js";
import { count, opened, when } from "../parts/format.js";
import { notice, toast } from "../parts/states.js";
import { actId } from "./acts.js";
import { Aftermath, draftsOf, forgetSpentDrafts } from "./aftermath.js";
import { HandoffForm } from "./handoff.js";

/** @typedef {(route: string, body: Fills, news: string, spent?: string[]) => Promise<void>} Act `spent` names the drafts that it sends. */
/**
 * What a card works with. `moved` is for when its buttons have moved.
 * @typedef {{session: string, act: Act, button: typeof button, drafts: Drafts, moved: () => void}} Means
 */
/** @typedef {{element: HTMLElement, update?: (history: SessionHistory) => void}} Card */

/** @param {string} tone @param {Child} title @param {...Child} content */
const card = (tone, title, ...content) => ({ element: h("section", `decision ${tone}`, h("h2", "", title), content) });
/** @param {string} role */
const notYours = (role) => h("p", "quiet", `This takes ${role}.`);
const noteField = () => h("input", { "aria-label": "Note", placeholder: "Note for the audit trail (optional)" });

/** @param {string} label @param {ValueType} type @param {Drafts} drafts @param {string} name */
const draftedForm = (label, type, drafts, name) =>
  typedForm(label, type, parse(drafts.get(name) || "null"), (value) => drafts.set(name, JSON.stringify(value)));

/** @param {Pending} request @param {Means} means */
function approval({ id, tool, args, role = "", deadline }, { act, button, drafts }) {
  const names = draftsOf(id);
  const note = drafts.bind(names.note, noteField());
  /** @param {boolean} approve */
  const decide = (approve) =>
    act("approval", { request: id, approve, note: note.value || null }, approve ? "Approved" : "Rejected", [
      names.note,
    ]);
  return card(
    "warn",
    ["Approve ", Array.isArray(args) && `${count(args.length, "call")} of `, h("code", "", tool), "?"],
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

/** @param {Pending} request @param {ValueType} type of its result @param {Means} means */
function resolution({ id, tool, args, key }, type, { act, button, drafts }) {
  const names = draftsOf(id);
  const note = drafts.bind(names.note, noteField());
  const form = draftedForm("Its result, if it happened", type, drafts, names.result);
  /** @param {boolean} happened */
  const settle = async (happened) => {
    const result = happened ? form.checked() : null;
    if (result === undefined) return;
    await act(
      "resolution",
      { request: id, happened, result, note: note.value || null },
      "Settled",
      Object.values(names),
    );
  };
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
          form.element,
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

/** @param {string | undefined} summary @param {Means} means @returns {Card} */
function handoff(summary, means) {
  const form = worker.grants("handoff") ? new HandoffForm(means) : undefined;
  const about = h("p", { class: "written", dir: "auto" }, summary);
  return {
    ...card("warn", "With a person", about, form?.element ?? notYours("the role handoff")),
    update: (history) => form?.update(history),
  };
}

/** Nothing stands for null. @param {string} text */
function json(text) {
  try {
    return parse(text.trim() || "null");
  } catch (cause) {
    throw new Error("That is not JSON.", { cause });
  }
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
 * @typedef {{content: string, isRequest: boolean, make: (means: Means) => Card}} Matter
 */

/** By what identifies each. @param {SessionHistory} history */
function matters({ requests, results, handoff: summary, turns }) {
  const { expects } = turns.findLast((it) => it.slots) ?? {};
  /** @type {Map<string, Matter>} */
  const all = new Map();
  for (const request of requests) {
    const type = results?.[request.id] ?? { schema: null, optional: true };
    const make = request.kind === "approval" ? approval.bind(null, request) : resolution.bind(null, request, type);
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
  #aftermath = new Aftermath();
  element = h("div", "decisions", this.#warning, this.#list, this.#aftermath.element);
  #buttons = new DeliberateButtons(this.#list);
  #warningButtons = new DeliberateButtons(this.#warning);
  /** @type {Map<string, Matter & Card>} A card stays while its matter does. */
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
    forgetSpentDrafts(history);
    this.#replaceCards(history);
    for (const it of this.#cards.values()) it.update?.(history);
    this.#aftermath.update(history, this.#cards.has("person"));
  }

  /** @param {SessionHistory} history */
  #replaceCards(history) {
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
      const made = matter.make({
        session: history.session,
        act: this.#actor(history.session, name),
        button: (...it) => this.#buttons.guard(button(...it)),
        drafts: new Drafts(history.session),
        moved: () => this.#buttons.settle(),
      });
      this.#list.append(made.element);
      this.#cards.set(name, { ...matter, ...made });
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
    return async (route, body, news, spent = []) => {
      const content = JSON.stringify([route, body]);
      if (unanswered.content !== content) unanswered = { content, id: actId() };
      this.#acting.add(name);
      try {
        await post(["sessions", session, route], { id: unanswered.id, ...body });
        for (const draft of spent) new Drafts(session).set(draft, "");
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

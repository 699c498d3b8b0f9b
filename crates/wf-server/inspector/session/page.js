// One session: its conversation beside its graph and the details of a turn.

import { fill, h } from "../../widget/chat/dom.js";
import { amend } from "../address.js";
import { get, graphOf, hasCode } from "../api.js";
import { GraphPanel } from "../graph/panel.js";
import { panes } from "../parts/controls.js";
import { Drafts } from "../parts/drafts.js";
import { empty, fail } from "../parts/states.js";
import { Bar } from "./bar.js";
import { Conversation } from "./conversation.js";
import { details } from "./details.js";
import { coalesced, follow, latestFinished } from "./follow.js";
import { forgetUnanswered } from "./outbox.js";
import { Timeline } from "./timeline.js";

/**
 * Nothing if there is no such session.
 * @param {string} id @param {boolean} reveal @param {AbortSignal} signal @returns {Promise<SessionHistory | undefined>}
 */
export const historyOf = (id, reveal, signal) =>
  get(["sessions", id], { reveal }, signal).catch((error) =>
    hasCode(error, "not_found") ? undefined : Promise.reject(error),
  );

export const noSuchSession = () =>
  empty(
    "search",
    "There is no such session",
    "It may have been erased.",
    h("a", { href: "#/sessions" }, "All sessions"),
  );

export class SessionPage {
  #graph = new GraphPanel();
  #timeline = new Timeline(
    (turn) => this.#choose(turn),
    (turn) => this.#lookAt(turn),
  );
  #details = h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": "Steps" },
    empty("search", "No turn yet", "Each turn's writes, slots, readings and guards appear here."),
  );
  #refresh = coalesced(() => this.#read().catch((error) => this.#conversation.report(error)));
  #explain = coalesced(() => this.#readMoment().catch((error) => fail(this.#details, error, this.#explain)));
  #erasure = new AbortController();
  /** @type {SessionHistory | undefined} */
  #history;
  /** @type {Flow[]} */
  #flows = [];
  /** The turn that is looked at; 0 follows the latest. */
  #turn;
  #id;
  #signal;
  #bar;
  #conversation;

  /** @param {string} id @param {Visit} visit @param {import("./bar.js").Heading} heading */
  constructor(id, { params, signal }, heading) {
    this.#id = id;
    this.#signal = AbortSignal.any([signal, this.#erasure.signal]);
    this.#turn = Math.max(0, Math.trunc(Number(params.get("turn")))) || 0;
    this.#bar = new Bar(id, heading, { shownTurn: () => this.#shownTurn(), refresh: this.#refresh });
    this.#conversation = new Conversation((turn) => this.#choose(turn), this.#refresh);
    this.element = h(
      "div",
      "workbench session",
      this.#bar.element,
      panes("three", [
        ["Conversation", this.#conversation.element],
        ["Graph", this.#graph.element],
        ["Details", h("section", { class: "pane details", "aria-label": "Details" }, this.#details)],
      ]),
      this.#timeline.element,
    );
  }

  /** To be called before it is opened. @param {string} workflow @param {() => void} [spoke] */
  letSpeak(workflow, spoke) {
    this.#conversation.letSpeak({
      session: this.#id,
      workflow,
      signal: this.#signal,
      refresh: this.#refresh,
      working: (isWorking) => this.#bar.showWork(isWorking),
      spoke: () => {
        spoke?.();
        if (this.#turn) this.#choose(0);
      },
    });
  }

  /** @param {SessionHistory} history */
  async open(history) {
    await this.#show(history);
    this.#follow();
  }

  /** A session that the first message will create. @param {Deployed} deployed @param {Child} welcome */
  async openEmpty({ workflow, version }, welcome) {
    this.#conversation.greet(welcome, (await graphOf(workflow, version)).flows);
    this.#graph.show(workflow, version);
    this.#follow();
  }

  #follow() {
    const changed = () => (this.#history || this.#conversation.isWorking) && this.#refresh();
    follow(this.#id, () => latestFinished(this.#history)?.turn, changed, this.#signal);
  }

  async #read() {
    const history = await historyOf(this.#id, this.#bar.reveals, this.#signal);
    this.#conversation.report(undefined);
    if (history) await this.#show(history);
    else if (this.#history) this.#showErased();
  }

  /** @param {SessionHistory} history */
  async #show(history) {
    if (JSON.stringify(history) === JSON.stringify(this.#history)) return;
    const { workflow, version } = history;
    // A damaged session may have neither.
    this.#flows = workflow && version ? (await graphOf(workflow, version)).flows : [];
    this.#history = history;
    this.#bar.update(history);
    this.#timeline.update(history.turns);
    this.#conversation.update(history, this.#flows);
    this.#mark();
  }

  #showErased() {
    this.#erasure.abort();
    this.#bar.clear();
    new Drafts(this.#id).forget();
    forgetUnanswered(this.#id);
    // One may hold the session as a test.
    for (const open of document.querySelectorAll("dialog")) open.close();
    fill(this.element, this.#bar.element, noSuchSession());
  }

  #shownTurn() {
    return Math.min(this.#turn || Infinity, this.#history?.turns.length ?? 1);
  }

  /** @param {number} turn */
  #choose(turn) {
    this.#lookAt(turn);
    amend({ turn: this.#turn || null });
  }

  /** The address follows once the turn has loaded: browsers limit how often it may change. @param {number} turn */
  #lookAt(turn) {
    const before = this.#shownTurn();
    this.#turn = turn === this.#history?.turns.length ? 0 : turn;
    if (this.#shownTurn() !== before) this.#mark();
  }

  #mark() {
    this.#conversation.mark(this.#shownTurn());
    this.#timeline.mark(this.#shownTurn());
    this.#explain();
  }

  async #readMoment() {
    const turn = this.#shownTurn();
    /** @type {Moment} */
    const moment = await get(["sessions", this.#id, "moment"], { turn, reveal: this.#bar.reveals }, this.#signal);
    const { turns = [], workflow } = this.#history ?? {};
    if (turn === this.#shownTurn()) amend({ turn: this.#turn || null });
    fill(this.#details, details(moment, turns[turn - 1], { asked: turns[turn - 2]?.expects, flows: this.#flows }));
    this.#details.scrollTop = 0;
    const passages = moment.steps.flatMap((it) => it.states);
    await this.#graph.show(workflow ?? "", moment.version, { way: moment.way, turn, passages });
  }
}

// One session: its conversation beside its graph and the steps of a turn. The chat is such a session of our own.

import { fill, h } from "../../widget/chat/dom.js";
import { randomId } from "../../widget/chat/wire.js";
import { amend, go, sessionLink } from "../address.js";
import { get, graphOf, hasCode, worker } from "../api.js";
import { GraphPanel } from "../graph/panel.js";
import { badge, button, panes, select, statusBadge } from "../parts/controls.js";
import { short, usage } from "../parts/format.js";
import { empty, fail, notice, reason } from "../parts/states.js";
import { Decisions } from "./decisions.js";
import { coalesced, follow } from "./follow.js";
import { Speaker } from "./speaker.js";
import { details } from "./steps.js";
import { Timeline } from "./timeline.js";
import { exportSession, fork, saveAsTest } from "./tools.js";
import { Transcript } from "./transcript.js";

const CHAT = "wf.chat";

class SessionPage {
  #graph = new GraphPanel();
  #transcript = new Transcript((turn) => this.#choose(turn));
  #timeline = new Timeline(
    (turn) => this.#choose(turn),
    (turn) => this.#lookAt(turn),
  );
  #decisions = new Decisions(() => this.#refresh());
  #facts = h("div", "facts");
  #tools = h("div", "tools");
  #notices = h("div", { role: "alert" });
  #welcome = h("div", "welcome");
  #earlier = h(
    "div",
    { class: "earlier", hidden: true },
    notice("info", "This is an earlier turn. Press Latest to answer or decide what waits now."),
  );
  #details = h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": "Steps" },
    empty("search", "No turn yet", "Each turn's slots, readings, guards and calls appear here."),
  );
  #conversation = h(
    "section",
    { class: "pane conversation", "aria-label": "Conversation" },
    this.#notices,
    this.#welcome,
    this.#transcript.element,
    this.#earlier,
    this.#decisions.element,
  );
  /** @type {Speaker | undefined} */
  #speaker;
  /** @type {SessionHistory | undefined} */
  #history;
  /** The turn that is looked at; 0 follows the latest. */
  #turn;
  #reveal = false;
  #id;
  #signal;
  #refresh = coalesced(() =>
    this.#read().catch((error) =>
      fill(this.#notices, !this.#signal.aborted && !hasCode(error, "unreachable") && notice("bad", reason(error))),
    ),
  );
  #explain = coalesced(() => this.#readMoment().catch((error) => fail(this.#details, error, this.#explain)));

  /** @param {string} id @param {Visit} visit */
  constructor(id, { params, signal }) {
    this.#id = id;
    this.#signal = signal;
    this.#turn = Math.max(0, Math.trunc(Number(params.get("turn")))) || 0;
    follow(id, () => this.#history?.turns.findLast((it) => it.slots)?.turn, this.#refresh, signal);
  }

  /** @param {Child} title @param {Child} [more] */
  #page(title, more) {
    const steps = h("section", { class: "pane details", "aria-label": "Details" }, this.#details);
    return h(
      "div",
      "workbench",
      h("header", "bar", h("h1", "", title), this.#facts, this.#tools, more),
      panes("three", [
        ["Conversation", this.#conversation],
        ["Graph", this.#graph.element],
        ["Details", steps],
      ]),
      this.#timeline.element,
    );
  }

  /** Nobody speaks for a customer here: only in a fork, which sends no write. */
  async asRecord() {
    const { fork_of, workflow } = await this.#read();
    if (fork_of && workflow && worker.isAdmin) await this.#letSpeak(workflow);
    return this.#page(h("span", "id", this.#id));
  }

  /** @param {Deployed} deployed @param {boolean} hasBegun */
  async asChat({ workflow, version }, hasBegun) {
    // They are the operator's own words.
    this.#reveal = true;
    this.#transcript.hasButtons = true;
    const [{ hint }] = await Promise.all([
      graphOf(workflow, version),
      hasBegun && this.#read().catch((error) => hasCode(error, "not_found") || Promise.reject(error)),
    ]);
    if (!this.#history) {
      fill(
        this.#welcome,
        empty(
          "chat",
          `Talk to ${workflow}`,
          hint?.replace(/\n\s+/g, "\n"),
          "This is a real session: its calls reach the worker's tools.",
        ),
      );
      this.#graph.show(workflow, version);
    }
    await this.#letSpeak(workflow);
    if (matchMedia("(hover: hover)").matches) requestAnimationFrame(() => this.#speaker?.focus());
    const others =
      worker.workflows.length > 1 &&
      select(
        "Workflow",
        worker.workflows.map((it) => [it.workflow, it.workflow]),
        workflow,
        (it) => go("chat", { workflow: it }),
      );
    const restart = () => (
      sessionStorage.removeItem(`${CHAT}.${workflow}`),
      go("chat", { workflow: others ? workflow : null })
    );
    return this.#page("Chat", [others, button("New chat", restart, { icon: "plus", look: "shrinks" })]);
  }

  /** @param {string} workflow */
  async #letSpeak(workflow) {
    const sent = () => {
      if (!this.#history?.fork_of) sessionStorage.setItem(`${CHAT}.${workflow}`, this.#id);
      this.#turn = 0;
      amend({ turn: null });
      return this.#refresh();
    };
    this.#speaker = new Speaker(this.#id, workflow, sent);
    this.#conversation.append(this.#speaker.element);
    this.#showWhatWaits();
    await this.#offer(workflow);
  }

  /** @param {string} workflow */
  async #offer(workflow) {
    const version = this.#history?.version ?? worker.deployed(workflow).version;
    this.#speaker?.offer(
      this.#history?.turns.findLast((it) => it.slots),
      (await graphOf(workflow, version)).flows,
    );
  }

  async #read() {
    /** @type {SessionHistory} */
    const history = await get(["sessions", this.#id], { reveal: this.#reveal }, this.#signal);
    fill(
      this.#notices,
      history.fork_of &&
        notice(
          "info",
          "A fork of ",
          sessionLink(history.fork_of),
          ". It has none of the original's consent, and sends no write.",
        ),
    );
    if (JSON.stringify(history) === JSON.stringify(this.#history)) return history;
    if (!this.#history) this.#addTools();
    this.#history = history;
    fill(this.#welcome);
    fill(
      this.#facts,
      statusBadge(history.status),
      history.fork_of && badge("Fork"),
      h(
        "span",
        "quiet",
        `${history.workflow} · `,
        h("code", "", short(history.version ?? "")),
        history.used.calls > 0 && ` · ${usage(history.used)}`,
      ),
    );
    this.#transcript.update(history.turns);
    this.#timeline.update(history.turns);
    this.#decisions.update(history);
    this.#mark();
    await this.#offer(history.workflow ?? "");
    return history;
  }

  #addTools() {
    const toggle = () => ((this.#reveal = !this.#reveal), (reveal.ariaPressed = String(this.#reveal)), this.#refresh());
    const reveal = button("Reveal", toggle, { icon: "eye", look: "shrinks" });
    [reveal.ariaPressed, reveal.title] = [String(this.#reveal), "Show sensitive values"];
    fill(
      this.#tools,
      worker.isAdmin &&
        button("Fork from here", () => fork(this.#id, this.#shownTurn()), { icon: "fork", look: "shrinks" }),
      button("Save as test", () => saveAsTest(this.#id), { icon: "test", look: "shrinks" }),
      worker.isAdmin && [
        button("Export", () => exportSession(this.#id), { icon: "download", look: "shrinks" }),
        !this.#reveal && reveal,
      ],
    );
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
    this.#turn = turn === this.#history?.turns.length ? 0 : turn;
    this.#mark();
  }

  #mark() {
    this.#transcript.mark(this.#shownTurn());
    this.#timeline.mark(this.#shownTurn());
    this.#showWhatWaits();
    this.#explain();
  }

  /** The buttons act on what waits now, so they are not shown beside the question of an earlier turn. */
  #showWhatWaits() {
    const isEarlier = this.#shownTurn() < (this.#history?.turns.length ?? 0);
    this.#earlier.hidden = !isEarlier || (!this.#speaker && this.#history?.status === "idle");
    this.#decisions.hide(isEarlier);
    this.#speaker?.lookAt(isEarlier ? this.#shownTurn() : undefined);
  }

  async #readMoment() {
    const turn = this.#shownTurn();
    /** @type {Moment} */
    const moment = await get(["sessions", this.#id, "moment"], { turn, reveal: this.#reveal }, this.#signal);
    const { turns = [], workflow } = this.#history ?? {};
    if (turn === this.#shownTurn()) amend({ turn: this.#turn || null });
    fill(this.#details, details(moment, turns[turn - 1], turns[turn - 2]));
    await this.#graph.show(workflow ?? "", moment.version, { way: moment.way, turn });
  }
}

/** @param {Visit} visit */
export async function sessionView(visit) {
  try {
    return await new SessionPage(visit.params.get("id") ?? "", visit).asRecord();
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    return empty(
      "search",
      "There is no such session",
      "It may have been erased.",
      h("a", { href: "#/sessions" }, "All sessions"),
    );
  }
}

/** @param {Visit} visit */
export async function chatView(visit) {
  if (!worker.isAdmin) return empty("chat", "The chat is for admins", "Its calls reach the worker's real tools.");
  const deployed = worker.deployed(visit.params.get("workflow"));
  const begun = sessionStorage.getItem(`${CHAT}.${deployed.workflow}`);
  return new SessionPage(begun ?? `inspector-${randomId(8)}`, visit).asChat(deployed, Boolean(begun));
}

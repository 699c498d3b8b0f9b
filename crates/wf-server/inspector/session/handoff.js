// Answering a user in person, and handing the session back.

import { fill, h } from "../../widget/chat/dom.js";
import { get, worker } from "../api.js";
import { button } from "../parts/controls.js";
import { when } from "../parts/format.js";
import { notice, toast } from "../parts/states.js";
import { actId, actor, isOwn } from "./acts.js";

/** The names of drafts: the one in the field, and with its id each reply that is not known to have arrived. */
const [REPLY, SENT] = ["reply", "sent "];

/** @param {string} draft its name */
export const isReply = (draft) => draft === REPLY || draft.startsWith(SENT);
/** @param {string} draft its name @param {Exchange[]} turns */
export const hasArrived = (draft, turns) => turns.some((it) => it.id && SENT + it.id === draft);

/** @type {Map<string, Promise<unknown>>} By the draft's name. A reply may be on its way for longer than its card lasts. */
const underWay = new Map();

export class HandoffForm {
  #text = h("textarea", {
    rows: 3,
    dir: "auto",
    "aria-label": "Reply",
    placeholder: "Reply to the user…",
    onkeydown: (key) => key.key === "Enter" && (key.ctrlKey || key.metaKey) && this.#reply(),
  });
  #reset = h("input", { type: "checkbox" });
  #taken = h("div", { role: "alert" });
  #question = h("div", { role: "alert" });
  #outbox = h("ul", { class: "outbox", "aria-live": "polite" });
  #actions = h("fieldset", "actions");
  element = h("div", "handoff", this.#taken, this.#text, this.#actions, this.#question, this.#outbox);
  /** @type {Exchange | undefined} The latest reply, if it is a colleague's and nobody has taken over here. */
  #colleagues;
  /** The turn of the reply at which the session was taken over here. */
  #takenOverAt = 0;
  /** Replies go out in the order in which they were written. */
  #sending = Promise.resolve();
  #listed = "";
  #means;

  /** @param {import("./decisions.js").Means} means */
  constructor(means) {
    this.#means = means;
    means.drafts.bind(REPLY, this.#text);
    const handBack = () => (this.#text.value.trim() ? this.#askAboutReply() : this.#handBack());
    fill(
      this.#actions,
      means.button("Reply", () => this.#reply(), { icon: "send", look: "primary" }),
      means.button("Hand back", handBack),
      h("label", "check", this.#reset, "with new tries"),
    );
    for (const it of underWay.values()) it.then(() => this.#listOutbox());
  }

  /** @param {SessionHistory} history */
  update({ turns }) {
    const handedOver = turns.findLastIndex((it) => it.handoff);
    const latest = turns.slice(handedOver + 1).findLast((it) => it.from_person);
    this.#warnOf(latest && !isOwn(latest) && latest.turn > this.#takenOverAt ? latest : undefined);
    this.#listOutbox();
  }

  /** @param {Exchange | undefined} reply a colleague's */
  #warnOf(reply) {
    if (reply?.turn === this.#colleagues?.turn) return;
    this.#colleagues = reply;
    this.#actions.disabled = Boolean(reply);
    const takeOver = () => {
      this.#takenOverAt = reply?.turn ?? 0;
      this.#warnOf(undefined);
      this.#text.focus();
    };
    const who =
      reply && actor(reply) === worker.operator.name ? "An admin in another tab or browser" : reply && actor(reply);
    fill(this.#question);
    fill(
      this.#taken,
      reply &&
        notice(
          "info",
          h("p", "", h("strong", "", who), " has taken this conversation, and replied ", when(reply.at), "."),
          this.#means.button("Take over", takeOver),
        ),
    );
    this.#means.moved();
  }

  /** The field is free for the next reply at once. */
  #reply() {
    const [name, text] = [SENT + actId(), this.#text.value];
    this.#text.focus();
    if (!text.trim() || this.#colleagues) return;
    this.#means.drafts.set(name, text);
    this.#write("");
    this.#send(name);
  }

  /** Its id stays the same, so that sending it again cannot show it to the user twice. @param {string} name */
  #send(name) {
    const { act, drafts } = this.#means;
    const send = async () => {
      await this.#lookAgain();
      if (this.#colleagues) {
        this.#edit(name);
        throw new Error("Your reply was not sent, since a colleague has replied first.");
      }
      const text = drafts.get(name);
      if (text) await act("reply", { text, id: name.slice(SENT.length) }, "Reply sent", [name]);
    };
    this.#sending = this.#sending
      .then(send)
      .catch(toast)
      .then(() => {
        underWay.delete(name);
        this.#listOutbox();
      });
    underWay.set(name, this.#sending);
    this.#listOutbox();
  }

  /** A colleague may have replied since the page last looked. */
  async #lookAgain() {
    this.update(await get(["sessions", this.#means.session], {}));
  }

  /** Puts a reply back in the field, before what has been written since. @param {string} name */
  #edit(name) {
    const { drafts } = this.#means;
    // Its card may have been opened anew meanwhile, with another field.
    if (!this.element.isConnected) return;
    this.#write([drafts.get(name), this.#text.value].filter(Boolean).join("\n"));
    drafts.set(name, "");
    this.#listOutbox();
    this.#text.focus();
  }

  /** @param {string} text */
  #write(text) {
    this.#text.value = text;
    this.#means.drafts.set(REPLY, text);
    fill(this.#question);
  }

  #unsent() {
    return this.#means.drafts.list().filter((it) => it.name.startsWith(SENT));
  }

  #listOutbox() {
    const replies = this.#unsent().map((it) => ({ ...it, isUnderWay: underWay.has(it.name) }));
    if (this.#listed === (this.#listed = JSON.stringify(replies))) return;
    /** @param {string} name */
    const choices = (name) => [
      h("strong", "", "Not sent"),
      button("Send again", () => this.#send(name)),
      button("Edit", () => this.#edit(name)),
    ];
    fill(
      this.#outbox,
      replies.map(({ name, text, isUnderWay }) =>
        h(
          "li",
          isUnderWay ? "" : "bad",
          h("p", { class: "written", dir: "auto" }, text),
          h("div", "actions", isUnderWay ? h("span", "quiet", "Sending…") : choices(name)),
        ),
      ),
    );
  }

  #askAboutReply() {
    const { button, moved } = this.#means;
    fill(
      this.#question,
      notice(
        "warn",
        h("p", "", "Your reply has not been sent."),
        h(
          "div",
          "actions",
          button("Send it and hand back", () => (this.#reply(), this.#handBack())),
          button("Discard it and hand back", () => (this.#write(""), this.#handBack())),
        ),
      ),
    );
    moved();
    this.#question.scrollIntoView({ block: "nearest" });
  }

  async #handBack() {
    await this.#sending;
    await this.#lookAgain();
    if (this.#colleagues) return;
    if (this.#unsent().length > 0) throw new Error("Not handed back, since a reply has not been sent.");
    await this.#means.act("hand-back", { reset_counters: this.#reset.checked }, "Handed back to the workflow");
  }
}

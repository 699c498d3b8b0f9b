// A conversation on the screen: what was said, the buttons for its question, and the place to write.

import { Answers } from "./chat/answers.js";
import { Composer, hasMouse } from "./chat/composer.js";
import { fill, h } from "./chat/dom.js";
import { icon } from "./chat/icons.js";
import { Log } from "./chat/log.js";
import { isReplyKey, replyKey, saidEntries, unsaidEntries } from "./entries.js";
import { Status } from "./status.js";

/** A shorter wait for a busy worker is not worth a notice. */
const BRIEF_MILLIS = 2000;

export class Thread {
  #trouble = h("div", { class: "trouble", role: "status" });
  /** The user has not scrolled away from the end, so news may move the log. */
  #isFollowing = true;
  /** @type {string | undefined} The reply whose start is kept in view. */
  #anchor;
  /** Where the log was last put, which tells the user's scrolling from ours. */
  #placedAt = 0;
  #conversation;
  #wording;
  #language;
  #log;
  #answers;
  #status;
  #toEnd;

  /**
   * @param {import("./conversation.js").Conversation} conversation @param {Wording} wording
   * @param {string | undefined} language to ask the worker for
   */
  constructor(conversation, wording, language) {
    const { labels } = wording;
    this.#conversation = conversation;
    this.#wording = wording;
    this.#language = language;
    this.#log = new Log(labels.messages);
    this.#status = new Status(labels);
    this.#answers = new Answers(labels, (input, after) => this.#send(input, after), this.#log.element);
    this.composer = new Composer(labels, ({ text, after }) => this.#send({ text }, after));
    const onclick = () => (this.#follow(undefined), this.#answers.settle());
    // The keyboard scrolls the log itself.
    this.#toEnd = h("button", { class: "to-end", tabindex: -1, "aria-label": labels.toEnd, onclick }, icon("down"));
    this.#log.element.append(this.#answers.element, this.#status.element);
    // What was said before is no news to a screen reader.
    this.#log.element.ariaLive = "off";
    this.#log.element.addEventListener("scroll", () => this.#scrolled());
    // A folded part has been opened or closed. After the event, since it may only now be filled.
    this.#log.element.addEventListener("toggle", () => setTimeout(() => this.#yield()), true);
    new ResizeObserver(() => this.#place()).observe(this.#log.element);
    const history = h("div", "history", this.#log.element, this.#toEnd);
    this.element = h("div", "thread", this.#trouble, history, this.composer.element);
  }

  /** To be called when it comes into view. */
  enter() {
    this.#follow(this.#anchor);
    this.#answers.settle();
  }

  focus() {
    if (hasMouse() && !this.composer.element.hidden) this.composer.focus();
    else this.#log.element.focus({ preventScroll: true });
  }

  update() {
    const conversation = this.#conversation;
    const { state, turn, asked, isWorking } = conversation;
    const focused = this.element.querySelector(":focus");
    const acts = { resend: this.#resend.bind(this), edit: this.#edit.bind(this) };
    const added = this.#log.update([
      ...saidEntries(conversation, this.#wording),
      ...unsaidEntries(conversation, this.#wording.labels, acts),
    ]);
    const expects = state === "ready" && !isWorking && asked.get(turn);
    this.#answers.offer(expects ? { turn, expects, reply: this.#log.item(replyKey(turn)) } : undefined);
    if (added.length > 0) this.#answers.settle();
    this.#status.update(conversation);
    this.#showTrouble();
    this.composer.element.hidden = state === "ended" || state === "unavailable";

    const replies = added.filter(isReplyKey);
    const isFirst = this.composer.turn === 0;
    if (replies.length > 0) this.#anchor = replies.at(isFirst ? -1 : 0);
    if (isFirst && turn > 0) setTimeout(() => (this.#log.element.ariaLive = null), turn > 1 ? 500 : 0);
    this.composer.turn = turn;
    this.#place();
    // Never to another button, which a second key press would then hit.
    if (focused && !focused.checkVisibility()) this.focus();
  }

  /** @param {Input} input @param {number} after */
  #send(input, after) {
    this.#conversation.outbox.add({ ...input, language: this.#language }, after);
    this.#conversation.reconcile();
    this.#follow(undefined);
    this.element.dispatchEvent(new Event("input"));
  }

  /** @param {Outgoing} failed */
  #resend(failed) {
    this.#conversation.outbox.revive(failed);
    this.#conversation.reconcile();
  }

  /** @param {Outgoing} failed */
  #edit({ id, input, after }) {
    this.composer.restore({ text: input.text ?? "", after });
    this.#conversation.outbox.remove(id);
    this.#conversation.reconcile();
    this.composer.focus();
    this.element.dispatchEvent(new Event("input"));
  }

  #showTrouble() {
    const { language, labels } = this.#wording;
    const { failure, nextAt = 0 } = this.#conversation.retries.trouble ?? {};
    let text = "";
    if (failure?.kind === "offline") text = labels.offline;
    else if ((failure?.waitMillis ?? 0) > BRIEF_MILLIS)
      text = `${labels.busy} ${new Date(nextAt).toLocaleTimeString(language)}`;
    if (text !== this.#trouble.textContent) fill(this.#trouble, Boolean(text) && [icon("alert"), text]);
  }

  /** @param {string | undefined} anchor */
  #follow(anchor) {
    [this.#isFollowing, this.#anchor] = [true, anchor];
    this.#place();
  }

  #place() {
    if (this.#isFollowing) {
      this.#log.reveal(this.#log.item(this.#anchor ?? ""));
      this.#placedAt = this.#log.element.scrollTop;
    }
    this.#toEnd.hidden = this.#log.isAtEnd;
  }

  #scrolled() {
    if (Math.abs(this.#log.element.scrollTop - this.#placedAt) > 1) this.#yield();
  }

  /** Leaves the log where the user has put it. */
  #yield() {
    [this.#isFollowing, this.#anchor, this.#placedAt] = [this.#log.isAtEnd, undefined, -Infinity];
    this.#toEnd.hidden = this.#log.isAtEnd;
  }
}

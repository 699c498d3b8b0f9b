// The inputs that have got no answer yet. They outlive a reload, and their ids make it harmless to send them again.

import { parse, randomId } from "../../widget/chat/wire.js";
import { hasCode, post, worker } from "../api.js";
import { OUTBOX } from "../parts/drafts.js";
import { coalesced } from "./follow.js";

/** What is older is not sent by itself. It may be a yes to a payment. */
const STALE_MILLIS = 10 * 60_000;

/** After these errors an input is sent again, with its id. */
const PASSING = ["unreachable", "unavailable", "contended", "busy", "rate_limited"];

/** @typedef {Outgoing & {label: string}} Unanswered `label` is what was written or pressed. */
/**
 * @typedef {object} Sender
 * @property {() => void} changed
 * @property {() => Promise<unknown>} answered
 * @property {(it: Unanswered, error: unknown) => void} refused
 */

/** @param {string} session */
const key = (session) => OUTBOX + session;

/** Oldest first. @param {string} session @returns {Unanswered[]} */
export const unanswered = (session) => parse(sessionStorage.getItem(key(session)) ?? "[]");

/** @param {string} session */
export const forgetUnanswered = (session) => sessionStorage.removeItem(key(session));

export class Outbox {
  /** The worker could not take one, and the next beat will try again. */
  isHeld = false;
  #deliver = coalesced(async () => {
    for (const it of this.all) if (!(await this.#send(it))) break;
  });
  #session;
  #workflow;
  #sender;

  /** @param {{session: string, workflow: string, signal: AbortSignal}} to @param {Sender} sender */
  constructor({ session, workflow, signal }, sender) {
    this.#session = session;
    this.#workflow = workflow;
    this.#sender = sender;
    worker.addEventListener("beat", this.#deliver, { signal });
    this.#deliver();
  }

  get all() {
    return unanswered(this.#session);
  }

  /** @param {Input} input @param {number} after @param {string} label */
  add(input, after, label) {
    const it = { id: randomId(8), input, after, label, at: Date.now() };
    try {
      this.#keep([...this.all, it]);
    } catch (cause) {
      return this.#sender.refused(it, new Error("the message is too long", { cause }));
    }
    this.#deliver();
  }

  /** Whether that is the end of it. @param {Unanswered} it */
  async #send(it) {
    const { id, input, after, at } = it;
    try {
      if (Date.now() - at > STALE_MILLIS) throw new Error("this got no answer in ten minutes, and was not sent again");
      this.#hold(false);
      await post(["sessions", this.#session, "messages"], { ...input, id, after, workflow: this.#workflow });
      await this.#sender.answered();
    } catch (error) {
      this.#hold(PASSING.some((code) => hasCode(error, code)));
      if (this.isHeld) return false;
      this.#sender.refused(it, error);
    }
    this.#keep(this.all.filter((other) => other.id !== id));
    return true;
  }

  /** @param {boolean} isHeld */
  #hold(isHeld) {
    if (this.isHeld === isHeld) return;
    this.isHeld = isHeld;
    this.#sender.changed();
  }

  /** @param {Unanswered[]} all */
  #keep(all) {
    if (all.length > 0) sessionStorage.setItem(key(this.#session), JSON.stringify(all));
    else forgetUnanswered(this.#session);
    this.#sender.changed();
  }
}

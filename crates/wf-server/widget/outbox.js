// The inputs whose turns have not come yet. They outlive the page, and all tabs share them.

import { randomId } from "./chat/wire.js";

/** What could not be sent for so long is sent only if the user says so again. It may be a yes to a payment. */
const STALE_MILLIS = 10 * 60_000;

export class Outbox {
  /** @type {Map<string, Outgoing>} One that another tab has seen answered stays here until this tab has too. */
  #known = new Map();
  /** @type {Set<string>} Those that the worker has. After a reload they are sent again, which their ids make harmless. */
  #accepted = new Set();
  #store;
  #prefix;

  /** @param {import("./store.js").Store} store @param {string} prefix */
  constructor(store, prefix) {
    this.#store = store;
    this.#prefix = prefix;
    this.load();
  }

  /** Oldest first. */
  get all() {
    return [...this.#known.values()].sort((one, other) => one.at - other.at);
  }

  /** Those that can still get a turn. */
  get open() {
    return this.all.filter((it) => !it.failure);
  }

  /** The one to send now. */
  next() {
    const unsent = () => this.open.filter((it) => !this.isAccepted(it.id));
    for (const it of unsent()) if (Date.now() - it.at > STALE_MILLIS) this.fail(it.id, "notSent");
    return unsent().at(0);
  }

  /** Each has a key of its own, so that two tabs cannot write over each other's. */
  load() {
    this.#forgetFailed((it) => this.#known.delete(it.id));
    for (const key of this.#store.keys(this.#prefix)) {
      const stored = this.#store.get(key);
      if (stored) this.#known.set(stored.id, stored);
    }
  }

  /** Those that had failed make way for it. @param {Input} input @param {number} after */
  add(input, after) {
    this.#forgetFailed((it) => this.remove(it.id));
    this.#keep({ id: randomId(12), input, after, at: this.#now() });
  }

  /** @param {string} id */
  accept(id) {
    this.#accepted.add(id);
  }

  /** @param {string} id */
  isAccepted(id) {
    return this.#accepted.has(id);
  }

  /** @param {string} id @param {NonNullable<Outgoing["failure"]>} failure */
  fail(id, failure) {
    const outgoing = this.#known.get(id);
    if (outgoing) this.#keep({ ...outgoing, failure });
  }

  /** Under the same id, as it may have arrived after all. @param {Outgoing} failed */
  revive({ id, input, after }) {
    this.#keep({ id, input, after, at: this.#now() });
  }

  /** @param {string} id */
  remove(id) {
    this.#known.delete(id);
    this.#store.remove(this.#prefix + id);
  }

  /** @param {(failed: Outgoing) => unknown} forget */
  #forgetFailed(forget) {
    this.all.filter((it) => it.failure).forEach(forget);
  }

  /** Later than any other's time, whatever the clock does. */
  #now() {
    return Math.max(Date.now(), (this.all.at(-1)?.at ?? 0) + 1);
  }

  /** @param {Outgoing} outgoing */
  #keep(outgoing) {
    this.#known.set(outgoing.id, outgoing);
    this.#store.set(this.#prefix + outgoing.id, outgoing);
  }
}

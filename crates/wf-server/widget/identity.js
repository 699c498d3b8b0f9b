// Whose chat this is: a signed-in customer's, or else that of the browser's visitor.

import { randomId } from "./chat/wire.js";
import { DAY_MILLIS } from "./store.js";

const CUSTOMER = "customer";
/** An approval can take as long. */
const WAITING_MILLIS = 7 * DAY_MILLIS;

/** @typedef {{chat: string, credentials?: Credentials}} Visitor A message can be written before the session is there. */
/** @typedef {{turn: number, seen: number, awaitsNews: boolean}} Notes They tell a later page whether to look for news. */

/** What the keys of all that is stored of a chat begin with. @param {string} chat */
export const keysOf = (chat) => `chat ${encodeURIComponent(chat)} `;

export class Identity {
  /** @type {Customer | undefined} The token is never stored: each page has to be given it. */
  customer;
  /** Another tab has signed in to another session, so this page's is out of date. */
  isDisplaced = false;
  /** @type {string | undefined} The visitor's session that this tab talks to. */
  #session;
  #store;
  #visitorKey;

  /** @param {import("./store.js").Store} store @param {string} workflow */
  constructor(store, workflow) {
    this.#store = store;
    this.#visitorKey = `visitor ${workflow}`;
  }

  /** Names the present chat, if there is one. */
  get chat() {
    return this.isDisplaced ? undefined : (this.customer?.session ?? this.#visitor?.chat);
  }

  /** @returns {Visitor | undefined} */
  get #visitor() {
    return this.#store.get(this.#visitorKey);
  }

  /** @param {Customer} customer */
  signIn(customer) {
    if (![customer?.session, customer?.token].every((it) => typeof it === "string" && it))
      throw new TypeError("wf: signing in takes both a session and its token");
    if (this.#store.get(CUSTOMER) !== customer.session) {
      this.#store.set(CUSTOMER, customer.session, Infinity);
      for (const start of ["visitor ", "chat "]) this.#store.clear(start);
    }
    [this.customer, this.isDisplaced] = [customer, false];
  }

  signOut() {
    // These first: another tab that still found them would write the rest again.
    for (const start of [CUSTOMER, "visitor ", ""]) this.#store.clear(start);
    [this.customer, this.isDisplaced] = [undefined, false];
  }

  /** Follows what other tabs have done. @returns {boolean} whether this tab has to leave its session */
  check() {
    const stored = this.#store.get(CUSTOMER);
    if (this.customer || this.isDisplaced) {
      if (stored === this.customer?.session && this.customer) return false;
      [this.customer, this.isDisplaced] = [undefined, stored !== undefined];
      return true;
    }
    // Two tabs can make a session at the same moment. The one that was stored last counts.
    if (!this.#session || this.#session === this.#visitor?.credentials?.session) return false;
    this.#session = undefined;
    return true;
  }

  /** In place of any earlier one. */
  newVisitor() {
    const old = this.#visitor;
    this.#session = undefined;
    this.#store.set(this.#visitorKey, { chat: randomId(16) });
    if (old) this.#store.clear(keysOf(old.chat));
  }

  /** @param {string} chat @param {() => Promise<Credentials>} create @returns {Promise<Credentials>} */
  async credentials(chat, create) {
    if (this.customer) return this.customer;
    const known = this.#visitor?.credentials;
    const created = known ?? (await create());
    const visitor = this.#visitor;
    if (visitor?.chat !== chat) return created;
    const { credentials = created } = visitor;
    if (!visitor.credentials) this.#store.set(this.#visitorKey, { chat, credentials });
    this.#session = credentials.session;
    return credentials;
  }

  /** @returns {Notes} */
  get notes() {
    return this.#store.get(`${keysOf(this.chat ?? "")}notes`) ?? { turn: 0, seen: 0, awaitsNews: false };
  }

  /** A change counts as use of the chat, which a browser remembers only for a while. @param {Notes} notes */
  set notes(notes) {
    if (!this.chat || JSON.stringify(notes) === JSON.stringify(this.notes)) return;
    const life = notes.awaitsNews ? WAITING_MILLIS : DAY_MILLIS;
    this.#store.set(`${keysOf(this.chat)}notes`, notes, life);
    if (!this.customer) this.#store.set(this.#visitorKey, this.#visitor, life);
  }
}

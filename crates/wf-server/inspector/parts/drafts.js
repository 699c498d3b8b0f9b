// What an operator has typed and not sent. It stays in this tab, also through a reload and a sign-in that ends.

import { get, hasCode, worker } from "../api.js";

const [DRAFTS, AUTHOR] = ["wf.drafts", "wf.drafts.author"];
/** What the keys of the chat's unanswered messages begin with. */
export const OUTBOX = "wf.outbox.";
const SWEEP_MILLIS = 30_000;

/** @typedef {{session: string, name: string, text: string}} Draft */

/** @returns {Draft[]} */
const all = () => JSON.parse(sessionStorage.getItem(DRAFTS) ?? "[]");
/** @param {Draft[]} drafts */
const store = (drafts) => sessionStorage.setItem(DRAFTS, JSON.stringify(drafts));

/** Those of one session, by name. */
export class Drafts {
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
  }

  list() {
    return all().filter((it) => it.session === this.#session);
  }

  /** @param {string} name */
  get(name) {
    return this.list().find((it) => it.name === name)?.text ?? "";
  }

  /** A blank text removes it. @param {string} name @param {string} text */
  set(name, text) {
    const others = all().filter((it) => it.session !== this.#session || it.name !== name);
    store(text.trim() ? [...others, { session: this.#session, name, text }] : others);
  }

  /** @template {HTMLInputElement | HTMLTextAreaElement} Field @param {string} name @param {Field} field */
  bind(name, field) {
    field.value = this.get(name);
    field.addEventListener("input", () => this.set(name, field.value));
    return field;
  }

  forget() {
    store(all().filter((it) => it.session !== this.#session));
  }
}

export const sessionsWithDrafts = () => new Set(all().map((it) => it.session));

/** @param {Iterable<string>} sessions */
export async function forgetDraftsOfErased(sessions) {
  for (const session of sessions)
    await get(["sessions", session], {}).catch((error) => hasCode(error, "not_found") && new Drafts(session).forget());
}

/** The chat's unanswered messages go too. */
function forgetAll() {
  store([]);
  for (const name of Object.keys(sessionStorage)) if (name.startsWith(OUTBOX)) sessionStorage.removeItem(name);
}

const otherTabs = new BroadcastChannel(DRAFTS);
otherTabs.onmessage = forgetAll;

/** For signing out, which holds in every tab. */
export function forgetDrafts() {
  forgetAll();
  otherTabs.postMessage(null);
}

let swept = 0;
// The first beat of a sign-in comes before any view.
worker.addEventListener("beat", () => {
  if (sessionStorage.getItem(AUTHOR) !== worker.operator.name) forgetAll();
  sessionStorage.setItem(AUTHOR, worker.operator.name);
  if (Date.now() - swept < SWEEP_MILLIS) return;
  swept = Date.now();
  forgetDraftsOfErased(sessionsWithDrafts());
});

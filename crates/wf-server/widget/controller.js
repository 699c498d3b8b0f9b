// Decides which conversation the frame holds, and when that talks to the worker.

import { Client } from "./client.js";
import { Conversation } from "./conversation.js";
import { Frame } from "./frame.js";
import { Identity, keysOf } from "./identity.js";
import { Outbox } from "./outbox.js";
import { WAITS } from "./status.js";
import { Store } from "./store.js";
import { Thread } from "./thread.js";

/**
 * @typedef {object} Settings
 * @property {URL} worker
 * @property {Wording} wording
 * @property {boolean} isForCustomersOnly
 * @property {string} [workflow]
 * @property {string} [language] to ask the worker for
 * @property {string} [title]
 * @property {string} [theme]
 * @property {string} [side]
 */

/** What a tab remembers over a reload: whether the chat was open, and what was being written. */
const TAB = "tab";

export class Controller {
  /** @type {{chat: string, conversation: Conversation, thread: Thread} | undefined} */
  #shown;
  #hasFailedToRenew = false;
  #settings;
  #client;
  #store;
  #tab;
  #identity;
  #frame;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#client = new Client(settings.worker);
    this.#store = new Store("localStorage", settings.worker);
    this.#tab = new Store("sessionStorage", settings.worker);
    this.#identity = new Identity(this.#store, settings.workflow ?? "");
    this.#frame = new Frame(settings.wording, settings, {
      open: () => this.open(),
      close: () => this.close(),
      restart: () => this.newConversation(),
    });
    this.element = this.#frame.element;
  }

  /** To be called once it is in the page. @param {Customer | undefined} customer */
  start(customer) {
    if (customer) this.#identity.signIn(customer);
    this.#store.watch(() => this.#catchUp());
    this.#showCurrent();
  }

  open() {
    this.#catchUp();
    if (!this.#isOffered) return;
    // Only now, so that a page view costs the worker no session.
    if (!this.#identity.chat && !this.#identity.isDisplaced) this.#identity.newVisitor();
    this.#showCurrent();
    this.#frame.open(true);
    this.#shown?.thread.enter();
    this.#shown?.thread.focus();
    this.#remember();
    this.#update();
  }

  close() {
    this.#frame.close();
    this.#remember();
    this.#update();
  }

  /** @param {Customer} customer */
  signIn(customer) {
    const oldToken = this.#identity.customer?.token;
    this.#identity.signIn(customer);
    if (customer.token !== oldToken) this.#show();
  }

  signOut() {
    this.#identity.signOut();
    this.#tab.clear();
    this.#show();
  }

  async newConversation() {
    const { customer } = this.#identity;
    const old = this.#shown?.conversation;
    // What an erased session could not take is not lost.
    const unsent = old?.state === "ended" ? old.outbox.all.map((it) => it.input.text) : [];
    const text = [...unsent, this.#shown?.thread.composer.draft.text].filter(Boolean).join("\n");
    if (!this.#canRestart) throw new Error("wf: a customer's new conversation takes the `renew` of `signIn`");
    if (customer) {
      await this.#renew(customer);
    } else {
      this.#identity.newVisitor();
      this.#show();
    }
    if (this.#shown?.conversation === old || this.#identity.customer?.renew !== customer?.renew) return;
    this.#shown?.thread.composer.restore({ text, after: 0 });
    if (this.#frame.isOpen) this.#shown?.thread.focus();
  }

  /** @param {Customer} customer */
  async #renew(customer) {
    try {
      const renewed = await customer.renew?.();
      // They may have signed out meanwhile.
      if (this.#identity.customer === customer) this.signIn({ ...customer, session: "", ...renewed });
    } catch (error) {
      this.#hasFailedToRenew = this.#identity.customer === customer;
      this.#update();
      console.warn("wf: `renew` has failed:", error);
    }
  }

  get #isOffered() {
    return !this.#settings.isForCustomersOnly || Boolean(this.#identity.customer) || this.#identity.isDisplaced;
  }

  get #canRestart() {
    const { customer, isDisplaced } = this.#identity;
    return customer ? Boolean(customer.renew) : !isDisplaced && this.#isOffered;
  }

  /** With what other tabs have done. */
  #catchUp() {
    if (this.#identity.check()) this.#show();
    else this.#showCurrent();
    this.#shown?.conversation.reconcile();
  }

  get #chat() {
    return this.#isOffered ? this.#identity.chat : undefined;
  }

  #showCurrent() {
    if (this.#shown?.chat !== this.#chat) this.#show();
    else this.#update();
  }

  /** Makes the conversation and its thread anew, so that nothing of another's can stay. */
  #show() {
    const [chat, tab, hadFocus] = [this.#chat, this.#tab.get(TAB), this.#frame.hasFocus];
    if (this.#shown && this.#shown.chat !== chat) this.#tab.clear();
    this.#shown?.conversation.close();
    this.#shown = chat ? this.#make(chat) : undefined;
    this.#hasFailedToRenew = false;
    if (!chat && !this.#identity.isDisplaced) this.#frame.close();
    this.#frame.hold(this.#shown?.thread.element);
    if (chat && tab?.chat === chat) {
      this.#shown?.thread.composer.restore(tab.draft);
      if (tab.isOpen) this.#frame.open(false);
    }
    if (hadFocus) this.#shown?.thread.focus();
    if (this.#frame.isOpen) this.#remember();
    this.#update();
  }

  /** @param {string} chat */
  #make(chat) {
    const { wording, workflow, language } = this.#settings;
    /** @type {Conversation} */
    const conversation = new Conversation(
      this.#client,
      new Outbox(this.#store, `${keysOf(chat)}outbox `),
      (signal) => this.#identity.credentials(chat, () => this.#client.create({ workflow, language }, signal)),
      () => this.#shown?.conversation === conversation && this.#update(),
    );
    const thread = new Thread(conversation, wording, language);
    thread.element.addEventListener("input", () => this.#remember());
    return { chat, conversation, thread };
  }

  #remember() {
    if (!this.#shown) return;
    const { chat, thread } = this.#shown;
    this.#tab.set(TAB, { chat, isOpen: this.#frame.isOpen, draft: thread.composer.draft });
  }

  #update() {
    const hasUnread = this.#shown ? this.#keepUp(this.#shown) : false;
    this.#frame.update({ isOffered: this.#isOffered, hasUnread, canRestart: this.#canRestart, ending: this.#ending() });
  }

  /** @param {{chat: string, conversation: Conversation, thread: Thread}} shown @returns {boolean} whether a reply is unread */
  #keepUp({ chat, conversation, thread }) {
    const { state, turn, messages, asked, isWorking, outbox } = conversation;
    const isLookedAt = this.#frame.isOpen && !document.hidden;
    const seen = Math.max(this.#identity.notes.seen, isLookedAt ? turn : 0);
    const hasUnread = messages.some((it) => it.turn > seen && it.from !== "user");
    if (state !== "opening" && chat === this.#identity.chat && !document.hidden) {
      const waits = state === "ready" && (isWorking || Boolean(WAITS[asked.get(turn)?.kind ?? ""]));
      // Another tab may be further on, and the two would take turns to correct each other.
      if (turn >= this.#identity.notes.turn) this.#identity.notes = { turn, seen, awaitsNews: waits || hasUnread };
    }
    const hasUnsent = state === "opening" && outbox.open.length > 0;
    conversation.follow(hasUnsent || isLookedAt || (!document.hidden && this.#identity.notes.awaitsNews));
    thread.update();
    return hasUnread;
  }

  /** @returns {import("./frame.js").Ending | undefined} */
  #ending() {
    const { ended, reload, restart, unavailable, tryAgain } = this.#settings.wording.labels;
    const state = this.#shown?.conversation.state;
    if (state === "unavailable") return { text: unavailable, action: { label: tryAgain, act: () => this.#show() } };
    const act = () => this.newConversation();
    if (this.#hasFailedToRenew) return { text: unavailable, action: { label: restart, act } };
    if (state !== "ended" && !this.#identity.isDisplaced) return undefined;
    return this.#canRestart ? { text: ended, action: { label: restart, act } } : { text: `${ended} ${reload}` };
  }
}

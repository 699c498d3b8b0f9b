// One session, kept in step with the worker. The transcript says what was said, and the events when to read it.

import { Failure } from "./client.js";
import { Retries, backoff, pause } from "./retries.js";

/** A stream can die without a sign, so while a turn is due the transcript is also read this often. */
const POLL_MILLIS = 3000;

export class Conversation {
  /** @type {"opening" | "ready" | "ended" | "unavailable"} */
  state = "opening";
  /** @type {Message[]} */
  messages = [];
  /** The latest turn that has ended. */
  turn = 0;
  /** @type {Map<number, Expects>} By turn. The transcript has only the latest, and the events have the others. */
  asked = new Map();
  retries = new Retries(() => this.#changed());
  #heard = 0;
  #life = new AbortController();
  /** @type {AbortController | undefined} */
  #following;
  /** @type {Promise<Credentials> | undefined} */
  #credentials;
  #isDelivering = false;
  #client;
  #identify;
  #changed;

  /**
   * @param {import("./client.js").Client} client @param {import("./outbox.js").Outbox} outbox
   * @param {(signal: AbortSignal) => Promise<Credentials>} identify @param {() => unknown} changed
   */
  constructor(client, outbox, identify, changed) {
    this.#client = client;
    this.outbox = outbox;
    this.#identify = identify;
    this.#changed = changed;
    addEventListener("online", () => this.retries.hurry(), { signal: this.#life.signal });
  }

  /** Whether an input is waiting for its turn. */
  get isWorking() {
    return this.outbox.open.length > 0 || (this.messages.at(-1)?.turn ?? 0) > this.turn;
  }

  /** A browser has few connections, so only a chat that somebody may look at follows its session. @param {boolean} isWanted */
  follow(isWanted) {
    if (isWanted === Boolean(this.#following)) return;
    this.#following?.abort();
    this.#following = isWanted ? new AbortController() : undefined;
    if (!this.#following) return;
    const signal = AbortSignal.any([this.#life.signal, this.#following.signal]);
    for (const work of [this.#listen(signal), this.#poll(signal)]) work.catch((error) => this.#stop(error, signal));
  }

  /** Sends what the outbox has, in order. */
  async deliver() {
    // What an earlier page left there may have had its turn, which only the transcript tells.
    if (this.#isDelivering || this.state !== "ready") return;
    this.#isDelivering = true;
    const { signal } = this.#life;
    try {
      while (await this.retries.persist(() => this.#sendNext(signal), signal)) this.#changed();
    } catch (error) {
      this.#stop(error, signal);
    }
    this.#isDelivering = false;
    this.#changed();
  }

  close() {
    this.#life.abort();
  }

  /** @param {AbortSignal} signal @returns {Promise<boolean>} whether there was one */
  async #sendNext(signal) {
    const outgoing = this.outbox.next();
    if (!outgoing) return false;
    try {
      await this.#client.send(await this.#session(), outgoing, signal);
      this.outbox.accept(outgoing.id);
    } catch (error) {
      if (!(error instanceof Failure) || (error.kind !== "tooLong" && error.kind !== "refused")) throw error;
      console.warn(`wf: ${error.message}`);
      this.outbox.fail(outgoing.id, error.kind);
    }
    return true;
  }

  #session() {
    const { signal } = this.#life;
    this.#credentials ??= this.retries
      .persist(() => this.#identify(signal), signal)
      .catch((error) => {
        // There was no session that could have ended.
        throw error instanceof Failure ? new Failure("refused", error.message) : error;
      });
    return this.#credentials;
  }

  /** @param {AbortSignal} signal */
  async #listen(signal) {
    const session = await this.#session();
    const read = () => this.retries.persist(() => this.#read(session, signal), signal);
    for (let failures = 0; ; failures++) {
      await read();
      let waitMillis;
      try {
        for await (const turn of this.#client.turns(session, this.#heard, signal)) {
          failures = 0;
          this.#hear(turn);
          if (turn.turn > this.turn) await read();
        }
      } catch (error) {
        // Why a stream has ended shows when the transcript is read.
        if (!(error instanceof Failure)) throw error;
        waitMillis = error.waitMillis;
      }
      await pause(waitMillis ?? backoff(Math.min(failures, 3)), signal);
    }
  }

  /** @param {AbortSignal} signal */
  async #poll(signal) {
    const session = await this.#session();
    for (;;) {
      await pause(POLL_MILLIS, signal);
      signal.throwIfAborted();
      if (this.isWorking && !this.retries.trouble)
        await this.retries.persist(() => this.#read(session, signal), signal);
    }
  }

  /** @param {Turn} turn */
  #hear({ turn, id, refused, expects }) {
    this.#heard = turn;
    this.asked.set(turn, expects);
    if (id && refused) this.outbox.fail(id, "refused");
    // A long session's events come in a burst, and only its end is worth drawing.
    if (turn === this.turn || refused) this.#changed();
  }

  /** @param {Credentials} session @param {AbortSignal} signal */
  async #read(session, signal) {
    const after = this.turn;
    const { messages, turn, expects } = await this.#client.transcript(session, after, signal);
    signal.throwIfAborted();
    // Another read has overtaken this one.
    if (turn < this.turn) return;
    this.messages = this.messages.filter((it) => it.turn <= after).concat(messages);
    [this.turn, this.state] = [turn, "ready"];
    this.asked.set(turn, expects);
    this.reconcile();
  }

  /** Takes in what other tabs have put in the outbox, and takes out what has had its turn. */
  reconcile() {
    this.outbox.load();
    for (const { id } of this.outbox.all) {
      const said = this.messages.findLast((it) => it.id === id);
      if (said && said.turn <= this.turn) this.outbox.remove(id);
      else if (said) this.outbox.accept(id);
    }
    this.deliver();
    this.#changed();
  }

  /** @param {unknown} error @param {AbortSignal} signal */
  #stop(error, signal) {
    if (signal.aborted) return;
    console.warn("wf: the chat has stopped:", error);
    this.state = error instanceof Failure && error.kind === "gone" ? "ended" : "unavailable";
    // What was erased on the worker does not stay on the screen.
    this.messages = [];
    if (this.state === "ended") for (const { id } of this.outbox.open) this.outbox.fail(id, "refused");
    this.close();
    this.#changed();
  }
}

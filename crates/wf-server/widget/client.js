// The routes that a page may call.

import { parse, turnsOf } from "./chat/wire.js";

/** A 202 may have to wait for a model's reading. */
const ANSWER_MILLIS = 60_000;
/** The worker sends a keep-alive every 15 seconds. */
const SILENCE_MILLIS = 40_000;
const PAGE_TURNS = 200;

export class Failure extends Error {
  /**
   * @param {"offline" | "busy" | "gone" | "tooLong" | "refused"} kind @param {string} message
   * @param {number} [waitMillis] as the worker asked
   */
  constructor(kind, message, waitMillis) {
    super(message);
    this.kind = kind;
    this.waitMillis = waitMillis;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.kind === "offline" || this.kind === "busy";
  }
}

/** @param {Response} response */
async function failureOf(response) {
  const { status, headers } = response;
  const error = (await response.json().catch(() => null))?.error;
  const [message, wait] = [error?.message ?? `HTTP ${status}`, Number(headers.get("Retry-After")) * 1000 || undefined];
  if (status === 429) return new Failure("busy", message, wait);
  if (status === 413) return new Failure("tooLong", message);
  if (["unauthorized", "not_found", "session_damaged"].includes(error?.code)) return new Failure("gone", message);
  // An error without a code is a proxy's, and says nothing of the session.
  return new Failure(error?.code && status < 500 ? "refused" : "offline", message, wait);
}

/** @param {unknown} error @returns {never} */
function asOffline(error) {
  throw error instanceof Failure ? error : new Failure("offline", String(error));
}

export class Client {
  #worker;

  /** @param {URL} worker */
  constructor(worker) {
    this.#worker = worker;
  }

  /** @param {object} body @param {AbortSignal} signal @returns {Promise<Credentials>} */
  async create(body, signal) {
    const options = { method: "POST", body: JSON.stringify(body) };
    const { session, token } = await this.#json("sessions", options, signal);
    return { session, token };
  }

  /** Returns once the input is on the worker's disk. @param {Credentials} to @param {Outgoing} outgoing @param {AbortSignal} signal */
  async send(to, { id, input, after }, signal) {
    const headers = { ...bearer(to), Prefer: "respond-async" };
    const body = JSON.stringify({ ...input, id, after });
    await this.#json(route(to, "messages"), { method: "POST", headers, body }, signal);
  }

  /** All that follows a turn. @param {Credentials} of @param {number} after @param {AbortSignal} signal */
  async transcript(of, after, signal) {
    /** @type {Message[][]} */
    const pages = [];
    for (;;) {
      /** @type {TranscriptPage} */
      const page = await this.#json(
        route(of, `messages?after=${after}&limit=${PAGE_TURNS}`),
        { headers: bearer(of) },
        signal,
      );
      pages.push(page.messages);
      if (typeof page.next !== "number") return { ...page, messages: pages.flat() };
      after = page.next;
    }
  }

  /** By `fetch`, since `EventSource` needs the token in the URL, and hides why it failed. @param {Credentials} of @param {number} after @param {AbortSignal} signal */
  async *turns(of, after, signal) {
    const stream = new AbortController();
    let timer = 0;
    const heard = () => {
      clearTimeout(timer);
      timer = setTimeout(() => stream.abort(), SILENCE_MILLIS);
    };
    try {
      heard();
      const options = { headers: bearer(of), signal: AbortSignal.any([signal, stream.signal]) };
      yield* turnsOf(await this.#fetch(route(of, `events?after=${after}`), options), heard);
    } catch (error) {
      asOffline(error);
    } finally {
      clearTimeout(timer);
      stream.abort();
    }
  }

  /** @param {string} path @param {RequestInit} options @param {AbortSignal} until */
  #json(path, options, until) {
    const signal = AbortSignal.any([until, AbortSignal.timeout(ANSWER_MILLIS)]);
    return this.#fetch(path, { ...options, signal })
      .then(async (response) => parse(await response.text()))
      .catch(asOffline);
  }

  /** @param {string} path @param {RequestInit} options */
  async #fetch(path, options) {
    const url = new URL(`v1/${path}`, this.#worker);
    const response = await fetch(url, { ...options, credentials: "omit", cache: "no-store" });
    if (!response.ok) throw await failureOf(response);
    return response;
  }
}

/** @param {Credentials} credentials */
const bearer = ({ token }) => ({ Authorization: `Bearer ${token}` });
/** @param {Credentials} credentials @param {string} rest */
const route = ({ session }, rest) => `sessions/${encodeURIComponent(session)}/${rest}`;

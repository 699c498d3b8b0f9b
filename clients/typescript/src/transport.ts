// Requests, and sending them again.

import { pathSegment, toJson } from "./encoding.js";
import { errorFor, objectIn, WfError } from "./errors.js";
import type { Answer, Call, Route } from "./routes.js";
import { Attempt, pauseAfter, sleep } from "./waiting.js";

const DEFAULT_TIMEOUT = 60_000;
const DEFAULT_RETRY_FOR = 60_000;

export interface ClientOptions {
  /** The worker's address, such as `http://127.0.0.1:7700`. It may have a path. */
  url: string | URL;
  /** In a browser, give only a session's token. */
  token?: string | undefined;
  /** After how many milliseconds of silence a connection counts as lost. The default is 60,000. */
  timeout?: number;
  /** For how many milliseconds after its first failure a request is sent again. The default is 60,000. */
  retryFor?: number;
  /** Told of each failure that is followed by another try, and of the pause before that in milliseconds. */
  onRetry?: (error: WfError, pause: number) => void;
  /** Gives further headers for each request, such as `traceparent`. */
  headers?: () => Record<string, string>;
  /** In place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export class Transport {
  readonly #options: ClientOptions;
  readonly #base: string;

  constructor(options: ClientOptions) {
    const url = new URL(options.url);
    if (!["http:", "https:"].includes(url.protocol) || url.username || url.password || url.search) {
      throw new TypeError("`url` must begin with http:// or https://, and have no user, password or query");
    }
    // `fetch` would refuse it too, with the token in its message.
    if (options.token !== undefined && !/^[ -~]+$/.test(options.token.trim())) {
      throw new TypeError("`token` must be printable ASCII, and not empty");
    }
    if (!((options.timeout ?? DEFAULT_TIMEOUT) > 0 && (options.retryFor ?? DEFAULT_RETRY_FOR) >= 0)) {
      throw new RangeError("`timeout` must be above 0, and `retryFor` 0 or more");
    }
    this.#options = { ...options };
    this.#base = url.origin + url.pathname.replace(/\/+$/, "");
  }

  /** The same, with this token if it has none. */
  orWithToken(token: string): Transport {
    return new Transport({ ...this.#options, token: this.#options.token ?? token });
  }

  /** Sends a request until it has an answer, or an error that is there to stay. */
  async call<R extends Route>(route: R, call: Call<R>): Promise<Answer<R>> {
    const send = this.prepare(route, call);
    let giveUpAt: number | undefined;
    for (let failures = 0; ; failures++) {
      try {
        return (await this.#answer(send, call.signal)) as Answer<R>;
      } catch (error) {
        if (!(error instanceof WfError)) throw error;
        error.id = call.id;
        giveUpAt ??= performance.now() + (this.#options.retryFor ?? DEFAULT_RETRY_FOR);
        await this.pauseOrThrow(error, failures, call.signal, giveUpAt);
      }
    }
  }

  /** Encodes a request once, so that each attempt sends the same bytes. */
  prepare<R extends Route>(route: R, call: Call<R>): (attempt: Attempt) => Promise<Response> {
    const [method, path] = route.split(" ") as [string, string];
    const { query = {}, body } = call as { query?: Record<string, string | number | undefined>; body?: object };
    const url = new URL(this.#base + path.replace("{id}", () => pathSegment(call.session)));
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers({ ...this.#options.headers?.(), ...call.headers });
    if (this.#options.token) headers.set("Authorization", `Bearer ${this.#options.token.trim()}`);
    if (body) headers.set("Content-Type", "application/json");
    // A redirect can turn a POST into a GET, whose answer would pass for the turn.
    const init = { method: method.toUpperCase(), headers, body: body && toJson(body), redirect: "manual" } as const;
    const send = this.#options.fetch ?? fetch;
    return (attempt) => attempt.wait(send(url.href, { ...init, signal: attempt.signal }));
  }

  attempt(signal: AbortSignal | undefined): Attempt {
    return new Attempt(signal, this.#options.timeout ?? DEFAULT_TIMEOUT);
  }

  /** Waits until it is time to try again. Throws the error if that cannot help, or would be too late. */
  async pauseOrThrow(error: WfError, earlierFailures: number, signal?: AbortSignal, giveUpAt = Infinity) {
    const pause = pauseAfter(error, earlierFailures);
    if (!error.isTemporary || performance.now() + pause > giveUpAt) throw error;
    this.#options.onRetry?.(error, pause);
    await sleep(pause, signal);
  }

  async #answer(send: (attempt: Attempt) => Promise<Response>, signal: AbortSignal | undefined): Promise<object> {
    const attempt = this.attempt(signal);
    try {
      const response = await send(attempt);
      const body = await attempt.wait(response.text());
      const answer = objectIn(body);
      if (!response.ok || !answer) throw errorFor(response, body);
      return answer;
    } finally {
      attempt.close();
    }
  }
}

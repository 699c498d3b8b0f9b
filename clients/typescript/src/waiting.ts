// Pauses and time limits that an abort signal cuts short.

import { ConnectionError, HttpError, type WfError } from "./errors.js";

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 5_000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

function startTimer(milliseconds: number, then: () => void): () => void {
  const timer = setTimeout(then, Math.min(milliseconds, LONGEST_TIMER));
  return () => clearTimeout(timer);
}

/** Waits for `promise`, but throws the signal's reason as soon as there is one. */
export async function unlessAborted(promise: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  let wake = () => {};
  const aborted = new Promise<void>((resolve) => (wake = resolve));
  signal?.addEventListener("abort", wake);
  try {
    await Promise.race([promise, aborted]);
  } finally {
    signal?.removeEventListener("abort", wake);
  }
  signal?.throwIfAborted();
}

export async function sleep(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  let stop = () => {};
  try {
    await unlessAborted(new Promise<void>((resolve) => (stop = startTimer(milliseconds, resolve))), signal);
  } finally {
    stop();
  }
}

/** It is partly random, so that clients that lost a worker together do not all come back together. */
export function pauseAfter(error: WfError, earlierFailures: number): number {
  const longest = Math.min(FIRST_PAUSE * 2 ** earlierFailures, LONGEST_PAUSE);
  const asked = error instanceof HttpError ? (error.retryAfter ?? 0) : 0;
  return Math.max(asked, longest / 2) + (Math.random() * longest) / 2;
}

/** One request and its answer. It ends when the caller aborts, when the server is silent for too long, or on `close`. */
export class Attempt {
  readonly #controller = new AbortController();
  readonly #abort = () => this.#controller.abort();
  readonly #callerSignal: AbortSignal | undefined;
  readonly #patience: number;

  constructor(callerSignal: AbortSignal | undefined, patience: number) {
    callerSignal?.throwIfAborted();
    callerSignal?.addEventListener("abort", this.#abort);
    this.#callerSignal = callerSignal;
    this.#patience = patience;
  }

  /** For `fetch`. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Waits for a step on the network. Its failure is a {@link ConnectionError}, unless the caller has aborted. */
  async wait<T>(step: Promise<T>): Promise<T> {
    const stop = startTimer(this.#patience, this.#abort);
    try {
      return await step;
    } catch (cause) {
      this.#callerSignal?.throwIfAborted();
      if (this.signal.aborted) throw new ConnectionError(`the worker was silent for ${this.#patience} ms`);
      throw new ConnectionError("the connection to the worker failed", { cause });
    } finally {
      stop();
    }
  }

  close(): void {
    this.#callerSignal?.removeEventListener("abort", this.#abort);
    this.#abort();
  }
}

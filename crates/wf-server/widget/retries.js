// Trying again until the worker answers.

import { Failure } from "./client.js";

const FIRST_MILLIS = 400;
const LONGEST_MILLIS = 10_000;

/** Ends early if any of the signals is aborted. @param {number} millis @param {...AbortSignal} signals */
export function pause(millis, ...signals) {
  const over = AbortSignal.any(signals);
  return new Promise((resolve) => {
    if (over.aborted) return resolve(undefined);
    const timer = setTimeout(resolve, millis);
    over.addEventListener("abort", () => (clearTimeout(timer), resolve(undefined)));
  });
}

/** Spread, so that the pages of a restarted worker do not all come back at once. @param {number} failures */
export const backoff = (failures) => Math.min(FIRST_MILLIS * 2 ** failures, LONGEST_MILLIS) * (0.5 + Math.random() / 2);

export class Retries {
  /** @type {Map<unknown, {failure: Failure, nextAt: number}>} By the work that it holds up. */
  #troubles = new Map();
  #waiting = new AbortController();
  #changed;

  /** @param {() => unknown} changed is called when `trouble` has */
  constructor(changed) {
    this.#changed = changed;
  }

  /** Why some work has to wait, if any does. */
  get trouble() {
    return [...this.#troubles.values()].at(0);
  }

  /** Cuts short each wait that the worker has not asked for. */
  hurry() {
    this.#waiting.abort();
    this.#waiting = new AbortController();
  }

  /** @template T @param {() => Promise<T>} work @param {AbortSignal} signal */
  async persist(work, signal) {
    try {
      for (let failures = 0; ; failures++) {
        try {
          const result = await work();
          signal.throwIfAborted();
          if (failures > 0) this.hurry();
          return result;
        } catch (failure) {
          signal.throwIfAborted();
          if (!(failure instanceof Failure && failure.isPassing)) throw failure;
          const millis = failure.waitMillis ?? backoff(failures);
          this.#troubles.set(work, { failure, nextAt: Date.now() + millis });
          this.#changed();
          await (failure.waitMillis ? pause(millis, signal) : pause(millis, signal, this.#waiting.signal));
          signal.throwIfAborted();
        }
      }
    } finally {
      if (this.#troubles.delete(work)) this.#changed();
    }
  }
}

// An entry point of its own, so that pages do not load its cryptography.

import { Webhook } from "standardwebhooks";

import type { Turn } from "./types.js";

export { WebhookVerificationError } from "standardwebhooks";

export interface Delivery {
  /** The same each time that this turn is delivered. Drop repeats by it. */
  id: string;
  turn: Turn;
}

/** The headers of a `Request`, or those of Node's own server. */
export type RequestHeaders = Iterable<[string, string]> | Record<string, string | string[] | undefined>;

/** Checks that a request to your webhook is the worker's. */
export class WebhookVerifier {
  readonly #webhook: Webhook;

  /** `secret` is the worker's `WF_WEBHOOK_SECRET`. */
  constructor(secret: string) {
    this.#webhook = new Webhook(secret);
  }

  /**
   * `body` has to be as it arrived, not parsed.
   * @throws WebhookVerificationError if the signature is missing or wrong, or its time is over five minutes off.
   */
  verify(body: string | Uint8Array, headers: RequestHeaders): Delivery {
    const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
    const byName = Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), String(value ?? "")]));
    const turn = this.#webhook.verify(body, byName) as Turn;
    return { id: byName["webhook-id"] as string, turn };
  }
}

// A session's event stream, across lost connections.

import { createParser } from "eventsource-parser";

import { ConnectionError, errorFor, WfError } from "./errors.js";
import type { Transport } from "./transport.js";
import type { Turn } from "./types.js";
import type { Attempt } from "./waiting.js";

/** Each turn that follows `after`, once and in order. */
export async function* follow(
  transport: Transport,
  session: string,
  after: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Turn, never> {
  for (let failures = 0; ; failures++) {
    const send = transport.prepare("get /v1/sessions/{id}/events", { session, query: { after } });
    try {
      for await (const turns of connect(send, transport.attempt(signal))) {
        failures = 0;
        for (const turn of turns) {
          signal?.throwIfAborted();
          after = turn.turn;
          yield turn;
        }
      }
    } catch (error) {
      if (!(error instanceof WfError)) throw error;
      await transport.pauseOrThrow(error, failures, signal);
    }
  }
}

/** For each piece that arrives on one connection, the turns that it completes. */
async function* connect(
  send: (attempt: Attempt) => Promise<Response>,
  attempt: Attempt,
): AsyncGenerator<Turn[], never> {
  try {
    const response = await send(attempt);
    if (!response.ok || !response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
      throw errorFor(response, await attempt.wait(response.text()));
    }
    const turns: Turn[] = [];
    const parser = createParser({ onEvent: (event) => turns.push(JSON.parse(event.data) as Turn) });
    const [reader, decoder] = [response.body.getReader(), new TextDecoder()];
    for (;;) {
      const piece = await attempt.wait(reader.read());
      if (piece.done) throw new ConnectionError("the event stream has ended");
      parser.feed(decoder.decode(piece.value, { stream: true }));
      yield turns.splice(0);
    }
  } finally {
    attempt.close();
  }
}

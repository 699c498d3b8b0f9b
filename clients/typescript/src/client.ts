import { headerValue, newId } from "./encoding.js";
import type { Answer } from "./routes.js";
import { type Abortable, Session } from "./session.js";
import { type ClientOptions, Transport } from "./transport.js";
import type { OperatorTurn, SessionFilter, SessionSettings, SessionSummary, Turn } from "./types.js";

export interface Created {
  session: Session;
  /** It opens this session alone, so a browser may hold it. */
  token: string;
  /** The first turn. */
  greeting: Turn;
}

export interface Resendable extends Abortable {
  /** The worker carries out one request for each id. The default is random, and holds for this call's retries. */
  id?: string;
}

export interface ActOptions extends Resendable {
  /** The person behind the token, for the journal. */
  by?: string;
  note?: string;
}

/** A worker's API, as far as one token opens it. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  /** Whoever has the same `id` and client token gets the same session, so make an id of your own hard to guess. */
  async createSession(settings: SessionSettings = {}, { id = newId(), signal }: Resendable = {}): Promise<Created> {
    const call = { id, body: settings, headers: { "Idempotency-Key": headerValue(id) }, signal };
    const created = await this.#transport.call("post /v1/sessions", call);
    const session = new Session(this.#transport.orWithToken(created.token), created.session);
    session.saw(created.turn.turn);
    return { session, token: created.token, greeting: created.turn };
  }

  /** A session by its id, of which the user has seen nothing yet. The first input creates it, if need be. */
  session(id: string): Session {
    return new Session(this.#transport, id);
  }

  /** Sends a signal that the workflow declares. It needs a backend's token. */
  signal(session: string, name: string, payload?: unknown, { id = newId(), signal }: Resendable = {}): Promise<Turn> {
    const body = { id, signal: name, payload };
    return this.#transport.call("post /v1/sessions/{id}/messages", { session, id, body, signal });
  }

  /** The sessions that match, the most recently active first, fetched `limit` at a time. It needs an operator's token. */
  async *sessions(
    filter: SessionFilter = {},
    { limit, signal }: Abortable & { limit?: number } = {},
  ): AsyncGenerator<SessionSummary, void> {
    let before: number | undefined;
    do {
      const query = { ...filter, limit, before };
      const page: Answer<"get /v1/sessions"> = await this.#transport.call("get /v1/sessions", { query, signal });
      yield* page.sessions;
      before = page.next ?? undefined;
    } while (before !== undefined);
  }

  /** Approves the request that the operator looked at. It needs the role that the request names. */
  approve(session: string, request: string, options: ActOptions = {}): Promise<OperatorTurn> {
    return this.#transport.call("post /v1/sessions/{id}/approval", act(session, { request, approve: true }, options));
  }

  /** Turns the request down. */
  reject(session: string, request: string, options: ActOptions = {}): Promise<OperatorTurn> {
    return this.#transport.call("post /v1/sessions/{id}/approval", act(session, { request, approve: false }, options));
  }

  /** Speaks in a session that is with a person. It needs the role `handoff`. */
  reply(session: string, text: string, options: ActOptions = {}): Promise<OperatorTurn> {
    return this.#transport.call("post /v1/sessions/{id}/reply", act(session, { text }, options));
  }

  /** Gives such a session back to the workflow. `resetCounters` allows its user new guesses and tries. */
  handBack(session: string, options: ActOptions & { resetCounters?: boolean } = {}): Promise<OperatorTurn> {
    const content = { reset_counters: options.resetCounters };
    return this.#transport.call("post /v1/sessions/{id}/hand-back", act(session, content, options));
  }
}

function act<Content>(session: string, content: Content, { id = newId(), by, note, signal }: ActOptions) {
  return { session, id, body: { ...content, id, by, note }, signal };
}

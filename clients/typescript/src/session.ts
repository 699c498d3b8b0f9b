import { newId, toJson } from "./encoding.js";
import { follow } from "./events.js";
import type { StampedInput } from "./routes.js";
import type { Transport } from "./transport.js";
import type { Input, TranscriptPage, Turn } from "./types.js";
import { unlessAborted } from "./waiting.js";

export interface Abortable {
  /** Stops the waiting, with the signal's reason. What has reached the worker is still carried out. */
  signal?: AbortSignal;
}

export interface ReadOptions extends Abortable {
  /** Begins after this turn. The default is to begin with the first. */
  after?: number;
}

/** One user's side of a conversation. A turn that `send` or `events` gives you counts as shown to that user. */
export class Session {
  readonly id: string;
  readonly #transport: Transport;
  #seen = 0;
  /** Settles once every input so far has its answer or has failed. */
  #earlierInputs: Promise<unknown> = Promise.resolve();
  /** The `after` of each input that has no answer yet, by its id. Sent again, it still answers that turn. */
  readonly #unanswered = new Map<string, number>();

  /** Use `Client.session` or `Client.createSession`. */
  constructor(transport: Transport, id: string) {
    this.#transport = transport;
    this.id = id;
  }

  /** The latest turn that the user has seen, or 0. A yes counts only for a question that was asked by then. */
  get seen(): number {
    return this.#seen;
  }

  /** Notes that the user was shown a turn that came another way, such as from the transcript or a webhook. */
  saw(turn: number): void {
    if (!Number.isSafeInteger(turn) || turn < 0) throw new TypeError(`${turn} is not the number of a turn`);
    this.#seen = Math.max(this.#seen, turn);
  }

  /** Sends a text or typed commands, and gives the turn that answers them. */
  async send(input: string | Input, { signal }: Abortable = {}): Promise<Turn> {
    const turn = await this.#post(this.#stamped(input), {}, signal);
    this.saw(turn.turn);
    return turn;
  }

  /** As `send`, but waits only until the input is on disk. Its turn comes in `events`, with the id given here. */
  async submit(input: string | Input, { signal }: Abortable = {}): Promise<{ id: string }> {
    const body = this.#stamped(input);
    await this.#post(body, { Prefer: "respond-async" }, signal);
    return { id: body.id };
  }

  /**
   * Every turn, past and future, once and in order. It connects again for as long as it takes, and throws only on
   * an abort or an error that is there to stay. Leaving the loop closes the connection.
   */
  async *events({ after = 0, signal }: ReadOptions = {}): AsyncGenerator<Turn, void> {
    for await (const turn of follow(this.#transport, this.id, after, signal)) {
      this.saw(turn.turn);
      yield turn;
    }
  }

  /** What both sides said, in pages of up to `limit` turns. Reading it does not change `seen`. */
  async *transcript(options: ReadOptions & { limit?: number } = {}): AsyncGenerator<TranscriptPage, void> {
    const { limit, signal } = options;
    let after: number | null = options.after ?? 0;
    while (after !== null) {
      const call = { session: this.id, query: { after, limit }, signal };
      const page: TranscriptPage = await this.#transport.call("get /v1/sessions/{id}/messages", call);
      after = page.next;
      yield page;
    }
  }

  /** A copy whose `after` is fixed now: the user has not seen what arrives while the input is on its way. */
  #stamped(input: string | Input): StampedInput {
    const copy: Input = typeof input === "string" ? { text: input } : (JSON.parse(toJson(input)) as Input);
    const id = copy.id ?? newId();
    return { ...copy, id, after: copy.after ?? this.#unanswered.get(id) ?? this.#seen };
  }

  /** Inputs go one at a time, or a retry would let a later one overtake. */
  async #post(body: StampedInput, headers: Record<string, string>, signal: AbortSignal | undefined): Promise<Turn> {
    const call = { session: this.id, id: body.id, body, headers, signal };
    const answer = unlessAborted(this.#earlierInputs, signal).then(() =>
      this.#transport.call("post /v1/sessions/{id}/messages", call),
    );
    this.#earlierInputs = Promise.allSettled([this.#earlierInputs, answer]).then(() => {});
    this.#unanswered.set(body.id, body.after);
    const turn = await answer;
    this.#unanswered.delete(body.id);
    return turn;
  }
}

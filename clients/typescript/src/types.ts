// What the API takes and gives, under its own names. tests/contract.ts holds these to /openapi.json.

/** Values by name. Money is a decimal string, such as `"49.90"`, and a date is in ISO 8601. */
export type Values = Record<string, unknown>;

export type Repair =
  | "why"
  | "repeat"
  | "wait"
  | "skip"
  | "status"
  | "help"
  | "person"
  | "cancel"
  | "cancel_all"
  | "question"
  | "greeting"
  | "thanks"
  | "goodbye";

/** Typed commands need no reader, and are taken whole or not at all. */
export interface Commands {
  /** Starts a flow, or picks one that was offered. */
  start?: string;
  /** Answers or corrections, by slot. `null` takes an answer back. */
  fill?: Values;
  /** Yes or no to the pending question. */
  confirm?: boolean;
  /** Cancels the task in progress. */
  cancel?: boolean;
  repair?: Repair;
  /** One of `expects.labels`. */
  label?: string;
  /** A topic of the workflow's knowledge. */
  topic?: string;
}

export interface SessionSettings {
  /** The workflow of a new session, if the worker runs several. */
  workflow?: string;
  /** Declared session values. They need a backend's token. */
  facts?: Values;
  /** A BCP 47 tag, which holds for the session until another is sent. */
  language?: string;
}

export interface InputSettings extends SessionSettings {
  /** The worker carries out one input for each id. The default is random, and holds for this call's retries. */
  id?: string;
  /** The turn that the user was looking at. The default is the session's `seen`. */
  after?: number;
}

/** Either what the user wrote, or typed commands. */
export type Input = InputSettings &
  (({ text: string } & { [Name in keyof Commands]?: never }) | ({ text?: never } & Commands));

export type Kind = "request" | "slot" | "confirm" | "choice" | "approval" | "signal" | "operator" | "person";

export interface Option {
  value: unknown;
  label: string;
}

/** What a session waits for. */
export interface Expects {
  kind: Kind;
  slot?: string;
  /** The slot's JSON schema. */
  schema?: unknown;
  options?: Option[];
  labels?: string[];
  /** The id of the request that an operator has to decide. */
  request?: string;
  signal?: string;
  /** In Unix milliseconds. */
  deadline?: number;
}

export interface Ended {
  flow: string;
  outcome: string;
  result: unknown;
}

/** The workflow's reply to an input, a signal, a deadline or an operator's act. */
export interface Turn {
  session: string;
  /** The id of the input that it answers. */
  id?: string;
  /** Counts from 1 in each session. */
  turn: number;
  /** Plain texts, never markup. */
  say: string[];
  /** The index of the entry of `say` that only lists `expects.options`. Leave it out if you show buttons. */
  listing?: number;
  /** A person, and not the workflow, wrote `say`. */
  from_person?: boolean;
  /** Why an input that was submitted was not carried out. */
  refused?: string;
  /** What states chose to show. */
  data?: unknown[];
  /** Where the session waits; `null` between tasks. */
  flow: string | null;
  state: string | null;
  expects: Expects;
  /** The flows that finished in this turn. */
  ended: Ended[];
}

/** An approval, or a write whose outcome is unknown. */
export interface PendingRequest {
  id: string;
  kind: Kind;
  tool: string;
  args: unknown;
  /** Who may approve it. */
  role?: string;
  /** In Unix milliseconds. */
  deadline?: number;
  /** The write's idempotency key. */
  key?: string;
}

export interface ToolCall {
  tool: string;
  args: unknown;
  outcome: "ok" | "refused" | "failed" | "unknown";
  /** It has not been answered yet, which is the only reason why its outcome is unknown. */
  in_flight?: boolean;
  result: unknown;
  key?: string;
  error?: string;
}

/** A turn with data that the user may have no right to see. */
export interface OperatorTurn extends Turn {
  slots?: Values;
  calls?: ToolCall[];
  requests?: PendingRequest[];
  /** The summary for the person who takes over. */
  handoff?: string;
  faults?: string[];
}

export interface Message {
  turn: number;
  /** In RFC 3339. */
  at: string | null;
  from: "user" | "wf" | "person";
  /** The input's id. */
  id?: string;
  text?: string;
  /** The text only lists the options of its turn. */
  listing?: boolean;
  /** The commands of a typed input. */
  typed?: unknown;
  /** What a state chose to show. */
  data?: unknown;
}

export interface TranscriptPage {
  session: string;
  /** Oldest first. */
  messages: Message[];
  /** The `after` of the next page; `null` on the last. */
  next: number | null;
  /** The session's latest turn, which may be on a later page, and what it expects. */
  turn: number;
  expects: Expects;
}

export type Status =
  "idle" | "waiting" | "signal" | "approval" | "person" | "operator" | "writing" | "reading" | "damaged";

export interface SessionFilter {
  status?: Status;
  workflow?: string;
  flow?: string;
  state?: string;
  /** Words, or their beginnings, which all have to be in the session. */
  search?: string;
}

export interface SessionSummary {
  session: string;
  status: Status;
  workflow: string | null;
  flow: string | null;
  state: string | null;
  /** The latest turn; `null` while one is under way. */
  turn: number | null;
  /** In RFC 3339. */
  updated: string | null;
  requests: PendingRequest[];
}

export type ErrorCode =
  | "invalid_utf8"
  | "invalid_json"
  | "invalid_input"
  | "unknown_workflow"
  | "unknown_flow"
  | "unknown_slot"
  | "unknown_signal"
  | "invalid_value"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "method_not_allowed"
  | "id_conflict"
  | "fixed_value"
  | "stale_request"
  | "wrong_state"
  | "write_in_flight"
  | "too_large"
  | "busy"
  | "rate_limited"
  | "session_damaged"
  | "internal"
  | "unavailable"
  | "contended";

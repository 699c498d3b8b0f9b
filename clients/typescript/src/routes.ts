// The routes that the client calls. The transport takes no others, and tests/contract.ts holds them to /openapi.json.

import type {
  Input,
  OperatorTurn,
  SessionFilter,
  SessionSettings,
  SessionSummary,
  TranscriptPage,
  Turn,
} from "./types.js";

export type StampedInput = Input & { id: string; after: number };

interface Act {
  id: string;
  by?: string;
  note?: string;
}

export interface Routes {
  "post /v1/sessions": { body: SessionSettings; answer: { session: string; token: string; turn: Turn } };
  "get /v1/sessions": {
    query: SessionFilter & { before?: number; limit?: number };
    answer: { sessions: SessionSummary[]; next: number | null };
  };
  "post /v1/sessions/{id}/messages": {
    body: StampedInput | { id: string; signal: string; payload?: unknown };
    answer: Turn;
  };
  "get /v1/sessions/{id}/messages": { query: { after: number; limit?: number }; answer: TranscriptPage };
  "get /v1/sessions/{id}/events": { query: { after: number } };
  "post /v1/sessions/{id}/approval": { body: Act & { request: string; approve: boolean }; answer: OperatorTurn };
  "post /v1/sessions/{id}/reply": { body: Act & { text: string }; answer: OperatorTurn };
  "post /v1/sessions/{id}/hand-back": { body: Act & { reset_counters?: boolean }; answer: OperatorTurn };
}

export type Route = keyof Routes;

export type Answer<R extends Route> = Routes[R] extends { answer: infer T } ? T : never;

/** All that goes into one request. */
export type Call<R extends Route> = Omit<Routes[R], "answer"> & {
  /** It takes the place of `{id}`. */
  session?: string;
  /** What the worker knows a resend by, for errors to name. */
  id?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
};

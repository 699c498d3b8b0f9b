import type { ErrorCode } from "./types.js";

/** Too many requests, or a worker or a proxy that cannot answer for now. */
const TEMPORARY_STATUSES = [408, 429, 502, 503, 504];

/** A request has failed. */
export abstract class WfError extends Error {
  /** The id that it was sent with. Sent again with this id, it is carried out at most once. */
  id: string | undefined;
  /** Whether trying later may help. If so, the request may also have been carried out already. */
  abstract readonly isTemporary: boolean;
}

/** No whole answer came. */
export class ConnectionError extends WfError {
  override readonly name = "ConnectionError";
  readonly isTemporary = true;
}

/** An answer came, but not the one that was asked for. Unless it is an {@link ApiError}, it is not the worker's. */
export class HttpError extends WfError {
  override readonly name: string = "HttpError";
  readonly isTemporary: boolean;
  readonly status: number;
  /** How long the server asked to be left alone, in milliseconds. */
  readonly retryAfter: number | undefined;

  constructor(message: string, response: Response) {
    super(message);
    this.status = response.status;
    this.isTemporary = TEMPORARY_STATUSES.includes(response.status);
    this.retryAfter = millisecondsOf(response.headers.get("Retry-After"));
  }
}

/** The worker has answered with an error. */
export class ApiError extends HttpError {
  override readonly name = "ApiError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, response: Response) {
    super(message, response);
    this.code = code;
  }
}

/** `Retry-After` holds seconds or a date. */
function millisecondsOf(header: string | null): number | undefined {
  if (header === null) return undefined;
  if (/^\d+$/.test(header)) return Number(header) * 1000;
  const date = Date.parse(header);
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** The JSON object in a text, if it is one. */
export function objectIn(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The error for an answer that cannot be used. */
export function errorFor(response: Response, body: string): HttpError {
  const { error } = (objectIn(body) ?? {}) as { error?: { code?: unknown; message?: unknown } | null };
  if (typeof error?.code === "string" && typeof error.message === "string") {
    return new ApiError(error.code as ErrorCode, error.message, response);
  }
  const isRedirect = response.type === "opaqueredirect" || (response.status >= 300 && response.status < 400);
  const what = isRedirect ? "a redirect, which is not followed" : `status ${response.status}, but not as wf does`;
  return new HttpError(`${response.url} answered with ${what}`, response);
}

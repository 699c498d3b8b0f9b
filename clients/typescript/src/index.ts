export { type ActOptions, Client, type Created, type Resendable } from "./client.js";
export { ApiError, ConnectionError, HttpError, WfError } from "./errors.js";
export type { Abortable, ReadOptions, Session } from "./session.js";
export type { ClientOptions } from "./transport.js";
export type * from "./types.js";

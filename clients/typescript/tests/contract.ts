// Compiles only if the installed client's types fit the worker's /openapi.json. The document may have more fields.

import type { ErrorCode, Input, Turn } from "wf-client";

import type { paths, webhooks } from "./generated/openapi.js";
import type { Route, Routes } from "./node_modules/wf-client/dist/routes.js";

/** A fault shows in the compiler's message. */
type None<Faults extends never> = Faults;

/** The type under these keys, whether or not they are optional. */
type At<T, Keys> = Keys extends [infer Key extends keyof NonNullable<T>, ...infer Rest]
  ? At<NonNullable<T>[Key], Rest>
  : Keys extends []
    ? NonNullable<T>
    : never;

/** The names, at any depth, that `Ours` has and `Theirs` lacks. */
type Strays<Ours, Theirs> = unknown extends Theirs
  ? never
  : Ours extends (infer Item)[]
    ? Strays<Item, At<Theirs, [number]>>
    : Ours extends object
      ? {
          [Name in keyof Ours]-?: Name extends keyof NonNullable<Theirs>
            ? Strays<Ours[Name], NonNullable<Theirs>[Name]>
            : Name;
        }[keyof Ours]
      : never;

type Misfit<Given, Taken> = [Given] extends [Taken] ? never : { given: Given; taken: Taken };
type Sent<Ours, Theirs> = Misfit<Ours, Theirs> | Strays<Ours, Theirs>;
type Received<Ours, Theirs> = [Theirs] extends [never] ? "undocumented" : Misfit<Theirs, Ours> | Strays<Ours, Theirs>;

type Json = ["content", "application/json"];
type Operation<R extends Route> = R extends `${infer Method} ${infer Path}` ? At<paths, [Path, Method]> : never;

type FaultsOf<R extends Route> =
  | (Routes[R] extends { body: infer Body } ? Sent<Body, At<Operation<R>, ["requestBody", ...Json]>> : never)
  | (Routes[R] extends { query: infer Query } ? Sent<Query, At<Operation<R>, ["parameters", "query"]>> : never)
  | (Routes[R] extends { answer: infer Answer }
      ? Received<Answer, At<Operation<R>, ["responses", 200, ...Json]>>
      : never)
  | Received<{ error: { code: ErrorCode; message: string } }, At<Operation<R>, ["responses", "default", ...Json]>>;

export type Requests = None<{ [R in Route]: FaultsOf<R> }[Route]>;
export type Webhook = None<Received<Turn, At<webhooks, ["turn", "post", "requestBody", ...Json]>>>;

// The checks themselves have to find faults.
// @ts-expect-error A field that the worker does not know
export type Stray = None<Sent<{ list: { a?: 1; b?: 1 }[] }, { list?: { a?: 1 }[] | null }>>;
// @ts-expect-error A field that the worker may leave out
export type Missing = None<Received<{ a: 1 }, { a?: 1 }>>;

// @ts-expect-error Text and a command
export const mixed: Input = { text: "yes", confirm: true };

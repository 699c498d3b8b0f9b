// A real worker in a scratch folder, and a proxy in front of it that fails as a test tells it to.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { Client } from "wf-client";

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
const WF = resolve(process.env.WF_BINARY ?? resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "debug/wf"));
export const WEBHOOK_SECRET = Buffer.from("a key of more than 16 bytes").toString("base64");
export const TOKENS = { client: "client-token", backend: "backend-token", dee: "dee-token", admin: "admin-token" };

export class Worker {
  #folder = mkdtempSync(join(tmpdir(), "wf-client-"));
  #child;
  #args;

  constructor({ file = join(import.meta.dirname, "desk.ron"), options = [] } = {}) {
    this.#args = ["run", file, "--data", this.#folder, "--model", "lexical", "--log", "warn", ...options];
  }

  /** On the port that it had before, if it has run. */
  async start() {
    const env = {
      WF_CLIENT_TOKEN: TOKENS.client,
      WF_BACKEND_TOKEN: TOKENS.backend,
      WF_ADMIN_TOKEN: TOKENS.admin,
      WF_APPROVERS: `dee:supervisor+handoff:${TOKENS.dee}`,
      WF_WEBHOOK_SECRET: WEBHOOK_SECRET,
      WF_LISTEN: this.url ? new URL(this.url).host : "127.0.0.1:0",
    };
    this.#child = spawn(WF, this.#args, { env, stdio: ["ignore", "ignore", "pipe"] });
    this.url = await new Promise((resolve, reject) => {
      let log = "";
      this.#child.on("error", reject).on("close", () => reject(new Error(log)));
      this.#child.stderr.on("data", (text) => {
        const found = /listening on (\S+)\n/.exec((log += text));
        if (found) resolve(found[1]);
      });
    });
    return this;
  }

  async stop(signal) {
    if (this.#child.kill(signal)) await once(this.#child, "exit");
  }

  async remove() {
    await this.stop("SIGKILL");
    rmSync(this.#folder, { recursive: true });
  }

  client(token = TOKENS.client, options = {}) {
    return new Client({ url: this.url, token, ...options });
  }

  /** Without the client, to see what really happened. */
  async admin(method, session) {
    const headers = { Authorization: `Bearer ${TOKENS.admin}` };
    const response = await fetch(`${this.url}/v1/sessions/${encodeURIComponent(session)}`, { method, headers });
    assert.equal(response.status, 200);
    return response.json();
  }

  /** The amounts that a session has paid. */
  async payments(session) {
    const { turns } = await this.admin("GET", session);
    return turns.flatMap((turn) => turn.calls).map((call) => Number(call.args.amount));
  }
}

/** A worker for one test. */
export async function ownWorker(t, settings) {
  const worker = new Worker(settings);
  t.after(() => worker.remove());
  return worker.start();
}

/** A server on loopback, for one test. */
export async function serve(t, handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * Serves the worker under the path /wf. Each request uses up the first of `faults`, which gets the response to write,
 * and a function that asks the worker. With none left, it is passed on.
 */
export async function proxy(t, worker) {
  const [faults, requests] = [[], []];
  const url = await serve(t, async (request, response) => {
    const { method, headers } = request;
    const body = Buffer.concat(await request.toArray());
    requests.push({ url: request.url, headers, body: body.length ? JSON.parse(body) : undefined });
    const ask = async () => {
      const onward = forward(worker.url + request.url.slice("/wf".length), { method, headers, agent: false });
      response.on("close", () => onward.destroy());
      const [answer] = await once(onward.end(body), "response");
      return answer.on("error", () => response.destroy());
    };
    try {
      await (faults.shift() ?? pass)(response, ask);
    } catch (error) {
      // On a slow machine, a client with a short timeout leaves before the worker has answered.
      if (!response.closed) throw error;
    }
  });
  const client = (token = TOKENS.client, options = {}) => new Client({ url: `${url}/wf/`, token, ...options });
  return { faults, requests, client };
}

export async function pass(response, ask) {
  const answer = await ask();
  answer.pipe(response.writeHead(answer.statusCode, answer.headers));
}

export const loseRequest = (response) => response.destroy();

export async function loseAnswer(response, ask) {
  await ask();
  response.destroy();
}

/** Passes the answer on up to the first `mark` in it, and then drops the connection or falls silent. */
export function cutAt(mark, { silently = false } = {}) {
  return async (response, ask) => {
    const answer = await ask();
    let text = "";
    for await (const piece of answer) {
      if ((text += piece).includes(mark)) break;
    }
    response.writeHead(answer.statusCode, answer.headers);
    response.write(text.slice(0, text.indexOf(mark)), () => silently || response.destroy());
  };
}

export const answerWith = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);

export const pay = (amount) => ({ start: "pay", fill: { amount } });

export async function collect(iterator, most = Infinity) {
  const all = [];
  for await (const item of iterator) {
    if (all.push(item) === most) break;
  }
  return all;
}

/** A promise, and the function that fulfils it. */
export function later() {
  let fulfil;
  return [new Promise((resolve) => (fulfil = resolve)), (value) => fulfil(value)];
}

/** The code in the manual's page and the package's README. */
export function examples() {
  const pages = ["docs/guides/typescript.md", "clients/typescript/README.md"];
  const text = pages.map((page) => readFileSync(join(REPOSITORY, page), "utf8")).join("");
  return [...text.matchAll(/^```ts\n(.*?)^```/gms)].map((match) => match[1]);
}

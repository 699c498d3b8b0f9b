// The worker's HTTP API, and what is known of the worker as a whole.

import { parse } from "../widget/chat/wire.js";

const TOKEN = "wf.token";

export class ApiError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/** Its events are `beat` after each look at it, `lost` and `back`, and `refused` when the token no longer holds. */
class Worker extends EventTarget {
  /** @type {Operator} */
  operator = { name: "", roles: [], approval: 0, person: 0, operator: 0 };
  /** @type {Deployed[]} */
  workflows = [];
  isLost = false;

  get isAdmin() {
    return this.operator.roles === null;
  }

  /** @param {string} role */
  grants(role) {
    return this.operator.roles?.includes(role) ?? true;
  }

  /** The one of this name, or else the first. @param {string | null} name */
  deployed(name) {
    return this.workflows.find((it) => it.workflow === name) ?? this.workflows[0];
  }

  async look() {
    try {
      const signal = AbortSignal.timeout(10_000);
      [this.operator, { workflows: this.workflows }] = await Promise.all([
        get(["operator"], {}, signal),
        get(["workflows"], {}, signal),
      ]);
    } catch (error) {
      if (hasCode(error, "unreachable") || hasCode(error, "unavailable")) this.#setLost(true);
      throw error;
    }
    this.#setLost(false);
    this.dispatchEvent(new Event("beat"));
  }

  /** @param {boolean} isLost */
  #setLost(isLost) {
    if (this.isLost === isLost) return;
    this.isLost = isLost;
    this.dispatchEvent(new Event(isLost ? "lost" : "back"));
  }
}

export const worker = new Worker();

/** A link's pass expires, and is shared by all tabs. A token that was typed does not, so it stays in this tab. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN),
  /** @param {string} value @param {Storage} place */
  keep(value, place) {
    sessionStorage.removeItem(TOKEN);
    place.setItem(TOKEN, value);
  },
  /** Forgets both at once. Then it has the worker end the pass, so that no copy of that works either. */
  async giveUp() {
    const pass = localStorage.getItem(TOKEN);
    for (const place of [sessionStorage, localStorage]) place.removeItem(TOKEN);
    try {
      if (pass) await request(["sign-out"], {}, { method: "POST", keepalive: true }, pass);
    } catch (error) {
      if (!hasCode(error, "unauthorized")) throw error;
    }
  },
};

/** @param {Query} query */
export function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string[]} path under `/v1` @param {Query} query @param {RequestInit} options */
export async function request(path, query, options, bearer = token.get()) {
  // Relative, so that a proxy can serve the worker under a prefix.
  const url = `v1/${path.map(encodeURIComponent).join("/")}${encode(query)}`;
  const response = await fetch(url, { ...options, headers: bearer ? { Authorization: `Bearer ${bearer}` } : {} }).catch(
    (error) => {
      throw error.name === "AbortError" ? error : new ApiError("unreachable", "the worker cannot be reached");
    },
  );
  if (response.ok) return response;
  // A proxy has error pages of its own.
  const { error } = await response.json().catch(() => ({}));
  // Another tab may have signed in anew meanwhile.
  const isCurrent = !token.get() || token.get() === bearer;
  if (response.status === 401 && isCurrent && !path[0].startsWith("sign-")) worker.dispatchEvent(new Event("refused"));
  throw new ApiError(
    error?.code ?? "unreachable",
    error?.message ?? `the worker cannot be reached (HTTP ${response.status})`,
  );
}

/** @param {string[]} path @param {Query} query @param {AbortSignal} [signal] @returns {Promise<any>} */
export const get = async (path, query, signal) => parse(await (await request(path, query, { signal })).text());

/** @param {string[]} path @param {unknown} body @returns {Promise<any>} */
export const post = async (path, body) =>
  parse(await (await request(path, {}, { method: "POST", body: JSON.stringify(body) })).text());

/** @type {Map<string, Promise<Graph>>} A version never changes. */
const graphs = new Map();

/** @param {string} workflow @param {string} version @param {boolean} all */
export function graphOf(workflow, version, all = false) {
  const key = `${version} ${all}`;
  const graph = graphs.get(key) ?? get(["workflows", workflow, "graph"], { version, all });
  graphs.set(key, graph);
  graph.catch(() => graphs.delete(key));
  return graph;
}

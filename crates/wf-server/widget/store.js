// What the widget keeps in the browser. If the browser refuses, it is kept for as long as the page is.

import { parse } from "./chat/wire.js";

export const DAY_MILLIS = 86_400_000;

export class Store {
  /** @type {Map<string, string>} */
  #unsaved = new Map();
  #area;
  #prefix;

  /** @param {"localStorage" | "sessionStorage"} area @param {URL} worker */
  constructor(area, worker) {
    this.#area = area;
    this.#prefix = `wf-chat ${worker} `;
    for (const key of this.keys()) if (this.get(key) === undefined) this.remove(key);
  }

  /** @param {string} key @returns {any} nothing once its time is up */
  get(key) {
    return this.#attempt(() => {
      const { value, until } = parse(this.#unsaved.get(key) ?? window[this.#area].getItem(this.#prefix + key) ?? "{}");
      return until === null || until > Date.now() ? value : undefined;
    });
  }

  /** @param {string} key @param {unknown} value */
  set(key, value, lifeMillis = DAY_MILLIS) {
    const text = JSON.stringify({ value, until: lifeMillis === Infinity ? null : Date.now() + lifeMillis });
    this.#unsaved.set(key, text);
    this.#attempt(() => {
      window[this.#area].setItem(this.#prefix + key, text);
      this.#unsaved.delete(key);
    });
  }

  /** @param {string} key */
  remove(key) {
    this.#unsaved.delete(key);
    this.#attempt(() => window[this.#area].removeItem(this.#prefix + key));
  }

  /** Those that begin so. */
  keys(start = "") {
    const saved = this.#attempt(() => Object.keys(window[this.#area])) ?? [];
    const own = saved.filter((it) => it.startsWith(this.#prefix)).map((it) => it.slice(this.#prefix.length));
    return [...new Set([...own, ...this.#unsaved.keys()])].filter((it) => it.startsWith(start));
  }

  clear(start = "") {
    for (const key of this.keys(start)) this.remove(key);
  }

  /** @param {() => unknown} changed is called when another tab may have changed it */
  watch(changed) {
    addEventListener("storage", ({ key }) => (key === null || key.startsWith(this.#prefix)) && changed());
    // A page that was frozen, or kept for the Back button, has heard of nothing meanwhile.
    addEventListener("pageshow", changed);
    document.addEventListener("visibilitychange", changed);
  }

  /** @template T @param {() => T} work */
  #attempt(work) {
    try {
      return work();
    } catch {
      return undefined;
    }
  }
}

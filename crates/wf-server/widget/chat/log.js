// The scrolling list of what was said.

import { h } from "./dom.js";

/** How much of what came before stays in view above a reply. */
const CONTEXT_PIXELS = 56;
const NEAR_PIXELS = 40;

/** @typedef {{key: string, content: unknown, make: () => HTMLElement}} Entry It is made again if `content` changes. */

export class Log {
  list = h("ol", "transcript");
  /** @type {Map<string, {content: string, item: HTMLElement}>} */
  #shown = new Map();

  /** @param {string} label */
  constructor(label) {
    this.element = h("div", { class: "scroll", tabindex: 0, role: "log", "aria-label": label }, this.list);
  }

  /**
   * Leaves alone the entries that have not changed, so that a screen reader tells only the news.
   * @param {Entry[]} entries @returns {string[]} the keys that are new
   */
  update(entries) {
    const before = this.#shown;
    this.#shown = new Map();
    for (const entry of entries) {
      const [content, old] = [JSON.stringify(entry.content), before.get(entry.key)];
      this.#shown.set(entry.key, old?.content === content ? old : { content, item: entry.make() });
    }
    for (const [key, { item }] of before) if (this.item(key) !== item) item.remove();
    let next = this.list.firstElementChild;
    for (const { item } of this.#shown.values()) {
      if (item === next) next = item.nextElementSibling;
      else this.list.insertBefore(item, next);
    }
    return [...this.#shown.keys()].filter((key) => !before.has(key));
  }

  /** @param {string} key */
  item(key) {
    return this.#shown.get(key)?.item;
  }

  get isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    return scrollHeight - scrollTop - clientHeight < NEAR_PIXELS;
  }

  /** Scrolls to the end, but no further than keeps the top of `start` in view. @param {HTMLElement} [start] */
  reveal(start, contextPixels = CONTEXT_PIXELS) {
    const { scrollHeight, clientHeight } = this.element;
    const end = scrollHeight - clientHeight;
    this.element.scrollTop = start && start.offsetTop < end ? start.offsetTop - contextPixels : end;
  }
}

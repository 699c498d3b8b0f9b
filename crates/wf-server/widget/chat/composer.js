// Where the user writes.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {{text: string, after: number}} Draft `after` was on the screen when the text was begun. */

export class Composer {
  /** The turn that is on the screen. */
  turn = 0;
  /** @type {number | undefined} A question that came after the text was begun is not the one that it answers. */
  #begunAfter;
  /** @type {HTMLTextAreaElement} */
  #text;
  #send;

  /** @param {Labels} labels @param {(draft: Draft) => unknown} send */
  constructor(labels, send) {
    this.#send = send;
    this.#text = h("textarea", {
      "aria-label": labels.message,
      placeholder: labels.placeholder,
      rows: 1,
      dir: "auto",
      autocomplete: "off",
      enterkeyhint: "send",
      oninput: () => (this.#begunAfter = this.#text.value ? (this.#begunAfter ?? this.turn) : undefined),
      onkeydown: (key) => this.#press(key),
    });
    /** The button can lie where the one that opened the chat did. @param {MouseEvent} click */
    const onclick = ({ detail }) => {
      if (detail < 2) this.#submit();
      this.focus();
    };
    const button = h("button", { type: "button", class: "primary", "aria-label": labels.send, onclick }, icon("send"));
    this.element = h("div", "composer", h("div", "line", this.#text, button));
  }

  /** @returns {Draft} */
  get draft() {
    return { text: this.#text.value, after: this.#begunAfter ?? this.turn };
  }

  /** Puts a text back, before any that has been written since. @param {Draft} draft */
  restore({ text, after }) {
    if (!text) return;
    this.#begunAfter = Math.min(after, this.#begunAfter ?? after);
    this.#text.value = [text, this.#text.value].join(" ").trim();
  }

  focus() {
    this.#text.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} key */
  #press(key) {
    // Safari has ended the composition by the time of the Enter that ends it, which then has this code.
    if (key.key !== "Enter" || key.shiftKey || key.isComposing || key.keyCode === 229) return;
    key.preventDefault();
    if (!key.repeat) this.#submit();
  }

  #submit() {
    const draft = this.draft;
    if (!draft.text.trim()) return;
    [this.#text.value, this.#begunAfter] = ["", undefined];
    this.#send(draft);
  }
}

/** Without one, to focus the text would bring up a keyboard that nobody asked for. */
export const hasMouse = () => matchMedia("(hover: hover)").matches;

// The button on the page, and the window that it opens.

import { fill, h } from "./chat/dom.js";
import { icon } from "./chat/icons.js";

/** The window then covers the page. widget.css goes by `:modal`. */
const SMALL_SCREEN = matchMedia("(max-width: 520px), (max-height: 480px)");

/** @param {string} label @param {import("./chat/icons.js").Icon} picture @param {() => unknown} onclick */
const tool = (label, picture, onclick) =>
  h("button", { type: "button", class: "tool", "aria-label": label, title: label, onclick }, icon(picture));

/** @typedef {{text: string, action?: {label: string, act: () => unknown}}} Ending why nothing can be written */

export class Frame {
  #body = h("div", "body");
  #question = h("div", "question");
  #ending = h("div", { class: "ending", role: "alert" });
  #news = h("span", { class: "unseen", role: "status" });
  /** @type {Element | null} */
  #opener = null;
  #labels;
  #launcher;
  #restart;
  /** @type {HTMLDialogElement} */
  #window;

  /**
   * @param {Wording} wording @param {{title?: string, theme?: string, side?: string}} look
   * @param {{open: () => unknown, close: () => unknown, restart: () => unknown}} acts
   */
  constructor({ language, labels }, { title = labels.title, theme, side }, acts) {
    this.#labels = labels;
    this.#launcher = h(
      "button",
      {
        type: "button",
        class: "launcher",
        hidden: true,
        part: "launcher",
        "aria-haspopup": "dialog",
        onclick: acts.open,
      },
      icon("chat"),
    );
    this.#restart = tool(labels.restart, "compose", () => this.#askToRestart(acts.restart));
    this.#window = h(
      "dialog",
      {
        part: "window",
        "aria-label": title,
        // A phone's Back button closes it by itself.
        onclose: () => this.isOpen || acts.close(),
        onkeydown: (key) => key.key === "Escape" && !key.isComposing && (key.preventDefault(), acts.close()),
      },
      h(
        "div",
        { class: "head", part: "header" },
        icon("chat"),
        h("h2", "", title),
        this.#restart,
        tool(labels.close, "cross", acts.close),
      ),
      this.#question,
      this.#body,
      this.#ending,
    );
    this.element = h(
      "div",
      { class: "chat", lang: language, dir: "ltr", "data-theme": theme, "data-side": side },
      this.#launcher,
      this.#news,
      this.#window,
    );
    // From outside, a key pressed here does not look like typing, and would set off the page's shortcuts.
    for (const type of ["keydown", "keypress", "keyup"])
      this.element.addEventListener(type, (key) => key.stopPropagation());
    SMALL_SCREEN.addEventListener("change", () => this.isOpen && (this.#window.close(), this.#show()));
    for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, () => this.#fit());
  }

  get isOpen() {
    return this.#window.open;
  }

  get hasFocus() {
    return this.#window.matches(":focus-within");
  }

  /** @param {boolean} takesFocus */
  open(takesFocus) {
    if (this.isOpen) return;
    this.#opener = document.activeElement;
    // Unlike `show`, the attribute leaves the focus with the page.
    if (takesFocus || SMALL_SCREEN.matches) this.#show();
    else this.#window.open = true;
  }

  close() {
    const hadFocus = this.hasFocus;
    this.#window.close();
    fill(this.#question);
    if (!hadFocus) return;
    // A page may have hidden the launcher, for a button of its own.
    if (this.#opener instanceof HTMLElement && !this.#launcher.checkVisibility()) this.#opener.focus();
    else this.#launcher.focus();
  }

  /** @param {HTMLElement | undefined} content */
  hold(content) {
    fill(this.#body, content);
    fill(this.#question);
  }

  /** @param {{isOffered: boolean, hasUnread: boolean, canRestart: boolean, ending?: Ending}} state */
  update({ isOffered, hasUnread, canRestart, ending }) {
    this.#launcher.hidden = !isOffered;
    this.#launcher.ariaLabel = hasUnread ? this.#labels.openUnread : this.#labels.open;
    if (hasUnread !== this.#launcher.classList.contains("unread"))
      fill(this.#news, hasUnread && this.#labels.openUnread);
    this.#launcher.classList.toggle("unread", hasUnread);
    this.#restart.hidden = !canRestart || Boolean(ending);
    if ((ending?.text ?? "") === (this.#ending.firstChild?.textContent ?? "")) return;
    const { action } = ending ?? {};
    fill(
      this.#ending,
      ending && h("p", "", ending.text),
      action && h("button", { type: "button", class: "answer primary", onclick: action.act }, action.label),
    );
  }

  #show() {
    if (SMALL_SCREEN.matches) this.#window.showModal();
    else this.#window.show();
    this.#fit();
  }

  /** A phone's keyboard covers part of the screen without making the page any shorter. */
  #fit() {
    if (!visualViewport || !this.isOpen) return;
    const isZoomed = visualViewport.scale > 1.01;
    this.#window.style.setProperty("--visible-height", isZoomed ? null : `${visualViewport.height}px`);
    this.#window.style.setProperty("--visible-top", isZoomed ? null : `${visualViewport.offsetTop}px`);
  }

  /** @param {() => unknown} restart */
  #askToRestart(restart) {
    const { restartQuestion, restartYes, cancel } = this.#labels;
    const dismiss = () => (fill(this.#question), this.#restart.focus());
    const keep = h("button", { type: "button", class: "answer", onclick: dismiss }, cancel);
    const agree = h(
      "button",
      { type: "button", class: "answer primary", onclick: () => (dismiss(), restart()) },
      restartYes,
    );
    fill(
      this.#question,
      h("div", { role: "group", "aria-label": restartQuestion }, h("p", "", restartQuestion), agree, keep),
    );
    keep.focus();
  }
}

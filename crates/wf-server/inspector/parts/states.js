// What stands in for content: while it loads, when there is none, and when it failed.

import { fill, h } from "../../widget/chat/dom.js";
import { icon } from "../../widget/chat/icons.js";
import { hasCode, worker } from "../api.js";

/** @param {unknown} error */
export const reason = (error) =>
  (error instanceof Error ? error.message : String(error)).replace(/^./, (first) => first.toUpperCase());
/** @param {unknown} error */
const isAbandoned = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {import("../../widget/chat/icons.js").Icon} picture @param {string} title @param {...Child} content */
export const empty = (picture, title, ...content) =>
  h(
    "div",
    "empty",
    icon(picture),
    h("h2", "", title),
    content.map((it) => (typeof it === "string" ? h("p", "", it) : it)),
  );

export const loading = (text = "Loading…") =>
  h("div", { class: "empty loading", role: "status" }, h("span", "spinner"), h("p", "", text));

/** @param {string} tone @param {...Child} content */
export const notice = (tone, ...content) =>
  h("div", `notice ${tone}`, icon(tone === "info" ? "question" : "alert"), h("div", "", content));

/**
 * Shows a failure in `place`. `retry` is called on a click, or when the worker is back.
 * @param {Element} place @param {unknown} error @param {() => unknown} retry
 */
export function fail(place, error, retry) {
  if (isAbandoned(error)) return;
  const shown = empty(
    "alert",
    "This could not be loaded",
    reason(error),
    h("button", { type: "button", onclick: retry }, "Try again"),
  );
  shown.role = "alert";
  // The worker can be gone and back between two looks at it.
  const recovery = hasCode(error, "unreachable") ? "beat" : "back";
  worker.addEventListener(recovery, () => shown.isConnected && retry(), { once: true });
  fill(place, shown);
}

/** @type {WeakMap<Element, unknown>} */
const latest = new WeakMap();

/**
 * Fills `place` with what `make` gives, unless another call has come for the same place meanwhile.
 * @template {Element} E @param {E} place @param {() => Promise<Child>} make @param {string} [text]
 */
export function load(place, make, text) {
  const made = make();
  latest.set(place, made);
  made.then(
    (content) => latest.get(place) === made && fill(place, content),
    (error) => latest.get(place) === made && fail(place, error, () => load(place, make, text)),
  );
  return fill(place, loading(text));
}

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {unknown} news a text, or an error */
export function toast(news) {
  if (isAbandoned(news)) return;
  const isGood = typeof news === "string";
  const shown = h("div", isGood ? "toast" : "toast bad", icon(isGood ? "check" : "alert"), reason(news));
  fill(toasts, shown);
  if (hasCode(news, "unreachable")) worker.addEventListener("back", () => shown.remove(), { once: true });
  setTimeout(() => shown.remove(), isGood ? 4000 : 10_000);
}

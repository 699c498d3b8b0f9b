// The address bar says what is shown, so that any view can be bookmarked or passed on.

import { h } from "../widget/chat/dom.js";
import { encode } from "./api.js";

/** @param {string} view @param {Query} query */
export const address = (view, query = {}) => `#/${view}${encode(query)}`;

export function here() {
  const [, view, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view ?? "", params: new URLSearchParams(query) };
}

/** Notes a change within the view, which is not built again. @param {Query} changes */
export function amend(changes) {
  const { view, params } = here();
  history.replaceState(null, "", address(view, { ...Object.fromEntries(params), ...changes }));
}

/** @param {string} view @param {Query} query */
export function go(view, query = {}) {
  history.pushState(null, "", address(view, query));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {string} id @param {number} [turn] @param {Child} text */
export const sessionLink = (id, turn, text = id) =>
  h("a", { href: address("session", { id, turn }), class: text === id && "id" }, text);

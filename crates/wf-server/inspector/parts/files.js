// Taking a text out of the page.

import { h } from "../../widget/chat/dom.js";
import { button } from "./controls.js";
import { toast } from "./states.js";

/** @param {string} name @param {Blob} content */
export function download(name, content) {
  const url = URL.createObjectURL(content);
  h("a", { href: url, download: name.replace(/[^\w.-]+/g, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Nothing without HTTPS, where there is no clipboard. @param {() => string} text */
export const copyButton = (text) =>
  navigator.clipboard && button("Copy", () => navigator.clipboard.writeText(text()).then(() => toast("Copied")));

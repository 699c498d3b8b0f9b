// What tells one session from another in a list.

import { h } from "../../widget/chat/dom.js";

const SPEAKERS = { user: "User", wf: "wf", person: "Person" };

/** Nothing while it is unknown. @param {Brief | undefined} brief */
export function customer(brief) {
  if (!brief?.customer.length) return null;
  const doubt = h(
    "span",
    { class: "quiet", title: "The user says so, and the workflow has not checked it" },
    " (unverified)",
  );
  return h("span", "customer", h("strong", "", brief.customer.join(", ")), !brief.customer_checked && doubt);
}

/** @param {Brief | undefined} brief */
export function lastMessage(brief) {
  if (!brief?.last) return null;
  const { from, text } = brief.last;
  const speaker = (from === "person" && brief.taken_by) || SPEAKERS[from];
  return h("span", "excerpt", h("span", "quiet", `${speaker}: `), h("bdi", "", text));
}

/** With the search's words marked. @param {string} text @param {string} search */
export function matchedText(text, search) {
  const phrases = search.split(/\s+/).map((it) => it.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "") || it);
  const patterns = phrases.map((it) => it.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['’]/g, "['’]"));
  const parts = text.split(new RegExp(`(${patterns.toSorted((a, b) => b.length - a.length).join("|")})`, "iu"));
  return h(
    "span",
    { class: "excerpt", dir: "auto" },
    parts.map((part, index) => (index % 2 ? h("mark", "", part) : part)),
  );
}

// Reads the script's attributes, and puts the widget in the page.

import { h } from "./chat/dom.js";
import { labelsIn } from "./chat/labels.js";
import { Controller } from "./controller.js";

/** @param {HTMLLinkElement} sheet */
const loaded = (sheet) =>
  new Promise((resolve, reject) => {
    sheet.addEventListener("load", resolve);
    sheet.addEventListener("error", () => reject(new Error("wf: the chat's styles did not load; see style-src")));
  });

/** @param {string | undefined} json @returns {Map<string, string>} */
function fieldNames(json = "{}") {
  try {
    return new Map(Object.entries(JSON.parse(json)).map(([field, name]) => [field, String(name)]));
  } catch (cause) {
    throw new Error('wf: data-fields takes a JSON object, such as {"ram_gb": "Memory"}', { cause });
  }
}

/** @param {DOMStringMap} attributes @returns {Promise<WfChat>} */
export async function mount(attributes) {
  // A template leaves an attribute empty when it has no value for it.
  const given = Object.fromEntries(Object.entries(attributes).filter(([, value]) => value));
  const { workflow, language, title, theme, side, fields, session = "", token = "" } = given;
  const widget = new Controller({
    worker: new URL("..", import.meta.url),
    wording: { ...labelsIn(language ?? document.documentElement.lang), fields: fieldNames(fields) },
    isForCustomersOnly: "customersOnly" in attributes,
    workflow,
    language,
    title,
    theme,
    side,
  });
  if (!document.body) await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  const root = document.body.appendChild(document.createElement("wf-chat")).attachShadow({ mode: "open" });
  const sheets = ["widget.css", "chat/chat.css"].map((it) =>
    h("link", { rel: "stylesheet", href: new URL(it, import.meta.url).href }),
  );
  root.append(...sheets);
  await Promise.all(sheets.map(loaded));
  root.append(widget.element);
  widget.start(session || token ? { session, token } : undefined);
  return widget;
}

// Small controls that every view uses.

import { classes, h } from "../../widget/chat/dom.js";
import { icon } from "../../widget/chat/icons.js";
import { addDividers } from "./dividers.js";
import { toast } from "./states.js";

/**
 * It takes no second click until its work is done, and reports a failure. It keeps the focus meanwhile, which a
 * disabled one would lose.
 * @param {string} label @param {() => unknown} work
 * @param {{icon?: import("../../widget/chat/icons.js").Icon, look?: string}} options the look
 * `bare` shows only the icon
 */
export function button(label, work, options = {}) {
  const element = h(
    "button",
    { type: "button", class: options.look, title: options.icon && label },
    options.icon && icon(options.icon),
    h("span", "", label),
  );
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(error);
    }
    element.ariaBusy = null;
  });
  return element;
}

/** @param {string} label @param {string[][]} options each a value and its text @param {string} chosen @param {(value: string) => unknown} choose */
export function select(label, options, chosen, choose) {
  /** @type {HTMLSelectElement} */
  const element = h("select", { "aria-label": label, onchange: () => choose(element.value) });
  element.append(...options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  return element;
}

/** Buttons of which one is pressed. @param {string} label @param {Child[][]} options each a value and its content @param {string} chosen @param {(value: string) => unknown} choose */
export function segments(label, options, chosen, choose) {
  const buttons = options.map(([value, ...content]) => {
    const onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === element);
      choose(String(value));
    };
    const element = h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, content);
    return element;
  });
  return h("div", { class: "segments", role: "group", "aria-label": label }, buttons);
}

/** @param {Child} content @param {string} [tone] `good`, `warn`, `bad` or `info` */
export const badge = (content, tone) => h("span", classes("badge", tone), content);

/** @type {Record<string, string[]>} Each status with its name and tone. */
export const STATUSES = {
  waiting: ["Waiting for user", "info"],
  approval: ["Needs approval", "warn"],
  person: ["With a person", "warn"],
  operator: ["Outcome unknown", "bad"],
  signal: ["Waiting for signal", "info"],
  reading: ["Reading", "info"],
  writing: ["Writing", "info"],
  idle: ["Idle"],
  damaged: ["Damaged", "bad"],
};

/** @param {string} status */
export const statusBadge = (status) => badge(STATUSES[status]?.[0] ?? status, STATUSES[status]?.[1]);

/** @param {string[]} headings @param {HTMLElement} body */
export const table = (headings, body) =>
  h(
    "table",
    "",
    h(
      "thead",
      "",
      h(
        "tr",
        "",
        headings.map((it) => h("th", { scope: "col" }, it)),
      ),
    ),
    body,
  );

/** @param {Child[]} cells */
export const row = (cells) =>
  h(
    "tr",
    "",
    cells.map((cell) => h("td", "", cell)),
  );

/** Panes side by side; on a narrow screen, one at a time. @param {string} look @param {[string, HTMLElement][]} named */
export function panes(look, named) {
  /** @param {string} chosen */
  const show = (chosen) => named.forEach(([name, pane]) => pane.classList.toggle("chosen", name === chosen));
  show(named[0][0]);
  const switcher = segments(
    "Pane",
    named.map(([name]) => [name, name]),
    named[0][0],
    show,
  );
  const element = h(
    "div",
    `panes ${look}`,
    switcher,
    named.map(([, pane]) => pane),
  );
  addDividers(element, look, named);
  return element;
}

/** @param {string} title @param {...Child} content */
export function dialog(title, ...content) {
  const close = button("Close", () => element.close(), { icon: "cross", look: "bare" });
  /** @type {HTMLDialogElement} */
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("header", "", h("h2", "", title), close),
    content,
  );
  document.body.append(element);
  element.showModal();
}

/** Text that keeps its lines, and that the keyboard can scroll. @param {string} text */
export const listing = (text) => h("pre", { tabindex: 0 }, text);

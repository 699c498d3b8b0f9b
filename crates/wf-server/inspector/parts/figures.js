// What the views of figures share.

import { h } from "../../widget/chat/dom.js";
import { go } from "../address.js";
import { worker } from "../api.js";
import { select } from "./controls.js";

/** @param {string} label @param {string} value @param {string} [note] */
export const figure = (label, value, note) =>
  h("div", "figure", h("strong", "", value), h("span", "quiet", label, note && ` · ${note}`));

/** Only all is 100%, and only none is 0%. @param {number} part @param {number} whole */
export function percent(part, whole) {
  if (!whole) return "–";
  const rounded = Math.round((100 * part) / whole);
  if (rounded === 0 && part > 0) return "<1%";
  return rounded === 100 && part < whole ? ">99%" : `${rounded}%`;
}

/** @param {string} date */
export const day = (date) =>
  new Date(date).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });

/** Nothing if the worker runs only one. @param {string} view @param {string} chosen @param {() => Query} kept */
export const workflowChoice = (view, chosen, kept = () => ({})) =>
  worker.workflows.length > 1 &&
  select(
    "Workflow",
    worker.workflows.map((it) => [it.workflow, it.workflow]),
    chosen,
    (workflow) => go(view, { workflow, ...kept() }),
  );

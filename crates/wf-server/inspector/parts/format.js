// Numbers, times and values as an operator reads them.

import { h } from "../../widget/chat/dom.js";

/** @param {number | string} value */
export const number = (value) => Number(value).toLocaleString("en");
/** @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
/** In the currency of the models' prices, which the workflow does not name. @param {number | string} value */
export const cost = (value) =>
  Number(value).toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: Number(value) < 1 ? 6 : 2 });
/** @param {number} millis */
export const duration = (millis) =>
  millis < 1 ? "<1 ms" : millis < 1000 ? `${millis} ms` : `${(millis / 1000).toFixed(1)} s`;
/** @param {string} version */
export const short = (version) => version.slice(0, 8);
/** @param {Usage} used */
export const usage = (used) => `${count(used.input_tokens + used.output_tokens, "token")}, cost ${cost(used.cost)}`;

const RELATIVE = new Intl.RelativeTimeFormat("en");
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

/** @param {Date} date */
function relative(date) {
  const away = date.getTime() - Date.now();
  const unit = UNITS.find(([, millis]) => Math.abs(away) >= millis);
  return unit ? RELATIVE.format(Math.round(away / unit[1]), unit[0]) : "just now";
}

/** @param {string | number | null | undefined} moment */
export function when(moment) {
  if (!moment) return null;
  const date = new Date(moment);
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, relative(date));
}

export function refreshTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = relative(new Date(time.dateTime));
}

/** @param {Json | undefined} value @returns {value is Fills | Json[]} */
const isNested = (value) =>
  typeof value === "object" && value !== null && !JSON.isRawJSON?.(value) && Object.keys(value).length > 0;

/** On one line. @param {Json | undefined} value */
export const inline = (value) =>
  typeof value === "string" ? value : value === null || value === undefined ? "none" : JSON.stringify(value);

/** A value with more parts than this is folded, and built only when it is opened. */
const UNFOLDED = 12;

/** @param {Json} value @returns {number} */
const parts = (value) =>
  isNested(value) ? Object.values(value).reduce((/** @type {number} */ sum, it) => sum + parts(it), 0) : 1;

/** @param {Fills | Json[]} value */
export function fields(value) {
  /** @param {[string, Json]} entry @param {number} index */
  const row = ([name, field], index) =>
    h(
      "div",
      isNested(field) ? "nested" : "",
      h("dt", "", Array.isArray(value) ? index + 1 : name),
      h("dd", "", tree(field)),
    );
  return h("dl", "fields", Object.entries(value).map(row));
}

/** @param {Json} value @param {number} most parts that are shown unfolded @returns {HTMLElement} */
export function tree(value, most = UNFOLDED) {
  if (!isNested(value)) return h("span", { class: "value", dir: "auto" }, inline(value));
  if (parts(value) <= most) return fields(value);
  const label = count(Object.keys(value).length, Array.isArray(value) ? "item" : "field");
  const folded = h("details", "", h("summary", "", label));
  folded.addEventListener("toggle", () => folded.append(fields(value)), { once: true });
  return folded;
}

/** Unfolded at its first level. @param {Json} value */
export const opened = (value) => (isNested(value) ? fields(value) : tree(value));

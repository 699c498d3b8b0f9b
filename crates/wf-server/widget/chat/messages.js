// One side's part of a turn.

import { Cards, listsIn, titleField } from "./cards.js";
import { classes, h } from "./dom.js";
import { icon } from "./icons.js";
import { isNested, isRecord, words } from "./values.js";

const LIST_MARK = /^(\d+\.|-) /;

/** @param {string} look @param {string} speaker @param {Child} content */
const bubble = (look, speaker, content) =>
  h("div", `bubble ${look}`, h("span", "unseen", `${speaker}: `), h("div", { dir: "auto" }, content));

/** The lines of a list hang from their marks. @param {string[]} lines */
const written = (lines) =>
  lines.map((it) => h("div", LIST_MARK.test(it) ? classes("listed", it[0] !== "-" && "numbered") : "", it || h("br")));

/** @param {string} text @param {boolean} isTyped it came from a button @param {Labels} labels */
export const userMessage = (text, isTyped, labels) => bubble(isTyped ? "user typed" : "user", labels.you, text);

/** What the button for a value read. @param {Json} value @param {Expects | undefined} asked */
export function optionLabel(value, asked) {
  const option = asked?.options?.find((it) => JSON.stringify(it.value) === JSON.stringify(value));
  return option?.label ?? (typeof value === "string" ? value : JSON.stringify(value));
}

/** A typed input in words. @param {Input} typed @param {Expects | undefined} asked @param {Labels} labels */
export function typedText({ start, fill = {}, confirm, cancel, repair, label, topic }, asked, labels) {
  const values = Object.values(fill).flatMap((it) => (isRecord(it) && !asked?.options ? Object.values(it) : it));
  return [
    start && words(optionLabel(start, asked)),
    ...values.filter((it) => it !== null).map((it) => optionLabel(it, asked)),
    confirm !== undefined && (confirm ? labels.yes : labels.no),
    cancel && labels.cancel,
    words(repair ?? label ?? topic ?? ""),
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * Where a text has a line for each record of a result, in the same order. The cards then take the place of those.
 * @param {string[]} lines @param {Json} data
 */
function listingOf(lines, data) {
  const lists = listsIn(data);
  if (lists.length !== 1) return undefined;
  const [[, records]] = lists;
  const title = titleField(records);
  /** @param {Fills} record @param {string} [line] */
  const isAbout = (record, line = "") => {
    const values = Object.values(record).filter((it) => it && !isNested(it));
    const told = values.filter((it) => line.includes(String(it)));
    if (LIST_MARK.test(line)) return told.some((it) => (title ? it === record[title] : typeof it === "string"));
    // A line that tells only some of the fields is the answer to a question about those.
    return records.length > 1 && line.startsWith(`${title && record[title]}: `) && told.length > values.length * 0.75;
  };
  const from = lines.findIndex((it) => LIST_MARK.test(it) || isAbout(records[0], it));
  const to = from + records.length;
  const fits = from >= 0 && records.every((it, index) => isAbout(it, lines[from + index]));
  return fits && !LIST_MARK.test(lines[to] ?? "") ? { from, to } : undefined;
}

/** @typedef {{say: string[], data: Json[], isPersons: boolean, asksConsent: boolean}} Reply */

/** @param {Reply} reply @param {Wording} wording @returns {Child[]} */
export function replyMessages({ say, data, isPersons, asksConsent }, wording) {
  const { labels } = wording;
  if (isPersons) {
    const name = h("p", { class: "speaker", "aria-hidden": "true" }, icon("person"), labels.person);
    return [name, say.map((it) => bubble("person", labels.person, it))];
  }
  const [cards, unshown] = [new Cards(say, wording, asksConsent), [...data]];
  /** @param {string[]} lines */
  const told = (lines) => lines.some((it) => it.trim()) && bubble("wf", labels.assistant, written(lines));
  const texts = say.map((text) => {
    const lines = text.trimEnd().split("\n");
    // What the user agrees to is shown in the author's words, all of them.
    const listing = !asksConsent && unshown.length > 0 && listingOf(lines, unshown[0]);
    if (!listing) return told(lines);
    const listed = lines.slice(listing.from, listing.to);
    const marks = listed.map((it) => /^\d+\./.exec(it)?.[0] ?? "");
    return [
      told(lines.slice(0, listing.from)),
      cards.show(unshown.splice(0, 1)[0], marks),
      h("details", "as-text", h("summary", "", labels.asText), told(listed)),
      told(lines.slice(listing.to)),
    ];
  });
  return [texts, unshown.map((it) => cards.show(it))];
}

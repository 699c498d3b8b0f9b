// One side's part of a turn.

import { Cards, listsIn, titleField } from "./cards.js";
import { classes, h } from "./dom.js";
import { icon } from "./icons.js";
import { isNested, isRecord, words } from "./values.js";

const QUOTATION = /^["“„«]/;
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
 * Such as "Ion 12: price $899.00, …". With only some of the fields, it would be the answer to a question about those.
 * @param {string} line @param {Fills} record @param {string} title
 */
const restates = (line, record, title) =>
  line.startsWith(`${record[title]}: `) && toldIn(line, record).length > plainValues(record).length * 0.75;
/** @param {Fills} record */
const plainValues = (record) => Object.values(record).filter((it) => it && !isNested(it));
/** @param {string} line @param {Fills} record */
const toldIn = (line, record) => plainValues(record).filter((it) => line.includes(String(it)));

/**
 * Splits a text that has a line for each record of a result, in the same order. The cards take the place of those.
 * @param {string[]} lines @param {Json} data
 * @returns {{before: string[], listed: string[], after: string[]} | undefined}
 */
function listingOf(lines, data) {
  const lists = listsIn(data);
  if (lists.length !== 1) return undefined;
  const [[, records]] = lists;
  const title = titleField(records);
  /** @param {string} line @param {Fills} record */
  const isAbout = (line, record) =>
    LIST_MARK.test(line)
      ? toldIn(line, record).some((it) => (title ? it === record[title] : typeof it === "string"))
      : title && restates(line, record, title);
  const places = lines.flatMap((line, at) =>
    LIST_MARK.test(line) || records.some((it) => isAbout(line, it)) ? [at] : [],
  );
  if (places.length !== records.length || !records.every((it, index) => isAbout(lines[places[index]], it)))
    return undefined;
  const after = lines.flatMap((line, at) => {
    const index = places.indexOf(at);
    if (index < 0) return at > places[0] ? [line] : [];
    // What follows a record's line, such as its reviews, keeps the record's name above it.
    const hasMore = index + 1 < places.length ? places[index + 1] > at + 1 : QUOTATION.test(lines[at + 1] ?? "");
    return hasMore ? [title ? `${records[index][title]}:` : line] : [];
  });
  return { before: lines.slice(0, places[0]), listed: places.map((at) => lines[at]), after };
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
    const { before, listed, after } = listing;
    const marks = listed.map((it) => /^\d+\./.exec(it)?.[0] ?? "");
    return [
      told(before),
      cards.show(unshown.splice(0, 1)[0], marks),
      h("details", "as-text", h("summary", "", labels.asText), told(listed)),
      told(after),
    ];
  });
  return [texts, unshown.map((it) => cards.show(it))];
}

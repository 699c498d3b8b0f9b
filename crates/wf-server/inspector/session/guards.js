// The conditions that a state tested. Those that held are folded.

import { classes, h } from "../../widget/chat/dom.js";
import { icon } from "../../widget/chat/icons.js";
import { isRecord } from "../../widget/chat/values.js";
import { count, fields } from "../parts/format.js";

/** Of a record, only the fields that the condition names, if it uses no more of it. @param {Guard} guard */
export function testedValues({ guard, values }) {
  const paths = [...guard.matchAll(/[\w.]+/g)].map(([it]) => it.split("."));
  /** @type {(entry: [string, Json]) => [string, Json][]} */
  const narrowed = ([name, value]) => {
    const used = paths.filter(([head]) => head === name).map(([, field]) => field);
    if (!isRecord(value) || !used.length || !used.every((it) => Object.hasOwn(value, it))) return [[name, value]];
    return used.map((field) => [`${name}.${field}`, value[field]]);
  };
  return fields(Object.fromEntries(Object.entries(values).flatMap(narrowed)));
}

/** A rule is tested again for each call of a list. @param {Guard[]} all */
export const distinct = (all) => [...new Map(all.map((it) => [JSON.stringify(it), it])).values()];

/** @param {boolean | null} holds @param {Child} title @param {...Child} content */
function verdict(holds, title, ...content) {
  const word = holds === null ? "could not be evaluated" : holds ? "holds" : "does not hold";
  const picture = icon(holds === null ? "question" : holds ? "check" : "cross");
  return h(
    "details",
    { class: classes("guard", holds ? "holds" : "fails"), open: !holds },
    h("summary", "", h("span", { title: word }, picture, h("span", "unseen", `${word}: `)), title),
    content,
  );
}

/** @param {Guard} guard */
function tested(guard) {
  const condition = h("code", "", guard.guard);
  if (guard.rule) return verdict(guard.holds, `Rule: ${guard.rule}`, condition, testedValues(guard));
  return verdict(guard.holds, condition, testedValues(guard));
}

/** @param {Guard[]} all */
export function guards(all) {
  const once = distinct(all);
  const held = once.filter((it) => it.rule && it.holds);
  const rules = new Set(held.map((it) => it.rule)).size;
  return [
    once.filter((it) => !held.includes(it)).map(tested),
    rules > 0 && verdict(true, `${count(rules, "rule")} held`, held.map(tested)),
  ];
}

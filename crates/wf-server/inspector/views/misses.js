// The messages that were not understood, and what an operator says that they meant.

import { fill, h } from "../../widget/chat/dom.js";
import { words } from "../../widget/chat/values.js";
import { sessionLink } from "../address.js";
import { badge, button } from "../parts/controls.js";
import { count, number, when } from "../parts/format.js";
import { empty } from "../parts/states.js";
import { showLessons } from "./lessons.js";

/** @type {Meaning} */
const OUT_OF_SCOPE = { kind: "none", name: "Nothing that the workflow does", owner: null };
const GROUPS = { value: "An answer", label: "A choice here", flow: "A request", faq: "A question", none: "Otherwise" };

/** @param {Meaning} meaning */
const keyOf = ({ kind, owner, name }) => `${kind} ${owner} ${name}`;

/** A browser keeps them by the time of each message, so that it keeps nothing of any customer. */
class Marks {
  /** @param {string} workflow */
  constructor(workflow) {
    this.name = `wf.marks.${workflow}`;
  }

  /** @returns {Record<string, string>} */
  #all() {
    return JSON.parse(localStorage.getItem(this.name) ?? "{}");
  }

  /** @param {Miss[]} alike */
  get(alike) {
    const all = this.#all();
    return alike.map((it) => all[`${it.at} ${it.turn}`]).find(Boolean) ?? "";
  }

  /** @param {Miss[]} alike @param {string} mark */
  set(alike, mark) {
    const changes = Object.fromEntries(alike.map((it) => [`${it.at} ${it.turn}`, mark || undefined]));
    localStorage.setItem(this.name, JSON.stringify({ ...this.#all(), ...changes }));
  }
}

/** @param {Meaning[]} meanings @param {string} chosen @param {(key: string) => unknown} choose @param {string} text */
function meaningChoice(meanings, chosen, choose, text) {
  /** @param {Meaning} it */
  const option = (it) => h("option", { value: keyOf(it), selected: keyOf(it) === chosen }, words(it.name));
  const groups = [...Map.groupBy(meanings, (it) => it.kind)];
  return h(
    "select",
    { "aria-label": `The meaning of: ${text}`, onchange: (event) => choose(event.target.value) },
    h("option", { value: "" }, "It meant…"),
    groups.map(([kind, own]) => h("optgroup", { label: GROUPS[kind] }, own.map(option))),
  );
}

/** @param {Traffic} traffic @param {string} workflow */
export function missList({ missed, misses, messages, routes }, workflow) {
  if (!misses)
    return empty(
      "check",
      messages ? "Every message was understood" : "No messages yet",
      "Messages that a reader makes nothing of appear here, to become examples.",
    );
  const [marks, action] = [new Marks(workflow), h("span")];
  const groups = [
    ...Map.groupBy(missed, (it) => JSON.stringify([it.text.toLowerCase(), it.language, it.place])).values(),
  ];
  /** @param {Miss} miss */
  const meanings = (miss) => [...miss.labels, ...routes, OUT_OF_SCOPE];

  /** @returns {Lesson[]} */
  const lessons = () =>
    groups.flatMap((alike) => {
      const [[miss], mark] = [alike, marks.get(alike)];
      const meaning = meanings(miss).find((it) => keyOf(it) === mark);
      return meaning && !miss.example_of ? [{ text: miss.text, language: miss.language, meaning }] : [];
    });

  function offer() {
    const { length } = lessons();
    fill(action, length > 0 && button(`Get the lines (${length})`, () => showLessons(lessons()), { look: "primary" }));
  }

  /** @param {Miss[]} alike */
  function verdict(alike) {
    const [miss] = alike;
    if (miss.example_of) return badge(`Now an example of ${miss.example_of}`, "good");
    if (miss.text.includes("***")) return badge("Masked, so no example");
    return meaningChoice(meanings(miss), marks.get(alike), (mark) => (marks.set(alike, mark), offer()), miss.text);
  }

  /** @param {Miss[]} alike */
  function item(alike) {
    const [{ session, turn, at, text, place }] = alike;
    const where = place ? h("code", "", `${place.flow}.${place.title}`) : "between tasks";
    return h(
      "li",
      "",
      sessionLink(session, turn, h("span", { class: "written", dir: "auto" }, text)),
      h("span", "gist", where, " · ", when(at), alike.length > 1 && ` · ${alike.length} times`),
      verdict(alike),
    );
  }

  offer();
  const extent = misses > missed.length ? `; these are the latest ${missed.length}` : "";
  return [
    h(
      "div",
      "marking",
      h("p", "quiet", `${number(misses)} of ${count(messages, "message")}${extent}. Mark what each meant.`),
      action,
    ),
    h("ul", "misses", groups.map(item)),
  ];
}

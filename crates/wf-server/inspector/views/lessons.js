// Marked messages as lines for a workflow's examples, and for the labelled file of `wf eval`.

import { h } from "../../widget/chat/dom.js";
import { button, dialog } from "../parts/controls.js";
import { copyButton, download } from "../parts/files.js";

/** On one line, without the characters that RON and JSON escape differently. @param {string} text */
const plain = (text) => text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();

/** Where in the files its examples are. @param {Lesson} lesson */
function home({ meaning: { kind, name, owner }, language }) {
  if (language) {
    const list = kind === "value" ? `values > "${owner}"` : "examples";
    return `In the ${language} translation: ${list} > "${name}"`;
  }
  if (kind === "flow") return `flows > "${name}" > examples`;
  if (kind === "faq") return `faq > "${name}" > questions`;
  return kind === "value" ? `types > "${owner}" > "${name}"` : `The state ${owner} > labels > "${name}"`;
}

/** @param {string[]} lines */
const once = (lines) => [...new Set(lines)].map((line) => `${line}\n`).join("");

/** @param {Lesson[]} lessons */
function examples(lessons) {
  const taught = lessons.filter((it) => it.meaning.kind !== "none");
  const blocks = [...Map.groupBy(taught, home)].map(([place, own]) =>
    once([`// ${place}`, ...own.map((it) => `${JSON.stringify(plain(it.text))},`)]),
  );
  return blocks.join("\n");
}

/** `wf eval` reads each text as a first message, so an answer to a question is none for it. @param {Lesson[]} lessons */
function labelled(lessons) {
  const routed = lessons.filter((it) => !it.meaning.owner);
  /** @param {Lesson} lesson */
  const line = ({ text, meaning }) =>
    JSON.stringify({ text: plain(text), label: meaning.kind === "none" ? null : meaning.name });
  return [...Map.groupBy(routed, (it) => it.language)].map(([language, own]) => ({
    language,
    lines: once(own.map(line)),
  }));
}

/** It can be edited, to take names and numbers out. @param {string} title @param {string} lines @param {string} file */
function part(title, lines, file) {
  const rows = Math.min(10, lines.split("\n").length);
  const field = h("textarea", { class: "mono lines", rows, spellcheck: "false", "aria-label": title }, lines);
  const text = () => `${field.value.trimEnd()}\n`;
  return [
    h("h3", "", title),
    field,
    h(
      "div",
      "actions",
      button("Download", () => download(file, new Blob([text()])), { icon: "download" }),
      copyButton(text),
    ),
  ];
}

/** @param {Lesson[]} lessons */
export function showLessons(lessons) {
  const forWorkflow = examples(lessons);
  dialog(
    "Lines for the marked messages",
    h(
      "p",
      "quiet",
      "These are customers' words, so take out names and numbers. A text that is also an example scores well by rote: to measure the reader, keep some for wf eval alone.",
    ),
    forWorkflow && part("For the workflow", forWorkflow, "examples.txt"),
    labelled(lessons).map(({ language, lines }) =>
      language
        ? part(`For wf eval --language ${language}`, lines, `labelled.${language}.jsonl`)
        : part("For wf eval", lines, "labelled.jsonl"),
    ),
  );
}

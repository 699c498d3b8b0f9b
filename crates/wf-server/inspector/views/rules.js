// Each rule's verdict, and the conversation that settles it.

import { h } from "../../widget/chat/dom.js";
import { icon } from "../../widget/chat/icons.js";
import { badge, listing } from "../parts/controls.js";
import { empty, notice } from "../parts/states.js";

/** @type {Record<string, [string, import("../../widget/chat/icons.js").Icon]>} The worst first. */
const VERDICTS = { refuted: ["bad", "cross"], unknown: ["warn", "question"], proved: ["good", "check"] };

/** @param {Rule} rule */
const overlay = ({ conversation, verdict }) => ({ way: conversation?.way, breaks: verdict === "refuted" });

/** @param {Rule} rule @param {boolean} open @param {(overlay: Overlay) => unknown} draw */
function entry(rule, open, draw) {
  const { kind, target, name, verdict, condition, diagnostic, conversation } = rule;
  const [tone, picture] = VERDICTS[verdict];
  /** @type {HTMLDetailsElement} */
  const element = h(
    "details",
    { class: `rule ${tone}`, name: "rule", open, ontoggle: () => element.open && draw(overlay(rule)) },
    h(
      "summary",
      "",
      icon(picture),
      h("span", "", name, kind === "before" && h("span", "gist", `before ${target}`)),
      badge(verdict, tone),
    ),
    condition && h("code", "", condition),
    diagnostic &&
      notice(
        tone,
        h("p", "", diagnostic.message),
        diagnostic.help && h("p", "", diagnostic.help),
        h("code", "", `${diagnostic.file}:${diagnostic.line}`),
      ),
    conversation
      ? [
          h(
            "p",
            "quiet",
            `This conversation ${verdict === "refuted" ? "breaks it" : "gets there"}, and is drawn on the graph.`,
          ),
          listing(conversation.script),
        ]
      : verdict === "proved" && h("p", "quiet", "It holds for every user, model and tool."),
  );
  return element;
}

/** @param {Rule[]} rules @param {(overlay: Overlay) => unknown} draw */
export function ruleList(rules, draw) {
  if (!rules.length)
    return empty(
      "check",
      "This workflow has no rules",
      "A rule says what must hold at every call of a tool, whichever flow makes it.",
    );
  const groups = Object.keys(VERDICTS)
    .map((verdict) => rules.filter((it) => it.verdict === verdict))
    .filter((it) => it.length);
  return [
    h(
      "div",
      "marks summary",
      groups.map((it) => badge(`${it.length} ${it[0].verdict}`, VERDICTS[it[0].verdict][0])),
    ),
    groups.flat().map((rule, index) => entry(rule, index === 0 && rule.verdict !== "proved", draw)),
  ];
}

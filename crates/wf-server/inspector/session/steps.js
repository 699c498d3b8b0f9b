// A turn step by step: what was asked and understood, each state and each call. And the values at its end.

import { classes, h } from "../../widget/chat/dom.js";
import { words } from "../../widget/chat/values.js";
import { badge, listing } from "../parts/controls.js";
import { duration, fields, opened, tree, usage } from "../parts/format.js";
import { notice } from "../parts/states.js";
import { denial, meaning, occurrence, pressed } from "./describe.js";
import { guards } from "./guards.js";

/** @typedef {import("./describe.js").Context} Context */

/** @param {string} look @param {Child} title @param {Child} aside @param {...Child} content */
const entry = (look, title, aside, ...content) =>
  h("li", look, h("div", "title", h("span", "", title), h("span", "aside", aside)), content);
/** @param {string} text */
const quote = (text) => h("p", { class: "written", dir: "auto" }, text);
/** @param {string[]} texts @param {string} [tone] */
const chips = (texts, tone) =>
  h(
    "div",
    "marks",
    texts.map((it) => badge(it, classes("mono", tone))),
  );
/** @param {string} text */
const code = (text) => h("code", "", text);

/** @type {Record<string, string>} */
const QUESTIONS = {
  request: "what the user wants",
  confirm: "whether the user agrees",
  listen: "what the user does next",
  proposal: "which flow is meant",
  waiting: "whether the user wants something else",
  description: "whether the user has described an option",
  extract: "for the values in a text",
  compose: "to write a text",
};

/** @param {Asked} asked */
function question({ question, flows, slots, labels, instructions }) {
  const pending = slots
    .filter((it) => it.pending)
    .map((it) => it.name)
    .join(", ");
  /** @type {[string, string[]][]} */
  const menu = [
    ["Slots", slots.map((it) => `${it.name}: ${it.type}`)],
    ["Flows", flows],
    ["Labels", labels],
  ];
  return entry(
    "reader",
    ["Reader asked ", QUESTIONS[question] ?? (pending ? ["for ", code(pending)] : "for values")],
    null,
    instructions && quote(instructions),
    menu.some(([, names]) => names.length) &&
      h(
        "details",
        "",
        h("summary", "", "What it could choose from"),
        menu.map(([kind, names]) => names.length > 0 && [h("p", "quiet", kind), chips(names)]),
      ),
  );
}

/** @param {Attempt} attempt */
function consulted({ model, usage: used, millis = 0, answer, failure, dropped = [] }) {
  return entry(
    failure ? "bad" : "reader",
    code(model),
    used?.calls ? `${duration(millis)}, ${usage(used)}` : failure && "not called",
    answer && listing(answer),
    failure && notice("bad", `Not used (${words(failure.kind)}): ${failure.detail}`),
    dropped.map((it) => notice("warn", `Dropped: ${it}`)),
  );
}

/** @param {Step} step @param {Context} context */
function cause({ event, millis, missed }, context) {
  if (typeof event === "string") return entry("", occurrence(event), null);
  const { message, typed, reading, attempt, outcome } = event;
  if (message) return entry("", "Message", null, quote(message.text), message.facts && fields(message.facts));
  if (typed) return entry("", "Typed input", "no reader", quote(pressed(typed, context)));
  if (attempt) return consulted(attempt);
  if (reading) {
    const parts = [
      ...(reading.commands ?? []).flatMap((it) => meaning(it, context.flows)),
      ...(reading.agreement === undefined ? [] : [reading.agreement ? "yes" : "no"]),
    ];
    return entry(
      missed ? "bad" : "reader",
      missed ? "Not understood" : "Understood",
      `${reading.reader}, ${duration(millis)}`,
      parts.length ? chips(parts, "info") : h("p", "quiet", "Nothing"),
      reading.spent && notice("warn", `The ${reading.spent}'s budget is spent.`),
    );
  }
  if (!outcome) return entry("", occurrence(event), null);
  const [[kind, result]] = Object.entries(outcome);
  return entry(
    kind === "ok" ? "tool" : "bad",
    kind === "ok" ? "Result" : `Call ${kind}`,
    duration(millis),
    tree(result),
  );
}

/** @param {Passage} passage */
function passage({ title, guards: tested, edge_label, to_title }) {
  const way = to_title && `${edge_label === "next" ? "" : `${edge_label} `}→ ${to_title}`;
  return entry("passage", code(title), way, guards(tested));
}

/** States that tested nothing share a line. @param {Passage[]} all */
function passages(all) {
  /** @type {Passage[][]} */
  const runs = [];
  for (const it of all) {
    const run = runs.at(-1);
    if (run && !run[0].guards.length && !it.guards.length) run.push(it);
    else runs.push([it]);
  }
  return runs.map((run) =>
    run[0].guards.length ? passage(run[0]) : h("li", "passage quiet", code(run.map((it) => it.title).join(" → "))),
  );
}

/** @param {Effect} effect */
function effect({ call, ended, handoff, fault, denied, settled }) {
  if (call)
    return entry(
      call.key ? "write" : "tool",
      [call.key ? "Write " : "Read ", code(call.tool)],
      call.retries ? `attempt ${call.retries + 1}` : null,
      !call.key && opened(call.args),
    );
  if (ended) return entry("", [code(ended.flow), ` ended: ${words(ended.outcome)}`], null);
  if (handoff) return entry("write", "Handed to a person", null, quote(handoff));
  if (denied) return entry("bad", "Denied", null, quote(denial(denied)));
  if (fault) return entry("bad", "Fault", null, quote(fault));
  return (
    settled &&
    settled.outcome !== "ok" &&
    entry("bad", `Outcome: ${settled.outcome}`, null, settled.error && quote(settled.error))
  );
}

/** @type {Record<string, string[]>} Each origin with its tone and what it means. */
const ORIGINS = {
  said: ["warn", "From a user or a model. It cannot be passed where a fact is needed."],
  chosen: ["good", "A fact that the user may have picked from among facts."],
  fact: ["good", "From a tool, a backend or the workflow itself."],
};

/** @param {Moment} moment @param {Exchange} turn @param {number} [unfolded] the most parts of a value that is not folded */
export function values(moment, turn, unfolded) {
  const early = Object.entries(turn.slots ?? {}).filter(
    ([name]) => !moment.values.some((it) => it.name === name.split(".")[0]),
  );
  const all = [...moment.values, ...early.map(([name, value]) => ({ name, value, origin: "said" }))];
  /** @param {Held} held */
  const line = ({ name, value, origin }) => {
    const mark = badge(origin === "said" ? "said" : "fact", ORIGINS[origin][0]);
    mark.title = ORIGINS[origin][1];
    return h("li", { "data-name": name }, code(name), tree(value, unfolded), mark);
  };
  return all.length ? h("ul", "held", all.map(line)) : h("p", "quiet", "No slot is filled.");
}

/** @param {Step[]} all @param {Context} context */
export const steps = (all, context) =>
  h(
    "ol",
    "steps",
    all.map((step) => [
      cause(step, context),
      passages(step.states),
      step.effects.map(effect),
      step.asked && question(step.asked),
    ]),
  );

// One turn in detail: first what it wrote and what went wrong, then its slots, then each step.

import { h } from "../../widget/chat/dom.js";
import { badge } from "../parts/controls.js";
import { cost, count, duration, opened } from "../parts/format.js";
import { notice } from "../parts/states.js";
import { denial, hasFailed, outcomeOf } from "./describe.js";
import { distinct, testedValues } from "./guards.js";
import { steps, values } from "./steps.js";

/** @param {string} tone @param {Child} title @param {string | null} verdict @param {...Child} content */
const highlight = (tone, title, verdict, ...content) =>
  h("section", `highlight ${tone}`, h("h3", "", h("span", "", title), verdict && badge(verdict, tone)), content);
/** @param {string} text */
const written = (text) => h("p", { class: "written", dir: "auto" }, text);

/** @param {MadeCall} call */
function callHighlight(call) {
  const { tool, key, args, result = null, error, in_flight } = call;
  const tone = in_flight ? "info" : hasFailed(call) ? "bad" : "good";
  return highlight(
    tone,
    [key ? "Write " : "Read ", h("code", "", tool)],
    outcomeOf(call),
    opened(args),
    result !== null && [h("p", "quiet small", "Result"), opened(result)],
    error && written(error),
  );
}

/** @param {Guard} guard */
const ruleHighlight = (guard) =>
  highlight(
    "bad",
    `Rule: ${guard.rule}`,
    guard.holds === null ? "not evaluated" : "failed",
    h("code", "", guard.guard),
    testedValues(guard),
  );

/** @param {Moment} moment @param {Exchange} turn */
function highlights(moment, { calls = [], denied = [], faults = [] }) {
  const tested = moment.steps.flatMap((step) => step.states.flatMap((it) => it.guards));
  const failed = distinct(tested.filter((it) => it.rule && !it.holds));
  const handoffs = moment.steps.flatMap((step) => step.effects.flatMap((it) => it.handoff ?? []));
  return [
    calls.filter((it) => it.key || hasFailed(it)).map(callHighlight),
    failed.map(ruleHighlight),
    denied.map((it) => highlight("bad", "Denied", null, written(denial(it)))),
    faults.map((it) => highlight("bad", "Fault", null, written(it))),
    handoffs.map((it) => highlight("warn", "Handed to a person", null, written(it))),
  ];
}

/** @param {Moment} moment @param {Exchange} turn @param {import("./describe.js").Context} context */
export function details(moment, turn, context) {
  const waited = moment.steps.reduce((sum, it) => sum + it.millis, 0);
  const spent = (turn.models ?? []).reduce((sum, it) => sum + Number(it.usage?.cost ?? 0), 0);
  const figures = [
    turn.at && new Date(turn.at).toLocaleString(),
    turn.slots && duration(waited),
    turn.models && `${count(turn.models.length, "model call")}, cost ${cost(spent)}`,
  ];
  return [
    moment.diverges_at !== null &&
      notice(
        "bad",
        `From turn ${moment.diverges_at} this session does not replay. See `,
        h("code", "", "wf replay"),
        ".",
      ),
    h("h2", "", `Turn ${moment.turn}`, h("span", "aside", figures.filter(Boolean).join(" · "))),
    highlights(moment, turn),
    h("h2", "", "Slots"),
    values(moment, turn, 3),
    h("h2", "", "Steps"),
    steps(moment.steps, context),
  ];
}

// The journal's events in words.

import { optionLabel } from "../../widget/chat/messages.js";
import { words } from "../../widget/chat/values.js";
import { inline } from "../parts/format.js";

/** @param {Fills | undefined} fills */
export const assignments = (fills) => Object.entries(fills ?? {}).map(([name, value]) => `${name} = ${inline(value)}`);

/** The name of a variant, with or without fields. @param {Json} value */
const variant = (value) => words(typeof value === "string" ? value : Object.keys(value ?? {})[0]);

/** @typedef {{asked: Expects | undefined, flows: Flow[]}} Context What the turn before asked, and the version's flows. */

/** What a flow is for, as its button reads. @param {string} name @param {Flow[]} flows */
export const aboutFlow = (name, flows) => flows.find((it) => it.flow === name)?.about ?? words(name);

/** @param {MadeCall} call */
export const hasFailed = (call) => call.outcome !== "ok" && !call.in_flight;

/** @param {MadeCall} call */
export const outcomeOf = (call) => (call.in_flight ? "under way" : call.outcome);

/** @param {Command | "leave"} command @param {Flow[]} flows @returns {string[]} */
export function meaning(command, flows) {
  if (typeof command === "string") return [`${command} the task`];
  const { start, fill, clarify, doubt, label, topic, repair, why, text, drop, again, query, taken_as } = command;
  /** @param {string} flow */
  const about = (flow) => aboutFlow(flow, flows);
  if (start) return [about(start.flow), ...assignments(start.fill)];
  if (fill) return assignments({ [fill.slot]: fill.value });
  if (clarify) return [`perhaps ${clarify.flows.map(about).join(" or ")}`];
  if (doubt) return [`${doubt.slot} in doubt: ${variant(doubt.why)}`];
  if (drop) return [`drop task ${drop}`];
  if (again) return [`perhaps ${about(again.flow)} again`];
  if (query) return [`query ${inline(query)}`];
  if (taken_as) return [`${taken_as.words} taken as ${taken_as.value}`];
  if (topic) return [`question about ${words(topic)}`];
  return [why ? `why ${why}` : (text ?? words(label ?? repair ?? ""))];
}

/** A typed input as the button that sends it reads. @param {NonNullable<Happening["typed"]>} typed @param {Context} context */
export function pressed({ commands = [], confirm, facts }, { asked, flows }) {
  const parts = commands.flatMap((it) =>
    it.fill && it.fill.slot === asked?.slot && asked.options
      ? [it.fill.value].flat().map((value) => optionLabel(value, asked))
      : meaning(it, flows),
  );
  return [...parts, ...(confirm === undefined ? [] : [confirm ? "Yes" : "No"]), ...assignments(facts)].join(", ");
}

/** @type {Record<string, string>} */
const OPERATIONS = {
  reply: "replied",
  "hand back": "handed the session back",
  cancel: "cancelled the tasks",
  restart: "restarted the tasks",
};
/** @type {Record<string, string>} */
const BARE = { deadline: "A deadline passed", adopt: "Moved to the current version" };

/** What neither the user, a reader nor a tool did. @param {Happening | string} event */
export function occurrence(event) {
  if (typeof event === "string") return BARE[event] ?? words(event);
  const { approval, resolution, operation, signal, fork, throttled, refusal, late } = event;
  /** @param {Signed} signed @param {string} did */
  const act = ({ by, note }, did) => `${by} ${did}${note ? `: ${note}` : ""}`;
  if (approval) return act(approval, approval.approve ? "approved" : "rejected");
  if (resolution) return act(resolution, `found that the write ${resolution.happened ? "happened" : "did not happen"}`);
  if (operation) return act(operation, OPERATIONS[variant(operation.operation)]);
  if (signal) return `Signal ${signal.name}${signal.payload === undefined ? "" : `: ${inline(signal.payload)}`}`;
  if (late) return `A late outcome of ${late.tool}: ${inline(late.outcome)}`;
  if (fork) return `Forked from ${fork.from}`;
  if (throttled) return `Beyond the rate of the agent ${throttled.agent}`;
  return refusal ? `An input was refused: ${refusal}` : variant(/** @type {Json} */ (event));
}

/** @type {Record<string, string>} */
const GROUNDS = {
  never: "a Never rule forbids it",
  fork: "a fork sends no write",
  permission: "the agent may not call it",
  rate: "it is beyond the agent's rate",
  guesses: "there were too many wrong guesses, in all sessions together",
};

/** @param {Denial} denial */
export function denial({ target, ground }) {
  if (typeof ground === "string") return `${target} was denied: ${GROUNDS[ground] ?? ground}`;
  if (ground.outdated) return `${target} was denied by the rule “${ground.outdated}”, on a read that was made again`;
  return `${target} was denied by ${ground.rule ? `the rule “${ground.rule}”` : `its limit of ${ground.limit} a session`}`;
}

// Whose an operator's act was, and what it or the user did to a request.

import { randomId } from "../../widget/chat/wire.js";
import { worker } from "../api.js";
import { occurrence } from "./describe.js";

const TAB = "wf.tab";
const tab = sessionStorage.getItem(TAB) ?? randomId(6);
sessionStorage.setItem(TAB, tab);

export const actId = () => `${tab}-${randomId(8)}`;

/** @param {Exchange} turn */
export function actor({ input }) {
  if (!input || typeof input === "string") return undefined;
  return (input.approval ?? input.resolution ?? input.operation)?.by;
}

/** Every admin has the same name, so only the act's id tells whether it was made here. @param {Exchange} turn */
export const isOwn = (turn) =>
  actor(turn) === worker.operator.name && (!worker.isAdmin || Boolean(turn.id?.startsWith(tab)));

/** By the request's id. @param {Exchange[]} turns @returns {Map<string, Closed & {turn: Exchange}>} */
export const closings = (turns) =>
  new Map(turns.flatMap((turn) => (turn.closed ?? []).map((it) => [it.request.id, { ...it, turn }])));

/** @param {Exchange} turn */
function whyWithdrawn(turn) {
  if (turn.handoff) return "the conversation went to a person";
  if (turn.input && actor(turn)) return occurrence(turn.input);
  return turn.ended.some((it) => it.outcome === "cancelled") ? "the task was cancelled" : "the task has changed";
}

/** @param {Closed & {turn: Exchange}} closing */
export function howClosed({ request: { tool }, how, turn }) {
  if (how === "withdrawn") return `The request to approve ${tool} was withdrawn: ${whyWithdrawn(turn)}.`;
  if (how === "expired") return `The request to approve ${tool} expired before anybody had decided.`;
  return `Somebody else has dealt with ${tool}: ${occurrence(turn.input ?? how)}.`;
}

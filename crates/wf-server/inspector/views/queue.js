// What waits for an operator: unknown outcomes, approvals and handoffs.

import { fill, h } from "../../widget/chat/dom.js";
import { amend, sessionLink } from "../address.js";
import { get, hasCode, worker } from "../api.js";
import { badge, button, statusBadge } from "../parts/controls.js";
import { count, when } from "../parts/format.js";
import { empty, load } from "../parts/states.js";
import { Decisions } from "../session/decisions.js";
import { assignments } from "../session/describe.js";
import { coalesced, follow } from "../session/follow.js";
import { values } from "../session/steps.js";
import { Transcript } from "../session/transcript.js";

/** The most urgent first. */
const STATUSES = /** @type {const} */ (["operator", "approval", "person"]);
const PAGE = 100;

/** @param {number} limit of each status @param {AbortSignal} signal */
async function waiting(limit, signal) {
  /** @type {SessionList[]} */
  const lists = await Promise.all(STATUSES.map((status) => get(["sessions"], { status, limit }, signal)));
  return lists.flatMap((it) => it.sessions.toReversed());
}

/** @param {Summary} summary */
function subject({ requests: [request], ended }) {
  if (!request) return [h("strong", "", "Handoff"), ended && h("span", "gist", `From ${ended.flow}`)];
  const args = Array.isArray(request.args)
    ? [count(request.args.length, "call")]
    : assignments(/** @type {Fills} */ (request.args));
  return [h("strong", "", request.tool), h("span", "gist", args.join(", "))];
}

/** An approver sees the sensitive arguments of what they may decide. @param {string} session @param {AbortSignal} signal @returns {Promise<SessionHistory>} */
async function historyToDecide(session, signal) {
  /** @type {SessionHistory} */
  const history = await get(["sessions", session], {}, signal);
  const isMasked = history.requests.some(
    (it) => JSON.stringify(it.args).includes("***") && (worker.isAdmin || (it.role && worker.grants(it.role))),
  );
  return isMasked
    ? { ...history, requests: (await get(["sessions", session], { reveal: true }, signal)).requests }
    : history;
}

/** @param {string} session @param {AbortSignal} signal @param {() => void} close */
async function brief(session, signal, close) {
  const [transcript, slots, status] = [new Transcript(), h("div"), h("span")];
  /** @type {number | undefined} */
  let latest;
  const read = async () => {
    const history = await historyToDecide(session, signal);
    decisions.update(history);
    fill(status, statusBadge(history.status));
    if (latest === history.turn) return;
    const turn = history.turns[history.turns.length - 1];
    fill(slots, values(await get(["sessions", session, "moment"], { turn: turn.turn }, signal), turn));
    transcript.update(history.turns);
    transcript.mark(turn.turn);
    latest = history.turn ?? 0;
  };
  // The banner tells of a worker that is out of reach, and the next beat tries again.
  const refresh = coalesced(() => read().catch((error) => hasCode(error, "not_found") && close()));
  const decisions = new Decisions(refresh);
  await read();
  follow(session, () => latest, refresh, signal);
  return [
    h(
      "header",
      "bar",
      button("Back to the queue", close, { icon: "back", look: "bare narrow" }),
      h("h2", "id", session),
      status,
      sessionLink(session, undefined, "Open the session"),
    ),
    h("div", "brief", h("div", "ruling", decisions.element, h("h2", "", "Slots"), slots), transcript.element),
  ];
}

/** @param {Visit} visit */
export async function queueView({ params, signal }) {
  const [list, detail, more] = [
    h("ul", "items"),
    h("section", { class: "detail", "aria-label": "Request" }),
    h("div", "more"),
  ];
  const view = h(
    "div",
    "queue",
    h("section", { class: "inbox", "aria-label": "Queue" }, h("header", "bar", h("h1", "", "Queue")), list, more),
    detail,
  );
  let [chosen, reading, limit, listed] = ["", new AbortController(), PAGE, ""];

  /** @param {string} session */
  function choose(session) {
    reading.abort();
    [chosen, reading] = [session, new AbortController()];
    amend({ session });
    view.classList.toggle("has-choice", Boolean(session));
    for (const it of list.querySelectorAll("button")) it.ariaCurrent = String(it.dataset.session === session);
    const until = AbortSignal.any([signal, reading.signal]);
    load(detail, async () =>
      session
        ? brief(session, until, () => choose(""))
        : empty("queue", "No request is open", "Choose one to see its conversation and decide."),
    );
  }

  /** @param {Summary} it */
  const item = (it) =>
    h(
      "li",
      "",
      h(
        "button",
        {
          type: "button",
          "data-session": it.session,
          "aria-current": String(it.session === chosen),
          onclick: () => choose(it.session),
        },
        h("span", "head", statusBadge(it.status), it.fork_of && badge("Fork"), when(it.updated)),
        subject(it),
        h("span", "gist id", it.session),
      ),
    );

  async function read() {
    const sessions = await waiting(limit, signal);
    if (listed === (listed = JSON.stringify(sessions))) return sessions;
    const focused = list.querySelector("button:focus")?.getAttribute("data-session");
    fill(list, sessions.map(item));
    [...list.querySelectorAll("button")].find((it) => it.dataset.session === focused)?.focus();
    const unlisted = STATUSES.reduce((sum, status) => sum + Math.max(0, worker.operator[status] - limit), 0);
    fill(
      more,
      sessions.length === 0 &&
        empty("check", "Nothing is waiting", "Approvals, handoffs and writes with an unknown outcome appear here."),
      unlisted > 0 &&
        (limit === PAGE
          ? button(`Show older ones (${unlisted})`, () => ((limit = 10 * PAGE), read()))
          : h("p", "quiet", `${count(unlisted, "older request")} are under Sessions.`)),
    );
    return sessions;
  }

  const [first] = await read();
  // The banner tells of a failure, and the next beat tries again.
  worker.addEventListener(
    "beat",
    coalesced(() => read().catch(() => {})),
    { signal },
  );
  choose(params.get("session") ?? (first && matchMedia("(min-width: 761px)").matches ? first.session : ""));
  return view;
}

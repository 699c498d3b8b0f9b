// What waits for an operator: unknown outcomes, approvals and handoffs.

import { fill, h } from "../../widget/chat/dom.js";
import { address, amend, sessionLink } from "../address.js";
import { get, hasCode, worker } from "../api.js";
import { customer, lastMessage } from "../parts/brief.js";
import { badge, button, statusBadge } from "../parts/controls.js";
import { Drafts, sessionsWithDrafts } from "../parts/drafts.js";
import { count, number } from "../parts/format.js";
import { empty, load } from "../parts/states.js";
import { Decisions } from "../session/decisions.js";
import { assignments } from "../session/describe.js";
import { coalesced, follow } from "../session/follow.js";
import { values } from "../session/steps.js";
import { Transcript } from "../session/transcript.js";
import { QueueNews } from "./queue-news.js";

/** How many of each status are listed, at first and at most. */
const [PAGE, MOST] = [100, 1000];

const showsBothPanes = () => matchMedia("(min-width: 761px)").matches;

/** @param {Brief | undefined} brief */
function waited(brief) {
  if (!brief?.since) return "";
  const minutes = Math.floor((Date.now() - Date.parse(brief.since)) / 60_000);
  const [hours, days] = [Math.floor(minutes / 60), Math.floor(minutes / 1440)];
  let span = minutes < 1 ? "<1 min" : `${minutes} min`;
  if (hours > 0) span = days > 0 ? `${days} d ${hours % 24} h` : `${hours} h ${minutes % 60} min`;
  return brief.answered ? `Answered ${span} ago` : `Waiting ${span}`;
}

/** @param {Summary} summary */
function subject({ requests: [request], brief }) {
  if (!request) return [lastMessage(brief), h("span", "gist", brief?.handoff)];
  const args = Array.isArray(request.args)
    ? [count(request.args.length, "call")]
    : assignments(/** @type {Fills} */ (request.args));
  return h("span", "excerpt", request.tool, " ", h("span", "quiet", args.join(", ")));
}

/** @param {Summary} summary @param {boolean} hasDraft */
function entry(summary, hasDraft) {
  const { session, status, requests, brief } = summary;
  const role = requests[0]?.role;
  const marks = [
    role && badge(role),
    brief?.taken_by && badge(`Taken by ${brief.taken_by}`, "info"),
    hasDraft && badge("Draft"),
  ].filter(Boolean);
  return [
    h(
      "span",
      "head",
      status === "person" ? badge("Handoff", "warn") : statusBadge(status),
      h("span", "", waited(brief)),
    ),
    customer(brief) ?? h("span", "customer", h("strong", "id", session)),
    subject(summary),
    marks.length > 0 && h("span", "marks", marks),
  ];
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
async function opened(session, signal, close) {
  const [transcript, slots, status, title] = [new Transcript(), h("div"), h("span"), h("h2")];
  /** @type {number | undefined} */
  let latest;
  const read = async () => {
    const history = await historyToDecide(session, signal);
    decisions.update(history);
    fill(status, statusBadge(history.status));
    fill(title, customer(history.brief), h("span", "id", session));
    if (latest === history.turn) return;
    const turn = history.turns[history.turns.length - 1];
    fill(slots, values(await get(["sessions", session, "moment"], { turn: turn.turn }, signal), turn));
    transcript.update(history.turns);
    transcript.mark(turn.turn);
    latest = history.turn ?? 0;
  };
  /** The banner tells of a worker that is out of reach, and the next beat tries again. @param {unknown} error */
  const closeIfErased = (error) => {
    if (!hasCode(error, "not_found")) return;
    new Drafts(session).forget();
    close();
  };
  const refresh = coalesced(() => read().catch(closeIfErased));
  const decisions = new Decisions(refresh);
  await read();
  follow(session, () => latest, refresh, signal);
  return [
    h(
      "header",
      "bar",
      button("Back to the queue", close, { icon: "back", look: "bare narrow" }),
      title,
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
  const news = new QueueNews(open, signal);
  const heading = h("header", "bar", h("h1", "", "Queue"), h("span", "quiet small", "The longest wait first"));
  const view = h(
    "div",
    "queue",
    h("section", { class: "inbox", "aria-label": "Queue" }, heading, news.element, list, more),
    detail,
  );
  let [chosen, reading, limit, listed] = ["", new AbortController(), params.has("all") ? MOST : PAGE, ""];

  /** Where a request covers the list, the browser's Back leads to the list again. @param {string} session */
  function open(session) {
    if (!showsBothPanes()) history.pushState(null, "", address("queue", { all: limit === MOST }));
    choose(session);
  }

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
        ? opened(session, until, () => choose(""))
        : empty("queue", "No request is open", "Choose one to see its conversation and decide."),
    );
  }

  /** @param {Summary} it @param {boolean} hasDraft */
  const item = (it, hasDraft) =>
    h(
      "li",
      "",
      h(
        "button",
        {
          type: "button",
          "data-session": it.session,
          "aria-current": String(it.session === chosen),
          onclick: () => open(it.session),
        },
        entry(it, hasDraft),
      ),
    );

  function showAll() {
    limit = MOST;
    amend({ all: true });
    return refresh();
  }

  /** @param {Queue} queue */
  function show({ sessions, unlisted }) {
    const drafted = sessionsWithDrafts();
    const content = JSON.stringify([
      sessions,
      sessions.map((it) => waited(it.brief)),
      [...drafted].sort(),
      unlisted,
      limit,
    ]);
    if (listed === (listed = content)) return;
    const focused = list.querySelector("button:focus")?.getAttribute("data-session");
    fill(
      list,
      sessions.map((it) => item(it, drafted.has(it.session))),
    );
    [...list.querySelectorAll("button")].find((it) => it.dataset.session === focused)?.focus({ preventScroll: true });
    fill(
      more,
      sessions.length === 0 &&
        empty("check", "Nothing is waiting", "Approvals, handoffs and writes with an unknown outcome appear here."),
      unlisted > 0 &&
        (limit === PAGE
          ? button(`Show ${number(unlisted)} more`, showAll)
          : h("p", "quiet", `${number(unlisted)} more will be listed as these are dealt with.`)),
    );
  }

  /** @type {Queue} */
  let queue = await get(["queue"], { limit }, signal);
  // The banner tells of a failure, and the next beat tries again.
  const tellNews = coalesced(() => news.update(queue.sessions).catch(() => {}));
  const read = async () => {
    queue = await get(["queue"], { limit }, signal);
    show(queue);
    tellNews();
  };
  const refresh = coalesced(() => read().catch(() => {}));
  const [first] = queue.sessions;
  show(queue);
  tellNews();
  worker.addEventListener("beat", refresh, { signal });
  choose(params.get("session") ?? (first && showsBothPanes() ? first.session : ""));
  return view;
}

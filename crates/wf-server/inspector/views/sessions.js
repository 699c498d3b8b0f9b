// The list of sessions: search, filters and pages.

import { fill, h } from "../../widget/chat/dom.js";
import { icon } from "../../widget/chat/icons.js";
import { words } from "../../widget/chat/values.js";
import { amend, go, sessionLink } from "../address.js";
import { get, graphOf, worker } from "../api.js";
import { customer, lastMessage, matchedText } from "../parts/brief.js";
import { STATUSES, badge, button, row, select, statusBadge, table } from "../parts/controls.js";
import { number, short, when } from "../parts/format.js";
import { empty, fail, loading } from "../parts/states.js";

const PAGE = 50;
/** The work of one request. A rare match takes several, and what is found shows meanwhile. */
const SCAN = 10_000;
const FILTERS = ["search", "status", "workflow", "flow", "state", "version"];
const TYPING_MILLIS = 200;

/** Where the list was left for a session, so that Back leads to the same row. */
let left = { address: "", link: "", top: 0 };

/** States that the compiler has made have names that nobody wrote. @param {Summary} summary */
const place = ({ flow, state }) => (state?.includes("<") ? flow : `${flow}.${state}`);

/** @param {Summary} it @param {string} search */
const line = (it, search) =>
  row([
    [customer(it.brief), sessionLink(it.session), it.fork_of && badge("Fork")],
    it.brief?.matched ? matchedText(it.brief.matched, search) : lastMessage(it.brief),
    statusBadge(it.status),
    it.flow ? h("code", "", place(it)) : it.ended && h("span", "quiet", `${it.ended.flow}: ${words(it.ended.outcome)}`),
    it.workflow && [it.workflow, " ", h("code", "quiet", short(it.version ?? ""))],
    it.turn && number(it.turn),
    when(it.updated),
  ]);

/** A field that suggests names, and takes others too, such as those of an older version. @param {string} label @param {string[]} names */
function suggesting(label, names) {
  const list = h(
    "datalist",
    { id: `${label}-names` },
    [...new Set(names)].map((value) => h("option", { value })),
  );
  return [
    h("input", {
      name: label.toLowerCase(),
      "aria-label": label,
      placeholder: label,
      list: list.id,
      autocomplete: "off",
    }),
    list,
  ];
}

/** @param {URLSearchParams} params @param {() => unknown} changed */
async function filterForm(params, changed) {
  const flows = (await Promise.all(worker.workflows.map((it) => graphOf(it.workflow, it.version)))).flatMap(
    (it) => it.flows,
  );
  /** @param {string} label @param {string[][]} options */
  const choice = (label, options) =>
    Object.assign(
      select(label, [["", `Any ${label.toLowerCase()}`], ...options], "", () => {}),
      { name: label.toLowerCase() },
    );
  let timer = 0;
  const oninput = () => (clearTimeout(timer), (timer = setTimeout(() => form.isConnected && changed(), TYPING_MILLIS)));
  const form = h(
    "form",
    { class: "filters", role: "search", oninput, onsubmit: (event) => event.preventDefault() },
    h(
      "label",
      "search",
      icon("search"),
      h("input", {
        name: "search",
        type: "search",
        "aria-label": "Search",
        placeholder: "Search ids, messages and values",
        maxlength: 100,
      }),
    ),
    choice(
      "Status",
      Object.entries(STATUSES).map(([status, [name]]) => [status, name]),
    ),
    worker.workflows.length > 1 &&
      choice(
        "Workflow",
        worker.workflows.map((it) => [it.workflow, it.workflow]),
      ),
    suggesting(
      "Flow",
      flows.map((it) => it.flow),
    ),
    suggesting(
      "State",
      flows
        .flatMap((it) => it.states)
        .filter((it) => it.shape === "wait")
        .map((it) => it.name),
    ),
    suggesting(
      "Version",
      worker.workflows.map((it) => short(it.version)),
    ),
  );
  for (const field of form.elements)
    if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement)
      field.value = params.get(field.name) ?? "";
  return form;
}

/** @param {Visit} visit */
export async function sessionsView({ params, signal }) {
  /** @param {MouseEvent} click */
  const onclick = ({ target }) => {
    if (target instanceof HTMLAnchorElement)
      left = { address: location.hash, link: target.hash, top: results.closest("main")?.scrollTop ?? 0 };
  };
  const results = h("div", { class: "card results", onclick });
  const position = h("span", { class: "quiet", role: "status" });
  /** @type {(number | null)[]} Where each page so far begins, and then the next. */
  let starts = [null, ...(params.get("pages")?.match(/\d+/g) ?? []).map(Number)];
  let [page, search] = [starts.length - 1, new AbortController()];

  /** @param {number} wanted @returns {Promise<void>} */
  async function show(wanted) {
    search.abort();
    [page, search] = [wanted, new AbortController()];
    const given = new FormData(form);
    const filter = Object.fromEntries(FILTERS.map((name) => [name, String(given.get(name) ?? "").trim()]));
    const [body, until] = [h("tbody"), AbortSignal.any([signal, search.signal])];
    const list = table(
      ["Session", filter.search ? "Match" : "Last message", "Status", "At", "Workflow", "Turns", "Last active"],
      body,
    );
    amend({ ...filter, pages: starts.slice(1, page + 1).join("-") });
    [newer.disabled, older.disabled] = [page === 0, true];
    fill(results, loading("Searching…"));
    let before = starts[page];
    try {
      do {
        const query = { ...filter, brief: true, before, limit: PAGE - body.rows.length, scan: SCAN };
        /** @type {SessionList} */
        const found = await get(["sessions"], query, until);
        body.append(...found.sessions.map((it) => line(it, filter.search)));
        if (body.rows.length && !list.isConnected) results.prepend(list);
        before = found.next;
      } while (before !== null && body.rows.length < PAGE);
    } catch (error) {
      return fail(results, error, () => show(wanted));
    }
    [starts, older.disabled] = [[...starts.slice(0, page + 1), before], before === null];
    fill(
      position,
      body.rows.length > 0 && `Sessions ${number(page * PAGE + 1)} to ${number(page * PAGE + body.rows.length)}`,
    );
    if (body.rows.length) results.lastChild?.remove();
    else if (page > 0) fill(results, empty("list", "There are no older sessions"));
    else if (Object.values(filter).some(Boolean))
      fill(
        results,
        empty(
          "search",
          "No session matches",
          button("Clear the filters", () => go("sessions")),
        ),
      );
    else
      fill(results, empty("list", "No sessions yet", "Each conversation and job appears here with its first input."));
  }

  function comeBack() {
    if (left.address !== location.hash) return;
    results.closest("main")?.scrollTo({ top: left.top });
    [...results.querySelectorAll("a")].find((it) => it.hash === left.link)?.focus();
    left.address = "";
  }

  const [newer, older] = [
    button("Newer", () => void show(page - 1), { icon: "back" }),
    button("Older", () => void show(page + 1), { icon: "forward", look: "trailing" }),
  ];
  const form = await filterForm(params, () => show(0));
  signal.throwIfAborted();
  show(page).then(comeBack);
  return h(
    "div",
    "page",
    h(
      "header",
      "",
      h("h1", "", "Sessions"),
      button("Refresh", () => show(0)),
    ),
    form,
    results,
    h("footer", "paging", position, newer, older),
  );
}

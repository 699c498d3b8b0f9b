// The first view: how tasks went, by day and by flow.

import { h } from "../../widget/chat/dom.js";
import { address, go } from "../address.js";
import { get, worker } from "../api.js";
import { row, select, table } from "../parts/controls.js";
import { day, figure, percent, workflowChoice } from "../parts/figures.js";
import { count, number } from "../parts/format.js";
import { empty, notice } from "../parts/states.js";

const PERIODS = ["7", "14", "30", "90"];
const DAY_MILLIS = 86_400_000;
/** No flow can have this name. */
const BETWEEN_TASKS = "-";

/** @type {[TaskResult, string][]} */
const RESULTS = [
  ["finished", "Finished"],
  ["turned_down", "Turned down"],
  ["handed_over", "Handed over"],
  ["left", "Left"],
  ["open", "Open"],
];

/** @param {Tally[]} tallies @param {TaskResult | "messages" | "repeats"} name */
const sum = (tallies, name) => tallies.reduce((total, it) => total + it[name], 0);
/** @param {Tally[]} tallies */
const tasks = (tallies) => RESULTS.reduce((total, [name]) => total + sum(tallies, name), 0);
/** @param {Tally} tally */
const flowOf = (tally) => tally.flow ?? BETWEEN_TASKS;
/** @param {string} flow */
const flowName = (flow) => (flow === BETWEEN_TASKS ? "Between tasks" : flow);

/** @param {Overview} overview */
function datesOf({ from, to }) {
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MILLIS + 1;
  return Array.from({ length }, (_, at) => new Date(Date.parse(from) + at * DAY_MILLIS).toISOString().slice(0, 10));
}

/** @param {Tally[]} tallies */
function totals(tallies) {
  const [repeats, messages] = [sum(tallies, "repeats"), sum(tallies, "messages")];
  return h(
    "div",
    "figures totals",
    RESULTS.map(([name, label]) => {
      const amount = sum(tallies, name);
      return h("div", name, figure(label, number(amount), percent(amount, tasks(tallies))));
    }),
    h("div", "", figure("Asked again", number(repeats), `${percent(repeats, messages)} of messages`)),
  );
}

/** The table below says the same in numbers. @param {[string, Tally[]][]} days */
function chart(days) {
  const most = Math.max(1, ...days.map(([, tallies]) => tasks(tallies)));
  const bars = days.map(([date, tallies]) => {
    const parts = RESULTS.map(([name]) => {
      const part = h("span", name);
      part.style.height = `${(100 * sum(tallies, name)) / most}%`;
      return part;
    });
    return h("div", { title: `${day(date)}: ${count(tasks(tallies), "task")}` }, parts);
  });
  return h(
    "div",
    { class: "card chart", "aria-hidden": "true" },
    h("div", "stacks", bars),
    h("div", "head quiet small", h("span", "", day(days[0][0])), h("span", "", "Today")),
  );
}

/** @param {string} heading @param {[Child, Tally[]][]} groups */
function breakdown(heading, groups) {
  const lines = groups.map(([name, tallies]) =>
    row([
      name,
      ...RESULTS.map(([result]) => number(sum(tallies, result))),
      `${number(sum(tallies, "repeats"))} of ${number(sum(tallies, "messages"))}`,
    ]),
  );
  const label = `By ${heading.toLowerCase()}`;
  return [
    h("h2", "", label),
    h(
      "div",
      { class: "card counts breakdown", tabindex: 0, role: "group", "aria-label": label },
      table([heading, ...RESULTS.map(([, it]) => it), "Asked again"], h("tbody", "", lines)),
    ),
  ];
}

/** @param {Overview} overview @param {string} flow empty for all @param {Query} query */
function report(overview, flow, query) {
  const tallies = overview.tallies.filter((it) => !flow || flowOf(it) === flow);
  const byDate = Map.groupBy(tallies, (it) => it.date);
  /** @type {[string, Tally[]][]} */
  const days = datesOf(overview).map((date) => [date, byDate.get(date) ?? []]);
  const flows = [...Map.groupBy(tallies, flowOf)].sort((a, b) => tasks(b[1]) - tasks(a[1]));
  /** @param {string} name */
  const link = (name) => h("a", { href: address("overview", { ...query, flow: name }) }, flowName(name));
  return [
    overview.incomplete_until &&
      notice(
        "warn",
        `Only the latest 100,000 sessions count, so days up to ${day(overview.incomplete_until)} lack some.`,
      ),
    totals(tallies),
    chart(days),
    !flow &&
      breakdown(
        "Flow",
        flows.map(([name, own]) => [link(name), own]),
      ),
    breakdown(
      "Day",
      days.flatMap(([date, own]) => (own.length ? [/** @type {[Child, Tally[]]} */ ([day(date), own])] : [])).reverse(),
    ),
    h(
      "p",
      "quiet small",
      "Turned down: the workflow, a tool or an approver said no. Left: the user cancelled, declined or fell silent, or tries or time ran out. Asked again: messages that were ",
      h("a", { href: address("workflow", { workflow: query.workflow, tab: "missed" }) }, "not understood"),
      ".",
    ),
  ];
}

/** @param {Visit} visit */
export async function overviewView({ params, signal }) {
  const { workflow } = worker.deployed(params.get("workflow"));
  const [days, flow] = [PERIODS.find((it) => it === params.get("days")) ?? "14", params.get("flow") ?? ""];
  /** @type {Overview} */
  const overview = await get(["workflows", workflow, "overview"], { days }, signal);
  const flows = new Set([...overview.tallies.map(flowOf), flow].filter(Boolean).sort());
  /** @param {Query} change */
  const change = (change) => go("overview", { workflow, days, flow, ...change });
  return h(
    "div",
    "page",
    h(
      "header",
      "wraps",
      h("h1", "", "Overview"),
      workflowChoice("overview", workflow, () => ({ days })),
      select("Flow", [["", "All flows"], ...[...flows].map((it) => [it, flowName(it)])], flow, (it) =>
        change({ flow: it }),
      ),
      select(
        "Period",
        PERIODS.map((it) => [it, `Last ${it} days`]),
        days,
        (it) => change({ days: it }),
      ),
    ),
    overview.tallies.length
      ? report(overview, flow, { workflow, days })
      : empty(
          "home",
          `No conversation in the last ${days} days`,
          "This page counts the tasks that were finished, handed over or left.",
          worker.isAdmin && h("a", { href: address("chat", { workflow }) }, `Talk to ${workflow}`),
        ),
  );
}

// What the LLMs have used, against the budgets.

import { h } from "../../widget/chat/dom.js";
import { sessionLink } from "../address.js";
import { get, worker } from "../api.js";
import { badge, row, table } from "../parts/controls.js";
import { day, workflowChoice } from "../parts/figures.js";
import { cost, number } from "../parts/format.js";
import { load, notice } from "../parts/states.js";

/** @type {[Measure, string, (value: number | string) => string][]} */
const MEASURES = [
  ["cost", "Cost", cost],
  ["tokens", "Tokens", number],
  ["calls", "Calls", number],
];

/** Today against the budget, over a bar for each day. @param {Spending} spending @param {(typeof MEASURES)[number]} measure */
function gauge({ day_budget, days }, [measure, label, format]) {
  const [limit, used] = [day_budget[measure], Number(days[days.length - 1][measure])];
  const share = limit === null ? 0 : Number(limit) > 0 ? used / Number(limit) : 1;
  const [tone, most] = [
    share >= 0.95 ? "bad" : share >= 0.75 ? "warn" : "",
    Math.max(...days.map((it) => Number(it[measure]))),
  ];
  const level = h("span");
  level.style.width = `${Math.min(100, 100 * share)}%`;
  const bars = days.map((it) => {
    const bar = h("span");
    bar.style.height = `${most && (100 * Number(it[measure])) / most}%`;
    return h(
      "li",
      { title: `${day(it.date)}: ${format(it[measure])}` },
      bar,
      h("span", "unseen", `${day(it.date)}: ${format(it[measure])}`),
    );
  });
  return h(
    "div",
    { class: "card gauge", "data-measure": measure },
    h(
      "div",
      "head",
      h("h3", "", `${label} today`),
      limit !== null && badge(`${share > 0 && share < 0.01 ? "<1" : Math.floor(100 * share)}%`, tone),
    ),
    h(
      "p",
      "",
      h("strong", "", format(used)),
      h("span", "quiet", limit === null ? " with no limit" : ` of ${format(limit)}`),
    ),
    h("div", `level ${tone}`, level),
    h("ol", "bars", bars),
    h("div", "head quiet small", h("span", "", day(days[0].date)), h("span", "", "Today")),
  );
}

/** @param {Spend} spend */
function budgets({ turn_budget, spending }) {
  /** @param {string} period @param {Allowance} limits */
  const line = (period, limits) =>
    row([period, ...MEASURES.map(([measure, , format]) => (limits[measure] === null ? "–" : format(limits[measure])))]);
  const lines = spending.flatMap(({ agent, session_budget, day_budget }) => [
    line(agent ? `A session, as ${agent}` : "A session", session_budget),
    line(agent ? `A day, as ${agent}` : "A day", day_budget),
  ]);
  return table(["At most, in", "Cost", "Tokens", "Calls"], h("tbody", "", line("A turn", turn_budget), lines));
}

/** @param {Traffic} traffic */
function spenders({ spenders }) {
  if (!spenders.length) return h("p", "quiet", "None of the latest sessions has called an LLM.");
  const lines = spenders.map(({ session, used }) =>
    row([sessionLink(session), cost(used.cost), number(used.input_tokens + used.output_tokens), number(used.calls)]),
  );
  return table(["Session", "Cost", "Tokens", "Calls"], h("tbody", "", lines));
}

/** @param {Visit} visit */
export async function spendView({ params, signal }) {
  const { workflow } = worker.deployed(params.get("workflow"));
  /** @type {Spend} */
  const spend = await get(["workflows", workflow, "spend"], {}, signal);
  return h(
    "div",
    "page",
    h("header", "", h("h1", "", "Spend"), workflowChoice("spend", workflow)),
    !spend.has_llm &&
      notice(
        "info",
        `${workflow} runs on the local model, which costs nothing. These budgets apply once it has an LLM.`,
      ),
    spend.spending.map((it) => [
      h("h2", "", it.agent ? `The agent ${it.agent}` : `All of ${workflow}`),
      h(
        "div",
        "gauges",
        MEASURES.map((measure) => gauge(it, measure)),
      ),
    ]),
    h(
      "div",
      "halves",
      h("section", "", h("h2", "", "Budgets"), h("div", "card counts", budgets(spend))),
      h(
        "section",
        "",
        h("h2", "", "Costliest recent sessions"),
        load(h("div", "card counts"), async () => spenders(await get(["workflows", workflow, "traffic"], {}, signal))),
      ),
    ),
    h(
      "p",
      "quiet small",
      "Costs are in the currency of the models' prices. A day is the workflow's, in its time zone.",
    ),
  );
}

// A version of a workflow: its graph, beside its rules, its traffic, or what it did not understand.

import { h } from "../../widget/chat/dom.js";
import { address, amend, go } from "../address.js";
import { get, graphOf, worker } from "../api.js";
import { GraphPanel } from "../graph/panel.js";
import { badge, panes, segments } from "../parts/controls.js";
import { workflowChoice } from "../parts/figures.js";
import { short } from "../parts/format.js";
import { load } from "../parts/states.js";
import { missList } from "./misses.js";
import { ruleList } from "./rules.js";
import { trafficTable } from "./traffic.js";

const TABS = [
  ["traffic", "Traffic"],
  ["rules", "Rules"],
  ["missed", "Not understood"],
];

/** @param {Deployed} deployed @param {string} version */
function standing({ version: running, refused, refuted }, version) {
  if (version === refuted) return badge("Not deployed", "bad");
  if (version !== running) return badge("Earlier");
  return refused ? badge("Latest change not deployed", "warn") : badge("Running", "good");
}

/** @param {Visit} visit */
export async function workflowView({ params, signal }) {
  const deployed = worker.deployed(params.get("workflow"));
  // Without a version, all are counted on the one that runs.
  const [{ workflow }, only] = [deployed, params.get("version")];
  const graph = await graphOf(workflow, only ?? deployed.version, true);
  const [{ version }, panel] = [graph, new GraphPanel()];
  const facts = h("div", "facts", standing(deployed, version), h("code", "quiet", short(version)));
  const content = h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Findings" });
  let tab = TABS.find(([name]) => name === params.get("tab"))?.[0] ?? "traffic";

  /** @param {string} wanted */
  function show(wanted) {
    amend({ tab: (tab = wanted) });
    /** @param {Overlay} overlay */
    const draw = (overlay) => tab === wanted && panel.show(workflow, version, overlay);
    draw({});
    load(
      content,
      async () => {
        if (wanted === "rules")
          return ruleList((await get(["workflows", workflow, "rules"], { version }, signal)).rules, draw);
        const traffic = await get(["workflows", workflow, "traffic"], { version: only }, signal);
        draw({ traffic });
        return wanted === "missed" ? missList(traffic, workflow) : trafficTable(traffic, graph, draw, only);
      },
      wanted === "rules" ? "Proving…" : "Replaying sessions…",
    );
  }

  let { refuted } = deployed;
  worker.addEventListener(
    "beat",
    () => {
      const now = worker.deployed(workflow);
      if (now.version !== deployed.version || (version === refuted && now.refuted !== refuted))
        go("workflow", { workflow, tab, version: version === refuted ? now.refuted : null });
      else facts.firstChild?.replaceWith(standing(now, version));
      ({ refuted } = now);
    },
    { signal },
  );
  show(tab);
  const side = h(
    "section",
    { class: "pane findings", "aria-label": "Findings" },
    h("header", "", segments("Findings", TABS, tab, show)),
    content,
  );
  return h(
    "div",
    "workbench",
    h(
      "header",
      "bar",
      h("h1", "", workflow),
      facts,
      only && h("a", { href: address("workflow", { workflow, tab }) }, "Current"),
      workflowChoice("workflow", workflow, () => ({ tab })),
    ),
    panes("two", [
      ["Findings", side],
      ["Graph", panel.element],
    ]),
  );
}

// A version of a workflow: its graph, beside its rules, its traffic, or what it did not understand.

import { fill, h } from "../../widget/chat/dom.js";
import { address, amend, go } from "../address.js";
import { get, graphOf, worker } from "../api.js";
import { GraphPanel } from "../graph/panel.js";
import { badge, panes, segments, select } from "../parts/controls.js";
import { short } from "../parts/format.js";
import { load, notice } from "../parts/states.js";
import { ruleList } from "./rules.js";
import { missList, trafficTable } from "./traffic.js";

const TABS = [
  ["traffic", "Traffic"],
  ["rules", "Rules"],
  ["missed", "Not understood"],
];

/** @param {Deployed} deployed @param {string} version */
function refusal({ workflow, refuted }, version) {
  if (!refuted) return null;
  return refuted === version
    ? notice(
        "bad",
        "This version was not deployed, because it breaks a rule. ",
        h("a", { href: address("workflow", { workflow }) }, "See the one that runs"),
      )
    : notice(
        "bad",
        "A change to this workflow was not deployed, because it breaks a rule. ",
        h("a", { href: address("workflow", { workflow, version: refuted, tab: "rules" }) }, "See the counterexample"),
      );
}

/** @param {Visit} visit */
export async function workflowView({ params, signal }) {
  const deployed = worker.deployed(params.get("workflow"));
  const [{ workflow }, version] = [deployed, params.get("version") ?? deployed.version];
  const [graph, panel, alert] = [
    await graphOf(workflow, version),
    new GraphPanel(),
    h("div", { role: "alert" }, refusal(deployed, version)),
  ];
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
        const traffic = await get(["workflows", workflow, "traffic"], { version }, signal);
        draw({ traffic });
        return wanted === "missed" ? missList(traffic) : trafficTable(traffic, graph, draw);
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
      else if (now.refuted !== refuted) fill(alert, refusal(now, version));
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
      h(
        "div",
        "facts",
        version === deployed.version
          ? badge("Running", "good")
          : version === refuted
            ? badge("Refused", "bad")
            : badge("Earlier"),
        h("code", "quiet", short(version)),
      ),
      worker.workflows.length > 1 &&
        select(
          "Workflow",
          worker.workflows.map((it) => [it.workflow, it.workflow]),
          workflow,
          (it) => go("workflow", { workflow: it, tab }),
        ),
    ),
    alert,
    panes("two", [
      ["Findings", side],
      ["Graph", panel.element],
    ]),
  );
}

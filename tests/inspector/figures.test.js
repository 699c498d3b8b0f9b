import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import {
  Deployment,
  LARGE_REFUND,
  counts,
  eventually,
  inventiveModel,
  launch,
  press,
  refund,
  shows,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

const version = async (wf) => (await wf.api("workflows")).workflows[0].version;

async function deploy(wf, ...edits) {
  const before = await version(wf);
  for (const edit of edits) wf.edit(...edit);
  await eventually(async () => assert.notEqual(await version(wf), before));
}

test("the overview and traffic account for every task, also after a change to the file", async (t) => {
  const wf = new Deployment(t);
  wf.edit("refund.ron", '"3d"', '"1s"');
  await wf.start("refund.ron");
  for (const n of [1, 2, 3, 4, 5]) {
    await wf.say(`expired${n}`, ...LARGE_REFUND);
    await wf.say(`guessing${n}`, ...["a", "b", "c"].map((it) => refund(`W200000${n}`, `${it}${n}@example.com`)));
    await wf.say(`mumbling${n}`, "refund", ...Array(4).fill("zzz qqq"));
  }
  await wf.say("paid", refund("W1000001", "ana@example.com"), "yes");
  await wf.say("asking", "where is my order");
  await eventually(async () => assert.equal((await wf.api("operator")).approval, 0));
  const first = await version(wf);
  await deploy(wf, ["refund.ron", "Workflow(", "// A comment.\nWorkflow("]);

  const page = await wf.page(browser);
  await page.goto(wf.link());
  await shows(
    page.locator(".totals"),
    /^1\s+Finished · 6%\s+0\s+Turned[^]*10\s+Handed over · 59%\s+5\s+Left · 29%\s+1\s+Open[^]*20\s+Asked again · 74%/,
  );
  await shows(
    page.getByRole("group", { name: "By flow" }),
    /refund\s+1\s+0\s+10\s+5\s+0\s+20 of 26\s+order_status\s+0\s+0\s+0\s+0\s+1\s+0 of 1/,
  );
  await page.getByRole("link", { name: "order_status" }).click();
  await shows(page.getByRole("group", { name: "By day" }), /again\s+\w+ \d+\s+0\s+0\s+0\s+0\s+1\s+0 of 1$/);

  for (const view of ["workflow", `workflow?version=${first.slice(0, 8)}`]) {
    await page.goto(`${wf.url}/#/${view}`);
    await shows(page.locator(".bar"), view === "workflow" ? /Running/ : /Earlier/);
    await shows(page.getByRole("table"), /approve\s+refund\s+5\s+0\s+5\s+expired[^]*In all\s+1\s+15\s+20/i);
    await counts(page.locator(".pill", { hasText: /^5 left$/ }), 3);
  }
});

test("spend names the sessions that made its calls, whatever version they ran on", async (t) => {
  const wf = await new Deployment(t).start("refund.ron", ...(await inventiveModel(t)));
  for (const n of [1, 2, 3, 4]) await wf.say(`s${n}`, "the gadget is kaput, please put that right");
  await deploy(wf, ["refund.ron", "Workflow(", "// A comment.\nWorkflow("]);
  const page = await wf.open(browser, "spend");
  await shows(page.locator('[data-measure="calls"] strong'), /^4$/);
  await counts(page.getByRole("link", { name: /^s\d$/ }), 4);
});

test("a change that was not deployed is shown with its error on any view", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.open(browser, "sessions");
  const banner = page.locator(".refusals");
  wf.edit("refund.ron", "Workflow(", "Workflow((");
  await shows(banner, /not deployed/);
  await press(page, "Show the error");
  await shows(page.getByRole("dialog"), /refund\.ron:\d+/);
  await page.goto(`${wf.url}/#/workflow?tab=rules`);
  await shows(page.locator(".bar"), /Latest change not deployed/);
  await shows(page.locator(".findings"), /^[^]*\d+ proved[^]*only the buyer is refunded/);
  wf.edit("refund.ron", "Workflow((", "Workflow(");
  wf.edit("refund.ron", 'Go("no_match")', 'Go("pay") /* unasked */');
  await shows(banner, /not deployed[^]*error/);
  wf.edit("refund.ron", 'Go("pay") /* unasked */', 'Go("no_match")');
  wf.edit("refund.ron", "order.total > 500", "order.total > 600");
  await page.getByRole("link", { name: "See the counterexample" }).click();
  await shows(page.locator(".rule[open]"), /large refunds need a supervisor[^]*refuted[^]*500.01/);
  await counts(page.locator('.breaks [data-state="pay"].taken'), 1);
  await counts(page.locator('[data-state="approve"].taken'), 0);
  wf.edit("refund.ron", "order.total > 600", "order.total > 500");
  await shows(page.locator(".bar"), /Running/);
  await shows(banner, /^$/);
});

test("what was not understood is marked, and its lines mend the workflow and feed wf eval", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const [request, answer] = ['gimme the "dosh" \\ pronto', "utterly knackered"];
  await wf.say("a", request);
  await wf.say("b", request);
  await wf.say("c", { start: "refund", fill: { order_id: "W1000001", email: "ana@example.com" } }, answer);
  await wf.say("d", "zzz qqq");
  const page = await wf.open(browser, "workflow?tab=missed");
  await shows(page.locator(".misses"), /dosh.*\s+between tasks .* 2 times/);
  const mark = (text, label) => page.getByLabel(`The meaning of: ${text}`).selectOption({ label });
  await mark(request, "refund");
  await mark(answer, "damaged");
  await mark("zzz qqq", "Nothing that the workflow does");
  await page.reload();
  await press(page, "Get the lines (3)");
  const lines = await page.getByRole("textbox", { name: "For the workflow" }).inputValue();
  const [reason, flow] = lines.split("\n\n");
  assert.match(reason, /^\/\/ types > "Reason" > "damaged"\n/);
  assert.match(flow, /^\/\/ flows > "refund" > examples\n/);
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).last().click();
  await (await saving).saveAs(join(wf.folder, "marked.jsonl"));
  assert.equal(readFileSync(join(wf.folder, "marked.jsonl"), "utf8").split("\n").length, 3);
  const right = () => JSON.parse(wf.wf("eval", "refund.ron", "marked.jsonl", "--json")).accuracy.count;
  assert.equal(right(), 1);

  await deploy(
    wf,
    ["refund.ron", '"it arrived broken",', `${reason}\n"it arrived broken",`],
    ["refund.ron", '"I want a refund",', `${flow}"I want a refund",`],
  );
  assert.equal(right(), 2);
  await page.reload();
  await shows(page.locator(".misses"), /Now an example of damaged[^]*Now an example of refund/);
  await page.getByRole("link", { name: "zzz qqq" }).click();
  await shows(page.getByRole("group", { name: "Steps" }), /Not understood/);
});

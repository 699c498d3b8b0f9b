import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { Deployment, counts, eventually, launch, litIs, press, refund, shows, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

const REFUND = ["I want a refund", "W1000001", "ana@example.com", "it arrived broken", "yes"];

test("scrubbing goes back in time, and a fork goes on from there without a write", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("ana", ...REFUND);
  const page = await wf.open(browser, "sessions");
  await page.getByRole("link", { name: "ana" }).click();
  await litIs(page, "done");
  await counts(page.getByRole("textbox"), 0);
  const steps = page.getByRole("group", { name: "Steps" });
  await shows(steps, /Rule: only the buyer is refunded[^]*Write issue_refund[^]*R100001/);
  await page.getByRole("slider").press("Home");
  await litIs(page, "ask_order");
  await page.getByRole("slider").fill("3");
  await litIs(page, "ask_reason");
  await shows(steps, /Read find_order[^]*order.email == email[^]*order.email\s+ana@example.com/);
  await counts(page.locator('[data-state="confirm"].taken'), 0);
  await page.reload();
  await litIs(page, "ask_reason");

  await press(page, "Fork from here");
  await shows(page.locator("main"), /A fork of ana/);
  await write(page, "I changed my mind");
  await press(page, "Yes");
  await shows(page.getByRole("log"), /\(headphones, unwanted\)[^]*a fork sends no write/);
  assert.equal((await wf.api("sessions/ana")).turn, 5);
  assert.equal((await wf.api("audit")).totals.writes, 1);
});

test("a saved test passes, and an export imports", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("ana", ...REFUND);
  const page = await wf.open(browser, "session?id=ana");
  const downloaded = async (name) => (await Promise.all([page.waitForEvent("download"), press(page, name)]))[0].path();
  assert.equal(JSON.parse(wf.wf("import", await downloaded("Export"), "--data", "other", "--json")).imported, 1);
  await press(page, "Save as test");
  writeFileSync(`${wf.folder}/refund.test.txt`, readFileSync(await downloaded("Download")));
  assert.match(wf.wf("test", "refund.ron", "--cases", "0"), /1 passed/);
});

test("the list searches, filters and pages", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("cho", refund("W1000008", "cho@example.com"));
  await wf.say("ana", ...REFUND);
  await Promise.all(Array.from({ length: 55 }, (_, index) => wf.say(`idle-${index}`, { start: "order_status" })));
  const page = await wf.open(browser, "sessions");
  const names = page.locator("tbody a");
  const lists = (...wanted) => eventually(async () => assert.deepEqual(await names.allInnerTexts(), wanted));
  await counts(names, 50);
  await press(page, "Older");
  await counts(names, 7);
  await page.getByRole("searchbox").fill("OFFICE chair");
  await lists("cho");
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Flow").fill("refund");
  await lists("ana", "cho");
  await page.getByLabel("Status").selectOption("idle");
  await lists("ana");
  await page.reload();
  await lists("ana");
  await page.getByLabel("Version").fill("zzz");
  await press(page, "Clear the filters");
  await counts(names, 50);
  await page.getByLabel("State").fill("confirm");
  await lists("cho");
});

test("traffic, misses and a counterexample are drawn on the graph", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("ana", ...REFUND);
  await wf.say("lost", "refund", "zzz qqq");
  await wf.say("gone", "refund", "W1000002", "cancel");
  const page = await wf.open(browser, "workflow");
  await shows(page.getByRole("table"), /ask_order\s+refund\s+3\s+1\s+0\s+1\s+ask_email\s+refund\s+2\s+0\s+1\s+0/);
  assert.deepEqual(await page.locator(".pill:not(.flowing)").allTextContents(), ["1 missed", "1 waiting", "1 left"]);
  assert.equal(await page.locator(".pill.flowing").first().textContent(), "2");
  await press(page, "Rules");
  await shows(page.locator(".findings"), /^[^]*\d+ proved[^]*only the buyer is refunded/);
  wf.edit("refund.ron", "order.total > 500", "order.total > 600");
  await page.getByRole("link", { name: "See the counterexample" }).click();
  await shows(page.locator(".rule[open]"), /large refunds need a supervisor[^]*refuted[^]*500.01/);
  await counts(page.locator('.breaks [data-state="pay"].taken'), 1);
  await counts(page.locator('[data-state="approve"].taken'), 0);
  wf.edit("refund.ron", "order.total > 600", "order.total > 500");
  await shows(page.locator(".bar"), /Running/);
  await press(page, "Not understood");
  await page.getByRole("link", { name: "zzz qqq" }).click();
  await shows(page.getByRole("group", { name: "Steps" }), /Not understood/);
});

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
  await shows(steps, /Write issue_refund[^]*R100001[^]*6 rules held/);
  await page.getByRole("slider").press("Home");
  await litIs(page, "ask_order");
  await page.getByRole("slider").fill("3");
  await litIs(page, "ask_reason");
  await steps.getByText("order.email == email").click();
  await shows(steps, /Read find_order[^]*order.email == email[^]*order.email\s+ana@example.com/);
  await press(page, "Whole flow");
  await counts(page.locator('[data-state="ask_reason"].taken'), 1);
  await counts(page.locator('[data-state="confirm"].taken'), 0);
  await page.reload();
  await litIs(page, "ask_reason");

  await press(page, "Fork from here");
  await shows(page.locator("main"), /A fork of ana/);
  await write(page, "I changed my mind");
  await press(page, "Yes");
  await shows(page.getByRole("log"), /\(headphones, unwanted\)[^]*a fork sends no write/);
  await shows(steps.locator(".highlight").first(), /issue_refund/);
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

test("the list searches, filters and pages, and Back leads to where it was left", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("cho", refund("W1000008", "cho@example.com"));
  await wf.say("ana", ...REFUND);
  await wf.say("eve", "my kettle <b>won’t</b> boil (at all)", "where is my order", "W1000004");
  await wf.say("eve", "eve@example.com");
  await Promise.all(Array.from({ length: 95 }, (_, index) => wf.say(`idle-${index}`, { start: "order_status" })));
  const page = await wf.open(browser, "sessions");
  const names = page.locator("tbody a");
  const lists = (...wanted) => eventually(async () => assert.deepEqual(await names.allInnerTexts(), wanted));
  await counts(names, 50);
  await press(page, "Older");
  await counts(names, 48);
  await shows(page.locator("tbody tr").last(), /cho@example.com\s+cho\s+wf: Refund \$/);
  await names.last().click();
  await shows(page.getByRole("heading", { level: 1 }), /^cho$/);
  await page.goBack();
  await shows(page.locator(".paging"), /Sessions 51 to 98/);
  await counts(page.locator("tbody tr:last-child a:focus"), 1);
  assert(await page.locator("main").evaluate((it) => it.scrollTop > 0));
  await page.reload();
  await counts(names, 48);
  await press(page, "Newer");
  await shows(page.locator(".paging"), /Sessions 1 to 50/);

  for (const [search, session, text, marked] of [
    ["OFFICE chair", "cho", /office chair/, ["office", "chair"]],
    ["#W1000001", "ana", /ana@example.com[^]*W1000001/, ["W1000001"]],
    ["boil kettle", "eve", /eve@example.com\s+\(unverified\)[^]*my kettle <b>won’t<\/b> boil/, ["kettle", "boil"]],
    ["won't (all)", "eve", /my kettle/, ["won’t", "all"]],
  ]) {
    await page.getByRole("searchbox").fill(search);
    await eventually(async () => assert.deepEqual(await page.locator("mark").allInnerTexts(), marked));
    await lists(session);
    await shows(page.locator("tbody"), text);
  }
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

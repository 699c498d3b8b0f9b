import assert from "node:assert/strict";
import { after, test } from "node:test";

import { eventually, Deployment, counts, launch, mock, press, refund, shows, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

const MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";
const showsMarkup = (locator) => shows(locator, /<script>alert\(1\)<\/script><img src=x onerror=alert\(2\)>/);

test("markup from a user, a tool or a session's id is text in every view", async (t) => {
  const order = {
    id: "W1000001",
    email: "ana@example.com",
    item: MARKUP,
    total: "900.00",
    status: "delivered",
    delivered_on: new Date().toISOString().slice(0, 10),
  };
  const wf = await new Deployment(t).start("refund.ron", "--tools-at", await mock(t, () => [200, order]));
  await wf.say(`${MARKUP}?#&%`, refund(order.id, order.email), { confirm: true });
  await wf.say("handed", { repair: "person" }, MARKUP);
  const page = await wf.open(browser);
  const check = async (...selectors) => {
    for (const selector of selectors) await showsMarkup(page.locator(selector).first());
    await counts(page.locator("main script, main img"), 0);
  };
  await write(page, MARKUP);
  await check(".bubble.user", ".steps");
  await page.goto(`${wf.url}/#/workflow?tab=missed`);
  await check(".misses");
  await page.locator(".misses select").selectOption({ label: "refund" });
  await press(page, "Get the lines (1)");
  assert((await page.getByLabel("For the workflow").inputValue()).includes(MARKUP));
  await check();
  await press(page, "Close");
  await page.getByRole("link", { name: "Queue" }).click();
  await check(".items", ".detail .bar", ".bubble.wf");
  await page.getByRole("link", { name: "Sessions" }).click();
  await check("tbody");
  await page.getByRole("link", { name: MARKUP }).click();
  await press(page, "Previous turn");
  await check("h1", ".steps");
  await press(page, "Save as test");
  await check("dialog");
});

test("the policy refuses markup even from the page's own code", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await browser.newPage();
  await page.goto(wf.link());
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>bold</b>")),
    /TrustedHTML/,
  );
  await page.close();
});

test("the link leaves no secret in the address, and a wrong one signs nobody in", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.page(browser);
  await page.goto(`${wf.link()}0`);
  await shows(page.getByRole("alert"), /link has expired/);
  await page.getByLabel("token").fill("guess");
  await press(page, "Sign in");
  await shows(page.getByRole("alert"), /not valid/);
  await page.goto(wf.link());
  await page.getByRole("navigation").waitFor();
  assert.equal(page.url(), `${wf.url}/#/overview`);
  await press(page, "Sign out");
  await page.reload();
  await shows(page.locator("main"), /Sign in to the inspector/);
});

test("a link signs in once, and signing out or in anew ends its pass in every tab and on the worker", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const [page, stranger, link] = [await wf.page(browser), await wf.page(browser), wf.link()];
  const pass = () => page.evaluate(() => localStorage.getItem("wf.token"));
  const answers = (token, status) =>
    eventually(async () => {
      const headers = { Authorization: `Bearer ${token}` };
      assert.equal((await fetch(`${wf.url}/v1/operator`, { headers })).status, status);
    });
  await page.goto(link);
  await page.getByRole("navigation").waitFor();
  const first = await pass();
  await answers(first, 200);
  await stranger.goto(link);
  await shows(stranger.getByRole("alert"), /link has been used/);

  const tab = await page.context().newPage();
  await tab.goto(wf.link());
  await tab.getByRole("navigation").waitFor();
  await answers(first, 401);
  const second = await pass();
  await answers(second, 200);
  await press(page, "Sign out");
  await answers(second, 401);
  await shows(tab.locator("main"), /Sign in to the inspector/);
});

test("a sensitive value is masked until an admin reveals it", async (t) => {
  const wf = new Deployment(t);
  wf.edit("refund.ron", '"customer Email"', '"sensitive Email"');
  await (await wf.start("refund.ron")).say("s", "refund W1000001", "ana@example.com");
  const page = await wf.open(browser, "session?id=s");
  await shows(page.locator('[data-name="email"]'), /\*\*\*/);
  assert.doesNotMatch(await page.locator("main").textContent(), /ana@example/);
  await press(page, "Reveal");
  await shows(page.locator('[data-name="email"]'), /ana@example.com/);
  await shows(page.getByRole("log"), /ana@example.com/);
});

test("a test that is saved from the chat is masked", async (t) => {
  const wf = new Deployment(t);
  wf.edit("refund.ron", '"customer Email"', '"sensitive Email"');
  await wf.start("refund.ron");
  const page = await wf.open(browser, "chat");
  await page.getByRole("textbox").fill("refund W1000001 ana@example.com");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("log"), /What went wrong/);
  await press(page, "Save as test");
  await shows(page.getByRole("dialog"), /Sensitive values are masked/);
  assert.doesNotMatch(await page.getByRole("dialog").textContent(), /ana@example/);
});

// A backend's sessions. Nobody sees the chat of whoever used the browser before.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { counts, launch, press, shows } from "../inspector/support.js";
import { Shop, forVisitors, hasSaid, log, named, open, send, stored, textbox, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

test("each customer sees only their own chat, in every tab", async (t) => {
  const wf = await forVisitors(t, "refund.ron");
  const [ana, ben] = [await wf.newSession(), await wf.newSession()];
  const page = await wf.chat(browser);
  await write(page, "a visitor's words");

  wf.attributes = ana;
  await wf.chat(page);
  await write(page, "Ana's words");
  await hasSaid(page, ["Ana's words"]);
  const tab = await wf.chat(await page.context().newPage());
  await hasSaid(tab, ["Ana's words"]);
  await counts(named(page, "New conversation"), 0);
  await page.context().route("**/messages", (route) => route.abort());
  await send(page, "Ana's unsent words");
  await textbox(page).fill("Ana's draft");
  assert(!(await stored(page)).includes(ana.token));

  wf.attributes = ben;
  await wf.chat(page);
  await page.context().unrouteAll();
  await shows(tab.getByRole("dialog"), /^Chat\s+This conversation has ended. Reload/);
  assert.equal(await textbox(page).inputValue(), "");
  await write(page, "Ben's words");
  await hasSaid(page, ["Ben's words"]);
  assert.deepEqual(await wf.heard(), ["Ben's words"]);
  assert.doesNotMatch(await stored(page), /Ana/);

  await wf.chat(tab);
  await page.evaluate(() => window.wfChat.signOut());
  for (const it of [page, tab]) {
    await counts(it.locator(".bubble"), 0);
    assert.equal(await stored(it), "[{},{}]");
  }
  await open(tab);
  await shows(log(tab), /Hello!/);
  await hasSaid(tab, []);

  // A page that knows of no customer shows none's chat, even if nobody has signed out.
  await wf.chat(page);
  wf.attributes = { session: "", token: "" };
  await wf.chat(page);
  await hasSaid(page, []);
});

test("a page's script signs in, and has its backend renew the session", async (t) => {
  const wf = await new Shop(t).start("refund.ron");
  wf.attributes = { "customers-only": "" };
  const page = await wf.page(browser);
  await page.exposeFunction("renew", () => wf.newSession());
  await wf.visit(page);
  await counts(named(page, "Open chat"), 0);
  await assert.rejects(
    page.evaluate(() => window.wfChat.signIn({ session: "s" })),
    /both a session and its token/,
  );
  const customer = await wf.newSession();
  const signIn = () => page.evaluate((it) => window.wfChat.signIn({ ...it, renew: window.renew }), customer);
  await signIn();
  await open(page);
  await write(page, "I want a refund");
  await wf.visit(page);
  await signIn();
  await shows(log(page), /What is the order number/);

  await press(page, "New conversation");
  await press(page, "Cancel");
  await hasSaid(page, ["I want a refund"]);
  await press(page, "New conversation");
  await press(page, "Start again");
  await hasSaid(page, []);
  await write(page, "hello");
  assert.deepEqual([await wf.heard(), (await wf.sessions()).length], [["hello"], 2]);
});

// Whatever happens to the page, the network or the worker, a message is neither lost nor doubled.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { counts, eventually, launch, posts, press, shows } from "../inspector/support.js";
import {
  EMAIL,
  Shop,
  forVisitors,
  hasSaid,
  log,
  named,
  open,
  orderTools,
  send,
  stored,
  textbox,
  write,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

const MESSAGES = "**/v1/sessions/*/messages";

/** Sends, and waits only until the worker has it. */
async function hand(page, text) {
  const [answer] = await Promise.all([page.waitForResponse(MESSAGES), send(page, text)]);
  assert.equal(answer.status(), 202);
}

test("a reload loses nothing, before the session is there or in the middle of a turn", async (t) => {
  const tools = await orderTools(t);
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.visit(browser);
  await page.route("**/v1/sessions", () => {}, { times: 1 });
  await open(page);
  await send(page, "I want a refund");
  await hasSaid(page, ["I want a refund"]);
  await page.reload();
  await shows(log(page), /Hello![^]*I want a refund[^]*What is the order number/);

  const release = tools.hold();
  const texts = ["I want a refund", `W7000001, ${EMAIL}`, "it arrived broken"];
  await hand(page, texts[1]);
  await hand(page, texts[2]);
  await textbox(page).fill("and also");
  await page.reload();
  await shows(log(page), /Hello![^]*Working on it/);
  await hasSaid(page, texts);
  assert.equal(await textbox(page).inputValue(), "and also");
  release();
  await named(page, "Yes").waitFor();
  await hasSaid(page, texts);
  assert.deepEqual([await wf.heard(), (await wf.sessions()).length], [texts, 1]);
  assert.doesNotMatch(await stored(page), /ana@example/);
});

test("a lost answer, a lost network and a killed worker each only delay a message", async (t) => {
  const tools = await orderTools(t);
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.chat(browser);
  const texts = ["I want a refund", "W7000001", EMAIL, "it arrived broken"];
  // With no events either, only sending it again tells the page that it had arrived.
  await page.route("**/events?*", () => {});
  await page.reload();
  await page.route(MESSAGES, async (route) => (await route.fetch(), route.abort()), { times: 1 });
  const sent = posts(page);
  await write(page, texts[0]);
  await eventually(() => assert.deepEqual(sent, [sent[0], sent[0]]));
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.reload();
  await shows(log(page), /What is the order number/);

  await page.context().setOffline(true);
  await send(page, texts[1]);
  await shows(page.getByRole("dialog"), /No connection[^]*Will be sent/);
  await page.context().setOffline(false);
  await shows(log(page), /email/);

  const release = tools.hold();
  await hand(page, texts[2]);
  await wf.kill();
  await send(page, texts[3]);
  await shows(page.getByRole("dialog"), /No connection/);
  release();
  await wf.start("refund.ron", ...tools.options, "--visitors");
  await named(page, "Yes").waitFor();
  await counts(page.getByText(/No connection|Will be sent/), 0);
  await hasSaid(page, texts);
  assert.deepEqual(await wf.heard(), texts);
});

test("a yes that could not be sent for long goes only when the user says so", async (t) => {
  const tools = await orderTools(t);
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.chat(browser);
  await write(page, `refund W7000001, it arrived broken, ${EMAIL}`);
  await page.route(MESSAGES, (route) => route.abort());
  await named(page, "Yes").press("Enter");
  await shows(log(page), /Will be sent/);
  await page.goto(`${wf.sites[0]}/shop.css`);
  await page.unrouteAll();
  await page.clock.install({ time: Date.now() + 11 * 60_000 });
  await wf.visit(page);
  await shows(log(page), /Not sent/);
  assert.deepEqual(tools.paid, []);
  await press(page, "Send again");
  await shows(log(page), /Done: /);
  assert.deepEqual(tools.paid, ["W7000001"]);

  await page.clock.setSystemTime(Date.now() + 25 * 3_600_000);
  await wf.visit(page);
  assert.equal(await stored(page), "[{},{}]");
});

test("tabs share one conversation, however long, and leave an erased one together", async (t) => {
  const wf = await forVisitors(t, "refund.ron");
  const page = await wf.chat(browser);
  const [session] = await wf.sessions();
  const texts = Array.from({ length: 205 }, () => "thanks");
  await press(page, "Close chat");
  await wf.say(session, ...texts);
  await open(page);
  const tab = await wf.chat(await page.context().newPage());
  await write(page, "I want a refund");
  await write(tab, "W1000001");
  for (const it of [page, tab]) await hasSaid(it, [...texts, "I want a refund", "W1000001"]);
  assert.deepEqual(await wf.sessions(), [session]);

  await textbox(tab).fill("are you there?");
  await wf.api("erase", { sessions: [session] });
  for (const it of [page, tab]) {
    await shows(it.getByRole("dialog"), /This conversation has ended/);
    await counts(it.locator(".bubble"), 0);
  }
  await press(tab, "New conversation");
  for (const it of [page, tab]) await shows(log(it), /Hello!/);
  await textbox(tab).press("Enter");
  await counts(tab.locator(".working"), 0);
  await write(page, "hello");
  for (const it of [page, tab]) await hasSaid(it, ["are you there?", "hello"]);
  assert.deepEqual(await wf.heard(), ["are you there?", "hello"]);
});

test("a refusal is shown, and a busy worker is left alone for as long as it asks", async (t) => {
  const wf = await forVisitors(t, "refund.ron", "--max-message", "1024", "--visitor-sessions", "1");
  const page = await wf.chat(browser);
  const long = "word ".repeat(300);
  await send(page, long);
  await shows(log(page), /Not sent: it is too long/);
  await press(page, "Edit");
  await hasSaid(page, []);
  assert.equal(await textbox(page).inputValue(), long.trim());

  await page.clock.install();
  const [sent, refusal] = [posts(page), page.waitForResponse("**/v1/sessions")];
  await page.evaluate(() => window.wfChat.newConversation());
  const seconds = Number(await (await refusal).headerValue("Retry-After"));
  await shows(page.getByRole("dialog"), /The chat is busy/);
  await page.clock.fastForward(seconds * 500);
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.equal(sent.length, 1);
  await page.clock.fastForward(seconds * 500);
  await eventually(() => assert.equal(sent.length, 2));
});

test("an answer that is refused after it was acknowledged is marked, and holds up nothing", async (t) => {
  const tools = await orderTools(t);
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.chat(browser);
  const release = tools.hold();
  await hand(page, `refund W7000001, ${EMAIL}`);
  // As a button would that a busy session has meanwhile left behind.
  const outdate = (route) => {
    const { id, after } = route.request().postDataJSON();
    return route.continue({ postData: { id, after, fill: { no_such_slot: 1 } } });
  };
  await page.route(MESSAGES, outdate, { times: 1 });
  await hand(page, "outdated");
  release();
  await shows(log(page), /What went wrong[^]*outdated[^]*could not be accepted/);
  await press(page, "damaged");
  await named(page, "Yes").waitFor();
});

test("the chat works without storage, and says so if the worker takes no visitors", async (t) => {
  const wf = await new Shop(t).start("refund.ron");
  const page = await wf.page(browser);
  await page.addInitScript(() => {
    for (const area of ["localStorage", "sessionStorage"])
      Object.defineProperty(window, area, {
        get() {
          throw new DOMException("blocked", "SecurityError");
        },
      });
  });
  await wf.visit(page);
  await open(page);
  await shows(page.getByRole("alert"), /not available/);
  await wf.kill();
  await wf.start("refund.ron", "--visitors");
  await press(page, "Try again");
  await write(page, "I want a refund");
  await shows(log(page), /What is the order number/);
});

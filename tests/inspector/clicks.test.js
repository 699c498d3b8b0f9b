// A click acts on the question or request that was shown, and on no other.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  Deployment,
  PHONE,
  centre,
  counts,
  eventually,
  launch,
  mock,
  posts,
  press,
  refund,
  secondClick,
  shows,
  stopTime,
  write,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

const EMAIL = "ana@example.com";
const TOTALS = { W7000001: "810.00", W7000002: "9500.00", W7000003: "20.00", W7000004: "30.00" };

/** A shop that takes every write. `paid` has each one's amount, or the order that it cancelled. */
async function shop(t, status = "delivered") {
  const [paid, delivered_on] = [[], new Date().toISOString().slice(0, 10)];
  const tools = await mock(t, (path, { order_id: id, amount }) => {
    if (path === "/find_order")
      return [200, { id, email: EMAIL, item: "lamp", total: TOTALS[id], status, delivered_on }];
    paid.push(amount ?? id);
    return [200, { id, refund_id: "R1" }];
  });
  return { wf: await new Deployment(t).start("refund.ron", "--tools-at", tools), paid };
}

const named = (page, name) => page.getByRole("button", { name, exact: true });
const chatOf = async (wf) => (await wf.api("sessions")).sessions[0].session;

test("a double click or a hasty click on Yes does not answer the question that comes next", async (t) => {
  const { wf, paid } = await shop(t, "pending");
  const page = await wf.open(browser);
  await write(page, "hello");
  const cancel = (order_id) => ({ start: "cancel_order", fill: { order_id, email: EMAIL } });
  await wf.say(await chatOf(wf), cancel("W7000003"), cancel("W7000004"));
  await shows(page.locator(".transcript > li").last(), /Cancel order W7000003/);
  const place = await centre(named(page, "Yes"));
  await stopTime(page);
  const sent = posts(page);
  await page.mouse.click(...place);
  await shows(page.locator(".transcript > li").last(), /Cancel order W7000004/);
  await counts(page.locator(".speaking[aria-busy], button[aria-busy]"), 0);
  // Each click starts the wait again, so these add up to no permission.
  for (let clicks = 0; clicks < 4; clicks++) {
    await page.mouse.click(...place);
    await page.clock.runFor(600);
  }
  await page.clock.runFor(1000);
  await secondClick(page, place);
  await page.clock.resume();
  await press(page, "No");
  await counts(named(page, "No"), 0);
  assert.deepEqual(
    sent.map((it) => it.confirm),
    [true, false],
  );
  assert.deepEqual(paid, ["W7000003"]);
});

test("nor does it give the approval that the yes leads to", async (t) => {
  const { wf, paid } = await shop(t);
  const page = await wf.open(browser);
  await write(page, `refund W7000001, it arrived broken, ${EMAIL}`);
  const place = await centre(named(page, "Yes"));
  await stopTime(page);
  await page.mouse.click(...place);
  await named(page, "Approve").waitFor();
  const sent = posts(page);
  await named(page, "Approve").click({ force: true });
  await page.clock.runFor(1000);
  await secondClick(page, await centre(named(page, "Approve")));
  await page.clock.resume();
  await press(page, "Reject");
  await shows(page.getByRole("log"), /admin rejected/);
  assert.deepEqual([sent.map((it) => it.approve), paid], [[false], []]);
});

const CORRECTION = [{ fill: { order_id: "W7000002", reason: "damaged" } }, { confirm: true }];

for (const [view, viewport] of [
  ["queue?session=ana", undefined],
  ["session?id=ana", undefined],
  ["queue?session=ana", PHONE],
]) {
  test(`a corrected request has to be read again, in ${view}${viewport ? " on a phone" : ""}`, async (t) => {
    const { wf, paid } = await shop(t);
    await wf.say("ana", refund("W7000001", EMAIL), { confirm: true });
    const page = await wf.open(browser, view, viewport && { viewport });
    await shows(page.locator("section.decision"), /810.00/);
    const [place, sent] = [await centre(named(page, "Approve")), posts(page)];
    await wf.say("ana", CORRECTION[0]);
    // The page may or may not see the time between the two requests.
    if (!viewport) await counts(page.locator("section.decision"), 0);
    await wf.say("ana", CORRECTION[1]);
    await shows(page.locator("section.decision"), /9500.00/);
    await centre(named(page, "I have read it again"));
    await page.mouse.click(...place);
    await named(page, "Approve").click({ force: true });
    await named(page, "Approve").press("Enter");
    await press(page, "I have read it again");
    await centre(named(page, "Approve"));
    assert.deepEqual([sent, paid], [[], []]);
    await press(page, "Approve");
    await eventually(() => assert.deepEqual(paid, ["9500.00"]));
  });
}

test("a click that crosses the correction on its way is refused, and the new request has to be read", async (t) => {
  const { wf, paid } = await shop(t);
  await wf.say("ana", refund("W7000001", EMAIL), { confirm: true });
  const page = await wf.open(browser, "queue");
  await page.route("**/approval", async (route) => {
    await wf.say("ana", ...CORRECTION);
    await shows(page.locator("section.decision"), /9500.00/);
    await route.continue();
  });
  await press(page, "Approve");
  await shows(page.locator(".toasts"), /is not pending/);
  await centre(named(page, "I have read it again"));
  assert.deepEqual([await named(page, "Approve").isDisabled(), paid], [true, []]);
});

test("with the timeline stepped back, nothing answers or decides what waits now", async (t) => {
  const { wf, paid } = await shop(t);
  const page = await wf.open(browser);
  await write(page, `refund W7000003, it arrived broken, ${EMAIL}`);
  await wf.say(await chatOf(wf), { fill: { order_id: "W7000001", reason: "damaged" } });
  await shows(page.getByRole("log"), /Refund \$20.00[^]*Refund \$810.00/);
  // The address must name the turn even while its details have not come.
  await page.route("**/moment?*", () => {});
  await press(page, "Previous turn");
  await shows(page.locator(".conversation"), /This is an earlier turn/);
  await counts(named(page, "Yes"), 0);
  assert.match(page.url(), /turn=1/);
  await page.unroute("**/moment?*");
  await page.reload();
  await shows(page.locator(".conversation"), /This is an earlier turn/);
  await counts(named(page, "Yes"), 0);
  await write(page, "yes");
  assert.equal((await wf.api(`sessions/${await chatOf(wf)}`)).state, "confirm");

  await press(page, "Yes");
  await named(page, "Approve").waitFor();
  await press(page, "Previous turn");
  await counts(named(page, "Approve"), 0);
  await press(page, "Latest");
  assert.deepEqual(paid, []);
  await press(page, "Approve");
  await eventually(() => assert.deepEqual(paid, ["810.00"]));
});

test("a yes that was typed before the question changed does not answer the new one", async (t) => {
  const { wf, paid } = await shop(t);
  const page = await wf.open(browser);
  await write(page, `refund W7000003, it arrived broken, ${EMAIL}`);
  await page.keyboard.type("yes");
  await wf.say(await chatOf(wf), { fill: { order_id: "W7000004", reason: "damaged" } });
  await shows(page.getByRole("log"), /Refund \$30.00/);
  await page.keyboard.press("Enter");
  await counts(page.locator(".transcript > li"), 3);
  assert.deepEqual(paid, []);
  await write(page, "yes");
  assert.deepEqual(paid, ["30.00"]);
});

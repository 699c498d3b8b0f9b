import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  Deployment,
  LARGE_REFUND,
  SUPERVISOR,
  counts,
  launch,
  litIs,
  mock,
  press,
  refund,
  shows,
  write,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

test("a supervisor approves a large refund in the queue, and the chat hears of it", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const chat = await wf.open(browser);
  await write(chat, "refund W1000005, it arrived broken, ben@example.com");
  await press(chat, "Yes");
  await litIs(chat, "approve");

  const page = await wf.page(browser);
  await page.goto(wf.url);
  await page.getByLabel("token").fill(SUPERVISOR);
  await press(page, "Sign in");
  await shows(
    page.getByRole("region", { name: "Request" }),
    /Approve issue_refund[^]*649.00[^]*Refund \$649.00 for order W1000005/,
  );
  await counts(page.getByRole("link", { name: "Chat" }), 0);
  await page.getByLabel("Note").fill("photo checked");
  await press(page, "Approve");
  await shows(page.getByRole("region", { name: "Queue" }), /Nothing is waiting/);
  await shows(chat.getByRole("log"), /dee approved: photo checked[^]*Done: \$649.00/);
  await litIs(chat, "done");
  assert.equal((await wf.api("audit")).totals.writes, 1);

  await wf.say("cho", "I want to talk to a person");
  await page.getByRole("button", { name: /Handoff/ }).click();
  await shows(page.locator("section.decision"), /takes the role handoff/);
  await counts(page.locator("section.decision button"), 0);
});

test("a rejection pays nothing, and a handoff is answered and handed back", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("ben", ...LARGE_REFUND);
  await wf.say("cho", "refund W1000008", "I want to talk to a person");
  const page = await wf.open(browser, "queue");
  await press(page, "Reject");
  await shows(page.getByRole("log"), /admin rejected/);
  assert.equal((await wf.api("audit")).totals.writes, 0);
  await page.getByRole("button", { name: /Handoff/ }).click();
  await shows(page.locator("section.decision"), /asked for a person[^]*W1000008/);
  await page.getByRole("textbox", { name: "Reply" }).fill("How can I help?");
  await wf.say("cho", "is anybody there");
  await shows(page.getByRole("log"), /is anybody there/);
  await press(page, "Reply");
  await shows(page.locator(".bubble.person"), /How can I help\?/);
  await press(page, "Hand back");
  await shows(page.getByRole("region", { name: "Queue" }), /Nothing is waiting/);
  assert.equal((await wf.api("sessions/cho")).status, "idle");
});

test("an unknown outcome is settled with a result of the tool's type", async (t) => {
  const order = {
    id: "W1000001",
    email: "ana@example.com",
    item: "lamp",
    total: "20.00",
    status: "delivered",
    delivered_on: new Date().toISOString().slice(0, 10),
  };
  const tools = await mock(t, (path) => (path === "/find_order" ? [200, order] : [500, null]));
  const wf = new Deployment(t);
  wf.edit("refund.ron", 'idempotent_for: "24h",', "");
  await wf.start("refund.ron", "--tools-at", tools);
  await wf.say("ana", refund(order.id, order.email), { confirm: true });
  const page = await wf.open(browser, "queue");
  await shows(page.locator("section.decision"), /Did issue_refund happen\?[^]*under the key/);
  for (const [result, answer] of [
    ["R7", /not JSON/],
    ["{}", /refund_id/],
    ['{"refund_id": "R7"}', /Settled/],
  ]) {
    await page.getByLabel("its result").fill(result);
    await press(page, "It happened");
    await shows(page.locator(".toasts"), answer);
  }
  await shows(page.getByRole("log"), /Your reference is R7/);
});

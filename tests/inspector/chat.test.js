import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Deployment, counts, eventually, inventiveModel, launch, lit, litIs, press, shows, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

const writes = async (wf) => (await wf.api("audit?tool=issue_refund")).entries.filter((it) => it.kind === "write");

test("a refund by chat lights each state, draws the way and marks the slots", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.open(browser);
  await write(page, "I want a refund");
  await litIs(page, "ask_order");
  await write(page, "W1000001, ana@example.com");
  await litIs(page, "ask_reason");
  await shows(page.locator('[data-name="email"]'), /ana@example.com\s+said/);
  await page.locator('[data-name="order"] summary').click();
  await shows(page.locator('[data-name="order"]'), /headphones[^]*fact/);
  assert.deepEqual(await page.locator(".state.taken .name").allTextContents(), [
    "ask_order",
    "ask_email",
    "look_up",
    "verify",
    "delivered",
    "ask_reason",
  ]);
  await counts(page.locator("[data-edge].taken"), 5);
  await press(page, "wrong item");
  await shows(page.getByRole("log"), /Refund \$49.90 for order W1000001/);
  assert.equal((await writes(wf)).length, 0);
  await page.getByRole("button", { name: "Yes" }).dblclick();
  await litIs(page, "done");
  await shows(page.getByRole("log"), /Done: \$49.90 is on its way/);
  assert.deepEqual(
    (await writes(wf)).map((it) => it.args),
    [{ order_id: "W1000001", amount: "49.90", reason: "wrong_item" }],
  );

  await page.reload();
  await shows(page.getByRole("log"), /is on its way/);
  await press(page, "get a refund");
  await litIs(page, "ask_order");
  await counts(page.locator("[data-edge].taken"), 0);
  await press(page, "New chat");
  await shows(page.locator("main"), /Talk to refund/);
});

test("the keyboard alone gets a refund, and moves the graph", async (t) => {
  const page = await (await new Deployment(t).start("refund.ron")).open(browser);
  const tabTo = async (locator, key) => {
    for (let presses = 0; !(await locator.evaluate((it) => it === document.activeElement)); presses++) {
      assert(presses < 40, "Tab never gets there");
      await page.keyboard.press(key);
    }
  };
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("refund W1000001, it arrived broken, ana@example.com\n");
  await litIs(page, "confirm");
  await tabTo(page.getByRole("button", { name: "Yes" }), "Shift+Tab");
  await page.keyboard.press("Enter");
  await litIs(page, "done");
  await tabTo(page.getByRole("application"), "Tab");
  const moved = async (key) => {
    const before = await lit(page).boundingBox();
    await page.keyboard.press(key);
    const now = await lit(page).boundingBox();
    return [Math.round(now.y - before.y), now.width / before.width];
  };
  assert.equal((await moved("ArrowUp"))[0], 80);
  assert((await moved("+"))[1] > 1.2);
  assert((await moved("0"))[1] < 1);
});

test("a turn shows what the model was asked and answered, what was dropped, and the cost", async (t) => {
  const wf = await new Deployment(t).start("refund.ron", ...(await inventiveModel(t)));
  const page = await wf.open(browser);
  await write(page, "the gadget is kaput, please put that right");
  await shows(
    page.getByRole("group", { name: "Steps" }),
    /Reader asked what the user wants[^]*openai:small[^]*1,050 tokens, cost 0.0025[^]*"W7654321"[^]*Dropped: [^]*start refund/,
  );
  await page.getByRole("link", { name: "Spend" }).click();
  await shows(page.locator('[data-measure="cost"]'), /0.0025 of 100.00/);
  await shows(page.locator('[data-measure="calls"]'), /1 of 50,000/);
});

test("a message that finds the worker down is kept, and the page recovers by itself", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.open(browser);
  await write(page, "I want a refund");
  await wf.kill();
  await page.getByText("Reconnecting").waitFor();
  await page.keyboard.type("W1000001\n");
  await shows(page.locator(".speaking"), /cannot be reached/);
  assert.equal(await page.getByRole("textbox").inputValue(), "W1000001");
  await wf.start("refund.ron");
  await page.getByText("Reconnecting").waitFor({ state: "hidden" });
  await page.keyboard.press("Enter");
  await litIs(page, "ask_email");
  await wf.say((await wf.api("sessions")).sessions[0].session, "ana@example.com");
  await litIs(page, "ask_reason");
});

test("in retail the current state is in view and large enough to read, and several items can be chosen", async (t) => {
  const page = await (await new Deployment(t).start("retail.ron")).open(browser);
  await write(page, "I want to return some items");
  await write(page, "mia@example.com");
  const answers = page.getByRole("group", { name: "Answers" });
  if (!(await answers.getByRole("checkbox").count())) await answers.getByRole("button").first().click();
  await answers.getByRole("checkbox").first().check();
  const chosen = await answers.locator("label").first().innerText();
  await press(page, "Choose these");
  await eventually(async () => assert((await page.locator(".bubble.typed").last().innerText()).includes(chosen)));
  await eventually(async () => {
    const [name, frame] = [await lit(page).boundingBox(), await page.getByRole("application").boundingBox()];
    assert(
      name.height >= 11 &&
        name.x > frame.x &&
        name.y > frame.y &&
        name.y < frame.y + frame.height &&
        name.x < frame.x + frame.width,
    );
  });
});

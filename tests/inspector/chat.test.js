import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  ADMIN,
  Deployment,
  LAPTOP,
  PHONE,
  centre,
  counts,
  eventually,
  inventiveModel,
  launch,
  lit,
  litIs,
  mock,
  press,
  refund,
  shows,
  write,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

const writes = async (wf) => (await wf.api("audit?tool=issue_refund")).entries.filter((it) => it.kind === "write");

const named = (page, name) => page.getByRole("button", { name, exact: true });
const texts = (locator, wanted) => eventually(async () => assert.deepEqual(await locator.allTextContents(), wanted));

/** Each of them lies whole within the frame. */
const inView = (locator, frame) =>
  eventually(async () => {
    const [outer, all] = [await frame.boundingBox(), await locator.all()];
    assert(all.length > 0);
    for (const it of all) {
      const { x, y, width, height } = await it.boundingBox();
      const isWithin =
        x >= outer.x && x + width <= outer.x + outer.width && y >= outer.y && y + height <= outer.y + outer.height;
      assert(isWithin, await it.textContent());
    }
  });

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
  await press(page, "Whole flow");
  await texts(page.locator("svg .state.taken .name"), [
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
  await shows(page.locator(".bubble.typed").last(), /get a refund$/);
  await press(page, "Whole flow");
  await counts(page.locator("svg .state.taken"), 1);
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
  await tabTo(named(page, "Whole flow"), "Tab");
  await page.keyboard.press("Enter");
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
    /Reader asked what the user wants[^]*openai:small[^]*1,050 tokens, cost 0.0025[^]*"W7654321"[^]*Dropped: [^]*get a refund/,
  );
  await page.getByRole("link", { name: "Spend" }).click();
  await shows(page.locator('[data-measure="cost"]'), /0.0025 of 100.00/);
  await shows(page.locator('[data-measure="calls"]'), /1 of 50,000/);
});

test("a message that finds the worker down is sent when it is back, and errors go with their causes", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.open(browser);
  await write(page, "I want a refund");
  await wf.kill();
  await page.keyboard.type("W1000001\n");
  await shows(page.getByRole("log"), /W1000001\s+Will be sent as soon as possible/);
  await page.getByText("Reconnecting").waitFor();
  await press(page, "Save as test");
  await shows(page.locator(".toasts"), /cannot be reached/);
  await wf.start("refund.ron");
  await litIs(page, "ask_email");
  assert.doesNotMatch(await page.locator("body").innerText(), /cannot be reached|Will be sent/);

  const long = "x".repeat(70_000);
  await page.getByRole("textbox").fill(long);
  await page.keyboard.press("Enter");
  await counts(page.locator(".speaking .notice"), 1);
  assert.equal(await page.getByRole("textbox").inputValue(), long);
  await page.getByRole("textbox").fill("x");
  await counts(page.locator(".speaking .notice"), 0);
  await wf.say((await wf.api("sessions")).sessions[0].session, "ana@example.com");
  await litIs(page, "ask_reason");
});

test("while a tool is slow the message shows and the badge is true, also after a reload", async (t) => {
  const [called, held] = [[], []];
  const order = { id: "W7000001", email: "ana@example.com", item: "lamp", total: "20.00", status: "delivered" };
  const tools = await mock(t, async (path) => {
    called.push(path);
    await new Promise((answer) => held.push(answer));
    return [
      200,
      path === "/find_order" ? { ...order, delivered_on: new Date().toISOString().slice(0, 10) } : { refund_id: "R77" },
    ];
  });
  const wf = await new Deployment(t).start("refund.ron", "--tools-at", tools);
  const page = await wf.open(browser);
  const status = page.locator(".facts .badge");
  const staysAfterReload = async (check) => {
    await check();
    await page.reload();
    await check();
    await eventually(() => held.shift()());
  };
  await page.getByRole("textbox").fill("refund W7000001, it arrived broken, ana@example.com");
  await page.keyboard.press("Enter");
  await staysAfterReload(async () => {
    await shows(page.getByRole("log"), /refund W7000001, it arrived broken[^]*Working on it/);
    await texts(status, ["Working"]);
  });
  await press(page, "Yes");
  await staysAfterReload(async () => {
    await texts(status, ["Writing"]);
    await shows(page.getByRole("log"), /issue_refund: under way\s+Working on it/);
    await shows(page.locator(".highlight"), /Write issue_refund\s+under way/);
    await counts(page.locator(".bubble.user"), 2);
    await counts(page.locator("main .bad, button.answer"), 0);
  });
  await shows(page.locator(".highlight"), /Write issue_refund\s+ok[^]*20.00[^]*Result[^]*R77/);
  await texts(status, ["Idle"]);
  await counts(page.locator(".bubble.user"), 2);
  assert.deepEqual(called, ["/find_order", "/issue_refund"]);
});

test("a chat opens by its address and can be resumed, a customer's session cannot, and an erased one goes", async (t) => {
  const wf = await new Deployment(t).start("refund.ron");
  await wf.say("inspector-gadget", refund("W1000001", "ana@example.com"));
  const page = await wf.open(browser);
  await write(page, "I want a refund");
  const [address, id] = [page.url(), /id=([\w-]+)/.exec(page.url())[1]];
  const tab = await page.context().newPage();
  await tab.goto(address);
  await litIs(tab, "ask_order");
  await write(tab, "W1000001");
  await litIs(tab, "ask_email");
  await tab.close();

  await press(page, "New chat");
  await page.getByRole("link", { name: "Earlier chats" }).click();
  await page.getByRole("link", { name: id }).click();
  await press(page, "Resume chat");
  await shows(page.locator("h1"), /Chat/);
  await write(page, "ana@example.com");
  await litIs(page, "ask_reason");

  await press(page, "Save as test");
  await page.getByRole("dialog").waitFor();
  await fetch(`${wf.url}/v1/sessions/${id}`, { method: "DELETE", headers: { Authorization: `Bearer ${ADMIN}` } });
  await shows(page.locator("main"), /no such session/);
  await eventually(async () => assert.doesNotMatch(await page.locator("body").textContent(), /W1000001/));
  await press(page, "New chat");
  await shows(page.locator("main"), /Talk to refund/);

  await page.goto(`${wf.url}/#/chat?id=inspector-gadget`);
  await shows(page.getByRole("log"), /Refund \$49.90/);
  assert.match(page.url(), /#\/session\?id=inspector-gadget/);
  await counts(page.getByRole("textbox").or(named(page, "Yes")).or(named(page, "Resume chat")), 0);
});

test("the shop's cards can be compared and ticked, its graph opens on the turn's way, and panes resize", async (t) => {
  const page = await (await new Deployment(t).start("shop.ron")).open(browser, "chat", { hasTouch: true });
  const [log, cards, way] = [page.getByRole("log"), page.locator("li.result"), page.locator(".trail")];
  await write(page, "I need a light laptop under $900");
  for (const [viewport, whole] of [
    [PHONE, 2],
    [LAPTOP, 4],
  ]) {
    await page.setViewportSize(viewport);
    await inView(
      page.locator(`.bubble.user, .bubble.wf:has-text("You asked"), li.result:nth-child(-n + ${whole})`),
      log,
    );
  }
  const columns = await cards
    .getByText("Weight (kg)")
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().x));
  assert.deepEqual(columns, Array(5).fill(columns[0]));

  await counts(way.locator(".state"), 18);
  await inView(way.locator(".state"), way);
  await way.getByText("other ways").first().click();
  await shows(way, /question → unfiltered/);
  await way.getByRole("button", { name: /^search/ }).click();
  await inView(page.locator('[data-state="search"]'), page.getByRole("application"));
  await press(page, "Fit the graph");
  await inView(page.locator("svg .state .outline"), page.getByRole("application"));
  assert((await page.locator(".tag", { hasText: "browse" }).boundingBox()).height >= 11);
  const [canvas, caption] = [await page.locator(".canvas").boundingBox(), await page.locator(".caption").boundingBox()];
  assert(caption.y >= canvas.y + canvas.height);

  const width = async () => (await log.boundingBox()).width;
  const grows = async (pixels, act) => {
    const before = await width();
    await act(await centre(divider));
    await eventually(async () => assert(Math.abs((await width()) - before - pixels) < 2));
  };
  const divider = page.getByRole("separator", { name: "Width of Conversation" });
  await grows(100, async ([x, y]) => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 100, y);
    await page.mouse.up();
  });
  await grows(-60, async ([x, y]) => {
    const screen = await page.context().newCDPSession(page);
    for (const [type, touchPoints] of [
      ["touchStart", [{ x, y }]],
      ["touchMove", [{ x: x - 60, y }]],
      ["touchEnd", []],
    ])
      await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  });
  await grows(0.02 * LAPTOP.width, () => divider.press("ArrowRight"));
  await grows(0, () => page.reload());

  const title = await cards.first().getAttribute("data-title");
  await cards.first().getByRole("checkbox").check();
  await inView(named(page, "Choose these"), log);
  await press(page, "Choose these");
  await shows(page.locator('[data-turn="2"]'), new RegExp(`${title}[^]*${title}`));
});

test("in retail the way crosses sub-flows, the write comes first, and no internal name shows", async (t) => {
  const page = await (await new Deployment(t).start("retail.ron")).open(browser);
  const [panel, answers] = [page.getByRole("group", { name: "Steps" }), page.getByRole("group", { name: "Answers" })];
  await press(page, "return something");
  await shows(page.locator(".trail"), /return_items[^]*read_account[^]*requires[^]*sign_in[^]*ask/);
  await write(page, "mia@example.com");
  await shows(panel, /Turn 2/);
  await inView(lit(page), page.locator(".trail"));
  assert.doesNotMatch(await page.locator("main").textContent(), /any1|<requires|start return|\.next/);
  for (const turn of [3, 4]) {
    await answers.getByRole("checkbox").first().check();
    await press(page, "Choose these");
    await shows(panel, new RegExp(`Turn ${turn}`));
  }
  await answers.getByRole("button", { name: /Visa/ }).click();
  await shows(page.locator(".result"), /Order ID\s+#W2000001[^]*Refund\s+\$24.50/);
  await inView(page.locator('[data-turn="5"] :is(.bubble.wf, .result), .consent button'), page.getByRole("log"));
  await press(page, "Yes");
  await shows(page.locator(".highlight"), /Write return_delivered_order_items\s+ok[^]*#W2000001/);
  await inView(page.locator(".highlight"), panel);
  assert.doesNotMatch(await panel.innerText(), /only a delivered order/);
  await panel.getByText("5 rules held").click();
  await panel.getByText("only a delivered order").click();
  await shows(panel, /order.status\s+delivered/);
});

test("a rule that failed comes first, with only the values that it tested", async (t) => {
  const wf = new Deployment(t);
  // No search finds the one item that breaks this, so the worker runs it.
  const rule = `"no headphones": "upper(order.item) + '!' != 'HEADPHONES!'"`;
  wf.edit("refund.ron", '"only a delivered order":', `${rule}, "only a delivered order":`);
  await (await wf.start("refund.ron")).say("ana", refund("W1000001", "ana@example.com"), { confirm: true });
  const first = (await wf.open(browser, "session?id=ana")).locator(".highlight").first();
  await shows(first, /^Rule: no headphones\s+failed\s+upper.*\s+order.item\s+headphones$/);
});

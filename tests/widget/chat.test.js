// What a customer sees and presses.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import {
  centre,
  counts,
  eventually,
  launch,
  posts,
  press,
  secondClick,
  shows,
  stopTime,
} from "../inspector/support.js";
import { EMAIL, choose, forVisitors, hasSaid, log, named, open, orderTools, textbox, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

const isFocused = (locator) => locator.evaluate((it) => it.matches(":focus"));

test("a visitor gets a session on opening the chat, and a refund by keyboard alone", async (t) => {
  const tools = await orderTools(t, { item: "<img src=x onerror=alert(1)>" });
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.visit(browser);
  const sent = posts(page);
  await page.evaluate(() => addEventListener("keydown", (key) => key.key === "/" && key.preventDefault()));
  assert.deepEqual(await wf.sessions(), []);
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await shows(log(page), /Hello!/);
  await page.keyboard.type("<b>a/b</b>\n");
  await counts(page.locator(".working"), 0);
  await write(page, `refund W7000001, ${EMAIL}`);
  assert.equal((await log(page).innerText()).match(/wrong item/g).length, 1);
  await named(page, "wrong item").press("Enter");
  await shows(log(page), /Refund \$20.00 .*<img src=x onerror=alert\(1\)>/);
  assert(await isFocused(textbox(page)));

  // Enter is held from the text, over a move of the focus, to the button.
  await page.keyboard.down("Enter");
  await named(page, "Yes").focus();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  assert.equal(await named(page, "Yes").count(), 1);
  await page.keyboard.press("Enter");
  await shows(log(page), /Done: \$20.00/);
  assert.deepEqual(tools.paid, ["W7000001"]);
  assert.deepEqual(
    sent.map((it) => [it.after, it.language]),
    [undefined, 1, 2, 3, 4].map((it) => [it, undefined]),
  );
  await page.reload();
  await hasSaid(page, ["<b>a/b</b>", `refund W7000001, ${EMAIL}`, "wrong item", "Yes"]);
  await counts(log(page).locator("b, img"), 0);
  await textbox(page).press("Escape");
  assert(await isFocused(named(page, "Open chat")));
  assert.equal((await wf.sessions()).length, 1);
});

test("no double click, hasty click or early yes answers a question that has not been read", async (t) => {
  const tools = await orderTools(t, { status: "pending" });
  const wf = await forVisitors(t, "refund.ron", ...tools.options);
  const page = await wf.chat(browser);
  const cancel = (order_id) => ({ start: "cancel_order", fill: { order_id, email: EMAIL } });
  await textbox(page).fill("yes");
  await wf.say((await wf.sessions())[0], cancel("W7000003"), cancel("W7000004"));
  await named(page, "Yes").waitFor();
  await page.reload();
  await named(page, "Yes").waitFor();
  await textbox(page).press("Enter");
  await counts(page.locator(".working"), 0);
  assert.deepEqual([(await wf.heard()).at(-1), tools.paid], ["yes", []]);

  const place = await centre(named(page, "Yes"));
  await stopTime(page);
  const sent = posts(page);
  await page.mouse.click(...place);
  await shows(log(page), /Cancel order W7000004/);
  const { x, y } = await named(page, "Yes").boundingBox();
  const next = [x + 20, y + 20];
  await page.clock.runFor(900);
  await page.mouse.click(...next);
  await page.clock.runFor(1100);
  await secondClick(page, next);
  await page.clock.runFor(1100);
  await press(page, "No");
  await counts(page.locator(".working"), 0);
  assert.deepEqual([sent.map((it) => it.confirm), tools.paid], [[true, false], ["W7000003"]]);
});

test("laptops come once, as cards with their fields in line, and are ticked there", async (t) => {
  const wf = await forVisitors(t, "shop.ron");
  wf.attributes = { fields: '{"ram_gb": "Memory"}' };
  const page = await wf.chat(browser);
  await write(page, "I need a light laptop under $900");
  const { messages } = await wf.api(`sessions/${(await wf.sessions())[0]}/messages`);
  const { items } = messages.find((it) => it.data).data;
  const [text, cards] = [await log(page).innerText(), page.locator("li.result")];
  assert.equal(await cards.count(), items.length);
  assert.doesNotMatch(text, /[{}_]|GB RAM/);
  const columns = new Set();
  for (const [index, { name, price, weight_kg }] of items.entries()) {
    const card = cards.nth(index);
    await shows(card, new RegExp(`${index + 1}\\. ${name}\\s+Price\\s+\\$${price}[^]*Weight \\(kg\\)\\s+${weight_kg}`));
    columns.add((await card.getByText("Memory").boundingBox()).x);
  }
  assert.equal(columns.size, 1);
  const [start, frame] = [await page.getByText("You asked for").boundingBox(), await log(page).boundingBox()];
  assert(start.y >= frame.y && start.y < frame.y + frame.height / 3);

  await press(page, "Choose these");
  await shows(log(page), /Tick at least one/);
  for (const { name } of items.slice(0, 2)) await page.getByRole("checkbox", { name }).check();
  await press(page, "Choose these");
  await counts(cards, items.length + 2);
  assert.doesNotMatch(await log(page).innerText(), /RAM \d+ GB/);
  await shows(log(page), new RegExp(`${items[0].name}:\\n".*review[^]*${items[1].name}:\\n".*review`));
  await write(page, "how heavy are they");
  await shows(log(page), new RegExp(`${items[1].name}: weight ${items[1].weight_kg} kg`));
  await page.reload();
  await hasSaid(page, ["I need a light laptop under $900", `${items[0].name}\n${items[1].name}`, "how heavy are they"]);
});

test("a confirmation shows all of its text and its data, and a wait says what it is for", async (t) => {
  const wf = await forVisitors(t, "retail.ron", "refund.ron");
  wf.attributes = { workflow: "retail" };
  const page = await wf.chat(browser);
  await write(page, "I want to return some items", "mia@example.com");
  assert.equal((await log(page).innerText()).match(/#W2000002/g).length, 1);
  await choose(page, "#W2000001");
  await choose(page, "Desk Lamp (");
  await page.getByRole("button", { name: "Visa" }).click();
  await named(page, "Yes").waitFor();
  const question = page.locator(".transcript > li").last();
  await shows(question, /- Desk Lamp \(color: white, power source: USB\), \$34.00\nYou get \$34.00 back/);
  await shows(
    question,
    /Return delivered order items\s+Order ID\s+#W2000001[^]*Refund\s+\$34.00\s+Item IDs\s+3000000001/,
  );

  wf.attributes = { workflow: "refund" };
  await wf.chat(page);
  await write(page, "refund W1000005, it arrived broken, ben@example.com", "yes");
  await shows(log(page), /Waiting for approval/);
  await write(page, "I want to talk to a person");
  await shows(log(page), /Waiting for someone from our team/);
  await press(page, "Close chat");
  await wf.visit(page);
  await wf.api(`sessions/${(await wf.sessions())[0]}/reply`, { text: "Dee here." });
  await press(page, "Open chat: new message");
  await shows(page.locator(".bubble.person"), /Team member:\s+Dee here\./);
  await shows(log(page), /You are talking to someone from our team/);
  await press(page, "Close chat");
  await open(page);
});

test("labels follow the page's language, and only data-language is sent to the worker", async (t) => {
  const wf = await forVisitors(t, "refund.ron");
  const page = await wf.page(browser);
  const sent = posts(page);
  for (const [lang, label] of [
    ["es-MX", "Abrir el chat"],
    ["fr_CA", "Ouvrir le chat"],
    ["ja", "Open chat"],
    ["DE", "Chat öffnen"],
  ]) {
    wf.lang = lang;
    await wf.visit(page);
    await named(page, label).waitFor();
  }
  await press(page, "Chat öffnen");
  await write(page, "hello");
  assert.deepEqual(
    sent.splice(0).map((it) => it.language),
    [undefined, undefined],
  );
  wf.attributes = { language: "es-MX" };
  await wf.visit(page);
  await write(page, "hola");
  await press(page, "Nueva conversación");
  await press(page, "Empezar de nuevo");
  await eventually(() =>
    assert.deepEqual(
      sent.map((it) => it.language),
      ["es-MX", "es-MX"],
    ),
  );
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";

import {
  ADMIN,
  Deployment,
  LARGE_REFUND,
  PHONE,
  SUPERVISOR,
  counts,
  eventually,
  launch,
  litIs,
  mock,
  press,
  refund,
  shows,
  violations,
  write,
} from "./support.js";

const browser = await launch();
after(() => browser.close());

const PERSON = "I want to talk to a person";
const APPROVERS = `dee:supervisor+handoff:${SUPERVISOR},eve:handoff:eve-token`;

const inbox = (page) => page.getByRole("region", { name: "Queue" });
const request = (page) => page.getByRole("region", { name: "Request" });
const field = (page) => page.getByRole("textbox", { name: "Reply" });
const item = (page, session) => page.locator(`.items [data-session="${session}"]`);
const holds = (locator, text) => eventually(async () => assert.equal(await locator.inputValue(), text));
const stored = (page) => page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));
const replies = async (wf, session) =>
  (await wf.api(`sessions/${session}`)).turns.filter((it) => it.from_person).flatMap((it) => it.say);

/** By the keyboard, which need not wait for a button to settle. */
const key = (page, name) => page.getByRole("button", { name, exact: true }).press("Enter");

async function signIn(page, token) {
  await page.getByLabel("token").fill(token);
  await press(page, "Sign in");
  await page.getByRole("navigation").waitFor();
}

async function queueOf(wf, token, session, options) {
  const page = await wf.page(browser, options);
  await page.goto(`${wf.url}/#/queue${session ? `?session=${session}` : ""}`);
  await signIn(page, token);
  return page;
}

async function withTeam(t) {
  const wf = new Deployment(t);
  wf.env.WF_APPROVERS = APPROVERS;
  return wf.start("refund.ron");
}

/** The page looks at the worker now, and not in two seconds. */
const beat = (page) => page.evaluate(async () => (await import("/inspector/api.js")).worker.look().catch(() => {}));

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

test("handoffs are told apart, the longest wait is first, and none is hidden", async (t) => {
  const wf = await withTeam(t);
  await wf.say("first", refund("W1000001", "ana@example.com"), PERSON);
  await wf.say("answered", PERSON);
  await wf.api("sessions/answered/reply", { text: "One moment.", by: "kim" });
  await Promise.all(Array.from({ length: 100 }, (_, index) => wf.say(`later-${index}`, { repair: "person" })));
  await wf.say("first", "still waiting");
  wf.wf("fork", "first", "--as", "forked");
  const page = await queueOf(wf, SUPERVISOR, null, { viewport: PHONE });
  const items = page.locator(".items button");
  await shows(items.first(), /Handoff\s+Waiting .*min\s+ana@example.com\s+User: still waiting\s+The user asked/);
  await press(page, "Show 2 more");
  await counts(items, 102);
  await shows(items.last(), /Answered .* ago\s+answered\s+admin:kim: One moment\.[^]*Taken by admin:kim/);
  await items.first().click();
  await shows(request(page), /ana@example.com[^]*still waiting/);
  await page.goBack();
  await items.last().waitFor();
  await counts(items, 102);
});

test("a reply outlasts another item, a reload, a slow or failed send, and Hand back", async (t) => {
  const wf = await withTeam(t);
  for (const session of ["ana", "ben"]) await wf.say(session, PERSON);
  const page = await queueOf(wf, SUPERVISOR, "ana");
  await field(page).fill("One");
  await item(page, "ben").click();
  await holds(field(page), "");
  await page.reload();
  await shows(item(page, "ana"), /Draft/);
  await item(page, "ana").click();
  await holds(field(page), "One");

  const held = [];
  await page.route("**/reply", (route) => held.push(route), { times: 1 });
  await field(page).press("Control+Enter");
  await shows(page.locator(".outbox"), /One\s+Sending/);
  await page.keyboard.type("Two");
  await eventually(() => held[0].continue());
  await counts(page.locator(".outbox li"), 0);
  await holds(field(page), "Two");

  await page.route("**/reply", (route) => route.abort(), { times: 1 });
  await key(page, "Reply");
  await shows(page.locator(".outbox"), /Two\s+Not sent/);
  await page.reload();
  await key(page, "Hand back");
  await shows(page.locator(".toasts"), /Not handed back/);
  // This time it arrives, and only the answer is lost.
  await page.route("**/reply", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await key(page, "Send again");
  await counts(page.locator(".outbox li"), 0);

  await field(page).fill("Three");
  await key(page, "Hand back");
  await key(page, "Send it and hand back");
  await counts(item(page, "ana"), 0);
  assert.deepEqual(await replies(wf, "ana"), ["One", "Two", "Three"]);

  await item(page, "ben").click();
  await field(page).fill("Too late");
  await wf.api("sessions/ben/hand-back", {});
  await beat(page);
  await shows(inbox(page), /not sent\.\s+ben/);
  await shows(request(page), /Your reply was not sent[^]*Too late/);
  await press(page, "Discard");
  assert.doesNotMatch(await stored(page), /One|Two|Three|Too late/);
});

test("a draft outlasts a sign-in that ends, but not its session, and nobody else gets it", async (t) => {
  const wf = await withTeam(t);
  for (const session of ["ana", "ben", "cho"]) await wf.say(session, PERSON);
  const page = await wf.open(browser, "queue?session=ana");
  const endSignIn = async () => {
    await page.route("**/operator", (route) => route.fulfill({ status: 401, json: {} }), { times: 1 });
    await beat(page);
    await shows(page.getByRole("alert"), /Your sign-in has ended/);
  };
  for (const session of ["cho", "ben", "ana"]) {
    await item(page, session).click();
    await field(page).fill(`Dear ${session}`);
  }
  await endSignIn();
  await signIn(page, ADMIN);
  await holds(field(page), "Dear ana");

  wf.wf("erase", "ana", "ben");
  await beat(page);
  await shows(request(page), /No request is open/);
  await eventually(async () => assert.deepEqual((await stored(page)).match(/Dear \w+/g), ["Dear cho"]));

  await item(page, "cho").click();
  await endSignIn();
  await signIn(page, SUPERVISOR);
  await holds(field(page), "");
  await field(page).fill("Dear again");
  await press(page, "Sign out");
  assert.doesNotMatch(await stored(page), /Dear/);
});

test("two operators do not answer one customer unawares", async (t) => {
  const wf = await withTeam(t);
  await wf.say("ana", PERSON);
  const [dee, eve] = [await queueOf(wf, SUPERVISOR, "ana"), await queueOf(wf, "eve-token", "ana")];
  await field(eve).fill("Eve here");
  // Her page does not look again by itself.
  await eve.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  await field(dee).fill("Dee here");
  await key(dee, "Reply");
  await shows(item(dee, "ana"), /Taken by dee/);
  await field(eve).press("Control+Enter");
  await shows(request(eve), /dee has taken this conversation/);
  await holds(field(eve), "Eve here");
  assert(await eve.getByRole("button", { name: "Hand back" }).isDisabled());
  assert.deepEqual(await replies(wf, "ana"), ["Dee here"]);
  await key(eve, "Take over");
  await key(eve, "Reply");
  await shows(eve.locator(".toasts"), /Reply sent/);
  await beat(dee);
  await shows(request(dee), /eve has taken this conversation/);

  // All admins have one name.
  await wf.api("sessions/ana/reply", { text: "An admin here" });
  await shows(request(await queueOf(wf, ADMIN, "ana")), /An admin in another tab or browser has taken/);
});

test("a supervisor is told why an approval went, wherever they were, and keeps the note", async (t) => {
  const wf = await withTeam(t);
  for (const session of ["asking", "cancelling", "decided"]) await wf.say(session, ...LARGE_REFUND);
  const page = await queueOf(wf, SUPERVISOR, "asking");
  await page.getByLabel("Note").fill("photo checked");
  await page.reload();
  await holds(page.getByLabel("Note"), "photo checked");
  await wf.say("asking", PERSON);
  await beat(page);
  await shows(request(page), /withdrawn: the conversation went to a person[^]*note was not saved\s+photo checked/);

  await item(page, "decided").click();
  await page.getByLabel("Note").waitFor();
  const [{ id }] = (await wf.api("sessions/decided")).requests;
  await wf.api("sessions/decided/approval", { request: id, approve: false, by: "kim" });
  await beat(page);
  await shows(request(page), /Somebody else has dealt with issue_refund: admin:kim rejected/);

  await page.getByRole("link", { name: "Sessions" }).click();
  await wf.say("cancelling", { cancel: true });
  await page.getByRole("link", { name: "Queue" }).click();
  await shows(page.locator(".news"), /went to a person\.\s+asking[^]*the task was cancelled\.\s+cancelling/);
  await page.locator(".news").getByRole("button", { name: "Dismiss" }).first().click();
  await counts(page.locator(".news .notice"), 1);
});

const PAYOUTS = `Workflow(
    format: 1, name: "payouts", currency: "USD",
    types: {
        "State": OneOf(["paid", "on_hold"]),
        "Code": Pattern("P[0-9]+"),
        "Line": Record({"amount": "Money", "memo": "Text"}),
        "Bank": Record({"name": "Text"}),
        "Payout": Record({
            "code": "Code", "state": "State", "instant": "Bool", "serial": "Int", "rate": "Decimal?", "due": "Date",
            "cutoff": "Time?", "booked": "DateTime", "lines": "List<Line>", "bank": "Bank?", "fees": "Map<Money>",
        }),
    },
    tools: {"pay": Write(args: {"to": "Text"}, returns: "Payout", consent: [Role("supervisor")])},
    flows: {"payout": Flow(about: "pay out", states: {
        "list": Set(name: "payees", to: "['ana', 'ben', 'cho']"),
        "approve": Approve(call: "pay", role: "supervisor", say: "Wait."),
        "pay": Call(tool: "pay", each: "payees", args: {"to": "it"}, into: "payouts"),
        "done": End(say: "Paid."),
    })},
)`;

test("each unknown outcome of a batch is settled in a form of the tool's type", async (t) => {
  const wf = new Deployment(t);
  writeFileSync(`${wf.folder}/payouts.ron`, PAYOUTS);
  await wf.start("payouts.ron", "--tools-at", await mock(t, () => [500, null]));
  await wf.say("s", { start: "payout" });
  const page = await wf.open(browser, "queue", { viewport: PHONE, timezoneId: "Asia/Tokyo" });
  await item(page, "s").click();
  await shows(request(page), /Approve 3 calls of pay/);
  await key(page, "Approve");
  await shows(page.locator("section.decision"), /Did pay happen\?[^]*under the key[^]*to\s+ana/);
  const sent = [];
  page.on("request", (it) => it.url().endsWith("/resolution") && sent.push(it.postData()));
  const fill = async (fields) => {
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).last().fill(value);
  };
  await fill({ Code: "7", Serial: "9007199254740993", Due: "2026-03-31", Cutoff: "09:30", Booked: "2026-03-31T09:00" });
  await page.getByLabel("State").selectOption("on hold");
  await page.getByLabel("Instant").selectOption("No");
  for (const amount of ["1.00", "1,049.90"]) {
    await press(page, "Add to lines");
    await fill({ "Amount (USD)": amount });
  }
  await page.getByRole("button", { name: "Remove" }).first().click();
  await press(page, "Add to fees");
  await fill({ Key: "wire", "Value (USD)": "0.30" });
  await page.reload();
  await key(page, "It happened");
  assert.equal(await page.locator(":is(input, textarea, select):invalid").count(), 2);
  await fill({ Amount: "1049.90" });
  await page.getByRole("checkbox", { name: "It is empty" }).check();
  assert.deepEqual([sent, await violations(page)], [[], []]);
  await key(page, "It happened");
  await shows(page.locator(".toasts"), /code.*P\[0-9\]\+/);
  await fill({ Code: "P7" });
  await key(page, "It happened");
  await shows(page.locator("section.decision"), /to\s+ben/);
  assert.match(sent[1], /"serial":9007199254740993\b/);
  const { result } = JSON.parse(sent[1]);
  assert.deepEqual(result, {
    ...{ code: "P7", state: "on_hold", instant: false, serial: result.serial, rate: null, due: "2026-03-31" },
    ...{ cutoff: "09:30", booked: "2026-03-31T00:00:00.000Z", bank: null, fees: { wire: "0.30" } },
    lines: [{ amount: "1049.90", memo: "" }],
  });

  await holds(page.getByLabel("Code"), "");
  const pasted = { ...result, serial: 2, rate: "0.25", bank: { name: "Giro" } };
  await page.getByText("Fill in from JSON").click();
  await fill({ JSON: JSON.stringify(pasted) });
  await press(page, "Fill in");
  await key(page, "It happened");
  await shows(page.locator("section.decision"), /to\s+cho/);
  assert.deepEqual(JSON.parse(sent[2]).result, pasted);

  await key(page, "It did not happen");
  await shows(page.locator("section.decision"), /With a person\s+pay failed: an operator found that it did not happen/);
});

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect } from "node:util";

import { ApiError, Client } from "wf-client";

import { collect, ownWorker, pay, proxy, TOKENS, Worker } from "./support.js";

const worker = await new Worker().start();
after(() => worker.remove());
const wf = worker.client();

test("a conversation in text and commands ends in one payment", async () => {
  const { session, greeting } = await wf.createSession();
  assert.deepEqual([greeting.turn, session.seen], [1, 1]);
  assert.equal((await session.send("I want to pay")).expects.slot, "amount");
  assert.deepEqual((await session.send({ fill: { amount: "49.90" } })).say, ["Pay $49.90?"]);
  assert.deepEqual((await session.send("yes")).say, ["Paid $49.90."]);
  assert.deepEqual(await worker.payments(session.id), [49.9]);
});

test("a session's token opens that session alone", async () => {
  const [mine, theirs] = [await wf.createSession(), await wf.createSession()];
  const page = worker.client(mine.token);
  assert.equal((await page.session(mine.session.id).send("I want to pay")).turn, 2);
  await assert.rejects(page.session(theirs.session.id).send("hello"), { code: "forbidden", status: 403 });
});

test("a visitor with no token goes on with the session's", async (t) => {
  const origin = "https://shop.example";
  const { url } = await ownWorker(t, { options: ["--allow-origin", origin, "--visitors"] });
  const { session } = await new Client({ url, headers: () => ({ Origin: origin }) }).createSession();
  assert.deepEqual((await session.send("I want to pay")).say, ["How much?"]);
});

test("a backend's session keeps the backend's token", async () => {
  const { session } = await worker.client(TOKENS.backend).createSession();
  assert.equal((await session.send({ text: "I want to pay", facts: { member: "ana" } })).turn, 2);
});

test("a yes to a question that has since changed does not confirm", async () => {
  const [phone, laptop] = [wf.session("two tabs"), wf.session("two tabs")];
  await phone.send(pay("10"));
  await laptop.send({ fill: { amount: "400" } });
  const again = await phone.send("yes");
  assert.deepEqual([again.say.at(-1), await worker.payments(phone.id)], ["Pay $400.00?", []]);
  await phone.send("yes");
  assert.deepEqual(await worker.payments(phone.id), [400]);
});

test("a yes that was sent before its question came does not confirm", async () => {
  const session = wf.session("hasty");
  const turns = await Promise.all([session.send(pay("10")), session.send({ confirm: true })]);
  assert.deepEqual(
    turns.map((turn) => [turn.turn, turn.expects.kind]),
    [
      [1, "confirm"],
      [2, "confirm"],
    ],
  );
});

test("a new object confirms only once it is told what the user saw", async () => {
  const question = await wf.session("stateless").send(pay("10"));
  const reader = wf.session("stateless");
  await collect(reader.transcript());
  assert.equal((await reader.send("yes")).expects.kind, "confirm");
  await wf.session("stateless").send({ text: "yes", after: question.turn });

  const told = wf.session("stateless");
  told.saw((await wf.session("stateless").send(pay("20"))).turn);
  await told.send("yes");
  assert.deepEqual(await worker.payments("stateless"), [10, 20]);
});

test("a signal's question is not seen until its event is read", async () => {
  const backend = worker.client(TOKENS.backend);
  const session = backend.session("parcel");
  await session.send({ start: "collect" });
  const arrive = () => backend.signal(session.id, "arrived", { label: "L1" }, { id: '"événement 1"' });
  const question = await arrive();
  assert.deepEqual([question.say, session.seen], [["L1 is here. Pay the postage?"], 1]);
  assert.deepEqual(await arrive(), question);
  assert.deepEqual(await collect(session.events({ after: 1 }), 1), [question]);
  assert.deepEqual((await session.send("yes")).say, ["It is yours."]);
});

test("the caller's own ids make a repeat harmless", async () => {
  const [first, second] = [await wf.createSession({}, { id: "clé 鍵" }), await wf.createSession({}, { id: "clé 鍵" })];
  assert.deepEqual([first.session.id, first.token], [second.session.id, second.token]);
  const input = { id: "m1", text: "I want to pay" };
  assert.deepEqual(await first.session.send(input), await second.session.send(input));
  await assert.rejects(first.session.send({ id: "m1", text: "hello" }), { code: "id_conflict", id: "m1" });
});

test("a session's id is text", async () => {
  for (const id of ["a/b", "../x", "%2e%2e", "what?x=1#y", "$& {id}", "a\\b", " +é😀 "]) {
    assert.equal((await wf.session(id).send("hello")).session, id);
    assert.equal((await collect(wf.session(id).events(), 1))[0].session, id);
  }
  for (const id of ["", ".", "..", undefined]) await assert.rejects(wf.session(id).send("hello"), TypeError);
});

test("a transcript comes in pages", async () => {
  const session = wf.session("long");
  const texts = ["hello", "I want to pay", "$3", "no", "thanks"];
  for (const text of texts) await session.send(text);
  const written = (pages) =>
    pages.map((page) => page.messages.filter((it) => it.from === "user").map((message) => message.text));
  const pages = await collect(session.transcript({ limit: 2 }));
  assert.deepEqual(written(pages), [texts.slice(0, 2), texts.slice(2, 4), texts.slice(4)]);
  assert.deepEqual(written(await collect(session.transcript({ after: 3 }))), [texts.slice(3)]);
});

test("an operator finds, approves and rejects requests", async () => {
  const dee = worker.client(TOKENS.dee);
  for (const amount of ["600", "700", "800"]) {
    const session = wf.session(`large ${amount}`);
    await session.send(pay(amount));
    await session.send("yes");
  }
  const waiting = await collect(dee.sessions({ status: "approval" }, { limit: 2 }));
  assert.deepEqual(
    waiting.map((it) => it.session),
    ["large 800", "large 700", "large 600"],
  );
  const [first, second] = waiting.map((it) => [it.session, it.requests[0].id]);
  await assert.rejects(wf.approve(...first), { code: "forbidden" });
  assert.equal((await dee.approve(...first, { by: "Dee", note: "fine" })).calls[0].outcome, "ok");
  await dee.reject(...second);
  await assert.rejects(dee.approve(...second), { code: "stale_request" });
  assert.deepEqual([await worker.payments("large 800"), await worker.payments("large 700")], [[800], []]);
});

test("a person replies and hands back", async () => {
  const [dee, session] = [worker.client(TOKENS.dee), wf.session("handoff")];
  assert.equal((await session.send({ repair: "person" })).expects.kind, "person");
  const reply = await dee.reply(session.id, "Dee here.");
  assert.deepEqual([reply.say, reply.from_person], [["Dee here."], true]);
  assert.equal((await dee.handBack(session.id, { resetCounters: true })).expects.kind, "request");
  await assert.rejects(dee.handBack(session.id), { code: "wrong_state" });
});

test("a refusal is an ApiError, is not sent again, and holds up no later input", async (t) => {
  const { client, requests } = await proxy(t, worker);
  const session = client().session("refused");
  const [refusal, next] = await Promise.allSettled([session.send({ start: "fly" }), session.send("hello")]);
  assert(refusal.reason instanceof ApiError);
  const { code, status, isTemporary, id, message } = refusal.reason;
  assert.deepEqual([code, status, isTemporary, id], ["unknown_flow", 400, false, requests[0].body.id]);
  assert.match(message, /fly/);
  assert.deepEqual([next.value.turn, requests.length], [1, 2]);
});

test("a language is sent only when it is set", async (t) => {
  const { client, requests } = await proxy(t, worker);
  const session = client().session("spanish");
  await Promise.all([session.send("hello"), session.send({ text: "hola", language: "es" })]);
  await client().createSession({ language: "es" });
  assert.deepEqual(
    requests.map((it) => it.body.language),
    [undefined, "es", "es"],
  );
});

test("mistakes are refused before anything is sent, and no token is shown", async () => {
  const { url } = worker;
  await assert.rejects(wf.session("nan").send(pay(Number("ten"))), /`amount` is NaN/);
  assert.throws(() => wf.session("nan").saw("3"), TypeError);
  assert.throws(() => new Client({ url: "localhost:7700" }), /must begin with http/);
  assert.throws(() => new Client({ url, timeout: 0 }), RangeError);
  assert.throws(() => new Client({ url, token: "" }), /`token`/);
  assert.throws(
    () => new Client({ url, token: "sec\nret" }),
    (error) => !error.message.includes("sec"),
  );
  assert.doesNotMatch(inspect([wf, wf.session("s")], { depth: 9, showHidden: true }), new RegExp(TOKENS.client));
});

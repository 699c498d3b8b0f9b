import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { after, test } from "node:test";

import { ConnectionError, HttpError } from "wf-client";

import {
  answerWith,
  collect,
  cutAt,
  later,
  loseAnswer,
  loseRequest,
  ownWorker,
  pass,
  pay,
  proxy,
  TOKENS,
  Worker,
} from "./support.js";

const worker = await new Worker().start();
after(() => worker.remove());
const numbers = (turns) => turns.map((it) => it.turn);

test("a yes whose answer is lost, cut short or late is sent again and pays once", async (t) => {
  const { client, faults, requests } = await proxy(t, worker);
  const session = client(TOKENS.client, { timeout: 1000 }).session("lost");
  await session.send(pay("10"));
  faults.push(loseAnswer, cutAt("Paid"), cutAt("Paid", { silently: true }));
  const turn = await session.send("yes");
  assert.deepEqual([turn.turn, turn.say, faults], [2, ["Paid $10.00."], []]);
  assert.deepEqual(requests.at(-1).body, requests.at(-4).body);
  assert.deepEqual(await worker.payments(session.id), [10]);
});

test("a creation, a signal and a reply whose answers are lost each count once", async (t) => {
  const { client, faults } = await proxy(t, worker);
  const wf = client(TOKENS.admin);
  const count = async () => (await collect(wf.sessions())).length;
  const before = await count();
  faults.push(loseAnswer);
  const { session } = await wf.createSession();
  assert.equal(await count(), before + 1);

  await session.send({ start: "collect" });
  faults.push(loseAnswer);
  assert.equal((await wf.signal(session.id, "arrived", { label: "L1" })).turn, 3);
  await session.send({ repair: "person" });
  faults.push(loseAnswer);
  assert.equal((await wf.reply(session.id, "Hello.")).turn, 5);
});

test("a later input does not overtake one that is being sent again", async (t) => {
  const { client, faults } = await proxy(t, worker);
  const session = client().session("ordered");
  faults.push(loseRequest);
  const turns = await Promise.all([session.send("I want to pay"), session.send("$12")]);
  assert.deepEqual(
    turns.map((it) => it.say),
    [["How much?"], ["Pay $12.00?"]],
  );
});

test("a yes that failed and is sent again by its id still answers the old question", async (t) => {
  const { client, faults } = await proxy(t, worker);
  const session = client(TOKENS.client, { retryFor: 0 }).session("resent");
  await session.send(pay("10"));
  faults.push(loseRequest);
  const error = await session.send("yes").catch((error) => error);
  assert(error instanceof ConnectionError && error.isTemporary);
  await session.send({ fill: { amount: "400" } });
  assert.equal((await session.send({ text: "yes", id: error.id })).expects.kind, "confirm");
  assert.deepEqual(await worker.payments(session.id), []);
});

test("the worker's own 429 is waited out", async (t) => {
  const limited = await ownWorker(t, { options: ["--session-rate", "1"] });
  const { session, token } = await limited.client().createSession();
  const retries = [];
  const page = limited.client(token, { onRetry: (error, pause) => retries.push({ error, pause }) }).session(session.id);
  for (let turn = 2; retries.length === 0; turn++) assert.equal((await page.send({ repair: "help" })).turn, turn);
  const [{ error, pause }] = retries;
  assert.deepEqual([error.code, error.retryAfter, pause >= 1000], ["rate_limited", 1000, true]);
});

test("a proxy's 502 is tried again, but not a wait that is longer than `retryFor`", async (t) => {
  const { client, faults, requests } = await proxy(t, worker);
  const session = client().session("proxied");
  faults.push(answerWith(502, {}, "<h1>Bad gateway</h1>"));
  assert.equal((await session.send("hello")).turn, 1);
  for (const when of ["3600", new Date(Date.now() + 3_600_000).toUTCString()]) {
    faults.push(answerWith(503, { "Retry-After": when }));
    await assert.rejects(session.send("hello"), (error) => error.isTemporary && error.retryAfter > 3_000_000);
  }
  assert.equal(requests.length, 4);
});

test("a redirect or another site's page is no turn", async (t) => {
  const { client, faults } = await proxy(t, worker);
  const session = client().session("misled");
  await session.send("hello");
  const page = answerWith(200, { "Content-Type": "text/html" }, "<h1>Shop</h1>");
  faults.push(answerWith(301, { Location: "messages" }), page, page);
  await assert.rejects(session.send("hello"), { name: "HttpError", status: 301, message: /redirect/ });
  await assert.rejects(session.send("hello"), HttpError);
  await assert.rejects(session.events().next(), HttpError);
});

test("an abort ends a request, a pause and a place in the queue", async (t) => {
  const { client, faults, requests } = await proxy(t, worker);
  const [inFlight, queued, pausing] = [new AbortController(), new AbortController(), new AbortController()];
  const session = client(TOKENS.client, { onRetry: () => setImmediate(() => pausing.abort("pausing")) }).session("a");
  const [arrived, arrive] = later();
  faults.push(arrive, answerWith(503, { "Retry-After": "50" }));
  const send = (text, { signal }) => session.send(text, { signal }).catch((reason) => reason);
  const [first, second, third] = [send("one", inFlight), send("two", queued), send("three", pausing)];
  await arrived;
  queued.abort("queued");
  assert.deepEqual([await second, requests.length], ["queued", 1]);
  inFlight.abort("in flight");
  assert.deepEqual([await first, await third], ["in flight", "pausing"]);
  assert.equal(await send("four", inFlight), "in flight");
  assert.deepEqual(
    requests.map((it) => it.body.text),
    ["one", "three"],
  );
  assert.deepEqual(getEventListeners(pausing.signal, "abort"), []);
});

test("a stream that is cut in the middle of a turn, or falls silent, misses and doubles none", async (t) => {
  const direct = worker.client().session("cut");
  for (const text of ["I want to pay", "$7", "yes", "thanks"]) await direct.send(text);
  const { client, faults } = await proxy(t, worker);
  faults.push(cutAt("Pay $7"), answerWith(503, {}), cutAt("Paid", { silently: true }));
  const turns = await collect(client(TOKENS.client, { timeout: 1000 }).session("cut").events(), 4);
  assert.deepEqual([numbers(turns), faults], [[1, 2, 3, 4], []]);
});

test("a character that arrives in two pieces is whole", async () => {
  await worker.client().session("😀").send("hello");
  const byteByByte = async (url, init) => {
    const response = await fetch(url, init);
    const transform = (piece, stream) => piece.forEach((byte) => stream.enqueue(Uint8Array.of(byte)));
    return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
  };
  const [turn] = await collect(worker.client(TOKENS.client, { fetch: byteByByte }).session("😀").events(), 1);
  assert.equal(turn.session, "😀");
});

test("a turn that has arrived is not seen until the loop takes it", async () => {
  const direct = worker.client().session("unread");
  for (const text of ["I want to pay", "$7"]) await direct.send(text);
  const session = worker.client().session("unread");
  await collect(session.events(), 1);
  assert.equal(session.seen, 1);
});

test("leaving the loop or aborting closes the stream, and erasing the session ends it", async (t) => {
  const { client, faults } = await proxy(t, worker);
  const [session, closings] = [client().session("ends"), []];
  await session.send("hello");
  const watch = (response, ask) => closings.push(once(response, "close")) && pass(response, ask);
  faults.push(watch, watch);
  await collect(session.events(), 1);

  const stop = new AbortController();
  const [aborted, erased] = [session.events({ signal: stop.signal }), worker.client().session("ends").events()];
  await Promise.all([aborted.next(), erased.next()]);
  setImmediate(() => stop.abort());
  await assert.rejects(aborted.next(), { name: "AbortError" });
  assert.equal((await Promise.all(closings)).length, 2);

  await worker.admin("DELETE", "ends");
  await assert.rejects(erased.next(), { code: "not_found" });
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`inputs and events go on across a restart by ${signal}`, async (t) => {
    const restarted = await ownWorker(t);
    const [failed, fail] = later();
    const wf = restarted.client(TOKENS.client, { onRetry: (error) => error.id === "yes" && fail(error) });
    const { session } = await wf.createSession();
    const events = session.events();
    const { id } = await session.submit(pay("10"));
    const before = [(await events.next()).value, (await events.next()).value];
    assert.deepEqual([before[1].id, before[1].say], [id, ["Pay $10.00?"]]);

    await restarted.stop(signal);
    const [answer, rest] = [session.send({ id: "yes", text: "yes" }), collect(events, 2)];
    assert((await failed) instanceof ConnectionError);
    await restarted.start();
    assert.deepEqual((await answer).say, ["Paid $10.00."]);
    await session.submit("thanks");
    assert.deepEqual(numbers([...before, ...(await rest)]), [1, 2, 3, 4]);
    assert.deepEqual(await restarted.payments(session.id), [10]);
  });
}

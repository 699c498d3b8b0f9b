// The inspector's figures in docs/how-it-works/benchmarks.md: WF_BINARY=target/release/wf node tests/inspector/bench.js

import assert from "node:assert/strict";

import { Deployment, launch, refund } from "./support.js";

const [SESSIONS, TURNS, RUNS] = [100_000, 1_000, 21];
const CYCLE = ["where is my order", "W1000004", "ana@example.com", "how long do refunds take?", "thanks"];

function inputs() {
  const all = [{ session: "oldest", start: "cancel_order" }];
  for (let index = 2; index < SESSIONS; index++) {
    const session = `session-${index}`;
    all.push({ session, start: "refund" }, { session, fill: refund("W1000001", "ana@example.com").fill });
    if (index % 10) all.push({ session, confirm: false });
  }
  return all.concat(
    Array.from({ length: TURNS }, (_, turn) => ({ session: "long", text: CYCLE[turn % CYCLE.length] })),
  );
}

async function measure(name, work, runs = RUNS) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const began = performance.now();
    times.push(Math.round(((await work()) ?? performance.now() - began) * 10) / 10);
  }
  const first_ms = times[0];
  times.sort((a, b) => a - b);
  console.log(JSON.stringify({ name, first_ms, median_ms: times[runs >> 1], worst_ms: times.at(-1) }));
}

const [browser, cleanups] = [await launch(), []];
try {
  const wf = new Deployment({ after: (it) => cleanups.push(it) });
  wf.feed("refund.ron", inputs());
  await wf.start("refund.ron");
  await wf.api("operator");
  for (const query of ["", "status=waiting", "flow=refund&state=confirm", "search=headphones", "before=1000"]) {
    await measure(`list ${query}`, async () =>
      assert.equal((await wf.api(`sessions?${query}&scan=10000`)).sessions.length, 50),
    );
  }
  for (const query of ["flow=cancel_order", "search=oldest"]) {
    await measure(`one request of ${query}`, async () => void (await wf.api(`sessions?${query}&scan=10000`)));
    await measure(
      `all of ${query}`,
      async () => assert.equal((await wf.api(`sessions?${query}`)).sessions.length, 1),
      5,
    );
  }
  await measure("traffic", async () => assert.equal((await wf.api("workflows/refund/traffic")).sessions, 1000));
  await measure("overview", async () => assert((await wf.api("workflows/refund/overview")).tallies.length > 0), 3);
  const page = await wf.open(browser);
  /** From the start of a fresh load of the page to the first frame that has `selector`. */
  const opens = (view, selector) => async () => {
    await page.goto("about:blank");
    await page.goto(`${wf.url}/#/${view}`, { waitUntil: "commit" });
    return (await page.waitForFunction((it) => document.querySelector(it) && performance.now(), selector)).jsonValue();
  };
  await measure("open the list", opens("sessions", "tbody tr:nth-child(50)"));
  await measure(
    "open the long session",
    opens("session?id=long", `body:has([data-turn="${TURNS}"]):has(.state.current) .steps`),
  );
} finally {
  await Promise.all(cleanups.map((it) => it()));
  await browser.close();
}

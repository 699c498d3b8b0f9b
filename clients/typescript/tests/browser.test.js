import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { launch } from "../../../tests/inspector/support.js";
import { ownWorker, serve } from "./support.js";

const imports = { "wf-client": "/wf-client/dist/index.js", "eventsource-parser": "/eventsource-parser/dist/index.js" };

test("a page of another origin talks and listens with a session's token, across a restart", async (t) => {
  const origin = await serve(t, async (request, response) => {
    const file = join(import.meta.dirname, "node_modules", new URL(request.url, origin).pathname);
    if (file.endsWith(".js") && existsSync(file)) {
      response.setHeader("Content-Type", "text/javascript").end(await readFile(file));
    } else {
      response.setHeader("Content-Type", "text/html");
      response.end(`<script type="importmap">${JSON.stringify({ imports })}</script>`);
    }
  });
  const [worker, browser] = await Promise.all([ownWorker(t, { options: ["--allow-origin", origin] }), launch()]);
  t.after(() => browser.close());
  const { session, token } = await worker.client().createSession();
  const page = await browser.newPage();
  await page.exposeFunction("killWorker", () => worker.stop("SIGKILL"));
  await page.exposeFunction("startWorker", async () => void (await worker.start()));
  await page.goto(origin);

  const outcome = await page.evaluate(
    async ({ url, token, id }) => {
      const { Client } = await import("wf-client");
      const [session, turns] = [new Client({ url, token }).session(id), []];
      const refusal = await session.send({ start: "fly" }).catch((error) => error.code);
      await session.submit("I want to pay $10");
      for await (const turn of session.events()) {
        turns.push(turn.turn);
        if (turn.ended.length > 0) return { refusal, turns, said: turn.say };
        if (turn.expects.kind === "confirm") {
          await globalThis.killWorker();
          await Promise.all([session.submit({ confirm: true }), globalThis.startWorker()]);
        }
      }
    },
    { url: worker.url, token, id: session.id },
  );
  assert.deepEqual(outcome, { refusal: "unknown_flow", turns: [1, 2, 3], said: ["Paid $10.00."] });
  assert.deepEqual(await worker.payments(session.id), [10]);
});

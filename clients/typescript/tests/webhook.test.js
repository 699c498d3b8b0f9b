import assert from "node:assert/strict";
import { test } from "node:test";

import { WebhookVerificationError, WebhookVerifier } from "wf-client/webhook";

import { later, ownWorker, serve, WEBHOOK_SECRET } from "./support.js";

test("the worker's webhook is verified, and nothing else is", async (t) => {
  const [delivered, deliver] = later();
  const url = await serve(t, async (request, response) => {
    deliver({ body: Buffer.concat(await request.toArray()), headers: request.headers });
    response.end();
  });
  const worker = await ownWorker(t, { options: ["--webhook", url] });
  await worker.client().session("é").submit("I want to pay");
  const { body, headers } = await delivered;

  const verifier = new WebhookVerifier(WEBHOOK_SECRET);
  const delivery = verifier.verify(body, headers);
  assert.deepEqual([delivery.id, delivery.turn.session], [headers["webhook-id"], "é"]);
  assert.deepEqual(delivery.turn.say, ["How much?"]);
  assert.deepEqual(new WebhookVerifier(`whsec_${WEBHOOK_SECRET}`).verify(`${body}`, new Headers(headers)), delivery);

  const refuses = (verify) => assert.throws(verify, WebhookVerificationError);
  refuses(() => verifier.verify(`${body}`.replace("How", "Why"), headers));
  refuses(() => verifier.verify(body, { ...headers, "webhook-id": "another" }));
  refuses(() => verifier.verify(body, { ...headers, "webhook-signature": undefined }));
  refuses(() => verifier.verify(body, {}));
  refuses(() => new WebhookVerifier(btoa("another key of 16 bytes")).verify(body, headers));
  assert.throws(() => new WebhookVerifier(""), /empty/);

  const inTenMinutes = Date.now() + 600_000;
  t.mock.method(Date, "now", () => inTenMinutes);
  refuses(() => verifier.verify(body, headers));
});

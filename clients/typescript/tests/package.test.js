import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { examples, ownWorker, REPOSITORY, TOKENS } from "./support.js";

const installed = (file) => readFileSync(join(import.meta.dirname, "node_modules/wf-client", file), "utf8");

test("the package has the licences and the worker's version", () => {
  for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
    assert.equal(installed(licence), readFileSync(join(REPOSITORY, licence), "utf8"));
  }
  const [, version] = /^version = "(.*)"$/m.exec(readFileSync(join(REPOSITORY, "Cargo.toml"), "utf8"));
  assert.equal(JSON.parse(installed("package.json")).version, version);
});

test("the manual's first example gets a refund, and its program ends", async (t) => {
  const worker = await ownWorker(t, { file: join(REPOSITORY, "workflows/refund.ron") });
  const printed = execFileSync(process.execPath, ["--input-type", "module"], {
    input: examples()[0].replace("http://127.0.0.1:7700", worker.url),
    cwd: import.meta.dirname,
    env: { WF_CLIENT_TOKEN: TOKENS.client },
    encoding: "utf8",
    timeout: 50_000,
  });
  assert.match(printed, /Refund \$49\.90 for order W1000001.*Your reference is R100001/s);
});

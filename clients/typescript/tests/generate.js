// Writes what is type-checked against the installed client: the worker's document as types, and the manual's examples.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import openapiTypescript, { astToString } from "openapi-typescript";

import { examples, Worker } from "./support.js";

const folder = join(import.meta.dirname, "generated");
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
examples().forEach((code, index) => writeFileSync(join(folder, `example-${index + 1}.ts`), code));

const worker = new Worker();
try {
  await worker.start();
  const document = await (await fetch(`${worker.url}/openapi.json`)).json();
  writeFileSync(join(folder, "openapi.ts"), astToString(await openapiTypescript(document)));
} finally {
  await worker.remove();
}

// The commands of docs/guides/deployment.md, as they are written but for the ports.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, test } from "node:test";

import { REPOSITORY, WF, eventually, launch, press, shows } from "../inspector/support.js";
import { log, open, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

async function freePorts() {
  const servers = [createServer(), createServer()];
  await Promise.all(servers.map((it) => once(it.listen(0, "127.0.0.1"), "listening")));
  const ports = servers.map((it) => it.address().port);
  await Promise.all(servers.map((it) => once(it.close(), "close")));
  return ports;
}

test("the walk leads from an empty folder to a refund in the widget", async (t) => {
  const [worker, site] = await freePorts();
  const written = readFileSync(join(REPOSITORY, "docs/guides/deployment.md"), "utf8");
  const walk = written.replace(/7700|8000/g, (port) => (port === "7700" ? worker : site));
  const steps = [...walk.matchAll(/```sh\n(.*?)```/gs)].map((it) => it[1]);
  assert.equal(steps.length, 5);
  const [workflow, secrets, run, serve, approve] = steps;

  const theirs = Object.entries(process.env).filter(([name]) => !name.startsWith("WF_"));
  const ours = { PATH: dirname(WF) + delimiter + process.env.PATH, WF_MODEL: "lexical", WF_CASES: "1000" };
  const cwd = mkdtempSync(join(tmpdir(), "wf-walk-"));
  const options = { cwd, env: { ...Object.fromEntries(theirs), ...ours }, encoding: "utf8" };
  const shell = (script) => execFileSync("bash", ["-ec", script], options);
  shell(workflow);
  shell(secrets);
  const servers = [run, serve].map((it) => spawn("bash", ["-ec", it], { ...options, detached: true, stdio: "ignore" }));
  t.after(async () => {
    const running = servers.filter((it) => it.exitCode === null);
    running.forEach((it) => process.kill(-it.pid, "SIGKILL"));
    await Promise.all(running.map((it) => once(it, "exit")));
    rmSync(cwd, { recursive: true, maxRetries: 5 });
  });
  for (const url of [`http://127.0.0.1:${worker}/readyz`, `http://127.0.0.1:${site}`])
    await eventually(async () => assert((await fetch(url)).ok));

  const page = await browser.newPage();
  await page.goto(/Open `(.*?)`/.exec(walk)[1]);
  await open(page);
  await shows(log(page), /Hello!/);
  await write(page, /write "(.*?)"/.exec(walk)[1]);
  await press(page, "Yes");
  await shows(log(page), /A supervisor has to approve/);
  const [list, decide] = approve.split("\n");
  shell(decide.replace("ID", /visitor-\w+/.exec(shell(list))[0]));
  await shows(log(page), /Done: \$649.00/);
});

// A real worker in a scratch folder, and headless Chromium to look at it with.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const REPOSITORY = resolve(import.meta.dirname, "../..");
export const WF = resolve(
  process.env.WF_BINARY ?? resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target", "debug/wf"),
);
export const [ADMIN, SUPERVISOR] = ["admin-token", "dee-token"];
export const [LAPTOP, PHONE] = [
  { width: 1440, height: 860 },
  { width: 390, height: 800 },
];

export function launch() {
  const paths = process.env.PATH.split(delimiter).flatMap((it) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(it, name)),
  );
  const executablePath = process.env.CHROMIUM ?? paths.find(existsSync);
  assert(executablePath, "there is no Chromium on PATH; name one in CHROMIUM");
  return chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

/** Polls until `probe` stops throwing. The limit is only so that a hang fails the test. */
export async function eventually(probe) {
  for (const began = Date.now(); ; await sleep(25)) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() - began > 30_000) throw error;
    }
  }
}

export const shows = (locator, pattern) =>
  eventually(async () => assert.match(await locator.innerText({ timeout: 1000 }), pattern));
export const counts = (locator, amount) => eventually(async () => assert.equal(await locator.count(), amount));

/** A server on loopback whose `answer` gets the path and the body, and gives a status and JSON. */
export async function mock(t, answer) {
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url, JSON.parse(Buffer.concat(await request.toArray())));
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The options for a stand-in LLM that takes every message for a refund of an order that it has made up. */
export async function inventiveModel(t) {
  const url = await mock(t, () => {
    const values = [{ slot: "order_id", quote: "W7654321", value: "W7654321" }];
    const content = JSON.stringify({ acts: [{ act: "start", quote: "", flow: "refund", when: "now", values }] });
    return [
      200,
      {
        choices: [{ finish_reason: "stop", message: { content } }],
        usage: { prompt_tokens: 1000, completion_tokens: 50 },
      },
    ];
  });
  return ["--model", "openai:small,lexical", "--model-url", url, "--model-price", "2,10", "--model-within", "60s"];
}

export class Deployment {
  folder = mkdtempSync(join(tmpdir(), "wf-inspector-"));
  /** Further variables for the worker. */
  env = {};
  /** Other servers that its pages may ask. */
  sites = [];
  #child;

  /** With a copy of the shipped workflows. `t.after` cleans up. */
  constructor(t) {
    this.t = t;
    cpSync(join(REPOSITORY, "workflows"), this.folder, { recursive: true });
    t.after(async () => {
      await this.kill();
      rmSync(this.folder, { recursive: true });
    });
  }

  get #options() {
    const theirs = Object.entries(process.env).filter(([name]) => !name.startsWith("WF_"));
    const ours = {
      WF_MODEL: "lexical",
      WF_LOG: "warn",
      WF_ADMIN_TOKEN: ADMIN,
      WF_APPROVERS: `dee:supervisor:${SUPERVISOR}`,
      OPENAI_API_KEY: "key",
    };
    return { cwd: this.folder, env: { ...Object.fromEntries(theirs), ...ours, ...this.env }, encoding: "utf8" };
  }

  /** On the port that it had before, if it has run. */
  async start(...args) {
    this.#child = spawn(
      WF,
      ["run", ...args, "--listen", this.url?.slice("http://".length) ?? "127.0.0.1:0"],
      this.#options,
    );
    let log = "";
    this.#child.stderr.on("data", (text) => (log += text));
    [, this.url] = await eventually(() => /listening on (\S+)\n/.exec(log) ?? assert.fail(log));
    return this;
  }

  /** A new one, since each signs in once. */
  link() {
    return this.wf("inspector").trim();
  }

  async kill() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  wf(...args) {
    return execFileSync(WF, args, this.#options);
  }

  /** Through `wf run --json`, while no worker runs. */
  feed(file, inputs) {
    const input = inputs.map((it) => `${JSON.stringify(it)}\n`).join("");
    execFileSync(WF, ["run", file, "--json"], { ...this.#options, input, stdio: ["pipe", "ignore", "inherit"] });
  }

  edit(file, from, to) {
    const text = readFileSync(join(this.folder, file), "utf8");
    assert(text.includes(from), from);
    writeFileSync(join(this.folder, file), text.replace(from, to));
  }

  async api(path, body) {
    const options = {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: { Authorization: `Bearer ${ADMIN}` },
    };
    const response = await fetch(`${this.url}/v1/${path}`, options);
    assert(response.ok, await response.clone().text());
    return response.json();
  }

  /** Each is a text, or an input. */
  async say(session, ...inputs) {
    for (const it of inputs)
      await this.api(`sessions/${encodeURIComponent(session)}/messages`, typeof it === "string" ? { text: it } : it);
  }

  /** A page that is not signed in. The test fails if it throws, breaks its policy, or asks anything of another host. */
  async page(browser, options = {}) {
    const context = await browser.newContext({ viewport: LAPTOP, reducedMotion: "reduce", ...options });
    const [page, faults] = [await context.newPage(), []];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (it) => it.type() === "error" && !it.text().startsWith("Failed to load resource") && faults.push(it.text()),
    );
    page.on("dialog", (it) => faults.push(`a dialog: ${it.message()}`));
    page.on("request", (it) => {
      const url = it.url().replace(/^blob:/, "");
      if (![this.url, ...this.sites].some((site) => url.startsWith(site))) faults.push(url);
    });
    this.t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    return page;
  }

  /** Signs in by a link, and goes to a view. */
  async open(browser, view, options) {
    const page = await this.page(browser, options);
    await page.goto(this.link());
    await page.getByRole("navigation").waitFor();
    await page.goto(`${this.url}/#/${view ?? "chat"}`);
    return page;
  }
}

export const refund = (order_id, email) => ({ start: "refund", fill: { order_id, email, reason: "damaged" } });
export const LARGE_REFUND = [refund("W1000005", "ben@example.com"), { confirm: true }];

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const lit = (page) => page.locator(".state.current .name");
export const litIs = (page, name) =>
  eventually(async () => assert.deepEqual(await lit(page).allTextContents(), [name]));

/** Writes in the chat, and waits for the turn. */
export async function write(page, text) {
  const before = await page.locator(".transcript > li").count();
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.keyboard.press("Enter");
  await counts(page.locator(".transcript > li"), before + 1);
  await counts(page.locator(".speaking[aria-busy]"), 0);
}

/** Once it takes clicks. */
export async function centre(locator) {
  await locator.click({ trial: true });
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** As the browser reports the second click of a double click. */
export async function secondClick(page, place) {
  await page.mouse.move(...place);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/** The page's time stands still from here on, until the test runs it. */
export async function stopTime(page) {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 3_600_000);
}

/** The bodies of the page's posts from here on. */
export function posts(page) {
  const sent = [];
  page.on("request", (it) => it.method() === "POST" && sent.push(it.postDataJSON()));
  return sent;
}

/** What axe finds against WCAG 2.1 AA. */
export async function violations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const options = {
    runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
    resultTypes: ["violations"],
    preload: false,
  };
  return page.evaluate(
    async (options) => (await window.axe.run(options)).violations.map((it) => `${it.id}: ${it.nodes[0].html}`),
    options,
  );
}

/** Saves a picture of each stop of a tour, in both themes and at both widths. */
export async function photograph(tour, folder) {
  const [browser, cleanups] = [await launch(), []];
  try {
    for (const [size, viewport] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
      for await (const [name, page] of tour({ after: (it) => cleanups.push(it) }, browser, { viewport })) {
        for (const colorScheme of ["light", "dark"]) {
          await page.emulateMedia({ colorScheme });
          await page.screenshot({ path: `${folder}/${size}-${name}-${colorScheme}.png` });
        }
      }
    }
  } finally {
    await Promise.all(cleanups.map((it) => it()));
    await browser.close();
  }
}

// A shop's page on an origin of its own, with the widget of a real worker.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { Deployment, counts, eventually, mock, press } from "../inspector/support.js";

const BACKEND = "backend-token";
export const EMAIL = "ana@example.com";

/** Styles that would spoil a widget that they could reach. */
const STYLES = `html { font-size: 62.5% } body { margin: 4rem; font: italic 2rem/3 serif; letter-spacing: 2px; color: #522 }
  button, p, div { text-transform: uppercase }`;

export class Shop extends Deployment {
  env = { WF_CLIENT_TOKEN: "client-token", WF_BACKEND_TOKEN: BACKEND };
  /** Those of the script tag, on the pages that are served from here on. */
  attributes = {};
  lang = "en";

  /** On the same origins as before, if it has run. */
  async start(...args) {
    if (!this.sites.length) await this.#serve();
    return super.start(...args, "--allow-origin", this.sites[0]);
  }

  async #serve() {
    const server = createServer((request, response) => {
      if (request.url === "/shop.css") return response.writeHead(200, { "Content-Type": "text/css" }).end(STYLES);
      const policy = `default-src 'none'; script-src ${this.url}; style-src 'self' ${this.url}; connect-src ${this.url};
        img-src 'self'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'`;
      const attributes = Object.entries(this.attributes).map(([name, value]) => `data-${name}='${value}'`);
      response.writeHead(200, {
        "Content-Type": "text/html; charset=utf-8",
        "Content-Security-Policy": policy.replace("\n", ""),
      });
      response.end(`<!doctype html><html lang="${this.lang}"><title>Shop</title>
        <meta name="viewport" content="width=device-width, initial-scale=1"><link rel="stylesheet" href="/shop.css">
        <script src="${this.url}/widget.js" ${attributes.join(" ")}></script>
        <main><h1>The shop</h1><a href="/basket">Basket</a></main>`);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.t.after(() => server.close().closeAllConnections());
    this.sites = [`http://127.0.0.1:${server.address().port}`];
  }

  /** In the tab `page`, or else in a new browser profile. */
  async visit(browserOrPage, options) {
    const page = browserOrPage.goto ? browserOrPage : await this.page(browserOrPage, options);
    await page.goto(this.sites[0]);
    await page.locator(".chat").waitFor({ state: "attached" });
    return page;
  }

  /** Visits, opens the chat, and waits for the greeting. */
  async chat(browserOrPage, options) {
    const page = await this.visit(browserOrPage, options);
    await page.locator(".launcher").click();
    await page.locator(".bubble.wf").first().waitFor();
    return page;
  }

  /** As the shop's backend would. */
  async newSession() {
    const response = await fetch(`${this.url}/v1/sessions`, {
      method: "POST",
      headers: { Authorization: `Bearer ${BACKEND}` },
    });
    const { session, token } = await response.json();
    return { session, token };
  }

  /** The most recently active first. */
  async sessions() {
    return (await this.api("sessions")).sessions.map((it) => it.session);
  }

  /** What the latest session's user has said, as the worker has it. */
  async heard() {
    const { messages } = await this.api(`sessions/${(await this.sessions())[0]}/messages`);
    return messages.filter((it) => it.from === "user").map((it) => it.text ?? it.typed);
  }
}

export const forVisitors = (t, ...args) => new Shop(t).start(...args, "--visitors");

/** The options for tools that know every order. `paid` has each write's order, and `hold` keeps reads waiting. */
export async function orderTools(t, fields = {}) {
  const tools = { paid: [], gate: undefined };
  const order = { email: EMAIL, item: "lamp", total: "20.00", status: "delivered", ...fields };
  const url = await mock(t, async (path, { order_id: id }) => {
    await tools.gate;
    if (path === "/find_order") return [200, { id, ...order, delivered_on: new Date().toISOString().slice(0, 10) }];
    tools.paid.push(id);
    return [200, { id, refund_id: "R1" }];
  });
  tools.hold = () => {
    let release;
    tools.gate = new Promise((resolve) => (release = resolve));
    return release;
  };
  return Object.assign(tools, { options: ["--tools-at", url] });
}

export const log = (page) => page.getByRole("log");
export const named = (page, name) => page.getByRole("button", { name, exact: true });
export const textbox = (page) => page.getByRole("textbox");
export const open = (page) => press(page, "Open chat");

/** Waits until the user's messages on the screen are just these. */
export const hasSaid = (page, texts) =>
  eventually(async () => assert.deepEqual(await page.locator(".bubble.user > div").allTextContents(), texts));

export async function send(page, text) {
  await textbox(page).fill(text);
  await textbox(page).press("Enter");
}

/** Sends, and waits for the turn. */
export async function write(page, ...texts) {
  for (const text of texts) {
    await send(page, text);
    await counts(page.locator(".working"), 0);
  }
}

/** Ticks one of several options, and sends it. */
export async function choose(page, name) {
  await page.getByRole("checkbox", { name }).check();
  await press(page, "Choose these");
}

/** All that the page's origin has stored. */
export const stored = (page) => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));

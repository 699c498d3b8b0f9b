import assert from "node:assert/strict";
import { after, test } from "node:test";

import { LAPTOP, PHONE, launch, violations } from "../inspector/support.js";
import { forVisitors } from "./support.js";
import { tour } from "./tour.js";

const browser = await launch();
after(() => browser.close());

test("every state fits, and passes axe, on a laptop in light and on a phone in dark", async (t) => {
  const faults = [];
  for await (const [name, page] of tour(t, browser)) {
    for (const [viewport, colorScheme] of [
      [{ ...PHONE, width: 320 }, "dark"],
      [LAPTOP, "light"],
    ]) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => new Promise(requestAnimationFrame));
      faults.push(...(await violations(page)).map((it) => `${name} in ${colorScheme}: ${it}`));
      const overflows = (all) => all.some((it) => it.scrollWidth > it.clientWidth);
      if (await page.locator("html, dialog, .scroll").evaluateAll(overflows)) faults.push(`${name} is too wide`);
    }
  }
  assert.deepEqual(faults, []);
});

test("a page's theme reaches the chat, its other styles do not, and a phone's screen is filled", async (t) => {
  const wf = await forVisitors(t, "refund.ron");
  wf.attributes = { theme: "dark" };
  const page = await wf.chat(browser, { viewport: PHONE, hasTouch: true, isMobile: true, colorScheme: "light" });
  await page.locator("wf-chat").evaluate(({ style }) => {
    style.setProperty("--wf-chat-accent", "#ffd400");
    style.setProperty("--wf-chat-on-accent", "#000");
  });
  const style = (selector, name) =>
    page.locator(selector).evaluate((it, name) => getComputedStyle(it).getPropertyValue(name), name);
  assert.equal(await style(".composer button", "background-color"), "rgb(255, 212, 0)");
  assert.equal(await style("dialog", "background-color"), "rgb(23, 26, 33)");
  for (const name of ["font-style", "letter-spacing"]) assert.equal(await style(".bubble", name), "normal");
  assert.deepEqual(await page.getByRole("dialog").boundingBox(), { x: 0, y: 0, ...PHONE });
  // No keyboard comes up unasked.
  assert.equal(await page.locator("textarea:focus").count(), 0);
  assert.deepEqual(await violations(page), []);
});

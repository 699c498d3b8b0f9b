import assert from "node:assert/strict";
import { after, test } from "node:test";

import axe from "axe-core";

import { LAPTOP, PHONE, launch } from "./support.js";
import { tour } from "./tour.js";

const browser = await launch();
after(() => browser.close());

for (const options of [
  { viewport: LAPTOP, colorScheme: "light" },
  { viewport: PHONE, colorScheme: "dark" },
]) {
  test(`every view fits ${options.viewport.width} pixels and passes axe, in ${options.colorScheme}`, async (t) => {
    const faults = [];
    for await (const [name, page] of tour(t, browser, options)) {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() =>
        window.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], preload: false }),
      );
      faults.push(...violations.map((it) => `${name}: ${it.id}: ${it.nodes[0].html}`));
      const overflows = () =>
        [...document.querySelectorAll("html, main, .bar, .scroll")].some((it) => it.scrollWidth > it.clientWidth);
      if (await page.evaluate(overflows)) faults.push(`${name} is too wide`);
    }
    assert.deepEqual(faults, []);
  });
}

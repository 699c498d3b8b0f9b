import assert from "node:assert/strict";
import { after, test } from "node:test";

import { LAPTOP, PHONE, launch, violations } from "./support.js";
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
      faults.push(...(await violations(page)).map((it) => `${name}: ${it}`));
      const overflows = () =>
        [...document.querySelectorAll("html, main, .bar, .scroll")].some((it) => it.scrollWidth > it.clientWidth);
      if (await page.evaluate(overflows)) faults.push(`${name} is too wide`);
    }
    assert.deepEqual(faults, []);
  });
}

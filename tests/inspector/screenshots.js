// Saves a picture of every view, in both themes and at both widths: node tests/inspector/screenshots.js FOLDER

import { LAPTOP, PHONE, launch } from "./support.js";
import { tour } from "./tour.js";

const [browser, cleanups] = [await launch(), []];
try {
  for (const [size, viewport] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
    for await (const [name, page] of tour({ after: (it) => cleanups.push(it) }, browser, { viewport })) {
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `${process.argv[2]}/${size}-${name}-${colorScheme}.png` });
      }
    }
  }
} finally {
  await Promise.all(cleanups.map((it) => it()));
  await browser.close();
}

// The widget in each state that looks different. Each is yielded by name once it has settled.

import { counts, press, shows } from "../inspector/support.js";
import { choose, forVisitors, log, named, open, send, write } from "./support.js";

const ready = (page) => counts(page.locator("[aria-disabled]"), 0);

export async function* tour(t, browser, options) {
  const wf = await forVisitors(t, "shop.ron", "retail.ron", "refund.ron");
  wf.attributes = { workflow: "shop", title: "Laptop advice" };
  const page = await wf.visit(browser, options);
  yield ["closed", page];
  await open(page);
  await write(page, "I need a light laptop under $900");
  await page.getByRole("checkbox").nth(1).check();
  await ready(page);
  yield ["cards", page];

  wf.attributes = { workflow: "retail" };
  await wf.chat(page);
  await write(page, "I want to return some items", "mia@example.com");
  await choose(page, "#W2000001");
  await page.getByRole("checkbox", { name: "Desk Lamp (" }).check();
  await ready(page);
  yield ["several", page];
  await choose(page, "Water Bottle");
  await page.getByRole("button", { name: "Visa" }).click();
  await named(page, "Yes").waitFor();
  await ready(page);
  yield ["confirmation", page];

  wf.attributes = { workflow: "refund" };
  await wf.chat(page);
  await write(page, "refund W1000005", "ben@example.com");
  await ready(page);
  yield ["options", page];
  await press(page, "damaged");
  await press(page, "Yes");
  await shows(log(page), /Waiting for approval/);
  await write(page, "I want to talk to a person");
  const [session] = await wf.sessions();
  await wf.api(`sessions/${session}/reply`, { text: "Dee here. I have your order in front of me." });
  await shows(log(page), /Dee here/);
  yield ["person", page];
  await wf.kill();
  await send(page, "Thank you!");
  await shows(log(page), /Will be sent/);
  await press(page, "New conversation");
  yield ["offline", page];
}

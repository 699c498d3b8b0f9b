// Every view, with something to show. Each is yielded by name once it has settled.

import { LARGE_REFUND, Deployment, counts, inventiveModel, litIs, press, refund, shows, write } from "./support.js";

async function populate(wf) {
  const customers = {
    "web-4f1c": ["I want a refund", "W1000002", "ana@example.com", "it doesn't work", "yes"],
    "web-9a07": ["refund", "the blue one from last week", "umm the receipt is gone", "cancel"],
    "web-c3d2": ["I want a refund", "W1000006", "my husband's"],
    "web-77be": ["where is my order", "W1000004", "ana@example.com"],
    "app-0215": ["do you sell gift vouchers", "refund W1000007", "I want to talk to a person"],
    "app-1188": LARGE_REFUND,
    "app-2930": [refund("W1000008", "cho@example.com")],
  };
  for (const [session, inputs] of Object.entries(customers)) await wf.say(session, ...inputs);
}

/** On a narrow screen the panes are shown one at a time. */
async function* eachPane(page, name, panes) {
  yield [name, page];
  for (const pane of (await page.getByRole("group", { name: "Pane" }).isVisible()) ? panes : []) {
    await press(page, pane);
    yield [`${name}-${pane.toLowerCase()}`, page];
  }
}

async function* shop(t, browser, options) {
  const wf = await new Deployment(t).start("refund.ron");
  const page = await wf.page(browser, options);
  const visit = async (view, text) => {
    await page.goto(`${wf.url}/#/${view}`);
    await shows(page.locator("main"), text);
    await counts(page.locator(".loading"), 0);
  };
  await visit("", /Sign in/);
  yield ["sign-in", page];
  await page.goto(wf.link());
  await shows(page.locator("main"), /No conversation/);
  yield ["overview-empty", page];
  await page.getByRole("link", { name: "Talk to refund" }).click();
  await page.locator(".state").first().waitFor({ state: "attached" });
  yield ["chat-empty", page];
  await visit("queue", /Nothing is waiting/);
  yield ["queue-empty", page];
  await populate(wf);
  await visit("chat", /Talk to refund/);
  for (const text of [
    "my headphones arrived broken, I want my money back",
    "#w1000001",
    "how long do refunds take?",
    "ana@example.com",
  ])
    await write(page, text);
  await litIs(page, "confirm");
  await shows(page.getByRole("navigation"), /Queue\s+2/);
  yield* eachPane(page, "chat", ["Graph", "Details"]);
  await visit("sessions", /web-4f1c/);
  yield ["sessions", page];
  await visit("session?id=web-4f1c&turn=3", /Turn 3 of 5/);
  await litIs(page, "ask_reason");
  yield ["session", page];
  await press(page, "Save as test");
  await page.getByRole("dialog").waitFor();
  yield ["session-as-test", page];
  await visit("queue", /issue_refund/);
  yield ["queue", page];
  await visit("queue?session=app-0215", /Hand back/);
  yield ["queue-handoff", page];
  await visit("overview", /By flow/);
  yield ["overview", page];
  await visit("workflow", /Where users stop/);
  yield* eachPane(page, "traffic", ["Graph"]);
  await visit("workflow?tab=missed", /gift vouchers/);
  await page.getByLabel("The meaning of: do you sell gift vouchers").selectOption({ label: "refund method" });
  yield ["not-understood", page];
  await press(page, "Get the lines (1)");
  yield ["lines", page];
  await press(page, "Close");
  wf.edit("refund.ron", "order.total > 500", "order.total > 600");
  await page.getByRole("link", { name: "See the counterexample" }).click();
  await page.locator(".breaks").waitFor({ state: "attached" });
  yield ["counterexample", page];
  await wf.kill();
  await page.goto(`${wf.url}/#/spend`);
  await shows(page.locator("body"), /Reconnecting[^]*could not be loaded/);
  yield ["disconnected", page];
}

async function* withModel(t, browser, options) {
  const wf = await new Deployment(t).start("refund.ron", ...(await inventiveModel(t)));
  const page = await wf.open(browser, "chat", options);
  await write(page, "the gadget is kaput, please put that right");
  await litIs(page, "ask_order");
  yield* eachPane(page, "model", ["Details"]);
  await page.goto(`${wf.url}/#/spend`);
  await shows(page.locator("main"), /inspector-/);
  yield ["spend", page];
}

async function* large(t, browser, options) {
  const wf = await new Deployment(t).start("retail.ron", "shop.ron");
  const page = await wf.open(browser, "chat", options);
  for (const text of ["I'd like to exchange my blue water bottle for a red one", "mia@example.com"])
    await write(page, text);
  await counts(page.locator(".state.current"), 1);
  yield* eachPane(page, "retail", ["Graph"]);
  await page.getByRole("combobox", { name: "Workflow" }).selectOption("shop");
  await shows(page.locator("main"), /Talk to shop/);
  await write(page, "I need a light laptop under $900");
  await counts(page.locator(".state.current"), 1);
  yield ["shop", page];
}

export async function* tour(t, browser, options) {
  for (const part of [shop, withModel, large]) yield* part(t, browser, options);
}

// What surrounds every view: the navigation, and the banners while the worker is out of reach or has refused a change.

import { fill, h } from "../widget/chat/dom.js";
import { icon } from "../widget/chat/icons.js";
import { address, here } from "./address.js";
import { worker } from "./api.js";
import { button } from "./parts/controls.js";
import { forgetDrafts } from "./parts/drafts.js";
import { refusal } from "./parts/refusals.js";
import { toasts } from "./parts/states.js";

const THEME = "wf.theme";

/** @type {[string, string, import("../widget/chat/icons.js").Icon][]} */
const PAGES = [
  ["overview", "Overview", "home"],
  ["chat", "Chat", "chat"],
  ["sessions", "Sessions", "list"],
  ["queue", "Queue", "queue"],
  ["workflow", "Workflow", "graph"],
  ["spend", "Spend", "spend"],
];

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** Choosing what the system has goes back to following the system. */
function switchTheme() {
  if (localStorage.getItem(THEME)) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}

let listening = new AbortController();

/** @param {HTMLElement} main @param {() => void} signOut */
export function shell(main, signOut) {
  const waiting = h("span", "tally");
  const pages = PAGES.filter(([view]) => view !== "chat" || worker.isAdmin);
  const links = pages.map(([view, name, picture]) =>
    h("a", { href: address(view) }, icon(picture), h("span", "", name), view === "queue" && waiting),
  );
  const banner = h(
    "div",
    { class: "banner", role: "alert" },
    h("span", "spinner"),
    "The worker cannot be reached. Reconnecting…",
  );
  const refusals = h("div", { class: "refusals", role: "alert" });
  let deployed = "";
  const update = () => {
    // Filling it again would take the focus, and be read out again.
    if (deployed !== (deployed = JSON.stringify(worker.workflows))) fill(refusals, worker.workflows.map(refusal));
    const { approval, person, operator } = worker.operator;
    const [total, view] = [approval + person + operator, here().view.replace(/^session$/, "sessions")];
    waiting.textContent = total > 99 ? "99+" : String(total);
    waiting.hidden = total === 0;
    banner.hidden = !worker.isLost;
    links.forEach((link, index) => (link.ariaCurrent = pages[index][0] === view ? "page" : null));
    document.title = `${pages.find(([it]) => it === view)?.[1] ?? "Inspector"} · wf`;
  };
  listening.abort();
  listening = new AbortController();
  for (const event of ["beat", "lost"]) worker.addEventListener(event, update, { signal: listening.signal });
  addEventListener("routed", update, { signal: listening.signal });
  const top = h(
    "header",
    "top",
    h("span", "brand", h("img", { src: "inspector/icon.svg", alt: "" }), "wf"),
    h("nav", { "aria-label": "Views" }, links),
    h("span", "who", worker.operator.name),
    button("Switch between light and dark", switchTheme, { icon: "theme", look: "bare" }),
    button("Sign out", () => (forgetDrafts(), signOut()), { icon: "leave", look: "bare" }),
  );
  return [top, banner, refusals, main, toasts];
}

// Signs in, and shows the view that the address names.

import { fill, h } from "../widget/chat/dom.js";
import { here } from "./address.js";
import { hasCode, post, token, worker } from "./api.js";
import { refreshTimes } from "./parts/format.js";
import { empty, fail, load, reason } from "./parts/states.js";
import { applyTheme, shell } from "./shell.js";
import { chatView } from "./session/chat.js";
import { sessionView } from "./session/view.js";
import { overviewView } from "./views/overview.js";
import { queueView } from "./views/queue.js";
import { sessionsView } from "./views/sessions.js";
import { signInView } from "./views/sign-in.js";
import { spendView } from "./views/spend.js";
import { workflowView } from "./views/workflow.js";

const BEAT_MILLIS = 2000;

/** @type {Map<string, (visit: Visit) => Promise<Child>>} */
const VIEWS = new Map(
  Object.entries({
    overview: overviewView,
    chat: chatView,
    session: sessionView,
    sessions: sessionsView,
    queue: queueView,
    workflow: workflowView,
    spend: spendView,
  }),
);

const main = h("main", { tabindex: -1 });
let visit = new AbortController();

function route() {
  if (location.hash.startsWith("#code=")) return void start();
  if (!main.isConnected) return;
  if (!here().view) history.replaceState(null, "", worker.isAdmin ? "#/overview" : "#/queue");
  const { view, params } = here();
  const make = VIEWS.get(view) ?? (async () => empty("search", "There is no such page"));
  for (const open of document.querySelectorAll("dialog")) open.close();
  dispatchEvent(new Event("routed"));
  main.focus();
  load(main, () => {
    visit.abort();
    visit = new AbortController();
    return make({ params, signal: visit.signal });
  });
}

/** @param {string} [problem] */
function signOut(problem) {
  visit.abort();
  token.giveUp().catch((error) => {
    if (!token.get()) askToSignIn(`This browser is signed out, but its pass could not be ended: ${error.message}.`);
  });
  askToSignIn(problem);
}

/** @param {string} [problem] */
function askToSignIn(problem) {
  fill(document.body, signInView(problem, start));
  document.querySelector("input")?.focus();
}

async function start() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  try {
    if (code) {
      const signedIn = await post(["sign-in"], { code }).catch((error) => {
        // An old link takes nothing from whoever is signed in.
        if (!hasCode(error, "unauthorized") || !token.get()) throw error;
      });
      if (signedIn) {
        // Signing out later would not reach the pass that this one replaces. If this fails, that one still expires.
        token.giveUp().catch(() => {});
        token.keep(signedIn.token, localStorage);
      }
      history.replaceState(null, "", location.pathname);
    }
    if (!token.get()) return signOut();
    await worker.look();
  } catch (error) {
    if (!hasCode(error, "unauthorized") && !hasCode(error, "forbidden")) return fail(document.body, error, start);
    if (code) history.replaceState(null, "", location.pathname);
    return signOut(reason(error));
  }
  fill(document.body, shell(main, signOut));
  route();
}

async function beat() {
  // A failure shows as the banner, or as the form to sign in.
  if (main.isConnected && !document.hidden) await worker.look().then(refreshTimes, () => {});
  setTimeout(beat, BEAT_MILLIS);
}

worker.addEventListener("refused", () => main.isConnected && signOut("Your sign-in has ended."));
addEventListener("hashchange", route);
applyTheme();
await start();
setTimeout(beat, BEAT_MILLIS);

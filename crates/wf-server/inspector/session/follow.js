// Keeping up with a session.

import { turnsOf } from "../../widget/chat/wire.js";
import { request, worker } from "../api.js";

/**
 * Runs `work` now, or once more after the run that is under way. A burst of calls thus makes two requests.
 * @param {() => Promise<unknown>} work which reports its own failures
 */
export function coalesced(work) {
  /** @type {Promise<unknown>} */
  let running = Promise.resolve();
  let isQueued = false;
  return () => {
    const run = () => ((isQueued = false), work());
    if (!isQueued) running = running.then(run, run);
    isQueued = true;
    return running;
  };
}

/**
 * Calls `changed` whenever the session may have a new turn. Only an admin may open its event stream, and a browser
 * has few connections, so an approver asks on each beat, and a hidden tab not at all.
 * @param {string} session @param {() => number | undefined} latest @param {() => unknown} changed @param {AbortSignal} signal
 */
export function follow(session, latest, changed, signal) {
  /** @type {AbortController | undefined} */
  let stream;
  const listen = async () => {
    stream = new AbortController();
    const response = await request(
      ["sessions", session, "events"],
      { after: latest() },
      { signal: AbortSignal.any([signal, stream.signal]) },
    );
    for await (const { turn } of turnsOf(response)) if (turn > (latest() ?? 0)) changed();
  };
  const ended = () => (stream = undefined);
  const keepUp = () => {
    if (stream || latest() === undefined) return;
    // Why a stream has ended shows when the session is next read.
    if (worker.isAdmin) listen().then(ended, ended);
    changed();
  };
  worker.addEventListener("beat", keepUp, { signal });
  document.addEventListener("visibilitychange", () => (document.hidden ? stream?.abort() : keepUp()), { signal });
}

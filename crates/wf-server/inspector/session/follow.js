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

/** A turn has begun, and waits for a tool or a reader. @param {Summary | undefined} summary */
export const isUnderWay = (summary) => summary?.status === "writing" || summary?.status === "reading";

/** A turn gets its slots when it ends. @param {SessionHistory | undefined} history */
export const latestFinished = (history) => history?.turns.findLast((it) => it.slots);

/**
 * Calls `changed` whenever the session may have changed: on each beat, since no event tells of a turn that is under
 * way, and for an admin also as soon as the event stream has a turn or ends. A browser has few connections, so a
 * hidden tab gives up its stream.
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
    // The session may have been erased.
    changed();
  };
  // Why a stream has failed shows when the session is next read.
  const ended = () => (stream = undefined);
  const connect = () => worker.isAdmin && !stream && latest() !== undefined && listen().then(ended, ended);
  const keepUp = () => (connect(), changed());
  worker.addEventListener("beat", keepUp, { signal });
  document.addEventListener("visibilitychange", () => (document.hidden ? stream?.abort() : keepUp()), { signal });
  connect();
}

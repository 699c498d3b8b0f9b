// What has left the queue, and should not go unnoticed: approvals that nobody decided, and texts that were not sent.

import { fill, h } from "../../widget/chat/dom.js";
import { get, hasCode, worker } from "../api.js";
import { button } from "../parts/controls.js";
import { Drafts, sessionsWithDrafts } from "../parts/drafts.js";
import { notice } from "../parts/states.js";
import { closings, howClosed } from "../session/acts.js";
import { forgetSpentDrafts } from "../session/aftermath.js";

const WATCHED = "wf.approvals";

/**
 * The approvals that this operator has seen listed. They are kept for the tab, so that one which goes while another
 * view is open is told of too. `news` is how it ended.
 * @typedef {{operator: string, session: string, request: string, news?: string}} Watched
 */

/** @returns {Watched[]} */
const watched = () =>
  JSON.parse(sessionStorage.getItem(WATCHED) ?? "[]").filter(
    (/** @type {Watched} */ it) => it.operator === worker.operator.name,
  );
/** @param {Watched[]} all */
const watch = (all) => sessionStorage.setItem(WATCHED, JSON.stringify(all));

export class QueueNews {
  element = h("div", { class: "news", role: "status" });
  /** @type {string[]} Sessions that have a draft and are not listed. */
  #unsent = [];
  /** Those of them that were read since they left the list. */
  #checked = new Set();
  #told = "";
  #open;
  #signal;

  /** @param {(session: string) => unknown} open @param {AbortSignal} signal */
  constructor(open, signal) {
    this.#open = open;
    this.#signal = signal;
  }

  /** @param {Summary[]} listed */
  async update(listed) {
    const pending = listed.flatMap(({ session, requests }) =>
      requests
        .filter((it) => it.role && worker.grants(it.role))
        .map((it) => ({ operator: worker.operator.name, session, request: it.id })),
    );
    const gone = watched().filter((it) => !pending.some((own) => own.request === it.request));
    watch([...gone, ...pending]);
    const unlisted = () => [...sessionsWithDrafts()].filter((id) => !listed.some((it) => it.session === id));
    const unexplained = gone.filter((it) => !it.news).map((it) => it.session);
    for (const session of new Set([...unexplained, ...unlisted().filter((it) => !this.#checked.has(it))]))
      await this.#lookInto(session);
    this.#unsent = unlisted();
    this.#checked = new Set(this.#unsent);
    this.#tell();
  }

  /** @param {string} session */
  async #lookInto(session) {
    /** @type {SessionHistory | null} Null if it was erased. */
    const history = await get(["sessions", session], {}, this.#signal).catch((error) =>
      hasCode(error, "not_found") ? null : Promise.reject(error),
    );
    if (history) forgetSpentDrafts(history);
    else new Drafts(session).forget();
    const closed = closings(history?.turns ?? []);
    /** @param {Watched} it @returns {Watched[]} */
    const explained = (it) => {
      const closing = closed.get(it.request);
      // While a turn is under way, a request is neither pending nor closed.
      if (!closing) return history?.turn === null ? [it] : [];
      return closing.how === "withdrawn" || closing.how === "expired" ? [{ ...it, news: howClosed(closing) }] : [];
    };
    watch(watched().flatMap((it) => (it.session === session ? explained(it) : it)));
  }

  #tell() {
    const ended = watched().filter((it) => it.news);
    if (this.#told === (this.#told = JSON.stringify([ended, this.#unsent]))) return;
    /** @param {string} session */
    const link = (session) => button(session, () => this.#open(session), { look: "link id" });
    /** @param {string} request */
    const dismiss = (request) => {
      watch(watched().filter((it) => it.request !== request));
      this.#tell();
    };
    fill(
      this.element,
      ended.map(({ session, request, news }) =>
        h(
          "div",
          "dismissible",
          notice("warn", h("p", "", news), link(session)),
          button("Dismiss", () => dismiss(request), { icon: "cross", look: "bare" }),
        ),
      ),
      this.#unsent.map((session) =>
        notice("info", h("p", "", "You typed something that was not sent."), link(session)),
      ),
    );
  }
}

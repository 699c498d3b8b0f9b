// The bar above a session: how it stands, and what can be made of it.

import { fill, h } from "../../widget/chat/dom.js";
import { worker } from "../api.js";
import { badge, button, statusBadge } from "../parts/controls.js";
import { short, usage } from "../parts/format.js";
import { isUnderWay } from "./follow.js";
import { exportSession, fork, saveAsTest } from "./tools.js";

/** @typedef {{title: Child, controls: Child, isOwn?: boolean}} Heading In one's own session, nothing is masked. */
/** @typedef {{shownTurn: () => number, refresh: () => Promise<unknown>}} Page */

export class Bar {
  #facts = h("div", "facts");
  #tools = h("div", { class: "tools", hidden: true });
  /** @type {SessionHistory | undefined} */
  #history;
  #isWorking = false;

  /** @param {string} id @param {Heading} heading @param {Page} page */
  constructor(id, { title, controls, isOwn = false }, { shownTurn, refresh }) {
    this.reveals = isOwn;
    const toggle = () => {
      this.reveals = !this.reveals;
      reveal.ariaPressed = String(this.reveals);
      return refresh();
    };
    const reveal = button("Reveal", toggle, { icon: "eye", look: "shrinks" });
    [reveal.ariaPressed, reveal.title] = ["false", "Show sensitive values"];
    fill(
      this.#tools,
      worker.isAdmin && button("Fork from here", () => fork(id, shownTurn()), { icon: "fork", look: "shrinks" }),
      button("Save as test", () => saveAsTest(id), { icon: "test", look: "shrinks" }),
      worker.isAdmin && button("Export", () => exportSession(id), { icon: "download", look: "shrinks" }),
      worker.isAdmin && !isOwn && reveal,
    );
    this.element = h("header", "bar", h("h1", "", title), this.#facts, this.#tools, controls);
  }

  /** @param {SessionHistory} history */
  update(history) {
    this.#history = history;
    this.#draw();
  }

  /** The history has nothing of a turn until it writes or ends, so only the sender knows. @param {boolean} isWorking */
  showWork(isWorking) {
    this.#isWorking = isWorking;
    this.#draw();
  }

  clear() {
    this.#facts.remove();
    this.#tools.remove();
  }

  #draw() {
    const history = this.#history;
    const isSilent = this.#isWorking && !isUnderWay(history);
    this.#tools.hidden = !history;
    fill(
      this.#facts,
      isSilent ? badge("Working", "info") : history && statusBadge(history.status),
      history?.fork_of && badge("Fork"),
      history &&
        h(
          "span",
          "quiet",
          `${history.workflow} · `,
          h("code", "", short(history.version ?? "")),
          history.used.calls > 0 && ` · ${usage(history.used)}`,
        ),
    );
  }
}

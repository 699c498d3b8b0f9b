// The pane with what was said, what waits for an operator, and the means to speak as the user.

import { fill, h } from "../../widget/chat/dom.js";
import { sessionLink } from "../address.js";
import { hasCode } from "../api.js";
import { notice, reason } from "../parts/states.js";
import { Decisions } from "./decisions.js";
import { Speaker } from "./speaker.js";
import { Transcript } from "./transcript.js";

export class Conversation {
  #problem = h("div", { role: "alert" });
  #origin = h("div", { role: "note" });
  #earlier = h(
    "div",
    { class: "earlier", hidden: true },
    notice("info", "This is an earlier turn. Press Latest to answer or decide what waits now."),
  );
  /** @type {Speaker | undefined} */
  #speaker;
  /** @type {SessionHistory | undefined} */
  #history;
  #transcript;
  #decisions;

  /** @param {(turn: number) => unknown} choose @param {() => Promise<unknown>} refresh */
  constructor(choose, refresh) {
    this.#transcript = new Transcript(choose);
    this.#decisions = new Decisions(refresh);
    this.element = h(
      "section",
      { class: "pane conversation", "aria-label": "Conversation" },
      this.#problem,
      this.#origin,
      this.#transcript.element,
      this.#earlier,
      this.#decisions.element,
    );
  }

  get isWorking() {
    return this.#speaker?.isWorking ?? false;
  }

  /** @param {import("./speaker.js").Part} part */
  letSpeak(part) {
    this.#speaker = new Speaker(part, this.#transcript);
    this.element.append(this.#speaker.element);
  }

  /** @param {Child} welcome stands in for the first message @param {Flow[]} flows */
  greet(welcome, flows) {
    this.#transcript.element.prepend(h("div", "welcome", welcome));
    this.#speaker?.update(undefined, flows);
  }

  /** @param {SessionHistory} history @param {Flow[]} flows */
  update(history, flows) {
    if (history.fork_of && !this.#history) {
      const caveat = ". It has none of the original's consent, and sends no write.";
      fill(this.#origin, notice("info", "A fork of ", sessionLink(history.fork_of), caveat));
    }
    this.#history = history;
    this.#transcript.update(history.turns, flows);
    this.#decisions.update(history);
    this.#speaker?.update(history, flows);
  }

  /** The buttons act on what waits now, so they are not shown beside the question of an earlier turn. @param {number} turn */
  mark(turn) {
    const isEarlier = turn < (this.#history?.turns.length ?? 0);
    this.#earlier.hidden = !isEarlier || (!this.#speaker && this.#history?.status === "idle");
    this.#decisions.hide(isEarlier);
    this.#speaker?.lookAt(isEarlier ? turn : undefined);
    this.#transcript.mark(turn);
  }

  /** Why the session could not be read, or nothing once it can. The banner tells of a lost worker. @param {unknown} error */
  report(error) {
    const text = error && !hasCode(error, "unreachable") ? reason(error) : "";
    if (text !== this.#problem.textContent) fill(this.#problem, Boolean(text) && notice("bad", text));
  }
}

// The line that says what the chat is waiting for.

import { fill, h } from "./chat/dom.js";
import { icon } from "./chat/icons.js";

const SLOW_MILLIS = 8000;

/** @type {Record<string, keyof Labels | undefined>} By the kinds of `expects` that somebody else has to answer. */
export const WAITS = {
  approval: "waitsForApproval",
  signal: "waitsForNews",
  operator: "waitsForCheck",
  person: "waitsForPerson",
};

/** @param {import("./conversation.js").Conversation} conversation @returns {keyof Labels | undefined} */
function statusOf({ state, isWorking, retries, asked, turn, messages }) {
  if (state === "opening") return retries.trouble ? undefined : "connecting";
  if (state !== "ready") return undefined;
  if (isWorking && retries.trouble) return undefined;
  const wait = WAITS[asked.get(turn)?.kind ?? ""];
  // Dots would look as if the person were typing.
  if (wait === "waitsForPerson")
    return messages.findLast((it) => it.from !== "user")?.from === "person" ? "withPerson" : wait;
  return isWorking ? "working" : wait;
}

export class Status {
  element = h("div", "status");
  /** @type {keyof Labels | undefined} */
  #shown;
  #timer = 0;
  #labels;

  /** @param {Labels} labels */
  constructor(labels) {
    this.#labels = labels;
  }

  /** @param {import("./conversation.js").Conversation} conversation */
  update(conversation) {
    const status = statusOf(conversation);
    if (status === this.#shown) return;
    this.#shown = status;
    clearTimeout(this.#timer);
    if (status === "working" || status === "connecting") {
      const text = h("span", "unseen", this.#labels[status]);
      fill(this.element, h("div", "working", h("span", "dots", h("i"), h("i"), h("i")), text));
      const sayIt = () => text.replaceWith(this.#labels[status === "working" ? "stillWorking" : status]);
      this.#timer = setTimeout(sayIt, SLOW_MILLIS);
    } else {
      const picture = status === "withPerson" ? "person" : "clock";
      fill(this.element, status && h("p", "waiting", icon(picture), this.#labels[status]));
    }
  }
}

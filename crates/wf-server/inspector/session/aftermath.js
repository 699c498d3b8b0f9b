// What is left when a card has gone by somebody else's doing: why it went, and what had been typed into it.

import { fill, h } from "../../widget/chat/dom.js";
import { button } from "../parts/controls.js";
import { Drafts } from "../parts/drafts.js";
import { copyButton } from "../parts/files.js";
import { notice } from "../parts/states.js";
import { closings, howClosed, isOwn } from "./acts.js";
import { hasArrived, isReply } from "./handoff.js";

/** The names of what is typed about a request. @param {string} id */
export const draftsOf = (id) => ({ note: `note ${id}`, result: `result ${id}` });

/** Removes those that have been sent after all, and results that nobody asks for any more. @param {SessionHistory} history */
export function forgetSpentDrafts({ session, turns }) {
  const drafts = new Drafts(session);
  const spent = [...closings(turns)].flatMap(([id, { turn }]) =>
    isOwn(turn) ? Object.values(draftsOf(id)) : draftsOf(id).result,
  );
  for (const { name } of drafts.list()) if (spent.includes(name) || hasArrived(name, turns)) drafts.set(name, "");
}

export class Aftermath {
  element = h("div", { class: "aftermath", role: "status" });
  /** @type {Set<string>} The requests that were shown, until it has been dismissed how they ended. */
  #shown = new Set();
  #told = "";

  /** @param {SessionHistory} history @param {boolean} isWithPerson */
  update(history, isWithPerson) {
    for (const { id } of history.requests) this.#shown.add(id);
    const [drafts, closed] = [new Drafts(history.session), closings(history.turns)];
    const ends = [...closed.values()].filter((it) => this.#shown.has(it.request.id) && !isOwn(it.turn));
    const notes = [...closed.keys()].map((id) => draftsOf(id).note);
    const unsent = drafts.list().filter(({ name }) => (isReply(name) ? !isWithPerson : notes.includes(name)));
    if (this.#told === (this.#told = JSON.stringify([ends.map(howClosed), unsent]))) return;
    /** @param {string} label @param {() => unknown} work */
    const removing = (label, work) => button(label, () => (work(), this.update(history, isWithPerson)));
    fill(
      this.element,
      ends.map((it) =>
        notice(
          "warn",
          h("p", "", howClosed(it)),
          removing("Dismiss", () => this.#shown.delete(it.request.id)),
        ),
      ),
      unsent.map(({ name, text }) =>
        notice(
          "info",
          h("strong", "", isReply(name) ? "Your reply was not sent" : "Your note was not saved"),
          isReply(name) && h("p", "", "The session is no longer with a person."),
          h("p", { class: "written unsent", dir: "auto" }, text),
          h(
            "div",
            "actions",
            copyButton(() => text),
            removing("Discard", () => drafts.set(name, "")),
          ),
        ),
      ),
    );
  }
}

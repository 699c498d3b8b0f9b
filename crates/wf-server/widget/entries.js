// A conversation as the entries of its log.

import { h } from "./chat/dom.js";
import { icon } from "./chat/icons.js";
import { replyMessages, typedText, userMessage } from "./chat/messages.js";

/** @typedef {import("./chat/log.js").Entry} Entry */
/** @typedef {import("./conversation.js").Conversation} Conversation */

/** @param {number} turn */
export const replyKey = (turn) => `reply ${turn}`;
/** @param {string} key */
export const isReplyKey = (key) => key.startsWith("reply ");

/**
 * It has the same key in the outbox and in the transcript, and so stays as it is when it gets from one to the other.
 * @param {string} id @param {Input} input @param {Expects | undefined} asked @param {Labels} labels @returns {Entry}
 */
function inputEntry(id, input, asked, labels) {
  const text = input.text ?? typedText(input, asked, labels);
  return { key: `input ${id}`, content: text, make: () => h("li", "", userMessage(text, !input.text, labels)) };
}

/** @param {Conversation} conversation @param {Wording} wording @returns {Entry[]} */
export function saidEntries({ messages, asked }, wording) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {import("./chat/messages.js").Reply | undefined} */
  let open;
  for (const { turn, from, id, text, typed, data, listing } of messages) {
    if (from === "user") {
      entries.push(inputEntry(id ?? `of turn ${turn}`, typed ?? { text }, asked.get(turn - 1), wording.labels));
      continue;
    }
    // The buttons have the options.
    if (listing) continue;
    if (!open || entries.at(-1)?.key !== replyKey(turn)) {
      const asksConsent = asked.get(turn)?.kind === "confirm";
      const reply = (open = { say: [], data: [], isPersons: from === "person", asksConsent });
      // What a turn has said never changes.
      entries.push({
        key: replyKey(turn),
        content: asksConsent,
        make: () => h("li", "", replyMessages(reply, wording)),
      });
    }
    if (text !== undefined) open.say.push(text);
    if (data !== undefined) open.data.push(data);
  }
  return entries;
}

/**
 * The inputs that the transcript does not have, each with what keeps it.
 * @param {Conversation} conversation @param {Labels} labels
 * @param {{resend: (it: Outgoing) => unknown, edit: (it: Outgoing) => unknown}} acts @returns {Entry[]}
 */
export function unsaidEntries({ messages, asked, outbox, retries, state }, labels, { resend, edit }) {
  /** @param {Outgoing} outgoing */
  const remedy = (outgoing) => {
    const [label, act] = outgoing.failure === "notSent" ? [labels.sendAgain, resend] : [labels.edit, edit];
    const helps = state === "ready" && (act === resend || outgoing.input.text !== undefined);
    return helps && h("button", { type: "button", class: "plain", onclick: () => act(outgoing) }, label);
  };
  const unsaid = outbox.all.filter(({ id }) => !messages.some((it) => it.id === id));
  return unsaid.flatMap((outgoing) => {
    const { id, input, after, failure } = outgoing;
    const entry = inputEntry(id, input, asked.get(after), labels);
    if (!failure && (!retries.trouble || outbox.isAccepted(id))) return [entry];
    const make = () =>
      failure
        ? h("li", "delivery failed", icon("alert"), labels[state === "ended" ? "notSent" : failure], remedy(outgoing))
        : h("li", "delivery", icon("clock"), labels.queued);
    return [entry, { key: `delivery ${id}`, content: [failure, state], make }];
  });
}

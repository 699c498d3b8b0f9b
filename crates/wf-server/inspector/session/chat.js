// The chat: a session in which an admin is the user.

import { h } from "../../widget/chat/dom.js";
import { randomId } from "../../widget/chat/wire.js";
import { address, amend, go } from "../address.js";
import { graphOf, worker } from "../api.js";
import { button } from "../parts/controls.js";
import { workflowChoice } from "../parts/figures.js";
import { empty } from "../parts/states.js";
import { unanswered } from "./outbox.js";
import { SessionPage, historyOf, noSuchSession } from "./page.js";

const PREFIX = "inspector-";

/** Only sessions with the ids that the chat makes are chats. Any other may be a customer's. @param {string} id */
export const isChat = (id) => new RegExp(`^${PREFIX}[0-9a-f]{16}$`).test(id);

/** Where a tab keeps the id of its latest chat. @param {string} workflow */
const latestKey = (workflow) => `wf.chat.${workflow}`;

/** @param {string} workflow @param {string | null} hint */
const welcome = (workflow, hint) =>
  empty(
    "chat",
    `Talk to ${workflow}`,
    hint?.replace(/\n\s+/g, "\n"),
    "This is a real session: its calls reach the worker's tools.",
    h("a", { href: address("sessions", { search: PREFIX }) }, "Earlier chats"),
  );

/** @param {Visit} visit */
export async function chatView(visit) {
  if (!worker.isAdmin) return empty("chat", "The chat is for admins", "Its calls reach the worker's real tools.");
  const deployed = worker.deployed(visit.params.get("workflow"));
  const latest = sessionStorage.getItem(latestKey(deployed.workflow));
  const wanted = visit.params.get("id") || latest;
  if (wanted && !isChat(wanted)) {
    location.replace(address("session", { id: wanted }));
    return null;
  }
  const history = wanted ? await historyOf(wanted, true, visit.signal) : undefined;
  // The worker has no session until it has dealt with the first message.
  const hasBegun = wanted && (history || unanswered(wanted)[0]?.after === 0);
  if (!hasBegun && wanted && wanted !== latest) return noSuchSession();

  const [id, workflow] = [hasBegun ? wanted : PREFIX + randomId(8), history?.workflow ?? deployed.workflow];
  const { hint, version } = await graphOf(workflow, history?.version ?? deployed.version);
  visit.signal.throwIfAborted();
  const remember = () => {
    sessionStorage.setItem(latestKey(workflow), id);
    amend({ workflow, id });
  };
  const restart = () => {
    sessionStorage.removeItem(latestKey(workflow));
    go("chat", { workflow });
  };
  if (hasBegun) remember();
  else amend({ id: null, turn: null });
  const page = new SessionPage(id, visit, {
    title: "Chat",
    controls: [workflowChoice("chat", workflow), button("New chat", restart, { icon: "plus", look: "shrinks" })],
    isOwn: true,
  });
  page.letSpeak(workflow, remember);
  await (history ? page.open(history) : page.openEmpty({ workflow, version }, welcome(workflow, hint)));
  return page.element;
}

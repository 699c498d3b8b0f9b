// A session as a record. Nobody speaks for a customer here: only in a fork, which sends no write.

import { h } from "../../widget/chat/dom.js";
import { go } from "../address.js";
import { worker } from "../api.js";
import { button } from "../parts/controls.js";
import { isChat } from "./chat.js";
import { SessionPage, historyOf, noSuchSession } from "./page.js";

/** @param {Visit} visit */
export async function sessionView(visit) {
  const id = visit.params.get("id") ?? "";
  const history = await historyOf(id, false, visit.signal);
  if (!history) return noSuchSession();
  const { fork_of, workflow } = history;
  const resume = () => go("chat", { workflow, id });
  const page = new SessionPage(id, visit, {
    title: h("span", "id", id),
    controls: worker.isAdmin && isChat(id) && button("Resume chat", resume, { icon: "chat", look: "primary shrinks" }),
  });
  if (fork_of && workflow && worker.isAdmin) page.letSpeak(workflow);
  await page.open(history);
  return page.element;
}

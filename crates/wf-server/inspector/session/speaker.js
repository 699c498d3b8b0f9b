// Speaking as the user, with the widget's composer and buttons.

import { Answers } from "../../widget/chat/answers.js";
import { Composer, hasMouse } from "../../widget/chat/composer.js";
import { fill, h } from "../../widget/chat/dom.js";
import { words } from "../../widget/chat/values.js";
import { randomId } from "../../widget/chat/wire.js";
import { post } from "../api.js";
import { notice, reason } from "../parts/states.js";
import { LABELS } from "./transcript.js";

export class Speaker {
  #composer = new Composer(LABELS, (draft) => this.#write(draft));
  #answers = new Answers(LABELS, (input, after) => this.#press(input, after));
  #problem = h("div", { role: "alert" });
  element = h("div", "speaking", this.#problem, this.#answers.element, this.#composer.element);
  /** The earlier turn that is looked at instead of the latest, if any. */
  #lookedAt = Infinity;
  /** An input that got no answer keeps its id, so that sending it again cannot count twice. */
  #unanswered = { content: "", id: "" };
  #queue = Promise.resolve();
  #session;
  #workflow;
  #sent;

  /** @param {string} session @param {string} workflow @param {() => Promise<unknown>} sent */
  constructor(session, workflow, sent) {
    this.#session = session;
    this.#workflow = workflow;
    this.#sent = sent;
  }

  /** Unlike a customer, an operator also gets buttons for labels and flows. @param {Exchange | undefined} latest @param {Flow[]} flows */
  offer(latest, flows) {
    const [turn, expects] = [latest?.turn ?? 0, latest?.expects ?? { kind: "request" }];
    const starts = expects.kind === "request" && !latest?.flow ? flows.filter((it) => it.for_users) : [];
    const others = [
      ...(expects.labels ?? []).map((label) => ({ label: words(label), input: { label } })),
      ...starts.map((it) => ({ label: it.about, input: { start: it.flow } })),
    ];
    this.#composer.turn = turn;
    this.#answers.offer({ turn, expects, others });
  }

  /** @param {number | undefined} turn an earlier one, or nothing for the latest */
  lookAt(turn = Infinity) {
    if (turn === this.#lookedAt) return;
    this.#lookedAt = turn;
    this.#answers.element.hidden = turn !== Infinity;
    this.#answers.settle();
  }

  focus() {
    this.#composer.focus();
  }

  /** @param {Input} input @param {number} after */
  async #press(input, after) {
    if (this.element.ariaBusy) return;
    await this.#send(input, after);
    // The button is gone.
    if (hasMouse()) this.focus();
  }

  /** @param {import("../../widget/chat/composer.js").Draft} draft */
  #write({ text, after: begunAfter }) {
    const after = Math.min(begunAfter, this.#lookedAt);
    this.#queue = this.#queue.then(async () => {
      if (!(await this.#send({ text }, after))) this.#composer.restore({ text, after });
    });
  }

  /** @param {Input} input @param {number} after */
  async #send(input, after) {
    const content = JSON.stringify(input);
    if (this.#unanswered.content !== content) this.#unanswered = { content, id: randomId(8) };
    this.element.ariaBusy = "true";
    try {
      await post(["sessions", this.#session, "messages"], {
        ...input,
        id: this.#unanswered.id,
        after,
        workflow: this.#workflow,
      });
      this.#unanswered.content = "";
      fill(this.#problem);
      await this.#sent();
      return true;
    } catch (error) {
      fill(this.#problem, notice("bad", reason(error)));
      return false;
    } finally {
      this.element.ariaBusy = null;
    }
  }
}

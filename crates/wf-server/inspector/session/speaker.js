// Speaking as the user, with the widget's composer and buttons.

import { Answers } from "../../widget/chat/answers.js";
import { Composer, hasMouse } from "../../widget/chat/composer.js";
import { fill, h } from "../../widget/chat/dom.js";
import { typedText, userMessage } from "../../widget/chat/messages.js";
import { words } from "../../widget/chat/values.js";
import { notice, reason } from "../parts/states.js";
import { aboutFlow } from "./describe.js";
import { isUnderWay, latestFinished } from "./follow.js";
import { Outbox } from "./outbox.js";
import { LABELS } from "./transcript.js";

/**
 * @typedef {object} Part The user's part in a session.
 * @property {string} session
 * @property {string} workflow
 * @property {AbortSignal} signal
 * @property {() => Promise<unknown>} refresh
 * @property {() => void} spoke
 * @property {(isWorking: boolean) => void} working
 */

/** Unlike a customer, an operator also gets buttons for labels and flows. @param {Exchange | undefined} latest @param {Flow[]} flows */
function question(latest, flows) {
  const [turn, expects] = [latest?.turn ?? 0, latest?.expects ?? { kind: "request" }];
  const starts = expects.kind === "request" && !latest?.flow ? flows.filter((it) => it.for_users) : [];
  const others = [
    ...(expects.labels ?? []).map((label) => ({ label: words(label), input: { label } })),
    ...starts.map((it) => ({ label: it.about, input: { start: it.flow } })),
  ];
  return { turn, expects, others };
}

export class Speaker {
  #composer = new Composer(LABELS, ({ text, after }) => this.#say({ text }, Math.min(after, this.#lookedAt), text));
  #problem = h("div", { role: "alert" });
  #sent = h("div", "sent");
  #progress = h("p", { class: "progress", role: "status" });
  element = h("div", "speaking", this.#problem, this.#composer.element);
  /** The earlier turn that is looked at instead of the latest, if any. */
  #lookedAt = Infinity;
  /** @type {SessionHistory | undefined} */
  #history;
  /** @type {Flow[]} */
  #flows = [];
  #part;
  #transcript;
  #answers;
  #outbox;

  /** @param {Part} part @param {import("./transcript.js").Transcript} transcript */
  constructor(part, transcript) {
    this.#part = part;
    this.#transcript = transcript;
    this.#answers = new Answers(LABELS, (input, after) => this.#press(input, after), transcript.element);
    this.#outbox = new Outbox(part, {
      changed: () => this.#draw(),
      answered: part.refresh,
      refused: ({ input, after }, error) => {
        fill(this.#problem, notice("bad", reason(error)));
        this.#composer.restore({ text: input.text ?? "", after });
      },
    });
    transcript.hasButtons = true;
    transcript.element.append(this.#sent, this.#progress, this.#answers.element);
    // The refusal was of the text as it stood.
    this.#composer.element.addEventListener("input", () => fill(this.#problem));
    // It is on the page by the time that it has a size.
    const shown = new ResizeObserver(() => (shown.disconnect(), hasMouse() && this.#composer.focus()));
    shown.observe(this.element);
  }

  get isWorking() {
    return this.#unfinished().length > 0;
  }

  /** @param {SessionHistory | undefined} history @param {Flow[]} flows */
  update(history, flows) {
    [this.#history, this.#flows] = [history, flows];
    this.#composer.turn = latestFinished(history)?.turn ?? 0;
    this.#draw();
  }

  /** @param {number | undefined} turn an earlier one, or nothing for the latest */
  lookAt(turn = Infinity) {
    if (turn === this.#lookedAt) return;
    this.#lookedAt = turn;
    this.#draw();
  }

  #unfinished() {
    return this.#outbox.all.filter(({ id }) => !this.#history?.turns.some((it) => it.id === id && it.slots));
  }

  #draw() {
    const [history, { all, isHeld }] = [this.#history, this.#outbox];
    const isBusy = this.isWorking || isUnderWay(history);
    const unshown = all.filter(({ id }) => !history?.turns.some((it) => it.id === id));
    fill(
      this.#sent,
      unshown.map((it) => userMessage(it.label, !it.input.text, LABELS)),
    );
    fill(this.#progress, isBusy && [h("span", "spinner"), isHeld ? LABELS.queued : LABELS.working]);
    this.element.ariaBusy = all.length > 0 ? "true" : null;
    const asked = question(latestFinished(history), this.#flows);
    const canAnswer = !isBusy && this.#lookedAt === Infinity;
    this.#answers.offer(canAnswer ? { ...asked, reply: this.#transcript.item(asked.turn) } : undefined);
    this.#part.working(this.isWorking && !isHeld);
  }

  /** @param {Input} input @param {number} after */
  #press(input, after) {
    const { start } = input;
    const asked = latestFinished(this.#history)?.expects;
    const label = typeof start === "string" ? aboutFlow(start, this.#flows) : typedText(input, asked, LABELS);
    this.#say(input, after, label);
    // The button is gone.
    if (hasMouse()) this.#composer.focus();
  }

  /** @param {Input} input @param {number} after @param {string} label */
  #say(input, after, label) {
    fill(this.#problem);
    this.#outbox.add(input, after, label);
    this.#part.spoke();
    this.#transcript.showEnd();
  }
}

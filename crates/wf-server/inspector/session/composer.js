// Speaking as the user: a line of text, and buttons for what the session expects.

import { post, randomId } from "../api.js";
import { DeliberateButtons } from "../parts/deliberate.js";
import { fill, h } from "../parts/dom.js";
import { words } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { notice, reason } from "../parts/states.js";

export class Composer {
  #text = h("input", {
    "aria-label": "Message",
    placeholder: "Write as the user…",
    autocomplete: "off",
    enterkeyhint: "send",
    oninput: () => this.#noteDraft(),
  });
  #options = h("div", { class: "options", role: "group", "aria-label": "Answers" });
  #buttons = new DeliberateButtons(this.#options);
  #problem = h("div", { role: "alert" });
  element = h(
    "form",
    { class: "composer", onsubmit: (event) => this.#submit(event) },
    this.#problem,
    this.#options,
    h("div", "line", this.#text, h("button", "primary bare", icon("send"), h("span", "", "Send"))),
  );
  /** The latest turn, whose question the buttons answer. */
  #after = -1;
  /** The earlier turn that is looked at instead, if any. */
  #lookedAt = Infinity;
  /** @type {number | undefined} What was on the screen when the text was begun. A later question is not its own. */
  #draftAfter;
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

  /** @param {Exchange | undefined} latest @param {Flow[]} flows */
  offer(latest, flows) {
    const after = latest?.turn ?? 0;
    if (after === this.#after) return;
    this.#after = after;
    /** @type {Expects} */
    const { kind, slot = "", schema, options = [], labels = [] } = latest?.expects ?? { kind: "request" };
    /** @param {string} label @param {Fills} input @param {string} [look] */
    const answer = (label, input, look) => this.#buttons.button(label, () => this.#press(input, after), { look });
    const starts = kind === "request" && !latest?.flow ? flows.filter((it) => it.for_users) : [];
    fill(
      this.#options,
      kind === "confirm" && [answer("Yes", { confirm: true }, "primary"), answer("No", { confirm: false })],
      schema?.type === "array" && options.length > 0
        ? this.#several(slot, options, after)
        : options.map((it) =>
            answer(it.label, kind === "choice" ? { start: it.value } : { fill: { [slot]: it.value } }),
          ),
      labels.map((label) => answer(words(label), { label })),
      starts.map((it) => answer(it.about, { start: it.flow })),
    );
    this.#buttons.settle();
  }

  /** @param {number | undefined} turn an earlier one, or nothing for the latest */
  lookAt(turn = Infinity) {
    if (turn === this.#lookedAt) return;
    this.#lookedAt = turn;
    this.#options.hidden = turn !== Infinity;
    this.#buttons.settle();
  }

  focus() {
    this.#text.focus({ preventScroll: true });
  }

  /** @param {string} slot @param {NonNullable<Expects["options"]>} options @param {number} after */
  #several(slot, options, after) {
    const boxes = options.map(() => h("input", { type: "checkbox" }));
    const chosen = () => options.filter((_, index) => boxes[index].checked).map((it) => it.value);
    const send = this.#buttons.button(
      "Choose these",
      () => (chosen().length ? this.#press({ fill: { [slot]: chosen() } }, after) : boxes[0].focus()),
      { look: "primary" },
    );
    return [options.map((it, index) => h("label", "check", boxes[index], it.label)), send];
  }

  /** @param {Fills} input @param {number} after */
  async #press(input, after) {
    await this.#send(input, after);
    // The button is gone. On a touch screen the focus would bring up the keyboard.
    if (matchMedia("(hover: hover)").matches) this.focus();
  }

  #noteDraft() {
    this.#draftAfter = this.#text.value ? (this.#draftAfter ?? this.#after) : undefined;
  }

  /** @param {SubmitEvent} event */
  #submit(event) {
    event.preventDefault();
    const [text, after] = [this.#text.value, Math.min(this.#draftAfter ?? this.#after, this.#lookedAt)];
    if (!text.trim()) return;
    [this.#text.value, this.#draftAfter] = ["", undefined];
    this.#queue = this.#queue.then(async () => {
      if (await this.#send({ text }, after)) return;
      [this.#text.value, this.#draftAfter] = [[text, this.#text.value].join(" ").trim(), after];
    });
  }

  /** @param {Fills} input @param {number} after */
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

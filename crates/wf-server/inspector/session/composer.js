// Speaking as the user: a line of text, and buttons for what the session expects.

import { post, randomId } from "../api.js";
import { button } from "../parts/controls.js";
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
  });
  #options = h("div", { class: "options", role: "group", "aria-label": "Answers" });
  #problem = h("div", { role: "alert" });
  element = h(
    "form",
    { class: "composer", onsubmit: (event) => this.#submit(event) },
    this.#problem,
    this.#options,
    h("div", "line", this.#text, h("button", "primary bare", icon("send"), h("span", "", "Send"))),
  );
  /** The turn whose question is on the screen. */
  #after = -1;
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
    const answer = (label, input, look) => button(label, () => this.#press(input, after), { look });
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
  }

  focus() {
    this.#text.focus({ preventScroll: true });
  }

  /** @param {string} slot @param {NonNullable<Expects["options"]>} options @param {number} after */
  #several(slot, options, after) {
    const boxes = options.map(() => h("input", { type: "checkbox" }));
    const chosen = () => options.filter((_, index) => boxes[index].checked).map((it) => it.value);
    const send = button(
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

  /** @param {SubmitEvent} event */
  #submit(event) {
    event.preventDefault();
    const [text, after] = [this.#text.value, this.#after];
    if (!text.trim()) return;
    this.#text.value = "";
    this.#queue = this.#queue.then(async () => {
      if (!(await this.#send({ text }, after))) this.#text.value = [text, this.#text.value].join(" ").trim();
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

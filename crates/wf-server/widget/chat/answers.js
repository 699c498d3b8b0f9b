// Buttons for what a session expects.

import { DeliberateButtons, SETTLING_MILLIS } from "./deliberate.js";
import { classes, fill, h } from "./dom.js";

/** A wrong option can be corrected, so its button need not make the user wait as a consent's does. */
const OPTION_MILLIS = 400;

/** @typedef {NonNullable<Expects["options"]>} Options */
/**
 * @typedef {object} Question
 * @property {number} turn
 * @property {Expects} expects
 * @property {{label: string, input: Input}[]} [others] further buttons
 * @property {HTMLElement} [reply] if it has a card for each option, the options are put on those
 */

/** @param {Options} options @param {HTMLElement | undefined} reply */
function cardsFor(options, reply) {
  const cards = [...(reply?.querySelectorAll("li") ?? [])].filter((it) => it.dataset.title);
  const fits = cards.length === options.length && options.every((it, index) => it.label === cards[index].dataset.title);
  return fits ? cards : undefined;
}

export class Answers {
  /** @type {Question | undefined} */
  #question;
  /** @type {HTMLElement[]} */
  #onCards = [];
  #buttons;
  #labels;
  #answer;

  /**
   * @param {Labels} labels @param {(input: Input, after: number) => unknown} answer
   * @param {HTMLElement} [place] holds both these and the replies, if options may be put on cards
   */
  constructor(labels, answer, place) {
    this.element = h("div", { class: "options", role: "group", "aria-label": labels.answers });
    this.#buttons = new DeliberateButtons(place ?? this.element);
    this.#labels = labels;
    this.#answer = answer;
  }

  /** Without a question, it takes the buttons away. @param {Question} [question] */
  offer(question) {
    if (question?.turn === this.#question?.turn && question?.reply === this.#question?.reply) return;
    this.#question = question;
    for (const it of this.#onCards.splice(0)) it.remove();
    const asksConsent = question?.expects.kind === "confirm";
    fill(this.element, question && this.#controls(question));
    this.element.className = classes("options", asksConsent && "consent");
    this.#buttons.settlingMillis = asksConsent ? SETTLING_MILLIS : OPTION_MILLIS;
    this.settle();
  }

  /** To be called when the buttons have come into view, or moved. */
  settle() {
    this.#buttons.settle();
  }

  /** @param {Question} question */
  #controls({ turn, expects: { kind, slot = "", schema, options = [] }, others = [], reply }) {
    /** @param {string} label @param {Input} input @param {string} [look] */
    const answer = (label, input, look) => this.#button(label, () => this.#answer(input, turn), look);
    const { yes, no, choose } = this.#labels;
    if (kind === "confirm") return [answer(yes, { confirm: true }, "primary"), answer(no, { confirm: false })];
    const [cards, more] = [cardsFor(options, reply), others.map((it) => answer(it.label, it.input))];
    if (schema?.type === "array" && options.length > 0)
      return [this.#several(options, cards, (values) => this.#answer({ fill: { [slot]: values } }, turn)), more];
    const buttons = options.map(({ value, label }) =>
      answer(cards ? choose : label, kind === "choice" ? { start: value } : { fill: { [slot]: value } }),
    );
    if (!cards) return [buttons, more];
    buttons.forEach((it, index) => {
      it.ariaLabel = `${choose}: ${options[index].label}`;
      cards[index].append(it);
    });
    this.#onCards = buttons;
    return more;
  }

  /** @param {Options} options @param {HTMLElement[] | undefined} cards @param {(values: Json[]) => unknown} choose */
  #several(options, cards, choose) {
    const hint = h("span", { class: "hint", role: "alert" });
    const boxes = options.map(() => h("input", { type: "checkbox", onchange: () => fill(hint) }));
    const send = () => {
      const chosen = options.filter((_, index) => boxes[index].checked).map((it) => it.value);
      if (chosen.length > 0) choose(chosen);
      else fill(hint, this.#labels.chooseSome);
    };
    const ticks = options.map((it, index) =>
      h("label", "tick", boxes[index], h("span", { class: cards && "unseen", dir: "auto" }, it.label)),
    );
    cards?.forEach((it, index) => it.prepend(ticks[index]));
    this.#onCards = cards ? ticks : [];
    return [!cards && ticks, this.#button(this.#labels.chooseThese, send, "primary"), hint];
  }

  /** @param {string} label @param {() => unknown} onclick @param {string} [look] */
  #button(label, onclick, look) {
    return this.#buttons.guard(
      h("button", { type: "button", class: classes("answer", look), dir: "auto", onclick }, label),
    );
  }
}

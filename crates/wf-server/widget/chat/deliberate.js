// Buttons that consent, approve or pay. A click that was meant for whatever was there before must not press one.

/** Longer than the slowest double click, and than it takes to notice a change and hold back a click. */
export const SETTLING_MILLIS = 1000;

/** Buttons that come, go and move together. After each such change they are greyed out for a moment. */
export class DeliberateButtons {
  settlingMillis = SETTLING_MILLIS;
  #place;
  #timer = 0;
  #isSettling = false;
  #isLocked = false;

  /** @param {HTMLElement} place where its buttons are put */
  constructor(place) {
    this.#place = place;
  }

  /** Makes it one of them. @param {HTMLButtonElement} button */
  guard(button) {
    button.dataset.deliberate = "";
    button.addEventListener("click", (click) => this.#admits(click) || click.stopImmediatePropagation(), true);
    // A key that is held was pressed for something else.
    button.addEventListener("keydown", (key) => key.repeat && key.key !== "Tab" && key.preventDefault());
    return button;
  }

  /** To be called whenever its buttons have appeared or moved. */
  settle() {
    clearTimeout(this.#timer);
    this.#isSettling = true;
    this.#timer = window.setTimeout(() => {
      this.#isSettling = false;
      this.#mark();
    }, this.settlingMillis);
    this.#mark();
  }

  /** While they are locked, nothing presses them. @param {boolean} isLocked */
  lock(isLocked) {
    this.#isLocked = isLocked;
    this.settle();
  }

  /** `detail` counts the clicks in a row. @param {MouseEvent} click */
  #admits({ detail }) {
    if (this.#isLocked) return false;
    // A key press. The focus was moved to this very button, which never takes it by itself.
    if (detail === 0) return true;
    if (detail === 1 && !this.#isSettling) return true;
    // Whoever keeps clicking has not looked yet.
    this.settle();
    return false;
  }

  #mark() {
    for (const it of this.#place.querySelectorAll("[data-deliberate]"))
      it.ariaDisabled = this.#isLocked || this.#isSettling ? "true" : null;
  }
}

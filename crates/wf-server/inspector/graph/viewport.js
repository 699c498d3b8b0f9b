// Panning and zooming, by mouse, touch and keyboard.

import { h, svg } from "../../widget/chat/dom.js";

const [SMALLEST, LARGEST] = [0.08, 2.5];
/** Below this, a state's text is hard to read, so only the user zooms out further. */
const LEGIBLE = 0.8;
const MARGIN = 28;
/** The counts of traffic stand to the left of the states, and may stick out of the picture. */
const LEFT_MARGIN = 100;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

export class Viewport {
  stage = svg("g", "stage");
  element = h(
    "div",
    {
      class: "viewport",
      tabindex: 0,
      role: "application",
      "aria-label": "Graph. The arrow keys pan, plus and minus zoom, and 0 fits.",
    },
    svg("svg", { "aria-hidden": "true" }, this.stage),
  );
  #view = { x: 0, y: 0, scale: 1 };
  #size = { width: 0, height: 0 };
  /** @type {Bounds | undefined} */
  #focus;
  /** The user has moved the view since it was last aimed. */
  #isMoved = false;
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();

  #zoomed;

  /** @param {(scale: number) => void} zoomed is also called for a new picture */
  constructor(zoomed) {
    this.#zoomed = zoomed;
    const { element } = this;
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    element.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    element.addEventListener("pointermove", (event) => this.#drag(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#isMoved || this.#aim(true)).observe(element);
  }

  /** @param {Flow} flow @param {Bounds | undefined} focus @param {boolean} isNew it is another picture */
  show({ width, height }, focus, isNew) {
    [this.#size, this.#focus] = [{ width, height }, focus];
    if (isNew || focus) this.#aim(isNew);
    this.#zoomed(this.#view.scale);
  }

  /** @param {number} factor @param {number} x @param {number} y the point that stays where it is */
  zoom(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const view = this.#view;
    const scale = Math.min(LARGEST, Math.max(SMALLEST, view.scale * factor));
    this.#move(x - ((x - view.x) * scale) / view.scale, y - ((y - view.y) * scale) / view.scale, scale);
  }

  fit() {
    const [{ clientWidth, clientHeight }, { width, height }] = [this.element, this.#size];
    const scale = Math.max(
      SMALLEST,
      Math.min(1, (clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height),
    );
    this.#move((clientWidth - width * scale) / 2, (clientHeight - height * scale) / 2, scale);
  }

  /** Centres the focus, as far as that leaves no room unused. @param {boolean} isNew */
  #aim(isNew) {
    const [{ clientWidth, clientHeight }, { width, height }] = [this.element, this.#size];
    const scale = isNew ? Math.max(LEGIBLE, Math.min(1, (clientWidth - 2 * MARGIN) / (width || 1))) : this.#view.scale;
    const focus = this.#focus ?? { x: 0, y: 0, width, height: 0 };
    /** @param {number} room @param {number} length @param {number} middle @param {number} lead */
    const offset = (room, length, middle, lead) =>
      length * scale + 2 * MARGIN <= room
        ? (room - length * scale) / 2
        : Math.min(lead, Math.max(room - MARGIN - length * scale, room / 2 - middle * scale));
    this.#move(
      offset(clientWidth, width, focus.x + focus.width / 2, LEFT_MARGIN),
      offset(clientHeight, height, focus.y + focus.height / 2, MARGIN),
      scale,
      !isNew,
    );
    this.#isMoved = false;
  }

  /** Some of the picture always stays in sight. @param {number} x @param {number} y @param {number} scale */
  #move(x, y, scale = this.#view.scale, glides = false) {
    x = Math.min(this.element.clientWidth - 2 * MARGIN, Math.max(2 * MARGIN - this.#size.width * scale, x));
    y = Math.min(this.element.clientHeight - 2 * MARGIN, Math.max(2 * MARGIN - this.#size.height * scale, y));
    if (scale !== this.#view.scale) this.#zoomed(scale);
    [this.#view, this.#isMoved] = [{ x, y, scale }, true];
    this.stage.classList.toggle("gliding", glides);
    this.stage.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  /** @param {number} across @param {number} down */
  #pan(across, down) {
    this.#move(this.#view.x + across, this.#view.y + down);
  }

  /** @param {number} factor @param {MouseEvent} at */
  #zoomAt(factor, at) {
    const { left, top } = this.element.getBoundingClientRect();
    this.zoom(factor, at.clientX - left, at.clientY - top);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((it) => it !== event);
    if (!other) return this.#pan(event.clientX - before.clientX, event.clientY - before.clientY);
    /** @param {PointerEvent} it */
    const distance = (it) => Math.hypot(it.clientX - other.clientX, it.clientY - other.clientY) || 1;
    this.#zoomAt(distance(event) / distance(before), other);
  }

  /** A pinch on a touchpad comes as the wheel with Ctrl. @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaMode ? 24 : 1;
    if (event.ctrlKey || event.metaKey)
      this.#zoomAt(Math.exp(Math.max(-25, Math.min(25, event.deltaY * pixels)) / -100), event);
    else this.#pan(-event.deltaX * pixels, -event.deltaY * pixels);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) this.#pan(arrow[0], arrow[1]);
    else if (event.key === "+" || event.key === "=") this.zoom(1.25);
    else if (event.key === "-") this.zoom(0.8);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }
}

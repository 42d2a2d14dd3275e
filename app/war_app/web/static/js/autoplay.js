// The controls that make a game play by itself, at a pace.

import { announce, decoration, el } from "./dom.js";
import { button } from "./input.js";
import { hurry, sleep } from "./motion.js";
import { keep, recall } from "./preferences.js";

const PACES = [0.25, 0.5, 1, 2, 4, 10, 30]; // moves a second, at most

export class Autoplay {
  #run = null;
  #step;
  #wake = () => {};
  #button = button("Autoplay", () => this.toggle(), "", { "aria-keyshortcuts": "A", "aria-pressed": false });
  #slider = el("input", { type: "range", min: 0, max: PACES.length - 1 });
  #text = decoration(el("span.pace-text"));
  node = el("div.auto", this.#button, el("label.pace", el("span", "Pace ", this.#text), this.#slider));

  /** `unit` names a move, and `onChange` hears of each start and stop. */
  constructor(sitting, unit, usualPace, onChange = () => {}) {
    Object.assign(this, { sitting, unit, onChange });
    this.#slider.addEventListener("input", () => this.#setPace(this.#slider.valueAsNumber));
    this.#setPace(recall(`pace.${unit}`) ?? PACES.indexOf(usualPace));
  }

  get running() {
    return Boolean(this.#run);
  }

  /** The milliseconds for one step of a reveal: `usual`, or less to keep the pace. */
  step(usual) {
    return this.running ? Math.min(usual, usual / PACES[this.#slider.value]) : usual;
  }

  /** Handles a key, and says whether it was one of these controls'. */
  press(key) {
    if (key === "a" || (key === " " && this.running)) this.toggle();
    else if (["+", "=", "-"].includes(key)) announce(this.#setPace(this.#slider.valueAsNumber + (key === "-" ? -1 : 1)));
    else return false;
    return true;
  }

  /** While the game can't go on, nor can autoplay. */
  set disabled(isDisabled) {
    this.#button.disabled = isDisabled;
  }

  stop() {
    if (this.running) this.#set(null);
  }

  async toggle() {
    if (this.running) return this.stop();
    const run = this.#set(Symbol());
    while (this.#run === run) {
      const began = performance.now();
      const played = await this.sitting.play({});
      if (this.#run === run && (!played || this.sitting.game.outcome)) this.stop();
      await this.#pause(began, performance.now());
    }
  }

  /** Waits out a move's period, and shows its outcome for part of one. A change of pace counts at once. */
  async #pause(began, ended) {
    const period = 1000 / PACES[this.#slider.value];
    const left = Math.max(began + period, ended + 0.3 * period) - performance.now();
    if (await Promise.race([sleep(left), new Promise((resolve) => (this.#wake = resolve))])) await this.#pause(began, ended);
  }

  #set(run) {
    this.#run = run;
    this.#button.setAttribute("aria-pressed", this.running);
    if (!this.sitting.game.outcome) announce(run ? "Autoplay started." : `Autoplay stopped. ${this.sitting.table.describe()}`);
    this.onChange();
    return run;
  }

  #setPace(step) {
    const isQuicker = step > this.#step;
    this.#slider.value = step;
    this.#step = this.#slider.valueAsNumber;
    this.#wake(true);
    if (this.running && isQuicker) hurry();
    keep(`pace.${this.unit}`, this.#slider.valueAsNumber);
    const pace = PACES[this.#slider.value];
    const spoken = `${pace} ${this.unit}${pace === 1 ? "" : "s"} a second`;
    this.#text.textContent = `${pace}/s`;
    this.#slider.setAttribute("aria-valuetext", spoken);
    return spoken;
  }
}

// The controls that make a game play by itself, at a pace.

import { announce, decoration, el, plural } from "./dom.js";
import { button } from "./input.js";
import { hurry, sleep } from "./motion.js";
import { keep, recall } from "./preferences.js";

const PACES = [0.25, 0.5, 1, 2, 4, 10, 30]; // moves a second, at most

export class Autoplay {
  #run = null; // A token, by which a loop that was stopped knows that a later start isn't its own.
  #paceIndex;
  #wake = () => {};
  #button = button("Autoplay", () => this.toggle(), "", { "aria-keyshortcuts": "A", "aria-pressed": false });
  #slider = el("input", { type: "range", min: 0, max: PACES.length - 1 });
  #text = decoration(el("span.pace-text"));
  node = el("div.auto", this.#button, el("label.pace", el("span", "Pace ", this.#text), this.#slider));

  /** `unit` names a move, and `onChange` hears of each start and stop. */
  constructor(sitting, unit, usualPace, onChange = () => {}) {
    this.sitting = sitting;
    this.unit = unit;
    this.onChange = onChange;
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
    else if (key === "+" || key === "=") announce(this.#setPace(this.#paceIndex + 1));
    else if (key === "-") announce(this.#setPace(this.#paceIndex - 1));
    else return false;
    return true;
  }

  /** While the game can't go on, nor can autoplay. */
  set disabled(isDisabled) {
    this.#button.disabled = isDisabled;
  }

  stop() {
    if (this.running) this.#setRun(null);
  }

  async toggle() {
    if (this.running) return this.stop();
    const run = Symbol();
    this.#setRun(run);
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
    const paceChange = new Promise((resolve) => {
      this.#wake = resolve;
    });
    const hasPaceChanged = await Promise.race([sleep(left), paceChange]);
    if (hasPaceChanged) await this.#pause(began, ended);
  }

  #setRun(run) {
    this.#run = run;
    this.#button.setAttribute("aria-pressed", this.running);
    if (!this.sitting.game.outcome)
      announce(run ? "Autoplay started." : `Autoplay stopped. ${this.sitting.table.describe()}`);
    this.onChange();
  }

  /** Takes an index into `PACES`, and returns the new pace in words. */
  #setPace(index) {
    const isQuicker = index > this.#paceIndex;
    this.#slider.value = index; // The slider keeps it in range.
    this.#paceIndex = this.#slider.valueAsNumber;
    this.#wake(true);
    if (this.running && isQuicker) hurry();
    keep(`pace.${this.unit}`, this.#paceIndex);

    const pace = PACES[this.#paceIndex];
    const spoken = `${plural(pace, this.unit)} a second`;
    this.#text.textContent = `${pace}/s`;
    this.#slider.setAttribute("aria-valuetext", spoken);
    return spoken;
  }
}

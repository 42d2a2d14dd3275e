// Watching agents play Tactic or Blitz War, with each one's mix under its cards.

import { Autoplay } from "./autoplay.js";
import { Board } from "./board.js";
import { el } from "./dom.js";
import { button } from "./input.js";
import { drawRecord, setUpRecord } from "./record.js";
import { isHeldUp } from "./sitting.js";

const STEP_MILLISECONDS = 380;

export class WatchingTable {
  #step = button("Step", () => this.#stepByHand(), ".primary.step", { "aria-keyshortcuts": "F" });

  constructor(sitting) {
    this.sitting = sitting;
    this.board = new Board(sitting.game);
    this.layout = this.board;
    this.autoplay = new Autoplay(sitting, "round", 0.25);
    const key = el("p.key", "Under each card: how often it is bid now, in percent.");
    this.board.node.append(el("div.controls", key, el("div.buttons", this.#step, this.autoplay.node)));
    setUpRecord("Rounds so far", [
      ["F", "step"],
      ["A", "autoplay"],
      ["+ −", "pace"],
    ]);
  }

  draw(game, { fresh } = {}) {
    const { host } = this.sitting;
    const actions = { "Watch another": () => host.dealAgain(game), "Step through": () => host.open(game, 0) };
    this.board.drawGame(game, { fresh, actions });
    drawRecord(game, (turn) => host.open(game, turn));
    this.#step.disabled = isHeldUp(game);
    this.autoplay.disabled = isHeldUp(game);
  }

  reveal = (next) => this.board.reveal(next, this.autoplay.step(STEP_MILLISECONDS));
  describe = () => this.board.describe();
  pause = () => this.autoplay.stop();
  leave = () => this.autoplay.stop();

  news() {
    if (this.autoplay.running && !this.sitting.game.outcome) return "";
    return this.board.news();
  }

  focus() {
    (this.board.node.querySelector(".result h2") ?? this.#step).focus({ preventScroll: true });
  }

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    if (this.sitting.game.outcome || this.#step.disabled) return false;
    if (key !== "f" && key !== "arrowright") return this.autoplay.press(key) || this.board.press(key);
    this.#stepByHand();
    return true;
  }

  #stepByHand() {
    this.autoplay.stop();
    this.sitting.play({});
  }
}

// Playing Tactic or Blitz War.

import { Board } from "./board.js";
import { Coach } from "./coach.js";
import { announce, el } from "./dom.js";
import { Hand } from "./hand.js";
import { guard } from "./input.js";
import { hurry } from "./motion.js";
import { drawRecord, setUpRecord } from "./record.js";
import { openReview } from "./review.js";
import { isHeldUp } from "./sitting.js";

const STEP_MILLISECONDS = 380;

export class PlayingTable {
  constructor(sitting) {
    const { game } = sitting;
    this.sitting = sitting;
    this.board = new Board(game);
    this.layout = this.board;
    this.hand = new Hand(game.rules.cards, (value) => this.#bid(value));
    this.coach = new Coach(this.hand, this.board);
    this.board.node.append(el("div.near", this.board.you, this.coach.text, this.coach.button), this.hand.node);
    setUpRecord("Rounds so far", [
      [`1–${game.rules.cards}`, "bid"],
      ["← →", "choose"],
      ["Space", "skip"],
      ["C", "coach"],
    ]);
  }

  draw(game, { fresh } = {}) {
    const { host } = this.sitting;
    const actions = { "Play again": () => host.dealAgain(game) };
    if (this.#hasReview()) actions["Review"] = () => this.#review();
    actions["Step through"] = () => host.open(game, 0);
    actions["Same deal"] = () => host.replay(game, 0);

    this.board.drawGame(game, { fresh, actions });
    drawRecord(game, (turn) => host.open(game, turn));
    this.markWaiting();
    this.coach.follow(game);
  }

  markWaiting() {
    const { game, waiting } = this.sitting;
    const chosen = waiting.map(({ bid }) => bid);
    this.hand.draw(game.hands[0], { chosen, locked: isHeldUp(game) });
  }

  reveal(next) {
    this.markWaiting();
    this.hand.showAdvice();
    return this.board.reveal(next, STEP_MILLISECONDS);
  }

  /** Guards the hand against input that was meant for the last prize. */
  settle() {
    if (!this.sitting.game.outcome) return guard(this.hand.node);
  }

  /** The last card, which leaves no choice. */
  forcedMove() {
    const { game } = this.sitting;
    const [hand] = game.hands;
    return hand.length === 1 && !isHeldUp(game) ? { bid: hand[0] } : null;
  }

  news = () => this.board.news();
  describe = () => this.board.describe();

  focus() {
    (this.board.node.querySelector(".result h2") ?? this.hand.node).focus({ preventScroll: true });
  }

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    const { game, host } = this.sitting;
    if (this.sitting.isBusy && /^\d$/.test(key)) {
      hurry();
      return true;
    }
    if (!game.outcome && this.hand.press(key)) return true;
    if (key !== "c") return this.board.press(key);
    if (!game.outcome) this.coach.toggle();
    else if (this.#hasReview()) this.#review();
    else host.open(game, 0);
    return true;
  }

  pause() {
    this.hand.leave();
  }

  leave() {
    this.hand.leave();
    this.coach.leave();
  }

  #hasReview() {
    const { no_coach: noCoach, rules } = this.sitting.game;
    return !noCoach && rules.players === 2 && !rules.hidden_bids;
  }

  #review() {
    const { game, host } = this.sitting;
    openReview(game, (turn) => host.open(game, turn));
  }

  /** A bid counts only for a prize that is in view. One that comes sooner just skips the reveal. */
  #bid(value) {
    const { game, isBusy } = this.sitting;
    if (isBusy || isHeldUp(game)) return hurry();
    if (game.hands[0].includes(value)) {
      this.sitting.play({ bid: value });
      return;
    }
    const reason = value > game.rules.cards ? `There is no ${value}.` : `The ${value} is spent.`;
    this.board.tell(reason);
    announce(reason);
  }
}

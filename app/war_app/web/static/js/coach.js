// The coach at the table: what the position is worth, and what the figures on the cards mean.

import { api, POLL_MILLISECONDS } from "./api.js";
import { el, fill, percent, progressBar } from "./dom.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";
import { keep, recall } from "./preferences.js";

const SOURCES = {
  perfect: { worth: "expected: a win is 100, a draw 50", bidder: "Perfect" },
  equilibrium: { worth: "expected share of the win", bidder: "the equilibrium" },
  expert: { bidder: "Expert" },
};

/** The advice in words, with a key to the figures on the cards. */
export function adviceLines({ chance, source }) {
  const { worth, bidder } = SOURCES[source];
  return [
    worth ? el("p.chance", el("b", percent(chance)), ` ${worth}`) : el("p.chance", el("b", "Expert’s suggestion"), ", not a solution"),
    el("p.key", el("span.share.most", "%"), ` how often ${bidder} bids a card`),
    worth && el("p.key", el("span.cost", "−"), " what it takes off that expectation"),
  ];
}

export const noCoach = (game) => el("p.key", `No coach here. ${game.no_coach}`);

export class Coach {
  #asking = 0;
  #wanted = recall("coach") === true;
  text = el("div.advice", { role: "status" });
  button = button("Coach", () => this.toggle(), ".coach-toggle", { "aria-keyshortcuts": "C" });

  constructor(hand, board) {
    Object.assign(this, { hand, board });
  }

  toggle() {
    keep("coach", (this.#wanted = !this.#wanted));
    this.follow(this.game);
  }

  follow(game) {
    this.game = game;
    const isOn = this.#wanted && !game.outcome;
    this.board.node.classList.toggle("coached", isOn);
    this.button.setAttribute("aria-pressed", this.#wanted);
    this.hand.showAdvice();
    fill(this.text, isOn && game.no_coach ? noCoach(game) : el("p"));
    const asking = ++this.#asking;
    if (isOn && !game.no_coach && game.solving == null && game.hands[0].length > 1) this.#ask(asking).catch((error) => asking === this.#asking && complain(error));
  }

  leave() {
    this.#asking++;
  }

  async #ask(asking) {
    while (asking === this.#asking) {
      const advice = await api.advice(this.game.id);
      if (asking !== this.#asking || advice.turn !== this.game.turn) return;
      // Screen readers would otherwise read out every step of the progress.
      this.text.setAttribute("aria-live", advice.solving == null ? "polite" : "off");
      this.hand.showAdvice(advice.options);
      if (advice.solving == null) return fill(this.text, adviceLines(advice));
      fill(this.text, progressBar("Solving as you play:", advice.solving));
      await sleep(POLL_MILLISECONDS);
    }
  }
}

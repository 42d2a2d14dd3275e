// The coach at the table: what the position is worth, and what the figures on the cards mean.

import { api, POLL_MILLISECONDS } from "./api.js";
import { el, fill, percent, progressBar } from "./dom.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";
import { keep, recall } from "./preferences.js";

const SOURCES = {
  perfect: { worth: "expected against a perfect rival", rivals: "a perfect rival", bidder: "Perfect" },
  equilibrium: { worth: "share of the win, if all play well", rivals: "good rivals", bidder: "good play" },
  expert: { bidder: "Expert" },
};

/** The advice in words, with a key to the figures on the cards. */
export function adviceLines({ chance, source, is_decided: isDecided }) {
  const { worth, rivals, bidder } = SOURCES[source];
  if (isDecided && chance > 0.5) return [el("p.chance", el("b", "Won"), " if you play well from here"), el("p.key", "Any card will do in this round.")];
  if (isDecided) return [el("p.chance", el("b", "Lost"), ` against ${rivals}`), el("p.key", "The coach assumes no slips, so it has no advice. A real opponent may yet slip.")];
  const figure = chance > 0 && chance < 0.005 ? "<1%" : chance >= 0.995 && chance < 1 ? ">99%" : percent(chance);
  return [
    worth ? el("p.chance", el("b", figure), ` ${worth}`) : el("p.chance", el("b", "Expert’s suggestion"), ", not a solution"),
    el("p.key", el("span.share.most", "%"), ` how often ${bidder} bids a card`),
    worth && el("p.key", el("span.cost", "−"), source === "perfect" ? " its cost; a win is 100%, a draw 50%" : " what it takes off that share"),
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
      this.hand.showAdvice(advice);
      if (advice.solving == null) return fill(this.text, adviceLines(advice));
      fill(this.text, progressBar("Solving as you play:", advice.solving));
      await sleep(POLL_MILLISECONDS);
    }
  }
}

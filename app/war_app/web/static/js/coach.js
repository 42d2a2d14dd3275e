// The coach at the table: what the position is worth, and what the figures on the cards mean.

import { api, POLL_MILLISECONDS } from "./api.js";
import { el, fill, percent, progressBar } from "./dom.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";
import { keep, recall } from "./preferences.js";

const SOURCES = {
  perfect: { worth: "expected against a perfect rival", rivals: "a perfect rival", bidder: "Perfect" },
  equilibrium: { worth: "share of the win, if all follow the coach", rivals: "rivals like the coach", bidder: "the coach" },
  expert: { bidder: "Expert" },
};

/** A chance that isn't certain never reads as 0% or 100%. */
function chanceInWords(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  if (chance >= 0.995 && chance < 1) return ">99%";
  return percent(chance);
}

/** The advice in words, with a key to the figures on the cards. */
export function adviceLines({ chance, source, is_decided: isDecided }) {
  if (source === "forced") return [el("p.key", "The last card is no choice.")];
  const { worth, rivals, bidder } = SOURCES[source];
  if (isDecided && chance > 0.5) {
    return [
      el("p.chance", el("b", "Won"), " if you play well from here"),
      el("p.key", "Any card will do in this round."),
    ];
  }
  if (isDecided) {
    return [
      el("p.chance", el("b", "Lost"), ` against ${rivals}`),
      el("p.key", "The coach assumes no slips, so it has no advice. A real opponent may yet slip."),
    ];
  }

  const mixKey = el("p.key", el("span.share.most", "%"), ` how often ${bidder} bids a card`);
  if (source === "expert") return [el("p.chance", el("b", "Expert’s suggestion"), ", not a solution"), mixKey];
  const costMeaning = source === "perfect" ? " its cost; a win is 100%, a draw 50%" : " what it takes off that share";
  return [
    el("p.chance", el("b", chanceInWords(chance)), ` ${worth}`),
    mixKey,
    el("p.key", el("span.cost", "−"), costMeaning),
  ];
}

export const noCoach = (game) => el("p.key", `No coach here. ${game.no_coach}`);

export class Coach {
  #latestRequest = 0; // An answer to any earlier one is dropped.
  #wanted = recall("coach") === true;
  text = el("div.advice", { role: "status" });
  button = button("Coach", () => this.toggle(), ".coach-toggle", { "aria-keyshortcuts": "C" });

  constructor(hand, board) {
    this.hand = hand;
    this.board = board;
  }

  toggle() {
    this.#wanted = !this.#wanted;
    keep("coach", this.#wanted);
    this.follow(this.game);
  }

  follow(game) {
    this.game = game;
    const isOn = this.#wanted && !game.outcome;
    this.board.node.classList.toggle("coached", isOn);
    this.button.setAttribute("aria-pressed", this.#wanted);
    this.hand.showAdvice();
    fill(this.text, isOn && game.no_coach ? noCoach(game) : el("p"));

    this.#latestRequest++;
    const request = this.#latestRequest;
    const hasChoice = game.solving == null && game.hands[0].length > 1;
    if (!isOn || game.no_coach || !hasChoice) return;
    this.#ask(request).catch((error) => {
      if (request === this.#latestRequest) complain(error);
    });
  }

  leave() {
    this.#latestRequest++;
  }

  async #ask(request) {
    while (request === this.#latestRequest) {
      const advice = await api.advice(this.game.id);
      if (request !== this.#latestRequest || advice.turn !== this.game.turn) return;
      // Screen readers would otherwise read out every step of the progress.
      this.text.setAttribute("aria-live", advice.solving == null ? "polite" : "off");
      this.hand.showAdvice(advice);
      if (advice.solving == null) return fill(this.text, adviceLines(advice));
      fill(this.text, progressBar("Solving as you play:", advice.solving));
      await sleep(POLL_MILLISECONDS);
    }
  }
}

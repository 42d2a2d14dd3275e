// The coach at the table: the chance of winning, and the equilibrium's mix over the hand.

import { api, POLL_MILLISECONDS } from "./api.js";
import { el, fill, percent, progressBar, sleep } from "./dom.js";
import { complain } from "./notices.js";

const RARE = 0.005;

// Once asked for, the coach stays through the next games too.
let wanted = false;

function suggestion(options) {
  const likely = options.filter(({ share }) => share >= RARE).sort((a, b) => b.share - a.share);
  if (likely.length === 1) return `Perfect play bids the ${likely[0].card} here.`;
  return `Perfect play mixes ${likely.length} cards, most often the ${likely[0].card}.`;
}

export class Coach {
  #asking = 0;
  #text = el("div.advice", { role: "status" });
  #button = el("button.coach-toggle", { "aria-keyshortcuts": "C", onclick: () => this.toggle() }, "Coach");
  node = el("div.coach", this.#text, this.#button);

  /** `cards` are the hand's buttons, from card 1 up. */
  constructor(cards) {
    this.cards = cards;
  }

  toggle() {
    wanted = !wanted;
    this.follow(this.game);
  }

  follow(game) {
    this.game = game;
    this.node.hidden = Boolean(game.no_coach || game.outcome);
    this.#button.setAttribute("aria-pressed", wanted);
    this.#showMix([]);
    fill(this.#text);
    const asking = ++this.#asking;
    if (wanted && !this.node.hidden && game.solving == null) this.#ask(asking).catch(complain);
  }

  leave() {
    this.#asking++;
  }

  async #ask(asking) {
    while (asking === this.#asking) {
      const advice = await api.advice(this.game.id);
      if (asking !== this.#asking || advice.turn !== this.game.turn) return;
      // Screen readers would otherwise read out every step of the progress.
      this.#text.setAttribute("aria-live", advice.solving == null ? "polite" : "off");
      if (advice.solving == null) return this.#show(advice);
      fill(this.#text, progressBar("Solving as you play:", advice.solving));
      await sleep(POLL_MILLISECONDS);
    }
  }

  #show({ chance, options }) {
    fill(
      this.#text,
      el("p.chance", el("b", percent(chance)), " to win ", el("span.meter", { "--share": chance })),
      el("p.suggestion", suggestion(options)),
    );
    this.#showMix(options);
  }

  #showMix(options) {
    const most = Math.max(...options.map(({ share }) => share));
    this.cards.forEach((button, place) => {
      const option = options.find(({ card }) => card === place + 1);
      const badge = button.querySelector(".share");
      badge.textContent = option ? percent(option.share) : "";
      badge.className = !option || option.share < RARE ? "share" : option.share === most ? "share most" : "share some";
      button.title = option ? `Perfect play bids it ${percent(option.share)} of the time. Cost: ${(100 * option.cost).toFixed(1)} points of your chance.` : "";
    });
  }
}

// The dialog of rules, which speaks of the game on the table.

import { showDialog } from "./dialogs.js";
import { byId, el, fill } from "./dom.js";
import { USUAL_CARDS } from "./wording.js";

const ORDERS = {
  shuffled: "lie shuffled and face down",
  descending: "come up from the highest to the lowest",
  ascending: "come up from the lowest to the highest",
};

const usualRules = (game) => ({ game, cards: USUAL_CARDS[game], ties: "carry" });

function biddingRules({ game, cards, ties, prize_order: order = "shuffled", hidden_bids: hidden }) {
  const prizes =
    game === "blitz" ? `There are ${cards} prizes of 1 point each.` : `The prizes, 1 to ${cards}, ${ORDERS[order]}.`;
  const showing = hidden
    ? "The bids stay hidden until the game ends: you learn only who took the round."
    : "All are then shown together.";
  return [
    `Everyone holds the cards 1 to ${cards}. ${prizes}`,
    `Each round a prize is turned up, and everyone spends a card on it in secret. ${showing}`,
    ties === "carry"
      ? ["The highest bid takes the ", el("b", "stake"), " as points: the prize, plus any ", el("b", "carry"), "."]
      : ["The highest bid takes the prize, or ", el("b", "stake"), ", as points."],
    ties === "carry"
      ? "Equal highest bids cancel, so the highest bid that stands alone wins. If none does, the stake becomes the next round’s carry. In the last round it is lost."
      : "Any tie for the highest bid discards the prize: nobody gets it, and nothing carries over.",
    "After the last prize, most points wins. Players level on most points share the win, which counts as a draw.",
  ];
}

/** `rules` are those in force, if a game is on the table. */
export function openRules(rules = usualRules("tactic")) {
  for (const game of Object.keys(USUAL_CARDS)) {
    const lines = biddingRules(rules.game === game ? rules : usualRules(game));
    const items = lines.map((line) => el("li", line));
    fill(byId(`rules-${game}`).querySelector("ul"), items);
  }
  byId(`rules-${rules.game}`).open = true;
  showDialog("rules");
}

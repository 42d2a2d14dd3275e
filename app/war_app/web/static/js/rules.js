// The dialog of rules, which speaks of the game on the table.

import { showDialog } from "./dialogs.js";
import { byId, el, fill } from "./dom.js";

const USUAL = { tactic: { game: "tactic", cards: 10, ties: "carry" }, blitz: { game: "blitz", cards: 6, ties: "carry" } };
const ORDERS = { shuffled: "lie shuffled and face down", descending: "come up from the highest to the lowest", ascending: "come up from the lowest to the highest" };

function biddingRules({ game, cards, ties, prize_order: order = "shuffled", hidden_bids: hidden }) {
  return [
    `Everyone holds the cards 1 to ${cards}. ${game === "blitz" ? `There are ${cards} prizes of 1 point each` : `The prizes, 1 to ${cards}, ${ORDERS[order]}`}.`,
    `Each round a prize is turned up, and everyone spends a card on it in secret. ${hidden ? "The bids stay hidden until the game ends: you learn only who took the round." : "All are then shown together."}`,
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
export function openRules(rules = USUAL.tactic) {
  for (const [game, usual] of Object.entries(USUAL)) {
    fill(byId(`rules-${game}`).querySelector("ul"), biddingRules(rules.game === game ? rules : usual).map((line) => el("li", line)));
  }
  byId(`rules-${rules.game}`).open = true;
  showDialog("rules");
}

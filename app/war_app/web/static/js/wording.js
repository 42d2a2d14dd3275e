// Rules and games in a few words, for the table, the menu and the lists.

import { plural } from "./dom.js";

const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

export const USUAL_CARDS = { tactic: 10, blitz: 6 };

/** The rules that differ from the usual ones. */
export function houseRules({ game, cards, ties, prize_order: order, hidden_bids: hidden, objective }) {
  if (game === "classic") return [];
  const phrases = [];
  if (cards !== USUAL_CARDS[game]) phrases.push(`${cards} cards`);
  if (ties === "discard") phrases.push("ties discard the prize");
  if (order && order !== "shuffled") phrases.push(`${order} prizes`);
  if (hidden) phrases.push("hidden bids");
  if (objective === "points") phrases.push("agents play for points");
  return phrases;
}

/** A date or a moment in ISO 8601, in words; empty if it is neither. */
export function dateOf(text) {
  if (Number.isNaN(Date.parse(text))) return "";
  const format = text.includes("T") ? MOMENT : DAY;
  return format.format(new Date(text));
}

export function seatLine(names) {
  return names[0] === "You" ? `against ${names.slice(1).join(", ")}` : `watching ${names.join(", ")}`;
}

/** What tells one game from another in a list. */
export function aboutGame({ rules, date, names, replay }) {
  const phrases = [];
  if (replay) phrases.push("replay");
  if (date) phrases.push(`deal of ${dateOf(date)}`);
  if (rules.game !== "classic") phrases.push(seatLine(names));
  return [...phrases, ...houseRules(rules)];
}

/** Your score and the best rival's; or in a watched game, every seat's. */
export function scoreLine({ standing, watch }) {
  if (watch && standing.length > 2) return standing.join("-");
  const [yours, ...others] = standing;
  return `${yours} to ${Math.max(...others)}`;
}

/** Which game it is, how far it has come, and the score. */
export function aboutUnfinished(game) {
  const { rules, turn } = game;
  const stage = rules.game === "classic" ? `after battle ${turn}` : `round ${turn + 1} of ${rules.cards}`;
  return [...aboutGame(game), stage, scoreLine(game)].join(" · ");
}

export function dailyLine({ done, streak }) {
  const today = done ? "Done today." : "Today’s is still to play.";
  return streak ? `${today} Streak: ${plural(streak, "day")}.` : today;
}

// Rules and games in a few words, for the table, the menu and the lists.

import { plural } from "./dom.js";

const [DAY, MOMENT] = [{ timeZone: "UTC" }, { timeStyle: "short" }].map((more) => new Intl.DateTimeFormat("en", { dateStyle: "medium", ...more }));

export const USUAL_CARDS = { tactic: 10, blitz: 6 };

/** The rules that differ from the usual ones. */
export function houseRules({ game, cards, ties, prize_order: order, hidden_bids: hidden, objective }) {
  if (game === "classic") return [];
  return [
    cards !== USUAL_CARDS[game] && `${cards} cards`,
    ties === "discard" && "ties discard the prize",
    order && order !== "shuffled" && `${order} prizes`,
    hidden && "hidden bids",
    objective === "points" && "agents play for points",
  ].filter(Boolean);
}

/** A date or a moment in ISO 8601, in words; empty if it is neither. */
export const dateOf = (text) => (Number.isNaN(Date.parse(text)) ? "" : (text.includes("T") ? MOMENT : DAY).format(new Date(text)));

export const seatLine = (names) => (names[0] === "You" ? `against ${names.slice(1).join(", ")}` : `watching ${names.join(", ")}`);

/** What tells one game from another in a list. */
export function aboutGame({ rules, date, names, replay }) {
  return [replay && "replay", date && `deal of ${dateOf(date)}`, rules.game !== "classic" && seatLine(names), ...houseRules(rules)].filter(Boolean);
}

export const scoreLine = ({ standing: [own, ...others] }) => `${own} to ${Math.max(...others)}`;

export const stageOf = ({ rules, turn }) => (rules.game === "classic" ? `after battle ${turn}` : `round ${turn + 1} of ${rules.cards}`);

export function dailyLine({ done, streak }) {
  return `${done ? "Done today." : "Today’s is still to play."}${streak ? ` Streak: ${plural(streak, "day")}.` : ""}`;
}

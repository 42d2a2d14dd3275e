// What the tables are built from: cards, name plates and the result.

import { decoration, el, unseen } from "./dom.js";
import { button } from "./input.js";

const UNCUT_NAME = 11; // characters
const KEPT_PART = 6;

/** A card that can turn over. `kind` is "own", "rival" or "prize"; with no `face`, only its back shows. */
export function card(face, kind, { down = face == null } = {}) {
  const front = el("span.front", face != null && [el("i", face), el("b", face), el("i", face)]);
  return decoration(el(`span.card.${kind}${down ? ".down" : ""}`, el("span.back"), front));
}

/** Turns up a card that was laid face down. Reading its size first makes the turn start from the back. */
export function turnUp(node) {
  node.getBoundingClientRect();
  if (node.textContent) node.classList.remove("down");
}

export const emptyPlace = () => el("span.place");

/** A name that gives way where space is short, all but the part that tells it from the likest of the table's `names`. */
export function nameTag(name, names = []) {
  const letters = [...name];
  if (letters.length <= UNCUT_NAME) return el("span.name", name);
  const shared = (other) => [...other].findIndex((letter, place) => letter !== letters[place]);
  const differs = Math.max(...names.filter((other) => other !== name).map(shared));
  const isAlike = differs >= 2 || names.some((other) => other !== name && other.endsWith(letters.slice(-KEPT_PART).join("")));
  const from = Math.min(isAlike ? Math.max(differs - 2, 0) : Infinity, letters.length - KEPT_PART);
  const parts = [letters.slice(0, from), letters.slice(from, from + KEPT_PART), letters.slice(from + KEPT_PART)];
  return el("span.name.long", { title: name }, parts.map((part, place) => part.length > 0 && el(place === 1 ? "span.kept" : "span", part.join(""))));
}

export const fate = (round, seat) => (seat === round.taker ? "took" : round.cancelled.includes(seat) ? "cancelled" : "beaten");

/** A seat's name and its count of points or cards. */
export function plate(names, seat, count, unit, { won = false } = {}) {
  const name = names[seat];
  return el(
    `div.plate.seat-${seat}${won ? ".won" : ""}`,
    decoration(el("span.avatar", won ? "★" : [...name][0].toUpperCase())),
    nameTag(name, names),
    el("span.count", count, unseen(` ${unit}`)),
  );
}

export const verdict = (game) => (game.watch ? game.who_won.slice(0, -1) : `You ${game.outcome}`);

/** The end of a game. `actions` maps each button's label to its handler; the first is the main one. */
export function result(game, lines, actions) {
  const buttons = Object.entries(actions).map(([label, action], place) => action && button(label, action, place ? "" : ".primary"));
  return el(
    `div.result.${game.watch ? "watched" : game.outcome}`,
    el("h2", { tabindex: -1 }, verdict(game)),
    lines.map((line) => line && (line instanceof Node ? line : el("p", line))),
    el("div.buttons", buttons),
  );
}

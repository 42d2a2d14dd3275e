// What the tables are built from: cards, name plates and the result.

import { classesIf, decoration, el, unseen } from "./dom.js";
import { button } from "./input.js";

const UNCUT_NAME = 11; // characters
const KEPT_PART = 6;

/** A card that can turn over. `kind` is "own", "rival" or "prize"; with no `face`, only its back shows. */
export function card(face, kind, { down = face == null } = {}) {
  const front = el("span.front", face != null && [el("i", face), el("b", face), el("i", face)]);
  return decoration(el(`span.card.${kind}${classesIf({ down })}`, el("span.back"), front));
}

/** Turns up a card that was laid face down. Reading its size first makes the turn start from the back. */
export function turnUp(node) {
  node.getBoundingClientRect();
  if (node.textContent) node.classList.remove("down");
}

export const emptyPlace = () => el("span.place");

/** Where the part of a name starts that tells it from the most similar of the `others`. By default it is the end. */
function startOfKeptPart(letters, others) {
  const latestStart = letters.length - KEPT_PART;
  const firstDifference = (other) => [...other].findIndex((letter, place) => letter !== letters[place]);
  const commonStart = Math.max(...others.map(firstDifference));
  const ending = letters.slice(latestStart).join("");

  const isAlike = commonStart >= 2 || others.some((other) => other.endsWith(ending));
  if (!isAlike) return latestStart;
  return Math.min(Math.max(commonStart - 2, 0), latestStart);
}

/** A name that gives way where space is short, all but the part that tells it from the table's other `names`. */
export function nameTag(name, names = []) {
  const letters = [...name];
  if (letters.length <= UNCUT_NAME) return el("span.name", name);

  const others = names.filter((other) => other !== name);
  const start = startOfKeptPart(letters, others);
  const before = letters.slice(0, start).join("");
  const kept = letters.slice(start, start + KEPT_PART).join("");
  const after = letters.slice(start + KEPT_PART).join("");
  const parts = [before && el("span", before), el("span.kept", kept), after && el("span", after)];
  return el("span.name.long", { title: name }, parts);
}

/** What became of a seat's bid, as the name of a class. */
export function fate(round, seat) {
  if (seat === round.taker) return "took";
  return round.cancelled.includes(seat) ? "cancelled" : "beaten";
}

/** A seat's name and its count of points or cards. */
export function plate(names, seat, count, unit, { won = false } = {}) {
  const name = names[seat];
  return el(
    `div.plate.seat-${seat}${classesIf({ won })}`,
    decoration(el("span.avatar", won ? "★" : [...name][0].toUpperCase())),
    nameTag(name, names),
    el("span.count", count, unseen(` ${unit}`)),
  );
}

export const verdict = (game) => (game.watch ? game.who_won.slice(0, -1) : `You ${game.outcome}`);

/** The end of a game. `actions` maps each button's label to its handler; the first is the main one. */
export function result(game, lines, actions) {
  const paragraphs = lines.filter(Boolean).map((line) => (line instanceof Node ? line : el("p", line)));
  const buttons = Object.entries(actions).map(([label, action], place) =>
    button(label, action, classesIf({ primary: place === 0 })),
  );
  return el(
    `div.result.${game.watch ? "watched" : game.outcome}`,
    el("h2", { tabindex: -1 }, verdict(game)),
    paragraphs,
    el("div.buttons", buttons),
  );
}

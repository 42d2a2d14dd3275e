// What the tables are built from: cards, name plates and the result.

import { byId, decoration, el, fill, unseen } from "./dom.js";
import { button } from "./input.js";

const UNCUT_NAME = 11; // characters
const KEPT_ENDING = 6;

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

/** A name that gives way in its middle where space is short, since runs and seats differ in their endings. */
export function nameTag(name) {
  const letters = [...name];
  if (letters.length <= UNCUT_NAME) return el("span.name", name);
  const [start, end] = [letters.slice(0, -KEPT_ENDING), letters.slice(-KEPT_ENDING)];
  return el("span.name.long", { title: name }, el("span", start.join("")), el("span", end.join("")));
}

/** A seat's name and its count of points or cards. */
export function plate(name, seat, count, unit, { won = false } = {}) {
  return el(
    `div.plate.seat-${seat}${won ? ".won" : ""}`,
    decoration(el("span.avatar", won ? "★" : [...name][0].toUpperCase())),
    nameTag(name),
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

/** Fills the panel beside the table. `keys` are pairs such as `["F", "flip"]`. */
export function setUpRecord(title, keys) {
  for (const id of ["record-title", "log-title"]) fill(byId(id), title);
  fill(byId("keys"), [...keys, ["M", "menu"]].map(([key, meaning]) => el("span", el("kbd", key), ` ${meaning}`)));
}

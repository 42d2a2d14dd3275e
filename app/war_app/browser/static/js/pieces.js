// What both tables are built from: cards, name plates and the result.

import { decoration, el, singleClick, unseen } from "./dom.js";

/** A card that can turn over. `kind` is "own", "rival" or "prize"; with no `face`, only its back shows. */
export function card(face, kind, { down = face == null } = {}) {
  const front = el("span.front", face != null && [el("i", face), el("b", face), el("i", face)]);
  return decoration(el(`span.card.${kind}${down ? ".down" : ""}`, el("span.back"), front));
}

/** Turns up a card that was laid face down. Reading its size first makes the turn start from the back. */
export function turnUp(node) {
  node.getBoundingClientRect();
  node.classList.remove("down");
}

export const emptyPlace = () => el("span.place");

/** A seat's name and its count of points or cards. */
export function plate(game, seat, count, unit) {
  const name = game.names[seat];
  return el(
    `div.plate.seat-${seat}`,
    decoration(el("span.avatar", game.winners.includes(seat) ? "★" : [...name][0].toUpperCase())),
    el("span.name", { title: name }, name),
    el("span.count", count, unseen(` ${unit}`)),
  );
}

export const verdict = (game) => `You ${game.outcome}`;

/** The end of a game. `actions` maps each button's label to its handler; the first is the main one. */
export function result(game, detail, actions) {
  const buttons = Object.entries(actions).map(([label, action], place) =>
    el(place ? "button" : "button.primary", { onclick: singleClick(action) }, label),
  );
  return el(
    `div.result.${game.outcome}`,
    el("h2", { tabindex: -1 }, verdict(game)),
    el("p", detail),
    el("div.buttons", buttons),
  );
}

/** A line of help such as `keyHelp(["F", "flip"], ["A", "autoplay"])`. */
export const keyHelp = (...keys) => keys.map(([key, meaning]) => el("span", el("kbd", key), ` ${meaning}`));

// The human's cards: choosing one by touch, by the arrows or by its number, and the coach's figures on each.

import { el, fill, finePercent, percent, upTo } from "./dom.js";
import { button, follows } from "./input.js";
import { card } from "./pieces.js";

const SECOND_DIGIT_MILLISECONDS = 700;
const ENDS_TYPING = ["enter", "escape", "backspace"];
const RARE = 0.005;
export const NO_COST = 1e-5; // The solver's rounding is below this.

/** A cost as it stands on a card, where there is no room for the percent sign. */
function costLabel(cost) {
  const figure = finePercent(cost).replace("%", "");
  return figure.startsWith("<") ? figure : `−${figure}`;
}

function mixClasses(option, highestProbability) {
  if (!option || option.share < RARE) return "share";
  return option.share === highestProbability ? "share most" : "share some";
}

export class Hand {
  #typing = null;
  #lastChosen = -1; // its place in the hand

  /** `bid` is called with the value of each card that is chosen. */
  constructor(count, bid) {
    this.bid = bid;
    this.cards = upTo(count).map((value) => {
      const parts = [card(value, "own"), el("span.share"), el("span.cost")];
      return button(parts, () => this.#choose(value), ".hand-card", { "aria-label": `Bid ${value}` });
    });
    this.node = el("div.hand", { role: "group", tabindex: -1, "aria-label": "Your hand" }, this.cards);
  }

  /** The cards `chosen` are lifted. A card that can't be bid gives its focus to the hand, where Enter bids nothing. */
  draw(held, { chosen = [], locked = false } = {}) {
    this.cards.forEach((cardButton, place) => {
      const isSpent = !held.includes(place + 1);
      const isChosen = chosen.includes(place + 1);
      const isDisabled = isSpent || isChosen || locked;
      if (isDisabled && cardButton === document.activeElement) this.node.focus({ preventScroll: true });
      cardButton.classList.toggle("spent", isSpent);
      cardButton.classList.toggle("chosen", isChosen && !isSpent);
      cardButton.disabled = isDisabled;
    });
  }

  /** In a decided game the coach's mix means nothing, so it is left out. */
  showAdvice(advice) {
    const options = advice?.options && !advice.is_decided ? advice.options : [];
    const highestProbability = Math.max(...options.map((option) => option.share));
    this.cards.forEach((cardButton, place) => {
      const option = options.find((candidate) => candidate.card === place + 1);
      const [, howOften, cost] = cardButton.children;
      fill(howOften, option && percent(option.share));
      fill(cost, option?.cost > NO_COST && costLabel(option.cost));
      howOften.className = mixClasses(option, highestProbability);
      const spoken = option ? `The coach bids it ${howOften.textContent} of the time. ${cost.textContent}` : "";
      cardButton.setAttribute("aria-description", spoken);
    });
  }

  /** Handles a key, and says whether it was the hand's. With ten cards or more, a 1 waits for a second digit. */
  press(key) {
    const isDigit = /^\d$/.test(key);
    const hasTens = this.cards.length >= 10;
    const endsNumber = isDigit || ENDS_TYPING.includes(key);
    const afterOne = endsNumber && this.#stopTyping();
    // If a number's 1 came too soon to count, the rest of it mustn't pass for another card.
    if (hasTens && endsNumber && !afterOne && follows("1", SECOND_DIGIT_MILLISECONDS)) return true;

    if (afterOne && isDigit) this.#choose(10 + Number(key));
    else if (afterOne && key === "enter") this.#choose(1);
    else if (key === "1" && hasTens) this.#startTyping();
    else if (key === "0") this.#choose(10);
    else if (isDigit) this.#choose(Number(key));
    else if (key === "arrowleft") this.#moveFocus(-1);
    else if (key === "arrowright") this.#moveFocus(1);
    else return afterOne;
    return true;
  }

  leave() {
    this.#stopTyping();
  }

  #choose(value) {
    this.#stopTyping();
    this.#lastChosen = Math.min(value, this.cards.length) - 1;
    this.bid(value);
  }

  #startTyping() {
    this.node.focus({ preventScroll: true });
    this.node.classList.add("typing");
    this.#typing = setTimeout(() => this.#choose(1), SECOND_DIGIT_MILLISECONDS);
  }

  #stopTyping() {
    const wasTyping = this.#typing != null;
    clearTimeout(this.#typing);
    this.#typing = null;
    this.node.classList.remove("typing");
    return wasTyping;
  }

  /** Focuses the next card that can be bid, going round the ends. `step` is 1 or -1. */
  #moveFocus(step) {
    let from = this.cards.indexOf(document.activeElement);
    if (from < 0) from = this.#lastChosen;
    if (from < 0) from = step > 0 ? -1 : 0; // so that the first step lands on an end

    for (const distance of upTo(this.cards.length)) {
      const next = this.cards.at((from + step * distance) % this.cards.length);
      if (!next.disabled) {
        next.focus();
        return;
      }
    }
  }
}

// The human's cards: choosing one by touch, by the arrows or by its number, and the coach's figures on each.

import { el, fill, finePercent, percent, upTo } from "./dom.js";
import { button } from "./input.js";
import { card } from "./pieces.js";

const SECOND_DIGIT_MILLISECONDS = 700;
const ENDS_TYPING = ["enter", "escape", "backspace"];
const RARE = 0.005;
export const NO_COST = 1e-5; // The solver's rounding is below this.

export class Hand {
  #typing = null;
  #cursor = -1;

  /** `bid` is called with the value of each card that is chosen. */
  constructor(count, bid) {
    this.bid = bid;
    this.cards = upTo(count).map((value) =>
      button([card(value, "own"), el("span.share"), el("span.cost")], () => this.#choose(value), ".hand-card", { "aria-label": `Bid ${value}` }),
    );
    this.node = el("div.hand", { role: "group", tabindex: -1, "aria-label": "Your hand" }, this.cards);
  }

  /** The cards `chosen` are lifted. A card that can't be bid gives its focus to the hand, where Enter bids nothing. */
  draw(held, { chosen = [], locked = false } = {}) {
    this.cards.forEach((each, place) => {
      const [isSpent, isChosen] = [!held.includes(place + 1), chosen.includes(place + 1)];
      if ((isSpent || isChosen || locked) && each === document.activeElement) this.node.focus({ preventScroll: true });
      each.classList.toggle("spent", isSpent);
      each.classList.toggle("chosen", isChosen && !isSpent);
      each.disabled = isSpent || isChosen || locked;
    });
  }

  /** In a decided game the coach's mix means nothing, so it is left out. */
  showAdvice(advice) {
    const options = (!advice?.is_decided && advice?.options) || [];
    const most = Math.max(...options.map(({ share }) => share));
    this.cards.forEach((each, place) => {
      const option = options.find(({ card: value }) => value === place + 1);
      const [, share, cost] = each.children;
      fill(share, option && percent(option.share));
      fill(cost, option?.cost > NO_COST && `−${finePercent(option.cost).slice(0, -1)}`.replace("−<", "<"));
      share.className = !option || option.share < RARE ? "share" : option.share === most ? "share most" : "share some";
      each.setAttribute("aria-description", option ? `The coach bids it ${share.textContent} of the time. ${cost.textContent}` : "");
    });
  }

  /** Handles a key, and says whether it was the hand's. With ten cards or more, a 1 waits for a second digit. */
  press(key) {
    const isDigit = /^\d$/.test(key);
    const afterOne = (isDigit || ENDS_TYPING.includes(key)) && this.#stopTyping();
    if (afterOne && isDigit) this.#choose(10 + Number(key));
    else if (afterOne && key === "enter") this.#choose(1);
    else if (key === "1" && this.cards.length >= 10) this.#startTyping();
    else if (isDigit) this.#choose(Number(key) || 10);
    else if (key === "arrowleft" || key === "arrowright") this.#moveFocus(key === "arrowright" ? 1 : -1);
    else return afterOne;
    return true;
  }

  leave() {
    this.#stopTyping();
  }

  #choose(value) {
    this.#stopTyping();
    this.#cursor = Math.min(value, this.cards.length) - 1;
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

  #moveFocus(step) {
    const focused = this.cards.indexOf(document.activeElement);
    const from = focused >= 0 ? focused : this.#cursor >= 0 ? this.#cursor : Math.min(-step, 0);
    const inTurn = this.cards.map((_, places) => this.cards.at((from + step * (places + 1)) % this.cards.length));
    inTurn.find((each) => !each.disabled)?.focus();
  }
}

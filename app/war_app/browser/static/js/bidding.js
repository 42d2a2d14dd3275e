// The table of Tactic and Blitz War.

import { Coach } from "./coach.js";
import { announce, beat, byId, decoration, el, fill, plural, progressBar, singleClick, unseen } from "./dom.js";
import { card, emptyPlace, keyHelp, plate, result, turnUp, verdict } from "./pieces.js";
import { openReview } from "./review.js";

const upTo = (count) => Array.from({ length: count }, (_, place) => place + 1);
const fate = (round, seat) => (seat === round.taker ? "took" : round.cancelled.includes(seat) ? "cancelled" : "beaten");

export class BiddingTable {
  #cards = [];
  #opponents = el("div.opponents");
  #centre = el("div.centre");
  #bids = el("div.bids");
  #story = el("p.story");
  #you = el("div.you");

  /** `host` plays the moves and deals again: see main.js. */
  constructor(game, host) {
    this.host = host;
    this.#cards = upTo(game.rules.cards).map((value) =>
      el(
        "button.hand-card",
        { "aria-label": `Bid ${value}`, onclick: singleClick(() => this.#bid(value)) },
        card(value, "own"),
        el("span.share"),
      ),
    );
    this.coach = new Coach(this.#cards);
    const { cards, players } = game.rules;
    const shape = { "--cards": cards, "--columns": cards > 6 ? Math.ceil(cards / 2) : cards };
    this.node = el(
      `div.bidding${players > 4 ? ".crowded" : ""}`,
      this.#opponents,
      el("div.middle", el("div.play", this.#centre, this.#bids), this.#story),
      el("div.near", this.#you, this.coach.node),
      el("div.hand", { role: "group", "aria-label": "Your hand", ...shape }, this.#cards),
    );
    byId("record-title").textContent = "Rounds so far";
    const keys = [[`1–${Math.min(cards, 10) % 10}`, "bid"], ["← →", "choose"], ...(game.no_coach ? [] : [["C", "coach"]]), ["M", "menu"]];
    fill(byId("keys"), keyHelp(...keys));
  }

  draw(game, { freshPrize = false } = {}) {
    this.game = game;
    const last = game.rounds.at(-1);
    byId("stage").textContent = game.outcome ? "Final" : `Round ${game.turn + 1} of ${game.rules.cards}`;
    this.node.classList.toggle("over", Boolean(game.outcome));
    this.#drawSeats(game);
    this.#drawCentre(game, freshPrize);
    this.#drawBids(game, last, last ? "Last round" : "Bids");
    this.#markBids(last);
    this.#drawHand(game);
    this.#drawRecord(game);
    if (game.solving != null) fill(this.#story, progressBar("Your opponent is solving the game, just this once:", game.solving));
    else fill(this.#story, game.obstacle || (last?.story ?? "Pick a card. The highest bid takes the stake."));
    this.coach.follow(game);
  }

  /** The bids are laid, turn over together and are judged. Then the next prize comes up. */
  async reveal(next) {
    const round = next.rounds.at(-1);
    this.#cards[round.bids[0] - 1].classList.add("spent");
    fill(this.#story);
    const laid = this.#drawBids(next, round, "Bids", { down: true });
    await beat(380);
    laid.forEach(turnUp);
    await beat(420);
    this.#markBids(round);
    this.#drawSeats(next);
    fill(this.#story, round.story);
    await beat(650);
    if (this.gone) return;
    this.draw(next, { freshPrize: true });
    const bids = next.names.map((name, seat) => `${name} bid ${round.bids[seat]}`).join(", ");
    announce(`${bids}. ${round.story} ${this.describe()}`);
  }

  describe() {
    const { names, standing, outcome, turn, prize, carry } = this.game;
    const scores = `Scores: ${names.map((name, seat) => `${name} ${standing[seat]}`).join(", ")}.`;
    if (outcome) return `${verdict(this.game)}. ${scores}`;
    return `${scores} Round ${turn + 1}: the prize is ${prize}${carry ? `, with a carry of ${carry}` : ""}.`;
  }

  focus() {
    (this.node.querySelector(".result h2") ?? this.#cards.find((each) => !each.disabled))?.focus({ preventScroll: true });
  }

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    if (/^\d$/.test(key)) this.#bid(Number(key) || 10);
    else if (key === "arrowleft" || key === "arrowright") this.#moveFocus(key === "arrowright" ? 1 : -1);
    else if (key === "c" && !this.game.no_coach) this.game.outcome ? openReview(this.game) : this.coach.toggle();
    else return false;
    return true;
  }

  leave() {
    this.gone = true;
    this.coach.leave();
  }

  #bid(value) {
    const button = this.#cards[value - 1];
    if (button && !button.disabled) this.host.move({ bid: value });
    else if (button && !this.game.hands[0].includes(value)) announce(`The ${value} is spent.`);
  }

  #moveFocus(step) {
    const playable = this.#cards.filter((each) => !each.disabled);
    const place = playable.indexOf(document.activeElement);
    playable.at(place < 0 ? Math.min(step, 0) : (place + step) % playable.length)?.focus();
  }

  #drawSeats(game) {
    const seats = game.hands.map((hand, seat) => {
      const pips = upTo(game.rules.cards).map((value) => el(hand.includes(value) ? "span" : "span.spent", value));
      return el(
        "div.opponent",
        plate(game, seat, game.standing[seat], "points"),
        decoration(el("div.pips", { "--cards": game.rules.cards }, pips)),
        unseen(`Holds ${hand.join(", ") || "nothing"}.`),
      );
    });
    fill(this.#opponents, seats.slice(1));
    fill(this.#you, plate(game, 0, game.standing[0], "points"));
  }

  #drawCentre(game, freshPrize) {
    if (game.outcome) {
      const actions = { "Play again": () => this.host.dealAgain() };
      if (!game.no_coach) actions.Review = () => openReview(game);
      const [own, ...others] = game.standing;
      const shared = game.outcome === "draw" && others.length > 1 ? ", a shared win" : "";
      return fill(this.#centre, result(game, `${plural(own, "point")} to ${Math.max(...others)}${shared}`, actions));
    }
    const prize = card(game.prize, "prize", { down: freshPrize });
    const sum = game.carry ? [`Prize ${game.prize} + `, el("em", `carry ${game.carry}`)] : `Prize ${game.prize}, no carry`;
    const toCome = game.to_come.map((value) => el("span", value, unseen(", ")));
    fill(
      this.#centre,
      el("div.prizes", game.to_come.length ? card(null, "prize") : emptyPlace(), prize),
      el(
        "div.stake",
        el("p.label", "Stake"),
        el("p.amount", game.prize + game.carry),
        el("p.sum", sum),
        el("p.label", toCome.length ? "To come" : "The last prize"),
        el("p.to-come", toCome),
      ),
    );
    turnUp(prize);
  }

  #drawBids(game, round, label, { down = false } = {}) {
    const laid = game.names.map((_, seat) => (round ? card(round.bids[seat], seat ? "rival" : "own", { down }) : emptyPlace()));
    const slots = laid.map((each, seat) => el("div.bid", each, el("span.name", game.names[seat])));
    fill(decoration(this.#bids), el("p.label", label), el(down ? "div.slots.laying" : "div.slots", slots));
    return laid;
  }

  #markBids(round) {
    if (round) this.#bids.querySelectorAll(".bid").forEach((slot, seat) => slot.classList.add(fate(round, seat)));
  }

  #drawHand(game) {
    const focused = this.#cards.indexOf(document.activeElement);
    this.#cards.forEach((button, place) => {
      const spent = !game.hands[0].includes(place + 1);
      button.classList.toggle("spent", spent);
      button.disabled = spent || game.solving != null || Boolean(game.obstacle);
    });
    if (focused >= 0 && this.#cards[focused].disabled) {
      const nearestFirst = [...this.#cards.slice(focused), ...this.#cards.slice(0, focused).reverse()];
      nearestFirst.find((each) => !each.disabled)?.focus({ preventScroll: true });
    }
  }

  #drawRecord(game) {
    const lines = game.rounds.map((round, place) => {
      const bids = round.bids.map((bid, seat) =>
        el(`span.chip.${fate(round, seat)}`, { title: game.names[seat] }, unseen(`${game.names[seat]} bid `), bid),
      );
      const taken = round.taker == null ? `${round.stake} ${round.carried ? "carried" : "lost"}` : `${game.names[round.taker]} +${round.stake}`;
      return el(
        round.taker === 0 ? "li.yours" : "li",
        decoration(el("span.number", place + 1)),
        el("span.chip.gold", unseen("Prize "), round.prize),
        el("span.chips", bids),
        el("span.taken", taken),
      );
    });
    fill(byId("record"), lines.length ? lines.reverse() : el("li.empty", "Each round’s prize and bids will show here."));
  }
}

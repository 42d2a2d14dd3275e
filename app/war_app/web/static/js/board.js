// The felt of Tactic and Blitz War: the seats, the stake, the bids and the result. Playing, watching and stepping
// through a past game each put their own controls under it.

import { showDialog } from "./dialogs.js";
import { byId, classesIf, decoration, el, fill, percent, plural, progressBar, prose, unseen, upTo } from "./dom.js";
import { onPress } from "./input.js";
import { beat, hurry } from "./motion.js";
import { card, emptyPlace, fate, nameTag, plate, result, turnUp, verdict } from "./pieces.js";
import { houseRules } from "./wording.js";

const MOST_BIDS_IN_THE_MIDDLE = 4; // With more seats, each bid lies at its seat.
const SHAPES = [
  { shape: "wide", advice: "beside" },
  { shape: "tall", advice: "below" },
  { shape: "wide", advice: "below" },
  { shape: "low", advice: "beside" },
];
const GROWTH = { "--air": 2.4, "--hand": 1.6, "--centre": 2.1, "--pips": 1.5, "--broad": 1.25 };
const GROWTH_WITHOUT_A_HAND = { "--air": 3, "--pips": 2, "--centre": 2.1 };

export class Board {
  /** Where the rivals' cards can't be read at their seats, a tap opens them. */
  lastResort = { hands: "closed" };
  /** The human's plate, for the table to place. */
  you = el("div.you");
  #seats = onPress(el("ol.seats"), () => {
    if (this.#isRevealing || !this.#openHands()) hurry();
  });
  #centre = el("div.centre");
  #bids = decoration(el("div.bids"));
  #story = el("p.story");
  #slots;
  #position;
  #isRevealing = false;

  constructor(game) {
    const { players } = game.rules;
    this.game = game;
    this.growth = game.watch ? GROWTH_WITHOUT_A_HAND : GROWTH;
    this.crowded = players > MOST_BIDS_IN_THE_MIDDLE;
    this.#slots = game.names.map((_, seat) => decoration(el(`div.bid.seat-${seat}`)));

    const house = houseRules(game.rules);
    if (game.replay) house.push("a replay, which doesn’t count");
    const handsHint = decoration(el("span.hands-hint", "Tap a seat to see the cards"));
    const classes = classesIf({ crowded: this.crowded, watched: game.watch, duel: players === 2 });
    this.node = el(
      `div.table.bidding${classes}`,
      { "--cards": game.rules.cards },
      el("p.house", house.length > 0 && el("span", house.join(" · ")), handsHint),
      this.#seats,
      el("div.middle", el("div.play", this.#centre, !this.crowded && this.#bids), this.#story),
    );
  }

  get arrangements() {
    const { cards } = this.game.rules;
    const seats = this.#seats.children.length;
    const seatColumnCounts = new Set([1, 2, 4, 8].map((rows) => Math.min(Math.ceil(seats / rows), 4)));
    const handColumnCounts = cards > 6 ? [cards, Math.ceil(cards / 2)] : [cards];

    const arrangements = [];
    for (const handColumns of handColumnCounts) {
      for (const seatColumns of seatColumnCounts) {
        for (const shape of SHAPES) {
          arrangements.push({ ...shape, hands: "open", "--seat-columns": seatColumns, "--hand-columns": handColumns });
        }
      }
    }
    return arrangements;
  }

  /** The game as it stands, with the last round's bids; at its end, the result with these `actions`. */
  drawGame(game, { fresh, actions } = {}) {
    const last = game.rounds.at(-1);
    this.game = game;
    this.node.classList.toggle("over", Boolean(game.outcome));
    fill(byId("stage"), game.outcome ? "Final" : `Round ${game.turn + 1} of ${game.rules.cards}`);
    this.drawPosition(game, { fresh, ended: game.outcome });
    if (game.outcome) fill(this.#centre, result(game, this.#closingLines(), actions));
    this.drawBids(last, last ? "Last round" : "Bids");
    this.tell(storyOf(game));
  }

  drawPosition(position, { fresh = false, ended = false } = {}) {
    this.#position = ended ? null : position;
    this.#isRevealing = false;
    this.#drawSeats(position, ended);
    if (ended) {
      byId("hands").close();
    } else {
      this.#drawStake(position, fresh);
      if (byId("hands").open) this.#drawHands();
    }
  }

  drawBids(round, label, { down = false } = {}) {
    this.#slots.forEach((slot, seat) => {
      const { names, watch } = this.game;
      const kind = seat === 0 && !watch ? "own" : "rival";
      // A bid of 0 is hidden, and its card has no face.
      const laid = round ? card(round.bids[seat] || null, kind, down ? { down } : {}) : emptyPlace();
      fill(slot, laid, !this.crowded && nameTag(names[seat], names));

      slot.className = `bid seat-${seat}`;
      if (down) slot.classList.add("laying");
      else if (round) slot.classList.add(fate(round, seat));
    });
    if (!this.crowded) fill(this.#bids, el("p.label", label), el("div.slots", this.#slots));
  }

  tell(...story) {
    fill(this.#story, story);
  }

  /** The bids are laid, turn over together and are judged. */
  async reveal(next, step) {
    const round = next.rounds.at(-1);
    this.#isRevealing = true;
    this.node.style.setProperty("--turn", `${step}ms`);
    this.tell(el("span.hint", "Tap to skip"));
    this.drawBids(round, "Bids", { down: true });
    await beat(step);
    this.#slots.forEach((slot) => turnUp(slot.firstChild));
    await beat(1.1 * step);
    this.#slots.forEach((slot, seat) => slot.classList.add(fate(round, seat)));
    for (const count of this.node.querySelectorAll(".plate .count")) {
      count.firstChild.data = next.standing[count.dataset.seat];
    }
    this.tell(round.story);
    await beat(1.7 * step);
  }

  /** Handles a key, and says whether it was the board's. */
  press = (key) => key === "h" && this.#openHands();

  /** The last round, for screen readers. */
  news() {
    const { names, rounds } = this.game;
    const { bids, story } = rounds.at(-1);
    const shown = [];
    names.forEach((name, seat) => {
      if (bids[seat]) shown.push(`${name} bid ${bids[seat]}`);
    });
    return `${shown.join(", ")}. ${story}`;
  }

  describe() {
    const { names, standing, outcome, turn, prize, carry } = this.game;
    const scores = names.map((name, seat) => `${name} ${standing[seat]}`).join(", ");
    if (outcome) return `${verdict(this.game)}. Scores: ${scores}.`;
    const withCarry = carry ? `, with a carry of ${carry}` : "";
    return `Scores: ${scores}. Round ${turn + 1}: the prize is ${prize}${withCarry}.`;
  }

  #isAgent(seat) {
    return seat > 0 || this.game.watch;
  }

  #closingLines() {
    const { standing, outcome, who_won: whoWon, watch, notes } = this.game;
    const [yours, ...others] = standing;
    const lines = [];
    if (!watch) {
      const needsNames = others.length > 1 && outcome !== "win";
      lines.push(needsNames ? whoWon : `${plural(yours, "point")} to ${Math.max(...others)}`);
    }
    if (notes.length > 0) lines.push(el("p.note", notes[0]));
    return lines;
  }

  #openHands() {
    if (this.node.dataset.hands !== "closed" || !this.#position) return false;
    this.#drawHands();
    showDialog("hands");
    return true;
  }

  #drawHands() {
    const { names, rules } = this.game;
    const lines = [];
    names.forEach((name, seat) => {
      if (this.#isAgent(seat)) lines.push(el(`li.seat-${seat}`, el("b", name), this.#pips(this.#position, seat)));
    });
    fill(byId("hands-body"), el("ul.hands", { "--cards": rules.cards }, lines));
  }

  /** During play the human sits apart from the list of seats. At the end that list is the standings. */
  #drawSeats(position, ended) {
    const seats = this.game.names.map((_, seat) => this.#seat(position, seat, ended));
    if (ended) seats.sort((one, other) => one.rank - other.rank);
    const nodes = seats.map(({ node }) => node);

    const sitsApart = !this.game.watch && !ended;
    fill(this.you, sitsApart && nodes[0]);
    this.#seats.setAttribute("aria-label", ended ? "Standings" : "Seats");
    fill(this.#seats, sitsApart ? nodes.slice(1) : nodes);
  }

  #seat(position, seat, ended) {
    const { names, winners } = this.game;
    const score = position.standing[seat];
    const rank = 1 + position.standing.filter((other) => other > score).length;

    const namePlate = plate(names, seat, score, "points", { won: ended && winners.includes(seat) });
    namePlate.querySelector(".count").dataset.seat = seat;
    const place = ended && el("span.rank", unseen("Place "), rank);
    const row = el("div.row", place, namePlate, this.crowded && this.#slots[seat]);

    const tag = ended || this.#isAgent(seat) ? "li" : "div";
    const pips = !ended && this.#isAgent(seat) && this.#pips(position, seat);
    return { rank, node: el(`${tag}.seat.seat-${seat}`, row, pips) };
  }

  /** A seat's cards in small, and in a watched game its mix. Hidden cards are 0, so only their number shows. */
  #pips({ hands, mixes }, seat) {
    const hand = hands[seat];
    const mix = mixes?.[seat];
    const isHidden = hand.includes(0);
    const pips = upTo(this.game.rules.cards).map((value) => {
      const isHeld = isHidden ? value <= hand.length : hand.includes(value);
      const classes = classesIf({ spent: !isHeld, hidden: isHidden && isHeld });
      const probability = isHeld && mix ? mix[value - 1] : 0;
      return el(`span.pip${classes}`, el("b", !isHidden && value), mixes !== undefined && mixBar(probability, mix));
    });

    const cards = hand.map((value) => (mix ? `${value} at ${percent(mix[value - 1])}` : value));
    const spoken = isHidden ? plural(hand.length, "hidden card") : cards.join(", ");
    return [decoration(el("div.pips", pips)), unseen(`Holds ${spoken}.`)];
  }

  #drawStake({ prize, carry, to_come: toCome }, fresh) {
    const { ties, prize_order: order } = this.game.rules;
    const turned = card(prize, "prize", { down: fresh });
    const deck = toCome.length ? card(null, "prize") : emptyPlace();

    let sum = `Prize ${prize}`;
    if (carry) sum = [`Prize ${prize} + `, el("em", `carry ${carry}`)];
    else if (ties === "carry") sum = `Prize ${prize}, no carry`;

    let label = "To come";
    if (toCome.length === 0) label = "The last prize";
    else if (order) label = "To come, in order";
    const prizesToCome = toCome.map((value) => el("span", value, unseen(", ")));

    fill(
      this.#centre,
      el("div.prizes", deck, turned),
      el(
        "div.stake",
        el("p.amount", el("span.label", "Stake "), el("b", prize + carry)),
        el("p.sum", sum),
        el("p.label", label),
        el("p.to-come", prizesToCome),
      ),
    );
    turnUp(turned);
  }
}

/** What the line under the bids says between two rounds. */
function storyOf({ solving, obstacle, rounds, watch }) {
  if (solving != null) return progressBar("Your opponent is solving the game, just this once:", solving);
  if (obstacle) return prose(obstacle);
  if (rounds.length > 0) return rounds.at(-1).story;
  return watch ? "The highest bid takes the stake." : "Pick a card. The highest bid takes the stake.";
}

/** One card's probability, as a bar that is full for the likeliest card of the `mix`. */
function mixBar(probability, mix) {
  const height = mix ? probability / Math.max(...mix) : 0;
  return el("span.mix", { "--share": height }, probability >= 0.005 && Math.round(100 * probability));
}

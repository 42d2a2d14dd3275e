// The felt of Tactic and Blitz War: the seats, the stake, the bids and the result. Playing, watching and stepping
// through a past game each put their own controls under it.

import { showDialog } from "./dialogs.js";
import { byId, decoration, el, fill, percent, plural, progressBar, prose, unseen, upTo } from "./dom.js";
import { onPress } from "./input.js";
import { beat, hurry } from "./motion.js";
import { card, emptyPlace, fate, nameTag, plate, result, turnUp, verdict } from "./pieces.js";
import { houseRules } from "./wording.js";

const MOST_BIDS_IN_THE_MIDDLE = 4; // With more seats, each bid lies at its seat.

export class Board {
  growth = { "--air": 2.4, "--hand": 1.6, "--centre": 2.1, "--pips": 1.5, "--broad": 1.25 };
  /** Where the rivals' cards can't be read at their seats, a tap opens them. */
  lastResort = { hands: "closed" };
  /** The human's plate, for the table to place. */
  you = el("div.you");
  #seats = onPress(el("ol.seats"), () => this.#openHands() || hurry());
  #centre = el("div.centre");
  #bids = decoration(el("div.bids"));
  #story = el("p.story");
  #slots;
  #position;

  constructor(game) {
    const { players } = game.rules;
    this.game = game;
    this.crowded = players > MOST_BIDS_IN_THE_MIDDLE;
    this.#slots = game.names.map((_, seat) => decoration(el(`div.bid.seat-${seat}`)));
    const house = [...houseRules(game.rules), ...(game.replay ? ["a replay, which doesn’t count"] : [])];
    this.node = el(
      `div.table.bidding${this.crowded ? ".crowded" : ""}${game.watch ? ".watched" : ""}${players === 2 ? ".duel" : ""}`,
      { "--cards": game.rules.cards },
      el("p.house", house.length > 0 && el("span", house.join(" · ")), decoration(el("span.hands-hint", "Tap a seat to see the cards"))),
      this.#seats,
      el("div.middle", el("div.play", this.#centre, !this.crowded && this.#bids), this.#story),
    );
  }

  get arrangements() {
    const { cards } = this.game.rules;
    const seats = this.#seats.children.length;
    const seatColumns = new Set([1, 2, 4, 8].map((rows) => Math.min(Math.ceil(seats / rows), 4)));
    const handColumns = new Set([cards, cards > 6 ? Math.ceil(cards / 2) : cards]);
    const shapes = [["wide", "beside"], ["tall", "below"], ["wide", "below"], ["low", "beside"]];
    return [...handColumns].flatMap((hand) =>
      [...seatColumns].flatMap((columns) =>
        shapes.map(([shape, advice]) => ({ shape, advice, hands: "open", "--seat-columns": columns, "--hand-columns": hand })),
      ),
    );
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
    if (game.solving != null) this.tell(progressBar("Your opponent is solving the game, just this once:", game.solving));
    else this.tell(game.obstacle ? prose(game.obstacle) : (last?.story ?? `${game.watch ? "" : "Pick a card. "}The highest bid takes the stake.`));
  }

  drawPosition(position, { fresh = false, ended = false } = {}) {
    this.#position = ended ? null : position;
    this.#drawSeats(position, ended);
    if (!ended) this.#drawStake(position, fresh);
  }

  drawBids(round, label, { down = false } = {}) {
    this.#slots.forEach((slot, seat) => {
      const laid = round ? card(round.bids[seat] || null, seat || this.game.watch ? "rival" : "own", down ? { down } : {}) : emptyPlace();
      fill(slot, laid, !this.crowded && nameTag(this.game.names[seat], this.game.names));
      slot.className = `bid seat-${seat} ${down ? "laying" : round ? fate(round, seat) : ""}`;
    });
    if (!this.crowded) fill(this.#bids, el("p.label", label), el("div.slots", this.#slots));
  }

  tell(...story) {
    fill(this.#story, story);
  }

  /** The bids are laid, turn over together and are judged. */
  async reveal(next, step) {
    const round = next.rounds.at(-1);
    this.node.style.setProperty("--turn", `${step}ms`);
    this.tell(el("span.hint", "Tap to skip"));
    this.drawBids(round, "Bids", { down: true });
    await beat(step);
    this.#slots.forEach((slot) => turnUp(slot.firstChild));
    await beat(1.1 * step);
    this.#slots.forEach((slot, seat) => slot.classList.add(fate(round, seat)));
    this.node.querySelectorAll(".plate .count").forEach((count) => (count.firstChild.data = next.standing[count.dataset.seat]));
    this.tell(round.story);
    await beat(1.7 * step);
  }

  /** Handles a key, and says whether it was the board's. */
  press = (key) => key === "h" && this.#openHands();

  /** The last round, for screen readers. */
  news() {
    const { names, rounds } = this.game;
    const { bids, story } = rounds.at(-1);
    return `${names.flatMap((name, seat) => (bids[seat] ? `${name} bid ${bids[seat]}` : [])).join(", ")}. ${story}`;
  }

  describe() {
    const { names, standing, outcome, turn, prize, carry } = this.game;
    const scores = `Scores: ${names.map((name, seat) => `${name} ${standing[seat]}`).join(", ")}.`;
    if (outcome) return `${verdict(this.game)}. ${scores}`;
    return `${scores} Round ${turn + 1}: the prize is ${prize}${carry ? `, with a carry of ${carry}` : ""}.`;
  }

  #closingLines() {
    const { standing: [own, ...others], who_won: whoWon, watch, notes } = this.game;
    const score = others.length > 1 && this.game.outcome !== "win" ? whoWon : `${plural(own, "point")} to ${Math.max(...others)}`;
    return [!watch && score, ...notes.slice(0, 1).map((note) => el("p.note", note))];
  }

  #openHands() {
    if (this.node.dataset.hands !== "closed" || !this.#position) return false;
    const { names, watch, rules } = this.game;
    const lines = names.map((name, seat) => (seat || watch) && el(`li.seat-${seat}`, el("b", name), this.#pips(this.#position, seat)));
    fill(byId("hands-body"), el("ul.hands", { "--cards": rules.cards }, lines.filter(Boolean)));
    showDialog("hands");
    return true;
  }

  #drawSeats(position, ended) {
    const { names, winners, watch } = this.game;
    const seats = names.map((name, seat) => {
      const node = plate(names, seat, position.standing[seat], "points", { won: ended && winners.includes(seat) });
      node.querySelector(".count").dataset.seat = seat;
      const rank = 1 + position.standing.filter((score) => score > position.standing[seat]).length;
      const row = el("div.row", ended && el("span.rank", unseen("Place "), rank), node, this.crowded && this.#slots[seat]);
      const hasPips = !ended && (seat || watch);
      return { rank, node: el(`${seat || watch || ended ? "li" : "div"}.seat.seat-${seat}`, row, hasPips && this.#pips(position, seat)) };
    });
    fill(this.you, !watch && !ended && seats.shift().node);
    this.#seats.setAttribute("aria-label", ended ? "Standings" : "Seats");
    fill(this.#seats, (ended ? seats.sort((one, two) => one.rank - two.rank) : seats).map(({ node }) => node));
  }

  #pips({ hands, mixes }, seat) {
    const [hand, mix] = [hands[seat], mixes?.[seat]];
    const isHidden = hand.includes(0);
    const pips = upTo(this.game.rules.cards).map((value) => {
      const isHeld = isHidden ? value <= hand.length : hand.includes(value);
      const share = isHeld && mix ? mix[value - 1] : 0;
      return el(
        `span.pip${isHeld ? "" : ".spent"}${isHidden && isHeld ? ".hidden" : ""}`,
        el("b", !isHidden && value),
        mixes !== undefined && el("span.mix", { "--share": mix ? share / Math.max(...mix) : 0 }, share >= 0.005 && Math.round(100 * share)),
      );
    });
    const spoken = hand.map((value) => (mix ? `${value} at ${percent(mix[value - 1])}` : value)).join(", ");
    return [decoration(el("div.pips", pips)), unseen(`Holds ${isHidden ? plural(hand.length, "hidden card") : spoken}.`)];
  }

  #drawStake({ prize, carry, to_come: toCome }, fresh) {
    const { ties, prize_order: order } = this.game.rules;
    const turned = card(prize, "prize", { down: fresh });
    const sum = carry ? [`Prize ${prize} + `, el("em", `carry ${carry}`)] : `Prize ${prize}${ties === "carry" ? ", no carry" : ""}`;
    fill(
      this.#centre,
      el("div.prizes", toCome.length ? card(null, "prize") : emptyPlace(), turned),
      el(
        "div.stake",
        el("p.amount", el("span.label", "Stake "), el("b", prize + carry)),
        el("p.sum", sum),
        el("p.label", toCome.length ? `To come${order ? ", in order" : ""}` : "The last prize"),
        el("p.to-come", toCome.map((value) => el("span", value, unseen(", ")))),
      ),
    );
    turnUp(turned);
  }
}

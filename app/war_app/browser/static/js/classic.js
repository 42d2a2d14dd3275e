// The table of classic War.

import { announce, beat, byId, decoration, el, fill, plural, singleClick, sleep, unseen } from "./dom.js";
import { card, emptyPlace, keyHelp, plate, result, turnUp, verdict } from "./pieces.js";

const GUESSES = [["you", "You", "y"], ["", "No guess", "x"], ["rival", "Rival", "n"]];
const PACES = [0.5, 1, 2, 4, 10, 30]; // battles a second, at most
const KINDS = ["own", "rival"];
let paceStep = 1;

/** The pairs as they were laid: each war puts a face-down pair, `null`, before the next face-up one. */
const pairsLaid = (battle) => battle.shown.flatMap((pair, place) => (place ? [null, pair] : [pair]));

export class ClassicTable {
  #autoplay = null;
  #piles = [el("div.side"), el("div.side")];
  #lanes = [el("div.lane"), el("div.lane")];
  #balance = decoration(el("div.balance"));
  #story = el("p.story");
  #ending = el("div.ending");
  #tally = el("span.tally");
  #flip = el("button.primary.flip", { "aria-keyshortcuts": "F", onclick: singleClick(() => this.#flipByHand()) }, "Flip");
  #auto = el("button", { "aria-keyshortcuts": "A", "aria-pressed": false, onclick: () => this.#toggleAutoplay() }, "Autoplay");
  #pace = el("input", { type: "range", min: 0, max: PACES.length - 1, value: paceStep, oninput: () => this.#setPace(this.#pace.valueAsNumber) });
  #paceText = decoration(el("span.pace-text"));
  #guesses = GUESSES.map(([value]) => el("input", { type: "radio", name: "guess", value, checked: !value }));

  /** `host` plays the moves and deals again: see main.js. */
  constructor(game, host) {
    this.host = host;
    const choices = GUESSES.map(([, label], place) => el("label", this.#guesses[place], label));
    this.controls = el(
      "div.controls",
      el("fieldset.guess", el("legend", "Who takes the next battle? ", this.#tally), el("div.segments", choices)),
      this.#flip,
      el("div.auto", this.#auto, el("label.pace", el("span", "Pace ", this.#paceText), this.#pace)),
    );
    const field = el("div.field", this.#piles[1], decoration(this.#lanes[1]), this.#balance, this.#piles[0], decoration(this.#lanes[0]));
    this.node = el("div.classic", field, this.#story, this.#ending, this.controls);
    this.#setPace(paceStep);
    byId("record-title").textContent = "Recent battles";
    fill(byId("keys"), keyHelp(["F", "flip"], ["Y N X", "guess"], ["A", "autoplay"], ["M", "menu"]));
  }

  draw(game) {
    this.game = game;
    const last = game.battles.at(-1);
    const stage = game.turn ? `Battle ${game.turn.toLocaleString("en")}${game.limit ? ` of ${game.limit.toLocaleString("en")}` : ""}` : "The deal";
    fill(byId("stage"), stage, game.date && el(game.turn ? "span.optional" : "span", ` · ${game.date}`));
    this.#drawPiles(game);
    this.#lanes.forEach((lane, seat) => {
      fill(lane, last ? pairsLaid(last).map((pair) => card(pair?.[seat], KINDS[seat])) : emptyPlace());
      lane.className = !last || last.taker == null ? "lane" : last.taker === seat ? "lane took" : "lane beaten";
    });
    const guessed = last?.right == null ? "" : last.right ? " Good guess!" : " Wrong guess.";
    fill(this.#story, last ? last.story.replace(game.ending, "").trim() + guessed : "Flip to begin. The higher card takes the battle.");
    fill(this.#tally, game.guesses.made > 0 && `${game.guesses.right} of ${game.guesses.made} right`);
    this.#drawRecord(game);
    this.controls.hidden = Boolean(game.outcome);
    const guesses = game.guesses.made ? ` You guessed ${game.guesses.right} of ${game.guesses.made} right.` : "";
    fill(this.#ending, game.outcome && result(game, game.ending + guesses, { "Play again": () => this.host.dealAgain() }));
  }

  /** Lays the battle card by card, at autoplay's pace if that is quicker. */
  async reveal(next) {
    const battle = next.battles.at(-1);
    const step = this.#autoplay ? Math.min(360, 400 / PACES[paceStep]) : 360;
    if (step >= 90) {
      this.node.style.setProperty("--turn", `${step}ms`);
      fill(this.#story);
      for (const lane of this.#lanes) {
        lane.className = "lane laying";
        fill(lane);
      }
      for (const pair of pairsLaid(battle)) {
        const laid = this.#lanes.map((lane, seat) => lane.appendChild(card(pair?.[seat], KINDS[seat], { down: true })));
        if (pair) laid.forEach(turnUp);
        await beat(step);
        if (pair && pair[0] === pair[1]) {
          fill(this.#story, el("strong.war", "War!"));
          await beat(1.5 * step);
        }
      }
    }
    if (this.gone) return;
    this.draw(next);
    if (this.#autoplay && !next.outcome) return;
    const cards = battle.shown.map(([own, other]) => `${own} against ${other}`).join(", war, ");
    announce(`${cards}. ${this.#story.textContent} ${this.describe()}`);
  }

  describe() {
    const { standing, outcome, ending } = this.game;
    const piles = `You hold ${plural(standing[0], "card")}, and your rival ${standing[1]}.`;
    return outcome ? `${verdict(this.game)}. ${ending} ${piles}` : piles;
  }

  focus() {
    (this.node.querySelector(".result h2") ?? this.#flip).focus({ preventScroll: true });
  }

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    const guess = GUESSES.findIndex(([, , letter]) => letter === key);
    if (this.game.outcome) return false;
    if (key === "f") this.#flipByHand();
    else if (key === "a") this.#toggleAutoplay();
    else if (key === "+" || key === "=" || key === "-") announce(this.#setPace(paceStep + (key === "-" ? -1 : 1)));
    else if (guess >= 0) {
      this.#guesses[guess].checked = true;
      announce(guess === 1 ? "No guess." : `Your guess: ${GUESSES[guess][1]}.`);
    } else return false;
    return true;
  }

  pause() {
    if (!this.#autoplay) return;
    this.#autoplay = null;
    this.#auto.setAttribute("aria-pressed", false);
    if (!this.game.outcome) announce(`Autoplay stopped. ${this.describe()}`);
  }

  leave() {
    this.pause();
    this.gone = true;
  }

  #flipByHand() {
    this.pause();
    this.host.move({ guess: this.#guesses.find(({ checked }) => checked).value || null });
  }

  async #toggleAutoplay() {
    if (this.#autoplay) return this.pause();
    const run = (this.#autoplay = Symbol());
    this.#auto.setAttribute("aria-pressed", true);
    announce("Autoplay started.");
    while (this.#autoplay === run) {
      const pause = sleep(1000 / PACES[paceStep]);
      const failed = (await this.host.move({ guess: null })) === "failed";
      if (this.#autoplay === run && (failed || this.game.outcome)) this.pause();
      await Promise.all([pause, sleep(300 / PACES[paceStep])]);
    }
  }

  #setPace(step) {
    paceStep = this.#pace.value = Math.min(Math.max(step, 0), PACES.length - 1);
    this.#paceText.textContent = `${PACES[paceStep]}×`;
    const spoken = `${plural(PACES[paceStep], "battle")} a second`;
    this.#pace.setAttribute("aria-valuetext", spoken);
    return spoken;
  }

  #drawPiles(game) {
    this.#piles.forEach((side, seat) => {
      const size = game.standing[seat];
      const pile = el("div.pile", { "--depth": size }, size ? card(null, KINDS[seat]) : emptyPlace());
      fill(side, plate(game, seat, size, "cards"), pile);
    });
    this.#balance.style.setProperty("--share", game.standing[0] / (game.standing[0] + game.standing[1]));
  }

  #drawRecord(game) {
    const lines = game.battles.map(({ number, shown, taker, right }) => {
      const chips = shown.at(-1).map((face, seat) => el(`span.chip.${seat === taker ? "took" : "beaten"}`, unseen(`${game.names[seat]} `), face));
      const wars = shown.length - 1;
      return el(
        taker === 0 ? "li.yours" : "li",
        { value: number },
        decoration(el("span.number", number)),
        el("span.chips", chips, wars > 0 && el("span.tag", wars > 1 ? `${wars} wars` : "war")),
        right != null && el(right ? "span.good" : "span.bad", decoration(el("span", right ? "✓" : "✗")), unseen(right ? "Guessed right." : "Guessed wrong.")),
        el("span.taken", game.names[taker] ?? "Nobody"),
      );
    });
    fill(byId("record"), lines.length ? lines.reverse() : el("li.empty", "The latest battles will show here."));
  }
}

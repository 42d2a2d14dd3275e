// The table of classic War.

import { Autoplay } from "./autoplay.js";
import { pileChart } from "./chart.js";
import { confirm } from "./dialogs.js";
import { byId, decoration, el, fill, plural, unseen } from "./dom.js";
import { button, guard, isGuarded } from "./input.js";
import { beat, hurry } from "./motion.js";
import { card, emptyPlace, plate, result, turnUp, verdict } from "./pieces.js";
import { setUpRecord } from "./record.js";
import { dailyLine, dateOf } from "./wording.js";

const KINDS = ["own", "rival"];
const MOVES = { f: {}, y: { guess: "you" }, n: { guess: "rival" }, e: { to_the_end: true } };
const STEP_MILLISECONDS = 360;
const SHORTEST_STEP = 90; // At a quicker pace, battles aren't laid card by card.

/** The pairs as they were laid: each war puts a face-down pair, `null`, before the next face-up one. */
function pairsLaid(battle) {
  const [first, ...wars] = battle.shown;
  return [first, ...wars.flatMap((pair) => [null, pair])];
}

/** The title bar's account of how far the game has come. */
function stageLine({ turn, limit }) {
  if (turn === 0) return "The deal";
  const battle = `Battle ${turn.toLocaleString("en")}`;
  if (!limit) return battle;
  // A small screen has no room for a long limit, which few games reach.
  return [battle, el(limit > 999 ? "span.optional" : "span", ` of ${limit.toLocaleString("en")}`)];
}

function dateLine({ date, counts }) {
  const caveat = counts ? "" : ". Only the first go counts, so this one doesn’t";
  return el("span", `The deal of ${dateOf(date)}${caveat}`);
}

function storyOf({ battles, ending }) {
  const last = battles.at(-1);
  if (!last) return "Flip to begin. The higher card takes the battle.";
  const story = last.story.replace(ending, "").trim();
  if (last.right == null) return story;
  return last.right ? `${story} Good guess!` : `${story} Wrong guess.`;
}

function guessMark(isRight) {
  if (isRight) return el("span.good", decoration(el("span", "✓")), unseen("Guessed right."));
  return el("span.bad", decoration(el("span", "✗")), unseen("Guessed wrong."));
}

export class ClassicTable {
  #plates = [el("div.owner"), el("div.owner")];
  #piles = [el("div.pile"), el("div.pile")];
  #lanes = [decoration(el("div.lane")), decoration(el("div.lane"))];
  #balance = decoration(el("div.balance"));
  #house = el("p.house");
  #story = el("p.story");
  #ending = el("div.ending");
  #chart = el("div.piles-chart");
  #tally = el("p.key");
  #flip = this.#control("Flip", "f", ".primary.flip");
  #guesses = [this.#control("I take it", "y"), this.#control("Rival takes it", "n")];

  constructor(sitting) {
    this.sitting = sitting;
    this.autoplay = new Autoplay(sitting, "battle", 1, () => this.#drawTally());
    const sides = KINDS.map((kind, seat) =>
      el(`div.side.${kind}`, this.#plates[seat], this.#piles[seat], this.#lanes[seat]),
    );
    const field = el("div.field", sides[1], this.#balance, sides[0]);
    const controls = el(
      "div.controls",
      this.#tally,
      el("div.buttons.flips", this.#guesses[0], this.#flip, this.#guesses[1]),
      el("div.buttons", this.autoplay.node, this.#control("Skip to the end", "e")),
    );
    // The result stands at the top, far from where the player has been pressing Flip.
    const node = el("div.table.classic", this.#house, this.#ending, field, this.#story, this.#chart, controls);
    this.layout = {
      node,
      arrangements: [{ shape: "wide" }, { shape: "tall" }],
      growth: { "--air": 3, "--centre": 2.1 },
    };
    setUpRecord("Recent battles", [
      ["F", "flip"],
      ["Y N", "guess and flip"],
      ["A", "autoplay"],
      ["E", "to the end"],
    ]);
  }

  draw(game) {
    fill(byId("stage"), stageLine(game));
    fill(this.#house, game.date && dateLine(game));
    this.layout.node.classList.toggle("over", Boolean(game.outcome));
    this.#drawPiles(game);
    this.#drawLanes(game.battles.at(-1));
    fill(this.#story, storyOf(game));
    this.#drawTally();
    this.#drawRecord(game);
    if (game.outcome) this.#drawEnding(game);
  }

  /** Lays the battle card by card, at autoplay's pace if that is quicker. */
  async reveal(next) {
    const step = this.autoplay.step(STEP_MILLISECONDS);
    if (step < SHORTEST_STEP) return;
    this.layout.node.style.setProperty("--turn", `${step}ms`);
    fill(this.#story);
    for (const lane of this.#lanes) {
      lane.className = "lane laying";
      fill(lane);
    }
    for (const pair of pairsLaid(next.battles.at(-1))) {
      const cards = KINDS.map((kind, seat) => card(pair?.[seat], kind, { down: true }));
      this.#lanes.forEach((lane, seat) => lane.append(cards[seat]));
      cards.forEach(turnUp);
      await beat(step);
      if (pair && pair[0] === pair[1]) {
        fill(this.#story, el("strong.war", "War!"));
        await beat(1.5 * step);
      }
    }
  }

  /** The last battle, for screen readers. */
  news() {
    const { battles, outcome } = this.sitting.game;
    if (this.autoplay.running && !outcome) return "";
    const pairs = battles.at(-1).shown.map(([yours, theirs]) => `${yours} against ${theirs}`);
    return `${pairs.join(", war, ")}. ${this.#story.textContent}`;
  }

  describe() {
    const { game } = this.sitting;
    const piles = `You hold ${plural(game.standing[0], "card")}, and your rival ${game.standing[1]}.`;
    return game.outcome ? `${verdict(game)}. ${game.ending} ${piles}` : piles;
  }

  focus() {
    (this.#ending.querySelector("h2") ?? this.#flip).focus({ preventScroll: true });
  }

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    if (this.sitting.game.outcome) return false;
    if (!Object.hasOwn(MOVES, key)) return this.autoplay.press(key);
    this.autoplay.stop();
    if (key === "e") this.#skipToTheEnd();
    else if (key === "f") this.sitting.play(MOVES.f);
    else this.#guess(MOVES[key]);
    return true;
  }

  pause = () => this.autoplay.stop();
  leave = () => this.autoplay.stop();

  /** Unlike a flip, a guess is scored. So one that comes on the heels of the last move only skips the reveal. */
  #guess(move) {
    if (this.sitting.isBusy || this.#guesses.some(isGuarded)) return hurry();
    this.#guesses.forEach(guard);
    this.sitting.play(move);
  }

  /** The cards are fixed, so this loses nothing but guesses. It asks a player who makes those, or has only this go. */
  async #skipToTheEnd() {
    const { game, waiting } = this.sitting;
    const isOnlyGo = Boolean(game.date) && game.counts;
    const hasGuessed = game.guesses.made > 0 || waiting.some((move) => move.guess);
    const question = {
      title: "Skip to the end?",
      text: `You can make no more guesses in this game.${isOnlyGo ? " Only your first go at a Daily counts." : ""}`,
      no: "Play on",
      yes: "Skip",
    };
    const mustAsk = isOnlyGo || hasGuessed;
    if (!mustAsk || (await confirm(question))) this.sitting.play(MOVES.e);
  }

  #control(label, key, classes) {
    return button(label, () => this.press(key), classes, { "aria-keyshortcuts": key.toUpperCase() });
  }

  #drawTally() {
    const { right, made } = this.sitting.game.guesses;
    const hint = this.autoplay.running ? "Autoplay makes no guesses." : "Guess and flip in one tap, or just flip.";
    fill(this.#tally, `${hint} `, made > 0 && el("span.tally", `${right} of ${made} right`));
  }

  #drawEnding(game) {
    const { guesses, summary, daily, turn } = game;
    const facts = [plural(turn, "battle"), plural(summary.wars, "war")];
    if (guesses.made) facts.push(`${guesses.right} of ${guesses.made} guesses right`);
    const lines = [game.ending, el("p.key", facts.join(" · ")), daily && el("p.note", dailyLine(daily))];
    fill(this.#ending, result(game, lines, { "Play again": () => this.sitting.host.dealAgain(game) }));
    fill(this.#chart, pileChart(summary.piles));
  }

  #drawLanes(battle) {
    // Where a side ran out in a war, the last cards are equal, and neither took the battle.
    const isDecided = battle && new Set(battle.shown.at(-1)).size > 1;
    this.#lanes.forEach((lane, seat) => {
      fill(lane, battle ? pairsLaid(battle).map((pair) => card(pair?.[seat], KINDS[seat])) : emptyPlace());
      lane.className = "lane";
      if (isDecided) lane.classList.add(battle.taker === seat ? "took" : "beaten");
    });
  }

  #drawPiles({ names, standing, winners }) {
    standing.forEach((size, seat) => {
      fill(this.#plates[seat], plate(names, seat, size, "cards", { won: winners.includes(seat) }));
      fill(this.#piles[seat], size ? card(null, KINDS[seat]) : emptyPlace());
      this.#piles[seat].style.setProperty("--depth", size);
    });
    this.#balance.style.setProperty("--share", standing[0] / (standing[0] + standing[1]));
  }

  #drawRecord(game) {
    const lines = game.battles.map(({ number, shown, taker, right }) => {
      const chips = shown.at(-1).map((face, seat) => {
        const fate = seat === taker ? "took" : "beaten";
        return el(`span.chip.${fate}`, unseen(`${game.names[seat]} `), face);
      });
      const wars = shown.length - 1;
      return el(
        taker === 0 ? "li.line.yours" : "li.line",
        { value: number },
        decoration(el("span.number", number)),
        el("span.chips", chips, wars > 0 && el("span.tag", wars > 1 ? `${wars} wars` : "war")),
        right != null && guessMark(right),
        el("span.taken", game.names[taker] ?? "Nobody"),
      );
    });
    fill(byId("record"), lines.length ? lines.reverse() : el("li.empty", "The latest battles will show here."));
  }
}

// Stepping through a finished game, with every hand, the coach's mix and each bid's cost.

import { setPlace } from "./address.js";
import { api, POLL_MILLISECONDS } from "./api.js";
import { Board } from "./board.js";
import { adviceLines, noCoach } from "./coach.js";
import { closeDialogs } from "./dialogs.js";
import { announce, byId, el, fill, finePercent, progressBar } from "./dom.js";
import { Hand, NO_COST } from "./hand.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";
import { drawRecord, markRound, setUpRecord } from "./record.js";

export class StudyingTable {
  #back = button("◀", () => this.#go(this.turn - 1), "", { "aria-label": "Previous round" });
  #on = button("▶", () => this.#go(this.turn + 1), "", { "aria-label": "Next round" });
  #advice = el("div.advice");
  #costs = el("p.costs");
  #mixKey = el("p.key");
  #left = false;

  /** `rounds` is the server's first answer about the game's rounds. A watched game has no seat to advise or play on. */
  constructor(sitting, rounds, turn) {
    const { game, host } = sitting;
    this.sitting = sitting;
    this.rounds = rounds;
    this.turn = turn;
    this.board = new Board(game);
    this.layout = this.board;
    this.hand = new Hand(game.rules.cards, () => {});

    const playOn = () => this.#hasChoice && host.replay(game, this.turn);
    this.playOn = button("Play on", playOn, ".primary", { title: "Play on from this round" });
    const controls = el(
      "div.buttons",
      this.#back,
      this.#on,
      !game.watch && this.playOn,
      button("Done", () => host.open(game)),
    );
    this.board.node.classList.add("coached", "studied");
    this.board.node.querySelector(".middle").append(this.#costs);
    if (game.watch) this.board.node.append(el("div.controls", this.#mixKey, controls));
    else this.board.node.append(el("div.near", this.board.you, this.#advice, controls), this.hand.node);

    setUpRecord("Rounds", [["← →", "step"]]);
    drawRecord(game, (wanted) => {
      closeDialogs();
      this.#go(wanted);
    });
    this.#awaitTheCoach().catch(complain);
  }

  draw() {
    const { game } = this.sitting;
    const position = this.rounds.positions[this.turn];
    const round = game.rounds[this.turn];
    const advice = this.rounds.advice?.[this.turn]; // for each seat

    fill(byId("stage"), `Round ${this.turn + 1} of ${game.rules.cards}`);
    this.board.drawPosition(position);
    this.board.drawBids(round, "Bids");
    this.board.tell(round.story);
    fill(this.#mixKey, position.mixes && "Under each card: how likely it was to be bid, in percent.");
    this.hand.draw(position.hands[0], { chosen: [round.bids[0]], locked: true });

    this.hand.showAdvice(advice?.[0]);
    if (advice) fill(this.#advice, adviceLines(advice[0]));
    else if (game.no_coach) fill(this.#advice, noCoach(game));
    else fill(this.#advice, progressBar("The coach is solving the game:", this.rounds.solving));
    fill(this.#costs, advice?.[0].chance != null && costLine(advice, round.bids, game));

    // A disabled button would drop the focus.
    this.#back.setAttribute("aria-disabled", this.turn === 0);
    this.#on.setAttribute("aria-disabled", this.turn === game.turn - 1);
    this.playOn.setAttribute("aria-disabled", !this.#hasChoice);
    markRound(this.turn);
  }

  describe() {
    const { names, rounds } = this.sitting.game;
    const { prize, bids, story } = rounds[this.turn];
    return `Round ${this.turn + 1}: the prize was ${prize}. ${names[0]} bid ${bids[0]}. ${story} ${this.#costs.textContent}`;
  }

  focus = () => this.#on.focus();

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    const step = { arrowleft: -1, arrowright: 1 }[key];
    if (!step) return this.board.press(key);
    this.#go(this.turn + step);
    return true;
  }

  leave() {
    this.#left = true;
  }

  /** The last round has none. */
  get #hasChoice() {
    return this.turn < this.sitting.game.turn - 1;
  }

  #go(turn) {
    const { id, turn: rounds } = this.sitting.game;
    this.turn = Math.min(Math.max(turn, 0), rounds - 1);
    setPlace({ id, turn: this.turn });
    this.draw();
    announce(this.describe());
  }

  async #awaitTheCoach() {
    while (this.rounds.solving != null) {
      await sleep(POLL_MILLISECONDS);
      if (this.#left) return;
      this.rounds = await api.rounds(this.sitting.game.id);
      if (!this.#left) this.draw();
    }
  }
}

function costLine(advice, bids, { names, watch, rules }) {
  const sentences = [];
  advice.forEach(({ options }, seat) => {
    const { cost } = options.find(({ card }) => card === bids[seat]);
    const whose = seat === 0 && !watch ? "Your" : `${names[seat]}’s`;
    if (cost > NO_COST) sentences.push(`${whose} bid cost ${finePercent(cost)}.`);
  });
  // Only in this case does a bid that has a cost belong to no equilibrium.
  const isExact = rules.players === 2 && !rules.hidden_bids;
  if (sentences.length > 0 && !isExact) sentences.push("That is against the coach’s mixes.");
  if (sentences.length > 0) return sentences.join(" ");
  return advice.every((forSeat) => forSeat.is_decided) ? "" : "No bid here cost anything.";
}

// Stepping through a finished game, with every hand, the coach's mix and each bid's cost.

import { api, POLL_MILLISECONDS } from "./api.js";
import { Board, drawRecord } from "./board.js";
import { adviceLines, noCoach } from "./coach.js";
import { announce, byId, el, fill, points, progressBar } from "./dom.js";
import { Hand, NO_COST } from "./hand.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";
import { setUpRecord } from "./pieces.js";

export class StudyingTable {
  #back = button("◀", () => this.#go(-1), "", { "aria-label": "Previous round" });
  #on = button("▶", () => this.#go(1), "", { "aria-label": "Next round" });
  #advice = el("div.advice");
  #costs = el("p.costs");
  #left = false;

  /** `rounds` is the server's first answer about the game's rounds. */
  constructor(sitting, rounds, turn) {
    const { game, host } = sitting;
    Object.assign(this, { sitting, rounds, turn });
    this.board = this.layout = new Board(game);
    this.hand = new Hand(game.rules.cards, () => {});
    this.playOn = button("Play on", () => host.replay(game, this.turn), ".primary", { title: "Play on from this round" });
    const controls = el("div.buttons", this.#back, this.#on, this.playOn, button("Done", () => host.resume(game.id)));
    this.board.node.classList.add("coached", "studied");
    this.board.node.querySelector(".middle").append(this.#costs);
    this.board.node.append(el("div.near", this.board.you, this.#advice, controls), this.hand.node);
    setUpRecord("Rounds", [["← →", "step"]]);
    this.#awaitTheCoach().catch(complain);
  }

  draw() {
    const { game } = this.sitting;
    const [position, round, advice] = [this.rounds.positions[this.turn], game.rounds[this.turn], this.rounds.advice?.[this.turn]];
    fill(byId("stage"), `Round ${this.turn + 1} of ${game.rules.cards}`);
    this.board.drawPosition(position);
    this.board.drawBids(round, "Bids");
    this.board.tell(round.story);
    this.hand.draw(position.hands[0], { chosen: [round.bids[0]], locked: true });
    this.hand.showAdvice(advice?.[0].options);
    fill(this.#advice, advice ? adviceLines(advice[0]) : game.no_coach ? noCoach(game) : progressBar("The coach is solving the game:", this.rounds.solving));
    fill(this.#costs, advice?.[0].chance != null && `Cost of each bid: ${advice.map((each, seat) => costOf(each, round.bids[seat], game.names[seat])).join(", ")}`);
    this.#back.setAttribute("aria-disabled", this.turn === 0);
    this.#on.setAttribute("aria-disabled", this.turn === game.turn - 1);
    this.playOn.disabled = this.turn === game.turn - 1; // The last round has no choice.
    drawRecord(game, this.turn);
  }

  describe() {
    const { prize } = this.rounds.positions[this.turn];
    const { bids, story } = this.sitting.game.rounds[this.turn];
    return `Round ${this.turn + 1}: the prize was ${prize}, and you bid ${bids[0]}. ${story} ${this.#costs.textContent}`;
  }

  focus = () => this.#on.focus();

  /** Handles a key, and says whether it was one of this table's. */
  press(key) {
    const step = { arrowleft: -1, arrowright: 1 }[key];
    if (step) this.#go(step);
    return Boolean(step);
  }

  leave() {
    this.#left = true;
  }

  #go(step) {
    this.turn = Math.min(Math.max(this.turn + step, 0), this.sitting.game.turn - 1);
    this.draw();
    announce(this.describe());
  }

  async #awaitTheCoach() {
    while (this.rounds.solving != null && !this.#left) {
      await sleep(POLL_MILLISECONDS);
      this.rounds = await api.rounds(this.sitting.game.id);
      if (!this.#left) this.draw();
    }
  }
}

function costOf({ options }, bid, name) {
  const { cost } = options.find(({ card }) => card === bid);
  return `${name} ${cost > NO_COST ? points(cost) : 0}`;
}

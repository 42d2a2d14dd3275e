// One sitting at a game: it sends the player's moves in order, and has the table show each answer.

import { api, POLL_MILLISECONDS } from "./api.js";
import { openDialog } from "./dialogs.js";
import { announce, byId } from "./dom.js";
import { hurry, linger } from "./motion.js";
import { complain, withdraw } from "./notices.js";

const BEFORE_A_FORCED_MOVE = 800; // milliseconds

/** Whether an opponent can't bid: it is still solving the game, or can't sit down at this server. */
export const isHeldUp = (game) => game.solving != null || Boolean(game.obstacle);

export class Sitting {
  /** The moves that are still to be answered. The first is under way. */
  waiting = [];
  #playing = null;
  #polling;
  #left = false;

  /** `tableFor` builds the table that draws this sitting. `host` deals, resumes and forgets games: see main.js. */
  constructor(game, tableFor, host) {
    this.game = game;
    this.host = host;
    this.table = tableFor(this);
  }

  /** Draws the game as the server has it, and makes any move that is forced. */
  show(game) {
    const wasSolving = this.game.solving != null;
    this.game = game;
    this.table.draw(game);
    clearTimeout(this.#polling);
    if (game.solving != null) this.#polling = setTimeout(() => this.catchUp(), POLL_MILLISECONDS);
    else if (wasSolving && !openDialog()) this.table.focus();
    const forced = !this.#playing && this.table.forcedMove?.();
    if (forced) this.play(forced);
  }

  /** Whether a move is under way: sent, being revealed, or followed by a prize that has only just come up. */
  get isBusy() {
    return Boolean(this.#playing);
  }

  /** Plays a move after those that are waiting, whose reveals it cuts short. Resolves to whether all were played. */
  play(choice) {
    if (this.game.outcome) return Promise.resolve(false);
    this.waiting.push(choice);
    this.table.markWaiting?.();
    hurry(Boolean(this.#playing));
    this.#playing ??= this.#playAll();
    return this.#playing;
  }

  /** Shows any fact about this game that has changed: by another tab, a dialog, a lost reply or an opponent's solve. */
  async catchUp() {
    const asked = this.game;
    if (this.#playing) return;
    try {
      const latest = await api.game(asked.id);
      if (this.game !== asked || this.#playing || this.#left) return;
      if (latest.lapsed) return this.host.lose(asked.id);
      if (JSON.stringify(latest) === JSON.stringify(asked) && asked.solving == null) return;
      withdraw("refusal");
      this.show(latest);
    } catch (error) {
      if (this.#left) return;
      this.#fail(error);
      if (error.status === 0 && asked.solving != null)
        this.#polling = setTimeout(() => this.catchUp(), 5 * POLL_MILLISECONDS);
    }
  }

  leave() {
    this.#left = true;
    this.waiting = [];
    clearTimeout(this.#polling);
    hurry();
    this.table.leave();
  }

  async #playAll() {
    byId("felt").setAttribute("aria-busy", true);
    let failure;
    try {
      while (this.waiting.length) await this.#playNext();
    } catch (error) {
      failure = error;
    }
    this.#playing = null;
    if (this.#left) return false;
    this.waiting = [];
    this.table.markWaiting?.();
    byId("felt").setAttribute("aria-busy", false);
    if (failure) this.#fail(failure);
    return !failure;
  }

  async #playNext() {
    if (this.table.forcedMove?.()) {
      await linger(BEFORE_A_FORCED_MOVE);
      if (this.#left) return;
      hurry(false);
    }
    const next = await this.#send(this.waiting[0]);
    if (this.#left) return;
    withdraw("refusal");
    this.game = next;
    this.waiting = next.outcome ? [] : this.waiting.slice(1);
    await this.table.reveal(next);
    if (this.#left) return;

    this.table.draw(next, { fresh: true });
    const news = this.table.news();
    if (news) announce(`${news} ${this.table.describe()}`);
    if (next.outcome && !openDialog()) this.table.focus();

    await this.table.settle?.();
    if (this.#left) return;
    hurry(this.waiting.length > 1);
    const forced = !this.waiting.length && this.table.forcedMove?.();
    if (forced) this.waiting.push(forced);
  }

  /** The game after this move. If the reply is lost, the game itself says whether the move was played. */
  async #send(choice) {
    try {
      return await api.move(this.game, choice);
    } catch (error) {
      if (error.status !== 0) throw error;
      const latest = await api.game(this.game.id);
      if (latest.turn > this.game.turn) return latest;
      throw new Error("That move didn’t reach the server. Make it again.");
    }
  }

  #fail(error) {
    complain(error);
    if (error.game) this.show(error.game);
    if (error.status === 404) this.host.lose(this.game.id);
  }
}

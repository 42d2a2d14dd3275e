// The panel beside the table, with the list of rounds. On a small screen it is the dialog Log.

import { byId, decoration, el, fill, unseen } from "./dom.js";
import { button } from "./input.js";
import { fate, nameTag } from "./pieces.js";

/** `keys` are pairs such as `["F", "flip"]`. */
export function setUpRecord(title, keys) {
  for (const id of ["record-title", "log-title"]) fill(byId(id), title);
  fill(byId("keys"), [...keys, ["M", "menu"]].map(([key, meaning]) => el("span", el("kbd", key), ` ${meaning}`)));
}

/** The rounds of Tactic or Blitz War. Once the game is over, pressing one calls `show` with its turn. */
export function drawRecord({ rounds, names, watch, outcome }, show) {
  const lines = rounds.map((round, turn) => {
    const bids = round.bids.map((bid, seat) => {
      const chip = el(`span.chip.seat-${seat}.${fate(round, seat)}`, unseen(`${names[seat]} bid `), bid || "?");
      return names.length > 2 ? el("span.named", chip, decoration(nameTag(names[seat], names))) : chip;
    });
    const taken = round.taker == null ? `${round.stake} ${round.carried ? "carried" : "lost"}` : [nameTag(names[round.taker], names), `+${round.stake}`];
    const parts = [el("span.number", unseen("Round "), turn + 1), el("span.chip.gold", unseen("Prize "), round.prize), el("span.chips", bids), el("span.taken", taken)];
    return el(round.taker === 0 && !watch ? "li.yours" : "li", outcome ? button(parts, () => show(turn), ".line") : el("div.line", parts));
  });
  fill(byId("record"), lines.length ? lines.reverse() : el("li.empty", "Each round’s prize and bids will show here."));
}

export function markRound(current) {
  [...byId("record").children].reverse().forEach((line, turn) => line.setAttribute("aria-current", turn === current));
}

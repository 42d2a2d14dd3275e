// The panel beside the table, with the list of rounds. On a small screen it is the dialog Log.

import { byId, decoration, el, fill, unseen } from "./dom.js";
import { button } from "./input.js";
import { fate, nameTag } from "./pieces.js";

/** `keys` are pairs such as `["F", "flip"]`. */
export function setUpRecord(title, keys) {
  for (const id of ["record-title", "log-title"]) fill(byId(id), title);
  const legend = [...keys, ["M", "menu"]].map(([key, meaning]) => el("span", el("kbd", key), ` ${meaning}`));
  fill(byId("keys"), legend);
}

function bidChips(round, names) {
  return round.bids.map((bid, seat) => {
    const chip = el(`span.chip.seat-${seat}.${fate(round, seat)}`, unseen(`${names[seat]} bid `), bid || "?");
    return names.length > 2 ? el("span.named", chip, decoration(nameTag(names[seat], names))) : chip;
  });
}

function whoTook({ taker, stake, carried }, names) {
  if (taker != null) return [nameTag(names[taker], names), `+${stake}`];
  return carried ? `${stake} carried` : `${stake} lost`;
}

/** The rounds of Tactic or Blitz War. Once the game is over, pressing one calls `show` with its turn. */
export function drawRecord({ rounds, names, watch, outcome }, show) {
  const lines = rounds.map((round, turn) => {
    const parts = [
      el("span.number", unseen("Round "), turn + 1),
      el("span.chip.gold", unseen("Prize "), round.prize),
      el("span.chips", bidChips(round, names)),
      el("span.taken", whoTook(round, names)),
    ];
    const line = outcome ? button(parts, () => show(turn), ".line") : el("div.line", parts);
    const isYours = round.taker === 0 && !watch;
    return el(isYours ? "li.yours" : "li", line);
  });
  fill(byId("record"), lines.length ? lines.reverse() : el("li.empty", "Each round’s prize and bids will show here."));
}

export function markRound(current) {
  [...byId("record").children].reverse().forEach((line, turn) => line.setAttribute("aria-current", turn === current));
}

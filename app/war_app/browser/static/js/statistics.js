// The statistics by game, mode and opponent, and resetting them.

import { api } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent, plural } from "./dom.js";
import { complain } from "./notices.js";

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

export function openStatistics() {
  fill(byId("statistics-body"));
  showDialog("statistics");
  api.statistics().then(draw, complain);
}

function draw({ records }) {
  if (!records.length) {
    return fill(byId("statistics-body"), el("p.hint", "No finished games yet. Games here and in “war play” both count."));
  }
  const total = (part) => records.reduce((sum, record) => sum + record[part], 0);
  const figure = (label, value) => el("div", el("dt", label), el("dd", value));
  const guesses = total("guesses") ? percent(total("right_guesses") / total("guesses")) : "–";
  const table = dataTable("Your results", ["Table", "Won", "Drawn", "Lost"], records.map(row));
  table.classList.add("results");
  fill(
    byId("statistics-body"),
    el("dl.figures", figure("Games", total("games")), figure("Won", percent(total("wins") / total("games"))), figure("Right guesses", guesses)),
    table,
    resetButtons(total("games")),
  );
}

function row({ game, mode, opponents, wins, draws, losses, right_guesses: right, guesses }) {
  const detail = game === "classic" ? guesses > 0 && `${right} of ${guesses} guesses right` : `against ${opponents.join(", ")}`;
  const name = el("th", { scope: "row" }, el("b", `${capitalised(game)} War`), ` · ${mode}`, el("span.hint", detail));
  return el("tr", name, el("td", wins), el("td", draws), el("td", losses));
}

function resetButtons(games) {
  const reset = async ({ detail: clicks }) => {
    if (clicks > 1) return;
    await api.resetStatistics().then(draw, complain);
    byId("statistics").querySelector("header .close").focus();
  };
  const offer = () => fill(area, el("button.quiet", { onclick: confirm }, "Reset statistics"));
  const confirm = () => {
    const keep = el("button", { onclick: () => (offer(), area.firstChild.focus()) }, "Keep them");
    fill(area, el("span", `Forget ${plural(games, "result")}?`), el("button.danger", { onclick: reset }, "Reset"), keep);
    keep.focus();
  };
  const area = el("div.buttons");
  offer();
  return area;
}

// The coach's review of a finished game: skill told apart from luck.

import { api, POLL_MILLISECONDS } from "./api.js";
import { chanceChart } from "./chart.js";
import { showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent, progressBar } from "./dom.js";
import { NO_COST } from "./hand.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";

let latestOpening = 0; // An answer for any earlier one is dropped.

/** A change in the expected result. One that is there at all never reads as 0. */
function signed(change) {
  if (Math.abs(change) < NO_COST) return "0%";
  const sign = change < 0 ? "−" : "+";
  const size = Math.max(Math.abs(100 * change), 0.1);
  return `${sign}${size.toFixed(1)}%`;
}

function tone(change) {
  if (Math.abs(change) < NO_COST) return "nil";
  return change > 0 ? "good" : "bad";
}

/** `study` is called with the round that the player wants to see on the table. */
export async function openReview(game, study) {
  latestOpening++;
  const opening = latestOpening;
  const wanted = () => opening === latestOpening && byId("review").open;
  fill(byId("review-body"));
  showDialog("review");
  try {
    while (wanted()) {
      const { solving, rounds, lesson } = await api.review(game.id);
      if (!wanted()) return;
      if (solving == null) return fill(byId("review-body"), review(rounds, lesson, study));
      fill(byId("review-body"), progressBar("The coach is solving the game, just this once:", solving));
      await sleep(POLL_MILLISECONDS);
    }
  } catch (error) {
    complain(error);
  }
}

function roundRow(round, turn, study) {
  const changeCell = (change) => el(`td.${tone(change)}`, signed(change));
  const show = button(turn + 1, () => study(turn), ".round", { "aria-label": `Show round ${turn + 1}` });
  const [yours, theirs] = round.bids;
  const likeliest = round.options.reduce((best, option) => (option.share > best.share ? option : best));
  return el(
    "tr",
    el("th", { scope: "row" }, show),
    el("td.optional", round.stake),
    el("td", round.is_never_bid ? el("mark", `${yours}*`) : yours, ` v ${theirs}`),
    el("td.optional", round.is_decided ? "–" : `${likeliest.card} (${percent(likeliest.share)})`),
    round.is_decided ? el("td.nil", "decided") : changeCell(-round.cost),
    changeCell(round.gift),
    changeCell(round.luck),
    el("td", percent(round.after)),
  );
}

function review(rounds, lesson, study) {
  const headers = ["Round", "Stake", "Bids", "Coach’s likeliest", "Your bid", "Their bid", "Luck", "Expected"];
  const rows = rounds.map((round, turn) => roundRow(round, turn, study));
  const table = dataTable("Each round", headers, rows);
  for (const place of [1, 3]) table.querySelectorAll("thead th")[place].classList.add("optional");

  const total = (part) => rounds.reduce((sum, round) => sum + round[part], 0);
  const figure = (label, change) => el("div", el("dt", label), el(`dd.${tone(change)}`, signed(change)));
  const paragraphs = lesson.map((line) => el("p", line));
  return [
    el("div.lesson", paragraphs),
    el(
      "dl.figures",
      figure("Your bids", -total("cost")),
      figure("Their bids", total("gift")),
      figure("Luck", total("luck")),
    ),
    chanceChart(rounds),
    table,
    el(
      "p.hint",
      rounds.some((round) => round.is_never_bid) && "* A bid that perfect play never makes there. ",
      "The figures are changes in your expected result. A bid is judged against perfect play’s mix, not against the card it met. " +
        "Luck is the order of the prizes, and how the bids happened to meet.",
    ),
  ];
}

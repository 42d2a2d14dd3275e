// The coach's review of a finished game: skill told apart from luck.

import { api, POLL_MILLISECONDS } from "./api.js";
import { chanceChart } from "./chart.js";
import { showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent, progressBar } from "./dom.js";
import { NO_COST } from "./hand.js";
import { button } from "./input.js";
import { sleep } from "./motion.js";
import { complain } from "./notices.js";

let opened = 0;

const signed = (share) => (Math.abs(share) < NO_COST ? "0%" : `${share < 0 ? "−" : "+"}${Math.max(Math.abs(100 * share), 0.1).toFixed(1)}%`);
const tone = (share) => (share >= NO_COST ? "good" : share <= -NO_COST ? "bad" : "nil");
const favourite = ({ options }) => options.reduce((best, option) => (option.share > best.share ? option : best));

/** `study` is called with the round that the player wants to see on the table. */
export async function openReview(game, study) {
  const opening = ++opened;
  const wanted = () => opening === opened && byId("review").open;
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

function review(rounds, lesson, study) {
  const total = (part) => rounds.reduce((sum, round) => sum + round[part], 0);
  const figure = (label, share) => el("div", el("dt", label), el(`dd.${tone(share)}`, signed(share)));
  const change = (share) => el(`td.${tone(share)}`, signed(share));
  const rows = rounds.map((round, place) =>
    el(
      "tr",
      el("th", { scope: "row" }, button(place + 1, () => study(place), ".round", { "aria-label": `Show round ${place + 1}` })),
      el("td.optional", round.stake),
      el("td", round.is_never_bid ? el("mark", `${round.bids[0]}*`) : round.bids[0], ` v ${round.bids[1]}`),
      el("td.optional", round.is_decided ? "–" : `${favourite(round).card} (${percent(favourite(round).share)})`),
      round.is_decided ? el("td.nil", "decided") : change(-round.cost),
      change(round.gift),
      change(round.luck),
      el("td", percent(round.after)),
    ),
  );
  const headers = ["Round", "Stake", "Bids", "Coach’s likeliest", "Your bid", "Their bid", "Luck", "Expected"];
  const table = dataTable("Each round", headers, rows);
  for (const place of [1, 3]) table.querySelectorAll("thead th")[place].classList.add("optional");
  return [
    el("div.lesson", lesson.map((line) => el("p", line))),
    el("dl.figures", figure("Your bids", -total("cost")), figure("Their bids", total("gift")), figure("Luck", total("luck"))),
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

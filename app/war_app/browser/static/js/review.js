// The coach's review of a finished game: skill told apart from luck.

import { api, POLL_MILLISECONDS } from "./api.js";
import { chanceChart } from "./chart.js";
import { showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent, progressBar, sleep } from "./dom.js";
import { complain } from "./notices.js";

const VISIBLE = 0.0005; // Anything smaller prints as 0.0.
let opened = 0;

const signed = (share) => (Math.abs(share) < VISIBLE ? "0.0" : `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`);
const tone = (share) => (share >= VISIBLE ? "good" : share <= -VISIBLE ? "bad" : "nil");
const favourite = ({ options }) => options.reduce((best, option) => (option.share > best.share ? option : best));

export async function openReview(game) {
  const opening = ++opened;
  const wanted = () => opening === opened && byId("review").open;
  fill(byId("review-body"));
  showDialog("review");
  try {
    while (wanted()) {
      const { solving, rounds } = await api.review(game.id);
      if (!wanted()) return;
      if (solving == null) return fill(byId("review-body"), review(rounds));
      fill(byId("review-body"), progressBar("The coach is solving the game, just this once:", solving));
      await sleep(POLL_MILLISECONDS);
    }
  } catch (error) {
    complain(error);
  }
}

function review(rounds) {
  const total = (part) => rounds.reduce((sum, round) => sum + round[part], 0);
  const figure = (label, share) => el("div", el("dt", label), el(`dd.${tone(share)}`, signed(share)));
  const change = (share) => el(`td.${tone(share)}`, signed(share));
  const rows = rounds.map((round, place) =>
    el(
      "tr",
      el("th", { scope: "row" }, place + 1),
      el("td.optional", round.stake),
      el("td", round.bids.join(" v ")),
      el("td.optional", `${favourite(round).card} (${percent(favourite(round).share)})`),
      change(-round.cost),
      change(round.gift),
      change(round.luck),
      el("td", percent(round.after)),
    ),
  );
  const headers = ["Round", "Stake", "Bids", "Coach’s likeliest", "Your bid", "Their bid", "Luck", "Chance"];
  const table = dataTable("Each round", headers, rows);
  for (const place of [1, 3]) table.querySelectorAll("thead th")[place].classList.add("optional");
  return [
    el("p.lesson", lesson(rounds)),
    el("dl.figures", figure("Your bids", -total("cost")), figure("Their bids", total("gift")), figure("Luck", total("luck"))),
    chanceChart(rounds, byId("review-body").clientWidth),
    table,
    el(
      "p.hint",
      "Figures are points of your chance of winning, with a draw as half. A bid is judged against perfect play’s " +
        "mix, not against the card it met. Luck is the order of the prizes, and how the bids happened to meet.",
    ),
  ];
}

function lesson(rounds) {
  const worst = rounds.reduce((dearest, round) => (round.cost > dearest.cost ? round : dearest));
  if (worst.cost < VISIBLE) return "None of your bids gave anything away against perfect play.";
  const { card, share } = favourite(worst);
  return (
    `Your dearest bid was the ${worst.bids[0]} in round ${rounds.indexOf(worst) + 1}, for a stake of ${worst.stake}. ` +
    `It cost ${(100 * worst.cost).toFixed(1)} points; perfect play bids the ${card} there ${percent(share)} of the time.`
  );
}

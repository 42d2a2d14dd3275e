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

const size = (share) => Math.max(Math.abs(100 * share), 0.1).toFixed(1);
const signed = (share) => (Math.abs(share) < NO_COST ? "0.0" : `${share < 0 ? "−" : "+"}${size(share)}`);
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
      const { solving, rounds } = await api.review(game.id);
      if (!wanted()) return;
      if (solving == null) return fill(byId("review-body"), review(rounds, study));
      fill(byId("review-body"), progressBar("The coach is solving the game, just this once:", solving));
      await sleep(POLL_MILLISECONDS);
    }
  } catch (error) {
    complain(error);
  }
}

function review(rounds, study) {
  const total = (part) => rounds.reduce((sum, round) => sum + round[part], 0);
  const figure = (label, share) => el("div", el("dt", label), el(`dd.${tone(share)}`, signed(share)));
  const change = (share) => el(`td.${tone(share)}`, signed(share));
  const rows = rounds.map((round, place) =>
    el(
      "tr",
      el("th", { scope: "row" }, button(place + 1, () => study(place), ".round", { "aria-label": `Show round ${place + 1}` })),
      el("td.optional", round.stake),
      el("td", round.bids.join(" v ")),
      el("td.optional", `${favourite(round).card} (${percent(favourite(round).share)})`),
      change(-round.cost),
      change(round.gift),
      change(round.luck),
      el("td", percent(round.after)),
    ),
  );
  const headers = ["Round", "Stake", "Bids", "Coach’s likeliest", "Your bid", "Their bid", "Luck", "Expected"];
  const table = dataTable("Each round", headers, rows);
  for (const place of [1, 3]) table.querySelectorAll("thead th")[place].classList.add("optional");
  return [
    el("p.lesson", lesson(rounds)),
    el("dl.figures", figure("Your bids", -total("cost")), figure("Their bids", total("gift")), figure("Luck", total("luck"))),
    chanceChart(rounds, byId("review-body").clientWidth),
    table,
    el(
      "p.hint",
      "Figures are points of your expected result, where a win is 100 and a draw 50. A bid is judged against perfect play’s " +
        "mix, not against the card it met. Luck is the order of the prizes, and how the bids happened to meet.",
    ),
  ];
}

function lesson(rounds) {
  const worst = rounds.reduce((dearest, round) => (round.cost > dearest.cost ? round : dearest));
  if (worst.cost < NO_COST) return "None of your bids gave anything away against perfect play.";
  const { card, share } = favourite(worst);
  return (
    `Your dearest bid was the ${worst.bids[0]} in round ${rounds.indexOf(worst) + 1}, for a stake of ${worst.stake}. ` +
    `It cost ${size(worst.cost)} points; perfect play bids the ${card} there ${percent(share)} of the time.`
  );
}

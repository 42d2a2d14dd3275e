// The charts of a finished game.

import { el, fill, percent, svg } from "./dom.js";

const HEIGHT = 190;
const MARGIN = { left: 42, right: 14, top: 12, bottom: 26 };

/** The expected result, round by round. A red bar, on the same scale, shows what that round's bid cost. */
export function chanceChart(rounds) {
  const plot = el("div.plot", { "--height": `${HEIGHT}px` });
  const redraw = () => {
    if (plot.clientWidth > 0) fill(plot, chancePlot(rounds, plot.clientWidth));
  };
  new ResizeObserver(redraw).observe(plot);
  const key = el(
    "figcaption",
    el("span.key-chance", "Expected result: a win is 100%, a draw 50%"),
    el("span.key-cost", "What your bid cost"),
  );
  return el("figure.chart", plot, key);
}

function chancePlot(rounds, width) {
  const chances = [rounds[0].before, ...rounds.map(({ after }) => after)];
  const x = (round) => MARGIN.left + ((width - MARGIN.left - MARGIN.right) * round) / rounds.length;
  const y = (chance) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - chance);
  const line = chances.map((chance, round) => `${x(round)},${y(chance)}`).join(" ");

  const grid = [0, 0.5, 1].flatMap((chance) => [
    svg("line", { class: "grid", x1: x(0), x2: x(rounds.length), y1: y(chance), y2: y(chance) }),
    svg("text", { x: x(0) - 8, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
  ]);
  const costs = rounds.map(({ cost }, place) =>
    svg("line", { class: "cost", x1: x(place + 1), x2: x(place + 1), y1: y(0), y2: y(cost) }),
  );
  const points = chances.flatMap((chance, round) => [
    svg("circle", { cx: x(round), cy: y(chance), r: 3.5 }, svg("title", {}, percent(chance))),
    svg("text", { x: x(round), y: HEIGHT - 6, "text-anchor": "middle" }, round || "deal"),
  ]);

  const label = `Your expected result, from the deal to the end: ${chances.map(percent).join(", ")}.`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
    grid,
    svg("polygon", { points: `${x(0)},${y(0.5)} ${line} ${x(rounds.length)},${y(0.5)}` }),
    costs,
    svg("polyline", { points: line }),
    points,
  );
}

/** Classic War's two piles, battle by battle: yours from below, and your rival's from above. */
export function pileChart(piles) {
  const battles = piles.length - 1;
  const cards = 2 * piles[0];
  const line = piles.map((size, battle) => `${battle},${cards - size}`).join(" ");
  const most = piles.reduce((one, other) => Math.max(one, other));
  const fewest = piles.reduce((one, other) => Math.min(one, other));
  const label = `The piles, battle by battle. You held between ${fewest} and ${most} cards.`;
  return el(
    "figure.piles",
    svg(
      "svg",
      { viewBox: `0 0 ${battles} ${cards}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("polygon", { points: `0,${cards} ${line} ${battles},${cards}` }),
      svg("line", { x1: 0, x2: battles, y1: cards / 2, y2: cards / 2 }),
      svg("polyline", { points: line }),
    ),
    el("span.theirs", "Rival’s pile"),
    el("span.yours", "Your pile"),
    el(
      "figcaption",
      el("span", "The deal"),
      el("span", `You held ${fewest} to ${most}`),
      el("span", `Battle ${battles.toLocaleString("en")}`),
    ),
  );
}

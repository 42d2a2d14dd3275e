// The chance of winning, round by round. A red stem shows where it would stand without that bid's cost.

import { el, percent, svg } from "./dom.js";

const HEIGHT = 190;
const MARGIN = { left: 42, right: 14, top: 12, bottom: 26 };

export function chanceChart(rounds, width) {
  const chances = [rounds[0].before, ...rounds.map(({ after }) => after)];
  const x = (round) => MARGIN.left + ((width - MARGIN.left - MARGIN.right) * round) / rounds.length;
  const y = (chance) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - chance);
  const line = chances.map((chance, round) => `${x(round)},${y(chance)}`).join(" ");
  const grid = [0, 0.5, 1].flatMap((chance) => [
    svg("line", { class: "grid", x1: x(0), x2: x(rounds.length), y1: y(chance), y2: y(chance) }),
    svg("text", { x: x(0) - 8, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
  ]);
  const costs = rounds.map(({ after, cost }, place) =>
    svg("line", { class: "cost", x1: x(place + 1), x2: x(place + 1), y1: y(after), y2: y(Math.min(after + cost, 1)) }),
  );
  const points = chances.flatMap((chance, round) => [
    svg("circle", { cx: x(round), cy: y(chance), r: 3.5 }, svg("title", {}, percent(chance))),
    svg("text", { x: x(round), y: HEIGHT - 6, "text-anchor": "middle" }, round || "deal"),
  ]);
  const label = `Your chance of winning, from the deal to the end: ${chances.map(percent).join(", ")}.`;
  return el(
    "figure.chart",
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
      grid,
      svg("polygon", { points: `${x(0)},${y(0.5)} ${line} ${x(rounds.length)},${y(0.5)}` }),
      costs,
      svg("polyline", { points: line }),
      points,
    ),
    el("figcaption", el("span.key-chance", "Chance of winning"), el("span.key-cost", "What your bid cost")),
  );
}

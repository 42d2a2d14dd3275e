// Laying the table out by the space that there is.
//
// Everything on the felt is sized in em, and no text falls below 10 px. A table offers a few arrangements, as data
// attributes or custom properties. The one that fits at the largest type is taken, and what space is left goes to the
// parts that may grow. Where none fits, the table's `lastResort` is added to each.

import { byId } from "./dom.js";

const [LARGEST_TYPE, LEAST_TYPE] = [19, 8]; // pixels
// Text and buttons keep their least size, so an arrangement's room at one type says little of a much smaller one.
const TRIAL_TYPES = [13, 10.5];
const WORTH_A_CHANGE = 1.04; // A later arrangement must be this much larger to be taken.
const GROWTH_STEP = 0.12;

const cloth = byId("felt");
let table = null;
let fittedTo;

function arrange(node, arrangement) {
  for (const [name, value] of Object.entries(arrangement)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.dataset[name] = value;
  }
}

/** The best arrangement, and an estimate of the largest type at which it fits. */
function choose(node, arrangements, room) {
  let best;
  for (const trial of TRIAL_TYPES) {
    best = { type: 0 };
    for (const arrangement of arrangements) {
      arrange(node, { ...arrangement, "--type": `${trial}px` });
      const type = Math.min(trial * room(), LARGEST_TYPE);
      if (type > best.type * (best.type < trial ? 1 : WORTH_A_CHANGE)) best = { type, arrangement };
    }
    if (best.type >= trial) break;
  }
  return best;
}

function layOut({ node, arrangements, lastResort, growth }, room) {
  const sizes = Object.fromEntries(Object.keys(growth).map((name) => [name, 1]));
  arrange(node, sizes);
  let best = choose(node, arrangements, room);
  if (lastResort && best.type < TRIAL_TYPES.at(-1)) best = choose(node, arrangements.map((each) => ({ ...each, ...lastResort })), room);
  do arrange(node, { ...best.arrangement, "--type": `${(best.type *= 0.985)}px` });
  while (room() < 1 && best.type > LEAST_TYPE);
  for (let growing = Object.keys(growth); growing.length; ) {
    growing = growing.filter((name) => {
      arrange(node, { [name]: sizes[name] + GROWTH_STEP });
      const fits = sizes[name] + GROWTH_STEP <= growth[name] && room() >= 1;
      arrange(node, { [name]: (sizes[name] += fits ? GROWTH_STEP : 0) });
      return fits;
    });
  }
}

function fit() {
  if (!table) return;
  const { node } = table;
  node.classList.remove("measured");
  const [width, height] = [node.offsetWidth, node.offsetHeight];
  const wanted = `${width} ${height} ${node.className}`;
  const room = () => Math.min(width / node.offsetWidth, height / node.offsetHeight);
  node.classList.add("measured");
  if (wanted !== fittedTo || room() < 1) layOut(table, room);
  node.classList.remove("measured");
  fittedTo = wanted;
}

/** Keeps `next` fitted: its `node`, its `arrangements`, best first, and its `growth`, the most for each property. */
export function keepFitted(next) {
  table = next;
  fittedTo = null;
  fit();
}

new ResizeObserver(fit).observe(cloth);
new MutationObserver(fit).observe(cloth, { childList: true, subtree: true });

// Laying the table out by the space that there is.
//
// Everything on the felt is sized in em, and no text falls below 10 px. A table offers a few arrangements, as data
// attributes or custom properties. The one that fits at the largest type is taken, and what space is left goes to the
// parts that may grow. Where none fits, the table's `lastResort` is added to each.

import { byId } from "./dom.js";

// Sizes of type, in pixels.
const LARGEST_TYPE = 19;
const LEAST_TYPE = 8;
// Text and buttons keep their least size, so an arrangement's room at one type says little of a much smaller one.
const TRIAL_TYPES = [13, 10.5];
const WORTH_A_CHANGE = 1.04; // A later arrangement must be this much larger to be taken.
const SHRINKING_STEP = 0.985;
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
      const toBeat = best.type < trial ? best.type : best.type * WORTH_A_CHANGE;
      if (type > toBeat) best = { type, arrangement };
    }
    if (best.type >= trial) break;
  }
  return best;
}

function shrinkToFit(node, { arrangement, type }, room) {
  do {
    type *= SHRINKING_STEP;
    arrange(node, { ...arrangement, "--type": `${type}px` });
  } while (room() < 1 && type > LEAST_TYPE);
}

/** Lets the parts grow by turns, each until it reaches its limit or the table would no longer fit. */
function grow(node, sizes, limits, room) {
  const growing = new Set(Object.keys(sizes));
  while (growing.size > 0) {
    for (const name of growing) {
      const larger = sizes[name] + GROWTH_STEP;
      arrange(node, { [name]: larger });
      if (larger <= limits[name] && room() >= 1) {
        sizes[name] = larger;
      } else {
        arrange(node, { [name]: sizes[name] });
        growing.delete(name);
      }
    }
  }
}

function layOut({ node, arrangements, lastResort, growth }, room) {
  const sizes = Object.fromEntries(Object.keys(growth).map((name) => [name, 1]));
  arrange(node, sizes);

  let best = choose(node, arrangements, room);
  if (lastResort && best.type < TRIAL_TYPES.at(-1)) {
    const cramped = arrangements.map((arrangement) => ({ ...arrangement, ...lastResort }));
    best = choose(node, cramped, room);
  }
  shrinkToFit(node, best, room);
  grow(node, sizes, growth, room);
}

function fit() {
  if (!table) return;
  const { node } = table;
  node.classList.remove("measured");
  const width = node.offsetWidth;
  const height = node.offsetHeight;
  const wanted = `${width} ${height} ${node.className}`;
  // By what factor the table could grow. Below 1, it doesn't fit.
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

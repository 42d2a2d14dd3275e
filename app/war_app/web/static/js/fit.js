// Laying the table out by the space that there is.
//
// Everything on the felt is sized in em. A table offers a few arrangements, as data attributes or custom properties.
// The one that fits at the largest type is taken, and what space is left goes to the parts that may grow.

import { byId } from "./dom.js";

const LARGEST_TYPE = 19; // pixels
const TRIAL_TYPE = 13; // as on a small screen, where the choice matters most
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

function layOut({ node, arrangements, growth }, room) {
  const setType = (pixels) => arrange(node, { "--type": `${pixels}px` });
  const sizes = Object.fromEntries(Object.keys(growth).map((name) => [name, 1]));
  arrange(node, sizes);
  setType(TRIAL_TYPE);
  let best = { type: 0 };
  for (const arrangement of arrangements) {
    arrange(node, arrangement);
    const type = Math.min(TRIAL_TYPE * room(), LARGEST_TYPE);
    if (type > best.type * WORTH_A_CHANGE) best = { type, arrangement };
  }
  arrange(node, best.arrangement ?? {});
  // Buttons keep their least size, so the estimate can be a little high.
  do setType((best.type *= 0.985));
  while (room() < 1 && best.type > 6);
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

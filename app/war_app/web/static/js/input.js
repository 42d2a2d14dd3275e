// Every click, tap and key passes through here, so that one gesture does one thing.
//
// A *scene* is what the player is looking at: a dialog, a game, a result. A gesture that repeats the last one in the
// same place, soon after it or just as the scene changes, was aimed at the old scene. If that has gone, it does nothing.

import { el } from "./dom.js";
import { hurry } from "./motion.js";

const REPEAT_MILLISECONDS = 700;
const REACTION_MILLISECONDS = 400;
const REPEAT_PIXELS = 20;
const PRESSING_KEYS = ["enter", " "];

const actions = new WeakMap();
let scene = 0; // the time at which it appeared
let last = {};
let beganOutside = false;
let onKey = () => false;

/** Call this whenever something new appears under the player's finger. */
export function newScene() {
  scene = performance.now();
}

export function onPress(node, action) {
  actions.set(node, action);
  return node;
}

/** `button("Deal", deal, ".primary", {disabled})` */
export const button = (label, action, classes = "", attributes = {}) =>
  onPress(el(`button${classes}`, { type: "button", ...attributes }, label), action);

/** `handler` gets each key that is meant for the table, in lower case, and says whether it has used it. */
export function onTableKey(handler) {
  onKey = handler;
}

function isLeftOver(event, key) {
  const gesture = { key, x: event.clientX ?? 0, y: event.clientY ?? 0, time: event.timeStamp, scene };
  const isNear = Math.hypot(gesture.x - last.x, gesture.y - last.y) < REPEAT_PIXELS;
  const isSoon = gesture.time - last.time < REPEAT_MILLISECONDS || gesture.time - scene < REACTION_MILLISECONDS;
  const repeats = key === last.key && isNear && isSoon;
  last = repeats ? { ...gesture, scene: last.scene } : gesture;
  return last.scene !== scene;
}

function isOutsideDialog({ target, clientX, clientY }) {
  if (!(target instanceof HTMLDialogElement)) return false;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  return clientX < left || clientX > right || clientY < top || clientY > bottom;
}

function click(event) {
  if (event.detail > 0 && isLeftOver(event, "pointer")) return event.preventDefault();
  // A dialog closes only when the tap is over, or the rest of the tap would land on the table.
  if (beganOutside && isOutsideDialog(event)) return newScene(), event.target.close();
  const control = event.composedPath().find((node) => actions.has(node));
  if (control) actions.get(control)();
  else if (event.target.closest("#felt")) hurry();
}

function keyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const isStale = isLeftOver(event, key) || event.repeat;
  if (PRESSING_KEYS.includes(key) && isStale) return event.preventDefault();
  if (document.querySelector("dialog[open]") || (event.repeat && !key.startsWith("arrow"))) return;
  if (key.startsWith("arrow") && event.target.matches("input")) return;
  if (key === " " && document.querySelector("#felt[aria-busy=true]")) return event.preventDefault(), hurry();
  if (PRESSING_KEYS.includes(key) && event.target.matches("button")) return;
  if (onKey(key)) event.preventDefault();
  else if ([...PRESSING_KEYS, "escape"].includes(key)) hurry();
}

document.addEventListener("pointerdown", (event) => (beganOutside = isOutsideDialog(event)));
document.addEventListener("click", click);
document.addEventListener("keydown", keyDown);

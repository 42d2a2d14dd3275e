// Every click, tap and key passes through here, so that one gesture does one thing.
//
// One rule guards against stray input: a control ignores it for about half a second after it is painted, since a gesture
// that comes sooner was aimed at whatever was there before.

import { el } from "./dom.js";
import { hurry, timeInView } from "./motion.js";

const GUARD_MILLISECONDS = 450;
const PRESSING_KEYS = ["enter", " "];

const actions = new WeakMap();
const guards = new WeakMap();
let beganOutside = false;
let onKey = () => false;
let latestKey = {};
let keyBefore = {};

/** Marks `node` as `data-fresh` for that time. */
export async function guard(node) {
  const wait = timeInView(GUARD_MILLISECONDS);
  guards.set(node, wait);
  node.dataset.fresh = "";
  await wait;
  if (guards.get(node) === wait) delete node.dataset.fresh;
}

export const isGuarded = (node) => Boolean(node.closest("[data-fresh]"));

/** Whether the key that is being handled came this soon after `key`, even if that one was ignored. */
export const follows = (key, milliseconds) => keyBefore.key === key && latestKey.time - keyBefore.time < milliseconds;

/** Controls appear when they are added, and when a dialog opens with them or closes over them. */
function guardWhatAppears(changes) {
  for (const { type, target, addedNodes } of changes) {
    if (type === "attributes" && target instanceof HTMLDialogElement) guard(target.open ? target : document.body);
    for (const node of addedNodes) {
      if (node.matches?.("button, :has(button)")) guard(node);
    }
  }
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

function isOutsideDialog({ target, clientX, clientY }) {
  if (!(target instanceof HTMLDialogElement)) return false;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  return clientX < left || clientX > right || clientY < top || clientY > bottom;
}

function click(event) {
  if (isGuarded(event.target)) return event.preventDefault();
  // A dialog closes only when the tap is over, or the rest of the tap would land on the table.
  if (beganOutside && isOutsideDialog(event)) return event.target.close();
  const control = event.composedPath().find((node) => actions.has(node));
  if (control) actions.get(control)();
  else if (event.target.closest("#felt")) hurry();
}

/** Enter and Space on a control become clicks. */
function keyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "shift") return; // Some keyboards need it for each digit.
  keyBefore = latestKey;
  latestKey = { key, time: performance.now() };
  if (PRESSING_KEYS.includes(key) && event.repeat) return event.preventDefault();
  if (document.querySelector("dialog[open]")) return;
  const isArrow = key.startsWith("arrow");
  if (event.repeat && !isArrow) return;
  if (isArrow && event.target.matches("input")) return;

  if (onKey(key)) {
    event.preventDefault();
  } else if (key === " " && document.querySelector("#felt[aria-busy=true]")) {
    event.preventDefault();
    hurry();
  } else if ([...PRESSING_KEYS, "escape"].includes(key) && !event.target.matches("button")) {
    hurry();
  }
}

new MutationObserver(guardWhatAppears).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["open"],
});
document.addEventListener("pointerdown", (event) => {
  beganOutside = isOutsideDialog(event);
});
document.addEventListener("click", click);
document.addEventListener("keydown", keyDown);

// The pauses of a reveal and after it, which the player can skip.

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
let hurried = false;
let wake = () => {};

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Waits until the page has been in view this long. An animation measures it, as its clock starts with the paint. */
export const timeInView = (milliseconds) => document.body.animate([], milliseconds).finished;

function skippable(wait) {
  return new Promise((resolve) => {
    wake = resolve;
    wait.then(resolve);
  });
}

/** A pause within an animation. Reduced motion leaves it out, and `hurry` cuts it short. */
export async function beat(milliseconds) {
  if (!hurried && !reducedMotion.matches) await skippable(sleep(milliseconds));
}

/** A pause in which to read the table, which reduced motion therefore keeps. `hurry` cuts it short. */
export async function linger(milliseconds) {
  if (!hurried) await skippable(timeInView(milliseconds));
}

/** Skips the pauses from now on; or with `false`, brings them back. */
export function hurry(wanted = true) {
  hurried = wanted;
  if (wanted) wake();
}

// The pauses of a reveal, which the player can skip.

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
let hurried = false;
let wake = () => {};

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A pause within an animation. Reduced motion leaves it out, and `hurry` cuts it short. */
export function beat(milliseconds) {
  if (hurried || reducedMotion.matches) return Promise.resolve();
  return new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, milliseconds);
  });
}

/** Skips the pauses from now on; or with `false`, brings them back. */
export function hurry(wanted = true) {
  hurried = wanted;
  if (wanted) wake();
}
